//! Patterns that sit in a static table and are compiled on first use.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

pub struct Pattern {
    text: &'static str,
    compiled: OnceLock<Regex>,
}

pub const fn pattern(text: &'static str) -> Pattern {
    Pattern { text, compiled: OnceLock::new() }
}

impl Pattern {
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            // ASCII classes and no eager automata: each pattern sees little text, so compiling dominates.
            Regex::builder()
                .syntax(syntax::Config::new().unicode(false).utf8(false).multi_line(true))
                .configure(Regex::config().utf8_empty(false).dfa(false).onepass(false))
                .build(self.text)
                .expect("the tables' patterns are valid")
        })
    }

    pub fn is_in(&self, text: impl AsRef<[u8]>) -> bool {
        self.regex().is_match(text.as_ref())
    }

    pub fn ranges<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex().find_iter(text).map(|found| found.range())
    }

    /// Each match with the first of its groups that took part. A match with none is left out, so an
    /// alternative without a group states an exception.
    pub fn captures<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + 'a {
        self.regex().captures_iter(text).filter_map(|found| {
            Some((found.get_match()?.range(), found.iter().skip(1).flatten().next()?.range()))
        })
    }
}
