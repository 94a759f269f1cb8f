//! Reading one word, with its quotations and the substitutions in it.

use super::{Lifted, Lifter, Lifting, MAX_BACKTRACKING, ends_word, unclosed};
use crate::shell::Unreadable;
use crate::shell::output::unescape;

impl<'a> Lifter<'a> {
    pub(super) fn word(&mut self) -> Lifting<String> {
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
    pub(super) fn piece(&mut self, out: &mut String) -> Lifting {
        if self.eat("'") {
            let text = self.take_until(|c| c == '\'');
            out.extend(["'", text, "'"]);
            return self.eat("'").then_some(()).ok_or_else(|| unclosed("a single quote"));
        }
        if self.eat("$'") {
            let text = self.escaped_until('\'')?;
            let text = unescape(text).replace('\'', r"'\''");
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
    pub(super) fn expanding_piece(&mut self, out: &mut String) -> Lifting {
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
    pub(super) fn bracketed(&mut self, opening: &str, closing: &str) -> Lifting<String> {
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
    pub(super) fn at_arithmetic(&self) -> bool {
        let Some(inside) = self.rest.strip_prefix("((") else { return false };
        let mut open = 1;
        let end = inside.find(|c| {
            open += i32::from(c == '(') - i32::from(c == ')');
            open == 0
        });
        end.is_some_and(|end| inside[end..].starts_with("))"))
    }
}
