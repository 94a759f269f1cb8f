//! Lifts heredocs, substitutions and expressions out of a script, leaving a variable for each.
//!
//! brush-parser misreads these where they nest, and has no limit on depth. What is left for it is
//! flat, bounded, and short even when a heredoc is not.

mod commands;
mod heredoc;
mod words;

use std::rc::Rc;

use self::heredoc::Awaited;
use super::{MAX_DEPTH, Unreadable};

/// The start of the names of the variables that stand for lifted text. An index follows.
pub(super) const PLACEHOLDER: &str = "__foreman_";
/// The parser's time doubles with each `case` inside another, and with each brace in a word.
const MAX_BACKTRACKING: usize = 8;

#[derive(Debug)]
pub(super) enum Lifted {
    /// `$(…)` or backticks.
    Command(String),
    /// `<(…)` or `>(…)`.
    Process(String),
    /// `${…}`, whole.
    Parameter(String),
    /// Arithmetic or `[[ … ]]`, where only the substitutions inside matter.
    Expression(String),
    Document {
        body: String,
        expands: bool,
    },
}

type Lifting<T = ()> = Result<T, Unreadable>;

pub(super) fn lift(script: &str, table: &mut Vec<Rc<Lifted>>) -> Lifting<String> {
    Lifter { rest: script, table, depth: 0, awaited: Vec::new() }.commands(false)
}

/// A cursor over a script.
struct Lifter<'a> {
    rest: &'a str,
    table: &'a mut Vec<Rc<Lifted>>,
    depth: usize,
    awaited: Vec<Awaited>,
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

fn unclosed(what: &str) -> Unreadable {
    Unreadable::Syntax(format!("{what} is never closed"))
}

impl<'a> Lifter<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    fn take_char(&mut self) -> &'a str {
        self.take(self.rest.chars().next().map_or(0, char::len_utf8))
    }

    /// Returns the variable that stands for `lifted`.
    fn place(&mut self, lifted: Lifted) -> String {
        self.table.push(Rc::new(lifted));
        format!("${{{PLACEHOLDER}{}}}", self.table.len() - 1)
    }

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Lifting<T>) -> Lifting<T> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { Err(Unreadable::TOO_DEEP) } else { read(self) };
        self.depth -= 1;
        result
    }

    fn over<'b>(&'b mut self, text: &'b str) -> Lifter<'b> {
        Lifter { rest: text, table: self.table, depth: self.depth, awaited: Vec::new() }
    }
}
