//! What a `find` command starts from, matches and runs.

use std::path::Path;

use glob::{MatchOptions, Pattern};

use super::Call;
use super::wildcard::{NAME, SWEPT};
use crate::args::listed;

const RUNS: &str = "-exec -execdir -ok -okdir";
const NAME_TESTS: &str = "-name -iname";
const PATH_TESTS: &str = "-path -ipath -wholename";
const MAX_ENTRIES: usize = 256;
/// A longer expression is not evaluated, which also bounds the recursion.
const MAX_TERMS: usize = 200;

pub(crate) struct Find<'a> {
    call: &'a Call,
    pub starts: Vec<&'a str>,
    terms: &'a [String],
}

impl<'a> Find<'a> {
    pub fn new(call: &'a Call) -> Self {
        let options =
            call.args.iter().take_while(|word| listed("-H -L -P -E -x -O1 -O2 -O3 --", word)).count();
        let words = &call.args[options..];
        let count = words.iter().take_while(|word| !word.starts_with('-') && !listed("( !", word)).count();
        let starts = if count == 0 { vec!["."] } else { words[..count].iter().map(String::as_str).collect() };
        Self { call, starts, terms: &words[count..] }
    }

    pub fn has(&self, terms: &str) -> bool {
        self.terms.iter().any(|term| listed(terms, term))
    }

    pub fn values(&self, terms: &'a str) -> impl Iterator<Item = &'a str> {
        self.terms
            .array_windows()
            .filter(move |[term, _]| listed(terms, term))
            .map(|[_, value]| value.as_str())
    }

    fn depth(&self, term: &'a str) -> Option<usize> {
        self.values(term).next()?.parse().ok()
    }

    pub fn descends(&self) -> bool {
        self.depth("-maxdepth") != Some(0)
    }

    pub(super) fn commands(&self) -> Vec<&'a [String]> {
        self.terms.split(|term| listed(RUNS, term)).skip(1).map(command_of).collect()
    }

    /// Paths that stand for all that it finds: a wildcard under each start, and the matches near the
    /// top, which is where protected files are.
    pub fn found(&self) -> Vec<String> {
        let mut found = Vec::new();
        for start in &self.starts {
            self.visit(start, 0, &mut found);
            if !self.descends() {
                continue;
            }
            let start = start.trim_end_matches('/');
            found.push(format!("{start}/{NAME}"));
            for name in self.values(NAME_TESTS) {
                let path = format!("{start}/{NAME}/{}", name.replace('*', ""));
                if !name.starts_with('*') && self.evaluate(&path, None).selected {
                    found.push(path);
                }
            }
        }
        found
    }

    fn visit(&self, path: &str, depth: usize, found: &mut Vec<String>) {
        let place = self.call.path(path);
        let is_folder = place.is_dir();
        let evaluation = self.evaluate(path, Some(is_folder));
        if evaluation.selected && depth >= self.depth("-mindepth").unwrap_or(0) && found.len() < MAX_ENTRIES {
            // `-delete` leaves a folder that is not empty, so it is what is inside that counts.
            if !(is_folder && depth == 0 && self.has("-delete")) {
                found.push(if evaluation.named || depth == 0 {
                    path.into()
                } else {
                    format!("{path}{SWEPT}")
                });
            }
        }
        let is_hidden =
            Path::new(path).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let goes_on = depth == 0 || depth == 1 && is_hidden;
        if is_folder
            && goes_on
            && !evaluation.pruned
            && self.depth("-maxdepth").is_none_or(|most| depth < most)
        {
            for entry in place.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES) {
                let name = entry.file_name();
                self.visit(&format!("{}/{}", path.trim_end_matches('/'), name.display()), depth + 1, found);
            }
        }
    }

    fn evaluate<'b>(&self, path: &'b str, is_folder: Option<bool>) -> Evaluation<'b>
    where
        'a: 'b,
    {
        let mut evaluation =
            Evaluation { terms: self.terms, path, is_folder, selected: false, pruned: false, named: false };
        if self.terms.len() <= MAX_TERMS {
            let holds = evaluation.any(true);
            evaluation.selected |=
                holds == Some(true) && !self.has(RUNS) && !self.has("-print -print0 -delete");
        }
        evaluation
    }
}

fn command_of(terms: &[String]) -> &[String] {
    terms.split(|term| term == ";" || term == "+").next().unwrap_or_default()
}

/// The expression, evaluated for one path. `None` is the result of a test that is not modelled.
struct Evaluation<'a> {
    terms: &'a [String],
    path: &'a str,
    is_folder: Option<bool>,
    selected: bool,
    pruned: bool,
    named: bool,
}

impl<'a> Evaluation<'a> {
    fn next_if(&mut self, accept: impl Fn(&str) -> bool) -> Option<&'a str> {
        let (term, rest) = self.terms.split_first().filter(|(term, _)| accept(term))?;
        self.terms = rest;
        Some(term)
    }

    fn any(&mut self, reached: bool) -> Option<bool> {
        let mut result = self.all(reached);
        while self.next_if(|term| listed("-o -or ,", term)).is_some() {
            let next = self.all(reached && result == Some(false));
            result = if result == Some(true) || next == Some(true) { Some(true) } else { result.and(next) };
        }
        result
    }

    fn all(&mut self, reached: bool) -> Option<bool> {
        let mut result = Some(true);
        while self.terms.first().is_some_and(|term| !listed("-o -or , )", term)) {
            let next = self.one(reached && result == Some(true));
            result =
                if result == Some(false) || next == Some(false) { Some(false) } else { result.and(next) };
        }
        result
    }

    fn one(&mut self, reached: bool) -> Option<bool> {
        let term = self.next_if(|_| true)?;
        match term {
            "!" | "-not" => return self.one(reached).map(|holds| !holds),
            "(" => {
                let result = self.any(reached);
                self.next_if(|term| term == ")");
                return result;
            }
            "-prune" => self.pruned |= reached,
            "-print" | "-print0" | "-delete" => self.selected |= reached,
            "-a" | "-and" | "-depth" | "-xdev" | "-true" => {}
            "-maxdepth" | "-mindepth" => drop(self.next_if(|_| true)),
            "-type" => {
                let kind = self.next_if(|_| true)?;
                return Some(
                    self.is_folder.is_none_or(|is_folder| kind == if is_folder { "d" } else { "f" }),
                );
            }
            _ if listed(RUNS, term) => {
                self.terms = self.terms.get(command_of(self.terms).len() + 1..).unwrap_or_default();
                self.selected |= reached;
            }
            _ if listed(NAME_TESTS, term) || listed(PATH_TESTS, term) => {
                let subject =
                    if listed(NAME_TESTS, term) { self.path.rsplit('/').next()? } else { self.path };
                let options = MatchOptions { case_sensitive: !term.starts_with("-i"), ..MatchOptions::new() };
                let pattern = self.next_if(|_| true)?;
                let holds = Pattern::new(pattern).ok()?.matches_with(subject, options);
                self.named |= holds && pattern != "*";
                return Some(holds);
            }
            _ => {
                self.next_if(|value| {
                    !listed("( ) !", value) && value.trim_start_matches('-').parse::<u8>().is_ok()
                        || !value.starts_with(['-', '(', ')', '!'])
                });
                return None;
            }
        }
        Some(true)
    }
}
