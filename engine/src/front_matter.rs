//! The YAML block at the top of a story or an agent file.
//!
//! Values are read as the text that was typed, so that the id `1.10` stays apart from `1.1`.

use std::borrow::Cow;

use granit_parser::{Event, Parser, ScalarStyle};
use indexmap::IndexMap;

const NO_KEYS: &str =
    "its front matter has no keys; write each line as `key: value`, with a space after the colon";

/// The top-level keys, each with its value or the items of its list.
#[derive(Debug, Default)]
pub struct FrontMatter(IndexMap<String, Vec<String>>);

/// The text between the opening and closing `---`, and all that follows.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = text.trim_start().split_once('\n')?;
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

/// `Depends-On`, `dependsOn` and `depends_on` are one key.
pub fn plain_key(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl FrontMatter {
    /// A file's front matter, empty if it has none, and its body.
    pub fn read(text: &str) -> Result<(Self, &str), String> {
        let Some((yaml, body)) = split(text) else {
            if text.trim_start().lines().next().is_some_and(|line| line.trim_end() == "---") {
                return Err("its front matter is never closed; end it with a `---` line".into());
            }
            return Ok((Self::default(), text));
        };
        let yaml: String = yaml.split_inclusive('\n').map(quote_prose).collect();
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
                        values.push(value.trim().into());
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

    /// `key` is in the form that [`plain_key`] gives.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.first().map(String::as_str)
    }

    /// A YAML list, or one line with commas.
    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        let items = self.0.get(key)?.iter().flat_map(|value| value.split(','));
        Some(items.map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
    }
}

/// People write `title: Fix #12: slugs` unquoted, which YAML would cut short or refuse.
fn quote_prose(line: &str) -> Cow<'_, str> {
    let Some((key, value)) = line.split_once(": ") else { return line.into() };
    let value = value.trim();
    let value = value.split_once(" # ").map_or(value, |(prose, _comment)| prose.trim_end());
    let is_prose = ["title", "description"].iter().any(|name| key.eq_ignore_ascii_case(name));
    let is_quoted = ['"', '\''].iter().any(|quote| value.starts_with(*quote) && value.ends_with(*quote));
    let trips_yaml = value.contains(": ")
        || value.contains(" #")
        || value.starts_with(['`', '[', '{', '@', '*', '%', '&', '!']);
    if is_prose && trips_yaml && !is_quoted && !value.starts_with(['>', '|']) {
        return format!("{key}: {}\n", serde_json::Value::from(value)).into();
    }
    line.into()
}
