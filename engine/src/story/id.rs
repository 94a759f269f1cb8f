//! Story ids: comparing them, ordering them, and finding the story that one means.

use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use super::{Story, Style};
use crate::files::short_hash;

/// The form in which ids are compared: no letter case, no leading `#`, and `1-3` as `1.3`.
pub fn key(id: &str) -> String {
    let mut key = id.trim().trim_start_matches('#').to_lowercase();
    if !key.is_ascii() {
        // macOS may write a file name's `é` as `e` and an accent.
        key = key.nfc().collect();
    }
    for at in 1..key.len().saturating_sub(1) {
        if matches!(key.as_bytes()[at - 1..=at + 1], [b'0'..=b'9', b'-', b'0'..=b'9']) {
            key.replace_range(at..=at, ".");
        }
    }
    key
}

/// Bytes that sort as people count: `S-2` before `S-10`.
pub fn natural_order(text: &[u8]) -> Vec<u8> {
    let mut order = Vec::with_capacity(text.len() + 4);
    for run in text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
            order.extend([b'0', u8::try_from(digits.len()).unwrap_or(u8::MAX)]);
            order.extend(digits);
        } else {
            order.extend(run.iter().map(u8::to_ascii_lowercase));
        }
    }
    order
}

/// An id in lower case, as it is used in branch and file names. No two ids share one.
pub fn slug(id: &str) -> String {
    let id = id.to_lowercase();
    let is_safe = id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && id.starts_with(char::is_alphanumeric)
        && !(id.contains("..") || id.ends_with('.') || id.ends_with(".lock"));
    if is_safe {
        return id;
    }
    let hash = short_hash(&id);
    let words = id.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.chain([&hash[..6]]).collect::<Vec<_>>().join("-")
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// BMAD's epic and story number: `1.2`, `1-2` or `1.2a`.
pub fn is_bmad(id: &str) -> bool {
    let numbers = id.strip_suffix(|c: char| c.is_ascii_alphabetic()).unwrap_or(id);
    numbers.contains(['.', '-']) && numbers.split(['.', '-']).all(is_number)
}

/// Where each id is in a list of stories. Of several stories with one id, the first stands for all.
pub struct Index {
    by_key: HashMap<String, usize>,
    /// For each story, the first that has its id.
    pub firsts: Vec<usize>,
    /// `None` where two stories answer to the name. Most backlogs never need these.
    by_other_name: OnceLock<HashMap<String, Option<usize>>>,
}

impl Index {
    pub fn of(stories: &[Story]) -> Self {
        let mut by_key = HashMap::with_capacity(stories.len());
        let first = |(position, story): (usize, &Story)| *by_key.entry(key(&story.id)).or_insert(position);
        let firsts = stories.iter().enumerate().map(first).collect();
        Self { by_key, firsts, by_other_name: OnceLock::new() }
    }

    pub fn position(&self, stories: &[Story], id: &str) -> Option<usize> {
        let id = key(id);
        self.by_key.get(&id).copied().or_else(|| {
            let names = self.by_other_name.get_or_init(|| {
                let mut names = HashMap::new();
                for (story, &first) in stories.iter().zip(&self.firsts) {
                    let Some(name) = other_name(story) else { continue };
                    let known = names.entry(key(&name)).or_insert(Some(first));
                    *known = known.filter(|known| *known == first);
                }
                names
            });
            *names.get(&id)?
        })
    }
}

/// What a story's own tool also calls it.
fn other_name(story: &Story) -> Option<String> {
    match story.source.style {
        // Changing Backlog.md's prefix renames the tasks, but not the references to them.
        Style::BacklogMd => {
            let (prefix, number) = story.id.rsplit_once('-')?;
            (!prefix.eq_ignore_ascii_case("draft")).then(|| format!("task-{number}"))
        }
        Style::Bmad => Some(story.file.as_ref()?.file_stem()?.to_str()?.into()),
        Style::SpecKit => story.id.split('-').next().filter(|number| is_number(number)).map(String::from),
        _ => None,
    }
}
