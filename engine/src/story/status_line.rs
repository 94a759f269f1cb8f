//! A status that is written in a story's Markdown rather than in its front matter.

use super::Status;
use super::markdown::{Block, Kind, after_label, first_line};

pub struct StatusLine<'a> {
    /// The status alone, as a slice of the file's text.
    pub word: &'a str,
    pub has_heading: bool,
}

/// A `## Status` section, or a `Status:` line above the first section. With `anywhere`, a later
/// line counts too, if it names a status that is known: there, "Status: 404" is just text.
pub fn find<'a>(blocks: &[Block<'a>], anywhere: bool) -> Option<StatusLine<'a>> {
    let mut late = None;
    let mut is_in_section = false;
    for (position, block) in blocks.iter().enumerate() {
        if let Kind::Heading(_) = block.kind {
            is_in_section |= position > 0;
            let Some(rest) = after_status(block.text()) else { continue };
            let below = blocks.get(position + 1).filter(|next| next.level().is_none()).map(Block::text);
            let below = below.map(|text| after_status(text).unwrap_or(text));
            if let Some(word) = word(rest).or_else(|| word(below?)) {
                return Some(StatusLine { word, has_heading: true });
            }
        } else if !is_in_section || (anywhere && late.is_none() && block.kind == Kind::Paragraph) {
            let Some(word) = block.text().lines().find_map(|line| word(after_status(line)?)) else {
                continue;
            };
            let line = Some(StatusLine { word, has_heading: false });
            if !is_in_section {
                return line;
            }
            late = line.filter(|_| word.parse::<Status>().is_ok());
        }
    }
    late
}

pub fn after_status(text: &str) -> Option<&str> {
    after_label(text, &["status"])
}

/// The status in `✅ **Done** (on Monday)`.
fn word(value: &str) -> Option<&str> {
    let value = first_line(value).trim_start();
    let remarks = ["(", "<!--", " - ", " – ", "—", "|", " #", "[ ]"];
    let end = remarks.iter().filter_map(|remark| value.find(remark)).min().unwrap_or(value.len());
    Some(value[..end].trim_matches(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty())
}
