//! Lifts heredocs, substitutions and expressions out of a script, leaving a variable for each.
//!
//! brush-parser misreads these where they nest, and has no limit on depth. What is left for it is
//! flat, bounded, and short even when a heredoc is not.

use std::rc::Rc;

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

/// A heredoc whose body starts on the next line.
struct Awaited {
    index: usize,
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
}

#[derive(PartialEq)]
enum Open {
    Parenthesis,
    Case,
    Block,
    /// A `for` whose body has not begun.
    LoopHead,
    /// The body of `for …; { … }`.
    BracedLoop,
}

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

    /// Commands up to the end of the text or, if `enclosed`, up to the closing parenthesis.
    fn commands(&mut self, enclosed: bool) -> Lifting<String> {
        let (mut out, mut open, mut starts_command) = (String::new(), Vec::new(), true);
        let outer_documents = self.awaited.len();
        while let Some(next) = self.rest.chars().next() {
            match next {
                '\\' if self.eat("\\\n") => {}
                ' ' | '\t' => out.push_str(self.take_char()),
                '#' => drop(self.take_until(|c| c == '\n')),
                '\n' | ';' | '&' | '|' => {
                    out.push_str(self.take_char());
                    starts_command = true;
                    if next == '\n' {
                        for document in self.awaited.split_off(outer_documents) {
                            self.document_body(document, enclosed)?;
                        }
                    }
                }
                '(' if self.at_arithmetic() => self.arithmetic_command(&mut out)?,
                '(' => {
                    out.push_str(self.take_char());
                    // Without a command between them, two parentheses would read as arithmetic.
                    if self.rest.trim_start().starts_with('(') {
                        out.push_str(":;");
                    }
                    open.push(Open::Parenthesis);
                    starts_command = true;
                }
                ')' if enclosed
                    && !open.iter().any(|open| matches!(open, Open::Parenthesis | Open::Case)) =>
                {
                    self.take_char();
                    return Ok(out);
                }
                ')' => {
                    out.push_str(self.take_char());
                    open.pop_if(|open| *open == Open::Parenthesis);
                    starts_command = true;
                }
                '<' | '>' => {
                    self.redirection(&mut out)?;
                    starts_command = false;
                }
                _ => starts_command = self.command_word(starts_command, &mut open, &mut out)?,
            }
            if self.depth + open.len() > MAX_DEPTH {
                return Err(Unreadable::TOO_DEEP);
            }
            if open.iter().filter(|open| **open == Open::Case).count() > MAX_BACKTRACKING {
                return Err(Unreadable::Limit("8 `case` statements inside one another"));
            }
        }
        if enclosed || open.contains(&Open::Parenthesis) { Err(unclosed("a parenthesis")) } else { Ok(out) }
    }

    /// Returns whether a command may start after this word.
    fn command_word(
        &mut self,
        starts_command: bool,
        open: &mut Vec<Open>,
        out: &mut String,
    ) -> Lifting<bool> {
        let word = self.word()?;
        let (in_case, after) = (open.last() == Some(&Open::Case), self.rest.trim_start_matches(' '));
        let is_pattern = in_case && word != "esac" && after.starts_with([')', '|']);
        if starts_command && !is_pattern {
            if word == "[[" {
                out.push_str(&format!(": {}", self.test()?));
                return Ok(false);
            }
            if word == "function" {
                self.rest = after;
                out.push_str(&format!("function {}", self.word()?));
                return Ok(true);
            }
            if self.skips_prefix(&word) {
                return Ok(true);
            }
            if let Some(keyword) = note_keyword(&word, open) {
                out.push_str(keyword);
                return Ok(word != "case");
            }
        }
        let names_descriptor = word.starts_with('{') && word.ends_with('}') && !word.contains([',', '$']);
        out.push_str(if names_descriptor && self.rest.starts_with(['<', '>']) { "9" } else { &word });
        // A number too large for a descriptor is a plain word, and would crash the parser.
        if word.len() > 9 && word.bytes().all(|byte| byte.is_ascii_digit()) {
            out.push(' ');
        }
        Ok(in_case && word == "in" && after.starts_with("esac"))
    }

    /// `time` and `coproc` change nothing that the rules judge, and the parser misreads what follows them.
    fn skips_prefix(&mut self, word: &str) -> bool {
        let after = self.rest.trim_start_matches([' ', '\t']);
        let after = match word {
            "time" => after.strip_prefix("-p ").unwrap_or(after).trim_start_matches(' '),
            "coproc" => {
                let unnamed = after.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
                if unnamed.starts_with(" {") { unnamed } else { after }
            }
            _ => return false,
        };
        let has_command = !after.is_empty() && !after.starts_with(['-', ';', '&', '|', ')', '#', '\n']);
        if has_command {
            self.rest = after;
        }
        has_command
    }

    fn word(&mut self) -> Lifting<String> {
        let (mut out, mut braces, mut groups) = (String::new(), 0_usize, 0_usize);
        while let Some(next) = self.rest.chars().next() {
            match next {
                '(' if groups > 0 || out.ends_with(['@', '!', '?', '+', '*']) && out != "!" => groups += 1,
                ')' if groups > 0 => groups -= 1,
                '{' => braces += 1,
                '}' => braces = braces.saturating_sub(1),
                _ if groups == 0 && ends_word(next) => break,
                _ => {}
            }
            if braces.max(groups) > MAX_BACKTRACKING {
                return Err(Unreadable::Limit("8 open brackets in one unquoted word"));
            }
            self.piece(&mut out)?;
        }
        Ok(out)
    }

    /// One quotation, expansion, escape or plain character.
    fn piece(&mut self, out: &mut String) -> Lifting {
        if self.eat("'") {
            let text = self.take_until(|c| c == '\'');
            out.extend(["'", text, "'"]);
            return self.eat("'").then_some(()).ok_or_else(|| unclosed("a single quote"));
        }
        if self.eat("$'") {
            let text = self.escaped_until('\'')?;
            let text = super::output::unescape(text).replace('\'', r"'\''");
            out.extend(["'", &text, "'"]);
        } else if self.eat("\"") {
            out.push('"');
            while !self.eat("\"") {
                if self.rest.is_empty() {
                    return Err(unclosed("a double quote"));
                }
                self.expanding_piece(out)?;
            }
            out.push('"');
        } else {
            self.expanding_piece(out)?;
        }
        Ok(())
    }

    /// As `piece`, where quotes mean nothing.
    fn expanding_piece(&mut self, out: &mut String) -> Lifting {
        let lifted = if self.eat("\\\n") {
            return Ok(());
        } else if self.eat("\\") {
            out.extend(["\\", if self.rest.is_empty() { "\\" } else { self.take_char() }]);
            return Ok(());
        } else if self.eat("`") {
            let script = self.escaped_until('`')?.replace("\\`", "`").replace("\\$", "$");
            Lifted::Command(self.deeper(|this| this.over(&script).commands(false))?)
        } else if !(self.eat("$\\\n") || self.eat("$")) {
            out.push_str(self.take_char());
            return Ok(());
        } else if self.at_arithmetic() {
            Lifted::Expression(self.bracketed("(", ")")?)
        } else if self.eat("(") {
            Lifted::Command(self.deeper(|this| this.commands(true))?)
        } else if self.rest.starts_with('{') {
            Lifted::Parameter(format!("${}", self.bracketed("{", "}")?))
        } else if self.rest.starts_with('[') {
            // Old-style arithmetic is far rarer than a pattern such as "^$[a-z]".
            out.push_str("\\$");
            return Ok(());
        } else {
            out.push_str(if self.eat("$") { "${$}" } else { "$" });
            return Ok(());
        };
        out.push_str(&self.place(lifted));
        Ok(())
    }

    fn escaped_until(&mut self, end: char) -> Lifting<&'a str> {
        let mut escaped = false;
        let length = self.rest.find(|c| {
            let found = c == end && !escaped;
            escaped = c == '\\' && !escaped;
            found
        });
        let text = self.take(length.ok_or_else(|| unclosed(&format!("a {end}")))?);
        self.take_char();
        Ok(text)
    }

    /// From an opening bracket to its partner, both included.
    fn bracketed(&mut self, opening: &str, closing: &str) -> Lifting<String> {
        self.deeper(|this| {
            let mut out = this.take_char().to_owned();
            while !this.eat(closing) {
                if this.rest.is_empty() {
                    return Err(unclosed(&format!("a {opening}")));
                } else if opening == "(" && this.rest.starts_with(opening) {
                    out.push_str(&this.bracketed(opening, closing)?);
                } else {
                    this.piece(&mut out)?;
                }
            }
            Ok(out + closing)
        })
    }

    /// As in bash, `((` starts arithmetic only if the two parentheses also close together.
    fn at_arithmetic(&self) -> bool {
        let Some(inside) = self.rest.strip_prefix("((") else { return false };
        let mut open = 1;
        let end = inside.find(|c| {
            open += i32::from(c == '(') - i32::from(c == ')');
            open == 0
        });
        end.is_some_and(|end| inside[end..].starts_with("))"))
    }

    fn arithmetic_command(&mut self, out: &mut String) -> Lifting {
        let text = self.bracketed("(", ")")?;
        let counter = text.trim_start_matches(['(', ' ']).split(|c: char| !c.is_ascii_alphabetic()).next();
        let counter = counter.filter(|name| !name.is_empty()).unwrap_or("_").to_owned();
        let value = self.place(Lifted::Expression(text));
        if out.trim_end().ends_with("for") {
            let separator = if self.rest.trim_start().starts_with(';') { "" } else { ";" };
            out.push_str(&format!(" {counter} in {value}{separator}"));
        } else {
            out.push_str(&format!(" : {value}"));
        }
        Ok(())
    }

    /// The rest of a `[[ … ]]`.
    fn test(&mut self) -> Lifting<String> {
        let mut text = String::new();
        while !(text.ends_with([' ', '\t', '\n', ')']) && self.at_word("]]") && self.eat("]]")) {
            if self.rest.is_empty() {
                return Err(unclosed("a [["));
            }
            self.piece(&mut text)?;
        }
        Ok(self.place(Lifted::Expression(text)))
    }

    fn at_word(&self, word: &str) -> bool {
        self.rest.strip_prefix(word).is_some_and(|after| after.chars().next().is_none_or(ends_word))
    }

    fn redirection(&mut self, out: &mut String) -> Lifting {
        if self.eat("<(") || self.eat(">(") {
            let script = self.deeper(|this| this.commands(true))?;
            out.push_str(&self.place(Lifted::Process(script)));
        } else if self.eat("<<<") {
            out.push_str("<<<");
        } else if self.eat("<<") {
            let strips_tabs = self.eat("-");
            self.take_until(|c| c != ' ' && c != '\t');
            let start = self.rest;
            self.word()?;
            let tag = &start[..start.len() - self.rest.len()];
            if tag.is_empty() {
                return Err(Unreadable::syntax("a heredoc has no delimiter"));
            }
            let (delimiter, expands) = (brush_parser::unquote_str(tag), !tag.contains(['\'', '"', '\\']));
            self.awaited.push(Awaited { index: self.table.len(), delimiter, strips_tabs, expands });
            let body = self.place(Lifted::Document { body: String::new(), expands });
            out.push_str(&format!("<<<\"{body}\""));
        } else {
            out.push_str(self.take_char());
        }
        Ok(())
    }

    fn document_body(&mut self, document: Awaited, enclosed: bool) -> Lifting {
        let Awaited { index, delimiter, strips_tabs, expands } = document;
        let mut body = String::new();
        while !self.rest.is_empty() {
            if strips_tabs {
                self.take_until(|c| c != '\t');
            }
            if let Some(after) = self.rest.strip_prefix(&delimiter)
                && (after.is_empty() || after.starts_with('\n') || enclosed && after.starts_with(')'))
            {
                self.rest = after.strip_prefix('\n').unwrap_or(after);
                break;
            }
            body.push_str(self.take(self.rest.find('\n').map_or(self.rest.len(), |end| end + 1)));
        }
        if expands {
            body = self.over(&body).expanding_text()?;
        }
        self.table[index] = Rc::new(Lifted::Document { body, expands });
        Ok(())
    }

    fn expanding_text(&mut self) -> Lifting<String> {
        let mut out = String::new();
        while !self.rest.is_empty() {
            let plain = self.rest.bytes().position(|byte| matches!(byte, b'$' | b'`' | b'\\'));
            out.push_str(self.take(plain.unwrap_or(self.rest.len())));
            self.expanding_piece(&mut out)?;
        }
        Ok(out)
    }
}

/// Keeps count of open blocks. If `word` is a keyword, returns it in a form that the parser knows.
fn note_keyword<'a>(word: &'a str, open: &mut Vec<Open>) -> Option<&'a str> {
    match (word, open.last_mut()) {
        ("do", Some(last @ Open::LoopHead)) => *last = Open::Block,
        ("{", Some(last @ Open::LoopHead)) => {
            *last = Open::BracedLoop;
            return Some("do {");
        }
        ("}", Some(Open::BracedLoop)) => return open.pop().and(Some("}; done")),
        ("for" | "select", _) => {
            open.push(Open::LoopHead);
            return Some("for");
        }
        // Without the braces, the parser takes `esac )` for one more pattern.
        ("case", _) => {
            open.push(Open::Case);
            return Some("{ case");
        }
        ("esac", Some(Open::Case)) => return open.pop().and(Some("esac; }")),
        ("if" | "while" | "until" | "{", _) => open.push(Open::Block),
        ("fi" | "done" | "}", Some(Open::Block)) => drop(open.pop()),
        ("esac" | "fi" | "done" | "}" | "then" | "elif" | "else" | "do" | "!" | "time", _) => {}
        _ => return None,
    }
    Some(word)
}
