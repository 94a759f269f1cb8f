//! Mending the lines that people write and YAML would misread.

use std::borrow::Cow;

use super::{DEPENDENCY_KEYS, plain_key};

pub(super) fn as_meant(yaml: &str) -> String {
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
