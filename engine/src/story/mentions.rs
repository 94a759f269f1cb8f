//! Stories that a text names: "Blocked by #18", or the ids with which a blocker starts.

use super::Style;
use super::id::{is_bmad, is_number};
use super::markdown::{Block, after_label, after_words, checkbox};

const WAITING: [&str; 4] = ["blocked by", "depends on", "dependencies", "prerequisites"];

/// The dependencies that a story gives in words, where its tool has no field for them.
pub fn dependencies(blocks: &[Block], style: Style) -> Vec<String> {
    let references = match style {
        Style::Issue => issues,
        Style::Bmad | Style::BmadEpic => bmad_stories,
        _ => return Vec::new(),
    };
    let mut found = Vec::new();
    let mut is_below_label = false;
    for block in blocks {
        let text = checkbox(block.text()).map_or(block.text(), |(_, rest)| rest);
        let before = found.len();
        if is_below_label && block.level().is_none() {
            found.extend(references(text));
        }
        is_below_label = (is_below_label && found.len() > before)
            || after_label(text, &WAITING).is_some_and(|rest| rest.trim().is_empty());
        // Every other piece is code or struck out. A list item may hold a whole fence.
        for prose in text.split('`').step_by(2).flat_map(|prose| prose.split("~~").step_by(2)) {
            found.extend(after_waiting_words(prose).flat_map(references));
        }
    }
    found
}

fn after_waiting_words(prose: &str) -> impl Iterator<Item = &str> {
    prose.match_indices(['b', 'B', 'd', 'D', 'p', 'P']).filter_map(|(at, _)| {
        let rest = WAITING.iter().find_map(|words| after_words(&prose[at..], words))?;
        let before = &prose[..at];
        let word_before = before.trim_end_matches([' ', '*', '_']).rsplit(char::is_whitespace).next()?;
        let is_denied =
            ["not", "longer", "isn't", "was"].iter().any(|no| word_before.eq_ignore_ascii_case(no));
        (!is_denied && !before.ends_with(char::is_alphanumeric))
            .then(|| rest.trim_start_matches([':', '*', '_', ' ']))
    })
}

/// One in another repository keeps its full name, and so shows up as missing.
fn issues(text: &str) -> Vec<String> {
    leading(text, |word| match word.rsplit_once('#').or_else(|| word.rsplit_once("/issues/"))? {
        (_, number) if !is_number(number) => None,
        (place, number) if place.is_empty() || place.contains(':') => Some(number.into()),
        _ => Some(word.into()),
    })
}

/// Without the word "story", `2.1` is as likely to be a version.
fn bmad_stories(text: &str) -> Vec<String> {
    let text = text.trim_start_matches(['*', ' ']);
    let rest = after_words(text, "story").or_else(|| after_words(text, "stories"));
    leading(rest.unwrap_or_default(), |word| is_bmad(word).then(|| word.into()))
}

/// The list that a text starts with, up to the first word that `as_id` does not know.
pub fn leading(text: &str, as_id: impl Fn(&str) -> Option<String>) -> Vec<String> {
    const FILLERS: [&str; 8] = ["", "-", "and", "story", "stories", "issue", "issues", "also"];
    const VERBS: [&str; 8] = ["and", "must", "is", "has", "needs", "should", "first", "comes"];
    let is_among = |words: &[&str], word: &str| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    let mut ids = Vec::new();
    let mut pieces = text.split_inclusive(|c: char| c.is_whitespace() || ",&+".contains(c)).peekable();
    while let Some(piece) = pieces.next() {
        let word = piece.trim_matches(|c: char| !(c.is_alphanumeric() || c == '#'));
        let word = word.strip_suffix("'s").unwrap_or(word);
        if is_among(&FILLERS, word) {
            continue;
        }
        // "2 API keys are missing" does not name the issue 2.
        let is_count = is_number(piece.trim_end_matches(' '))
            && pieces.peek().is_some_and(|next| {
                next.starts_with(char::is_alphabetic) && !is_among(&VERBS, next.trim_end())
            });
        let Some(id) = as_id(word).filter(|_| !is_count) else { break };
        ids.push(id);
        if piece.trim_end().ends_with([':', '.', ';']) {
            break;
        }
    }
    ids
}
