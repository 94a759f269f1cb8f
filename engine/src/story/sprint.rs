//! BMAD's `sprint-status.yaml`, which has a line such as `1-2-name: backlog` for each story.

use std::collections::HashMap;
use std::ops::Range;

use super::id::{is_bmad, is_number, key};
use super::markdown::range_in;

pub const FILE_NAME: &str = "sprint-status.yaml";

/// Read line by line, so that each status is known by its place and can be changed there.
pub struct Sprint {
    text: String,
    words: HashMap<String, Range<usize>>,
}

impl Sprint {
    pub fn parse(text: String) -> Self {
        let mut words = HashMap::new();
        for (name, value) in text.lines().filter_map(|line| line.split_once(':')) {
            let name = name.trim_matches([' ', '\t', '"', '\'']);
            let word = value.split('#').next().unwrap_or_default().trim_matches([' ', '\t', '"', '\'']);
            let parts: Vec<_> = name.splitn(4, ['-', '.']).collect();
            let Some(id) = parts.get(..2).map(|id| id.join(".")).filter(|id| is_bmad(id)) else { continue };
            if word.is_empty() {
                continue;
            }
            let word = range_in(&text, word);
            // `1-2-404-page` may be the story 1.2.404, or 1.2 if no other line is.
            if let Some(third) = parts.get(2).filter(|part| is_number(part)) {
                words.insert(key(&format!("{id}.{third}")), word.clone());
                words.entry(key(&id)).or_insert(word);
            } else {
                words.insert(key(&id), word);
            }
        }
        Self { text, words }
    }

    pub fn place_of(&self, id: &str) -> Option<Range<usize>> {
        self.words.get(&key(id)).cloned()
    }

    pub fn word_for(&self, id: &str) -> Option<&str> {
        self.text.get(self.place_of(id)?)
    }
}
