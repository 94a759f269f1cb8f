//! Cuts the lines worth showing out of the output.

use regex_automata::{Anchored, Input};

use super::rules::{CLUTTER, LOCATION, MATCHER, Meaning, RULES, Rank};
use super::text::{line_end, line_start, visible};

const LINE_BYTES: usize = 320;
/// One failure with long lines must leave room for its location and for the next failure.
const FAILURE_BYTES: usize = 1200;
/// How many lines away anything is looked for.
const REACH: usize = 200;

/// `start` and `end` are places in the whole output.
pub(super) struct Line {
    pub start: u64,
    pub end: u64,
    pub text: String,
}

/// Lines, the most needed first.
pub(super) type Excerpt = Vec<Line>;

/// The whole lines of output that are in memory, and the place at which they begin.
#[derive(Default)]
pub(super) struct Window {
    pub text: Vec<u8>,
    pub offset: u64,
}

impl Window {
    /// The line that starts at `at`, the lines around it, and the failure's location if that is further on.
    pub fn failure(&self, at: usize, before: usize, after: usize) -> Excerpt {
        let mut excerpt = vec![self.stretched(at)];
        let related = |&start: &usize| match self.meaning(start) {
            None | Some(Meaning::Failure(Rank::Likely | Rank::Hint, ..)) => true,
            Some(meaning) => matches!(meaning, Meaning::Missing | Meaning::MissingAsFailure),
        };
        let mut later = self.telling(self.starts_after(at).take_while(related));
        let mut bytes = 0;
        for line in later.by_ref().take(after) {
            bytes += line.text.len();
            excerpt.push(line);
            if bytes > FAILURE_BYTES {
                break;
            }
        }
        let located = |line: &Line| LOCATION.is_match(&line.text);
        if after > 1 && !excerpt.iter().any(located) {
            excerpt.extend(later.find(located));
        }
        excerpt.extend(self.telling(self.starts_before(at).take_while(related)).take(before));
        excerpt
    }

    /// The last lines, from the last one up.
    pub fn ending(&self, lines: usize) -> Excerpt {
        self.telling(self.starts_before(self.text.len())).take(lines).collect()
    }

    pub fn line(&self, at: usize) -> Line {
        let end = line_end(&self.text, at);
        let mut text = visible(&self.text[at..end]);
        if text.len() > LINE_BYTES {
            let cut = text.floor_char_boundary(LINE_BYTES * 2 / 3);
            text.replace_range(cut..text.ceil_char_boundary(text.len() - LINE_BYTES / 3), "…");
        }
        Line { start: self.offset + at as u64, end: self.offset + end as u64 + 1, text }
    }

    pub fn follows_indented_line(&self, at: usize) -> bool {
        self.starts_before(at).next().is_some_and(|start| self.text[start] == b' ')
    }

    fn telling(&self, starts: impl Iterator<Item = usize>) -> impl Iterator<Item = Line> {
        starts.filter(|&at| !self.is_clutter(at)).map(|at| self.stretched(at))
    }

    /// A line that also stands for the clutter after it, so that dropping the clutter shows no gap.
    fn stretched(&self, at: usize) -> Line {
        let line = self.line(at);
        let next = self.starts_after(at).find(|&next| !self.is_clutter(next));
        Line { end: next.map_or(line.end, |next| self.offset + next as u64), ..line }
    }

    fn is_clutter(&self, at: usize) -> bool {
        CLUTTER.is_match(self.input(at))
    }

    fn meaning(&self, at: usize) -> Option<Meaning> {
        MATCHER.search_half(&self.input(at)).map(|found| RULES[found.pattern()].0)
    }

    pub fn input(&self, at: usize) -> Input<'_> {
        Input::new(&self.text).range(at..).anchored(Anchored::Yes)
    }

    fn starts_after(&self, at: usize) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| Some(line_end(&self.text, at) + 1).filter(|&next| next < self.text.len());
        std::iter::successors(next(&at), next).take(REACH)
    }

    fn starts_before(&self, at: usize) -> impl Iterator<Item = usize> {
        let previous = |&at: &usize| Some(line_start(&self.text, at.checked_sub(1)?));
        std::iter::successors(previous(&at), previous).take(REACH)
    }
}
