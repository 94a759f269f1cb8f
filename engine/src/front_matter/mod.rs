//! The YAML block at the top of a story or an agent file.
//!
//! Values are read as the text that was typed, so that the id `1.10` stays apart from `1.1`.

mod mend;
mod slot;

use granit_parser::{Event, Parser, ScalarStyle};
use indexmap::IndexMap;

use self::mend::as_meant;
use crate::words::with_plain_spaces;

pub use slot::{Slot, slot};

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
