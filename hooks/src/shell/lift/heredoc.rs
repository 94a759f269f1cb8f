//! Heredocs. Each becomes a here-string of one variable.

use std::rc::Rc;

use super::{Lifted, Lifter, Lifting};
use crate::shell::Unreadable;

/// A heredoc whose body starts on the next line.
pub(super) struct Awaited {
    index: usize,
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
}

impl Lifter<'_> {
    /// Reads what follows `<<`, and returns the variable that will stand for the body.
    pub(super) fn document_head(&mut self) -> Lifting<String> {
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
        Ok(self.place(Lifted::Document { body: String::new(), expands }))
    }

    pub(super) fn document_body(&mut self, document: Awaited, enclosed: bool) -> Lifting {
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
