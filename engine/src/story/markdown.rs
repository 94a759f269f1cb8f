//! A story's Markdown as a flat list of blocks. Code blocks and HTML comments are not among them.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Heading(HeadingLevel),
    Paragraph,
    Item,
}

pub struct Block<'a> {
    pub kind: Kind,
    pub source: &'a str,
}

impl<'a> Block<'a> {
    /// Without a heading's marks, or an item's bullet or number.
    pub fn text(&self) -> &'a str {
        match self.kind {
            Kind::Heading(_) => first_line(self.source).trim_matches(['#', ' ', '\t']),
            Kind::Paragraph => self.source,
            Kind::Item => after_bullet(self.source),
        }
    }

    pub fn level(&self) -> Option<HeadingLevel> {
        if let Kind::Heading(level) = self.kind { Some(level) } else { None }
    }
}

/// Top-level headings, paragraphs and list items. An item includes any list inside it.
pub fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut depth = 0;
    let blocks = Parser::new(text).into_offset_iter().filter_map(|(event, range)| {
        let at_top = depth == 0;
        let kind = match event {
            Event::Start(Tag::Heading { level, .. }) => Kind::Heading(level),
            Event::Start(Tag::Paragraph) => Kind::Paragraph,
            Event::Start(Tag::Item) => {
                depth += 1;
                Kind::Item
            }
            Event::End(TagEnd::Item) => {
                depth -= 1;
                return None;
            }
            _ => return None,
        };
        text.get(range).filter(|_| at_top).map(|source| Block { kind, source })
    });
    blocks.collect()
}

/// Where `part`, which is a slice of `whole`, lies in it.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

pub fn first_line(text: &str) -> &str {
    text.split_once('\n').map_or(text, |(line, _)| line)
}

/// What follows `words`, which are in lower case. A hyphen may stand for a space.
pub fn after_words<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(words.len())?;
    let is_same =
        |(typed, wanted): (u8, u8)| typed.to_ascii_lowercase() == wanted || (typed, wanted) == (b'-', b' ');
    (start.bytes().zip(words.bytes()).all(is_same) && !rest.starts_with(char::is_alphanumeric))
        .then_some(rest)
}

/// What follows a label such as `Status:` or `**Done when**`, if the text starts with one of them.
pub fn after_label<'a>(text: &'a str, labels: &[&str]) -> Option<&'a str> {
    const MARKS: [char; 4] = ['*', '_', ' ', '\t'];
    let text =
        text.trim_start_matches(|c: char| MARKS.contains(&c) || !(c.is_ascii() || c.is_alphanumeric()));
    let rest = labels.iter().find_map(|label| after_words(text, label))?.trim_start_matches(MARKS);
    let rest = match rest.strip_prefix('(') {
        Some(aside) => first_line(aside).find(')').map(|end| aside[end + 1..].trim_start_matches(MARKS))?,
        None => rest,
    };
    match rest.trim_start().strip_prefix([':', '：']) {
        Some(value) => Some(value.trim_start_matches(['*', '_'])),
        None => first_line(rest).trim_matches(['.', '…']).is_empty().then(|| &rest[first_line(rest).len()..]),
    }
}

fn after_bullet(item: &str) -> &str {
    item.trim_start()
        .split_once(char::is_whitespace)
        .map_or(&item[item.len()..], |(_, text)| text.trim_start())
}

/// Whether the checkbox that starts an item's text is ticked, and what follows it.
pub fn checkbox(text: &str) -> Option<(bool, &str)> {
    let (mark, rest) = text.split_at_checked(3)?;
    matches!(mark, "[ ]" | "[x]" | "[X]").then_some((mark != "[ ]", rest))
}

pub fn unticked(line: &str) -> String {
    let text = after_bullet(line);
    match checkbox(text) {
        Some((_, rest)) => format!("{}[ ]{rest}", &line[..range_in(line, text).start]),
        None => line.into(),
    }
}

/// The line without the `**` around bold words. Those in code or in a glob stay.
pub fn without_bold(line: String) -> String {
    if !line.contains("**") {
        return line;
    }
    let (mut plain, mut copied) = (String::with_capacity(line.len()), 0);
    for (event, Range { start, end }) in Parser::new(&line).into_offset_iter() {
        if matches!(event, Event::Start(Tag::Strong))
            && start >= copied
            && let Some(bold) = line[start..end].strip_prefix("**").and_then(|bold| bold.strip_suffix("**"))
            && !bold.starts_with('/')
        {
            plain.extend([&line[copied..start], bold]);
            copied = end;
        }
    }
    plain + &line[copied..]
}
