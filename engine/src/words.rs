//! Numbers and ids as they appear in sentences.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0..60 => format!("{seconds:.1}s"),
        60..3600 => format!("{}m {:02}s", whole / 60, whole % 60),
        _ => format!("{}h {:02}m", whole / 3600, whole / 60 % 60),
    }
}

/// Without the noise of adding floats.
pub(crate) fn rounded_usd(usd: f64) -> f64 {
    (usd * 1e6).round() / 1e6
}

/// An id that people can read: the first words of `text`, then `unique`.
pub(crate) fn id_from(text: &str, most_words: usize, unique: &str) -> String {
    let words =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..=20).contains(&word.len()));
    words.take(most_words).chain([unique]).collect::<Vec<_>>().join("-").to_lowercase()
}

/// A code block that nothing in `text` can close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim())
}

/// Without terminal codes, and with single spaces for all white space.
pub fn one_line(text: &str) -> String {
    crate::output::plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Plain text on one line, of at most `most` characters.
pub fn truncated(text: &str, most: usize) -> String {
    let line = one_line(text);
    if line.chars().count() <= most { line } else { line.chars().take(most - 1).chain(['…']).collect() }
}

pub const NO_BREAK_SPACE: &str = "\u{a0}";

/// After `##` or `key:`, a no-break space looks right but makes no heading or key.
pub fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if text.contains(NO_BREAK_SPACE) { text.replace(NO_BREAK_SPACE, " ").into() } else { text.into() }
}

/// Indented items under a heading, or nothing if there are none.
pub(crate) fn section(
    f: &mut Formatter,
    heading: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> fmt::Result {
    let mut items = items.into_iter().peekable();
    if items.peek().is_some() {
        writeln!(f, "\n{heading}")?;
    }
    items.try_for_each(|item| writeln!(f, "  {}", item.to_string().replace('\n', "\n  ")))
}
