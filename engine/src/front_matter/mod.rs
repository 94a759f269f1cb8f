//! The YAML block at the top of a story or an agent file.
//!
//! Values are read as the text that was typed, so that the id `1.10` stays apart from `1.1`.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle};
use indexmap::IndexMap;

use crate::words::with_plain_spaces;

const NO_KEYS: &str =
    "its front matter has no keys; write each line as `key: value`, with a space after the colon";

/// As [`plain_key`] gives them. A dependency under a key that is not read would be built out of order.
pub const DEPENDENCY_KEYS: [&str; 5] = ["dependson", "dependencies", "depends", "dependon", "dependency"];

/// The top-level keys, each with its value or the items of its list.
#[derive(Debug, Default)]
pub struct FrontMatter(IndexMap<String, Vec<String>>);

/// The text between the opening and closing `---`, and all that follows.
fn split(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = from_first_word(text).split_once('\n')?;
    if first.trim_end() != "---" {
        return None;
    }
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if matches!(line.trim_end(), "---" | "...") {
            return Some((&rest[..length], &rest[length + line.len()..]));
        }
        length += line.len();
    }
    None
}

/// A file that two editors have saved may have a second byte order mark.
fn from_first_word(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Word processors turn straight quotes into these, which YAML takes for part of the value.
fn without_curly_quotes(value: &str) -> &str {
    let inside = value.strip_prefix('“').and_then(|value| value.strip_suffix('”'));
    inside.filter(|inside| !inside.contains(['“', '”'])).unwrap_or(value)
}

/// `Depends-On`, `dependsOn` and `depends_on` are one key.
pub fn plain_key(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl FrontMatter {
    /// A file's front matter, empty if it has none, and its body.
    pub fn read(text: &str) -> Result<(Self, &str), String> {
        let Some((yaml, body)) = split(text) else {
            if from_first_word(text).lines().next().is_some_and(|line| line.trim_end() == "---") {
                return Err("its front matter is never closed; end it with a `---` line".into());
            }
            return Ok((Self::default(), text));
        };
        let yaml = as_meant(&with_plain_spaces(yaml));
        let mut fields = IndexMap::<String, Vec<String>>::new();
        // For each open collection, whether it is a list.
        let mut open = Vec::new();
        let mut at_key = true;
        for event in Parser::new_from_str(&yaml) {
            let (event, _) = event.map_err(|error| {
                format!(
                    "line {} of its front matter is not valid YAML: {}",
                    error.marker().line(),
                    error.info()
                )
            })?;
            match event {
                Event::MappingStart { .. } => open.push(false),
                Event::SequenceStart { .. } if open.is_empty() => return Err(NO_KEYS.into()),
                Event::SequenceStart { .. } => open.push(true),
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    open.pop();
                    at_key = open.len() <= 1;
                }
                Event::Scalar { value, .. } if open == [false] && at_key => {
                    if fields.insert(plain_key(&value), Vec::new()).is_some() {
                        return Err(format!("its front matter has `{value}` twice; remove one"));
                    }
                    at_key = false;
                }
                Event::Scalar { value, style, .. } if open == [false] || open == [false, true] => {
                    let is_null =
                        matches!(style, ScalarStyle::Plain { .. }) && matches!(&*value, "~" | "null");
                    if let Some((_, values)) =
                        fields.last_mut().filter(|_| !is_null && !value.trim().is_empty())
                    {
                        values.push(without_curly_quotes(value.trim()).into());
                    }
                    at_key = open.len() == 1;
                }
                Event::Scalar { value, .. } if open.is_empty() && !matches!(&*value, "" | "~") => {
                    return Err(NO_KEYS.into());
                }
                Event::Alias { .. } => at_key = open.len() == 1,
                _ => {}
            }
        }
        Ok((Self(fields), body))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the key is there, with a value or without.
    pub fn has(&self, key: &str) -> bool {
        self.values(key).is_some()
    }

    /// For a handful of keys, comparing is quicker than hashing.
    fn values(&self, key: &str) -> Option<&[String]> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, values)| &values[..])
    }

    /// A text as it is, or a list's items with commas between.
    pub fn joined(&self, key: &str) -> Option<String> {
        self.values(key).filter(|values| !values.is_empty()).map(|values| values.join(", "))
    }

    /// `key` is in the form that [`plain_key`] gives.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.values(key)?.first().map(String::as_str)
    }

    /// A YAML list, or one line with commas. A comma in brackets, as in `Agent(a, b)`, separates nothing.
    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        let items = self.values(key)?.iter().flat_map(|value| {
            let mut depth = 0;
            value.split(move |c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth <= 0 && matches!(c, ',' | '，' | '、')
            })
        });
        Some(items.map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
    }
}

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

/// The YAML with the lines mended that people write and YAML would misread.
fn as_meant(yaml: &str) -> String {
    let mut meant = String::with_capacity(yaml.len());
    let mut key = String::new();
    for line in yaml.split_inclusive('\n') {
        if !line.starts_with([' ', '\t', '-', '#', '\n']) {
            key = plain_key(line.split_once(':').map_or("", |(key, _)| key));
        }
        let is_list = line.contains(": [") || line.trim_start().starts_with("- ");
        meant.push_str(&match &*key {
            "id" | "number" => without_issue_marks(line),
            key if DEPENDENCY_KEYS.contains(&key) => without_issue_marks(line),
            "blocker" | "blockedby" | "blocked" if is_list => without_issue_marks(line),
            "title" | "description" | "blocker" | "blockedby" | "blocked" => quote_prose(line),
            _ => line.into(),
        });
    }
    meant
}

/// In `depends_on: #18` and `[#18, #19]`, YAML would see a comment.
fn without_issue_marks(line: &str) -> Cow<'_, str> {
    let Some((start, rest)) = line.split_once('#') else { return line.into() };
    let (mut meant, mut follows_issue) = (start.to_owned(), false);
    for piece in rest.split('#') {
        let starts_value = meant.trim_end().ends_with([':', '[', ',', '-']);
        follows_issue = piece.starts_with(|c: char| c.is_ascii_digit()) && (starts_value || follows_issue);
        meant.push_str(match (follows_issue, starts_value) {
            (true, true) => "",
            (true, false) => ", ",
            (false, _) => "#",
        });
        meant.push_str(piece);
    }
    meant.into()
}

/// People write `title: Fix #12: slugs` unquoted, which YAML would cut short or refuse.
fn quote_prose(line: &str) -> Cow<'_, str> {
    let Some((key, value)) = line.split_once(": ") else { return line.into() };
    let value = value.trim();
    let value = value.split_once(" # ").map_or(value, |(prose, _comment)| prose.trim_end());
    let is_quoted = ['"', '\''].iter().any(|quote| value.starts_with(*quote) && value.ends_with(*quote));
    let trips_yaml = value.contains(": ")
        || value.contains(" #")
        || value.starts_with(['`', '[', '{', '@', '*', '%', '&', '!'])
        || value.strip_prefix('#').is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()));
    if key.starts_with(char::is_alphabetic) && trips_yaml && !is_quoted && !value.starts_with(['>', '|']) {
        return format!("{key}: {}\n", serde_json::Value::from(value)).into();
    }
    line.into()
}
