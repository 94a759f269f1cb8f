//! Stand-ins for the parts of a word that are only known when the command runs.
//!
//! They are Unicode noncharacters, so a word stays a plain string however it is cut and joined.

use std::path::{Path, PathBuf};

/// Any text at all.
pub const UNKNOWN: &str = "\u{FDD0}";
/// A number, a date or a file's name: text that cannot lead a path out of its folder.
pub const NAME: &str = "\u{FDD1}";
/// The ids of the processes that match the pattern after it.
pub const PROCESS: &str = "\u{FDD2}";
/// Ends a path that `find` came across without being asked for that name.
pub const SWEPT: &str = "\u{FDD3}";

/// Where `word` leads from `cwd`. A word that starts with unknown text may lead anywhere.
pub fn join(cwd: &Path, word: &str) -> PathBuf {
    if word.starts_with(UNKNOWN) { Path::new("/").join(word) } else { cwd.join(word) }
}

/// Text for a message: short, with an ellipsis for each stand-in.
pub fn shown(text: &str) -> String {
    let text = text.replace(SWEPT, "");
    let mut short: String = text.chars().take(200).collect();
    if short.len() < text.len() {
        short.push('…');
    }
    [UNKNOWN, NAME, PROCESS].iter().fold(short, |text, wildcard| text.replace(wildcard, "…"))
}
