//! Just enough of Python, JavaScript and awk to tell code from its strings and comments.

use super::wildcard::NAME;

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// A string. From its first interpolation on, it is a wildcard.
    Text(String),
    Mark(char),
}

/// `comment` starts a comment that runs to the end of the line.
pub(super) fn tokens<'a>(mut code: &'a str, comment: &str) -> Vec<Token<'a>> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut found = Vec::new();
    while let Some(next) = code.chars().next() {
        let mut length = next.len_utf8();
        if code.starts_with(comment) {
            length = code.find('\n').unwrap_or(code.len());
        } else if code.starts_with("/*") && comment == "//" {
            length = code.find("*/").map_or(code.len(), |end| end + 2);
        } else if is_in_name(next) {
            length = code.find(|c| !is_in_name(c)).unwrap_or(code.len());
            found.push(Token::Name(&code[..length]));
        } else if matches!(next, '\'' | '"' | '`') {
            let prefix = found.pop_if(|last| matches!(last, Token::Name("f" | "r" | "b")));
            let opening = if prefix == Some(Token::Name("f")) { "{" } else { "${" };
            let text;
            (text, length) = string(code);
            let known = text.split_once(opening).map_or(text.into(), |(start, _)| format!("{start}{NAME}"));
            found.push(Token::Text(known));
        } else if next == '\n' || !next.is_whitespace() {
            found.push(Token::Mark(next));
        }
        code = &code[length..];
    }
    found
}

/// The string that `code` starts with, and its length with the quotes.
fn string(code: &str) -> (&str, usize) {
    let is_long = code.starts_with("'''") || code.starts_with("\"\"\"");
    let (quote, inside) = code.split_at(if is_long { 3 } else { 1 });
    let mut escaped = false;
    for (at, c) in inside.char_indices() {
        if !escaped && inside[at..].starts_with(quote) {
            return (&inside[..at], at + 2 * quote.len());
        }
        // A quote in a regular expression opens no string, so it must not swallow the lines after it.
        if !escaped && c == '\n' && !is_long && quote != "`" {
            return ("", at + 1);
        }
        escaped = c == '\\' && !escaped;
    }
    ("", code.len())
}
