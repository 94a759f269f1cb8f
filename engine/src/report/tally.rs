//! Counting what keeps coming up.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

use crate::agent::answers::Finding;
use crate::words::truncated;

const MOST_LISTED: usize = 6;
const LONGEST_TEXT: usize = 140;

#[derive(Debug, Serialize)]
pub struct Tally {
    pub what: String,
    pub count: usize,
    pub stories: usize,
}

/// The story of each occurrence, by its text in lower case. The first wording is the one shown.
#[derive(Default)]
pub(super) struct Tallies(IndexMap<String, (String, Vec<String>)>);

impl Tallies {
    pub fn add(&mut self, story: &str, text: &str) {
        let what = truncated(text, LONGEST_TEXT);
        self.0.entry(what.to_lowercase()).or_insert((what, Vec::new())).1.push(story.into());
    }

    pub fn add_findings(&mut self, story: &str, findings: &[Finding]) {
        for Finding { rule, observed, .. } in findings {
            self.add(story, if rule.trim().is_empty() { observed } else { rule });
        }
    }

    pub fn commonest(self) -> Vec<Tally> {
        let tally = |(what, seen): (_, Vec<_>)| Tally {
            what,
            count: seen.len(),
            stories: seen.iter().collect::<HashSet<_>>().len(),
        };
        let mut tallies: Vec<_> = self.0.into_values().map(tally).collect();
        tallies.sort_by_key(|tally| Reverse((tally.count, tally.stories)));
        tallies.truncate(MOST_LISTED);
        tallies
    }
}
