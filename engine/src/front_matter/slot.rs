//! Finding a key in a file's text, so that its value can change and no other byte does.

use std::ops::Range;

use super::{FrontMatter, plain_key, split};

/// Where in a file's text a key's value is, or would go.
pub enum Slot<'a> {
    Value(Range<usize>),
    /// What follows the key's colon, up to any comment.
    Empty(Range<usize>),
    NoKey {
        at: usize,
        indent: &'a str,
    },
    NoFrontMatter,
}

pub fn slot<'a>(text: &'a str, key: &str) -> Option<Slot<'a>> {
    let Some((yaml, _)) = split(text) else { return Some(Slot::NoFrontMatter) };
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let indent_of = |line: &'a str| &line[..line.len() - line.trim_start().len()];
    let entries =
        yaml.lines().filter_map(|line| line.split_once(':')).filter(|(name, _)| !name.contains('#'));
    let indent = entries.clone().next().map_or("", |(name, _)| indent_of(name));
    let mut top_level = entries.filter(|(name, _)| indent_of(name) == indent);
    let Some((_, value)) = top_level.find(|(name, _)| plain_key(name) == key) else {
        return Some(Slot::NoKey { at: offset(yaml) + yaml.len(), indent });
    };
    let start = offset(value);
    match FrontMatter::read(text).ok()?.0.text(key) {
        Some(written) => {
            let as_quoted = written.replace('\'', "''");
            let places = [written, &as_quoted].map(|typed| Some((text[start..].find(typed)?, typed.len())));
            let (at, length) = places.into_iter().flatten().min()?;
            Some(Slot::Value(start + at..start + at + length))
        }
        None => {
            let value = value.split_once(" #").map_or(value, |(value, _comment)| value);
            Some(Slot::Empty(start..start + value.trim_end().len()))
        }
    }
}
