//! Finding where commands start and end, and respelling what the parser would misread.

use super::{Lifted, Lifter, Lifting, MAX_BACKTRACKING, ends_word, unclosed};
use crate::shell::{MAX_DEPTH, Unreadable};

/// A construct that has begun and not yet ended.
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

impl Lifter<'_> {
    /// Commands up to the end of the text or, if `enclosed`, up to the closing parenthesis.
    pub(super) fn commands(&mut self, enclosed: bool) -> Lifting<String> {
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
                out.push_str(&format!(": {}", self.double_brackets()?));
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
    fn double_brackets(&mut self) -> Lifting<String> {
        let mut text = String::new();
        while !(text.ends_with([' ', '\t', '\n', ')']) && self.at_word("]]") && self.eat("]]")) {
            if self.rest.is_empty() {
                return Err(unclosed("a [["));
            }
            if self.rest.starts_with("<(") || self.rest.starts_with(">(") {
                self.redirection(&mut text)?;
            } else {
                self.piece(&mut text)?;
            }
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
            out.push_str(&format!("<<<\"{}\"", self.document_head()?));
        } else {
            out.push_str(self.take_char());
        }
        Ok(())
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
