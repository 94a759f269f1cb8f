//! Which findings recur, and have not been dealt with.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::citation::cites_a_rule;
use super::{Lesson, Sighting, group};

const STORIES_THAT_MAKE_A_PATTERN: usize = 3;
const MOST_EVIDENCE: usize = 8;

#[derive(Debug)]
pub(super) struct Pattern {
    /// The latest finding of each of the latest stories, oldest first.
    pub evidence: Vec<Sighting>,
    pub stories: usize,
    pub follows_rejection: bool,
}

/// Those of the most stories first. `sightings` are oldest first.
pub(super) fn patterns(sightings: &[Sighting], lessons: &[Lesson]) -> Vec<Pattern> {
    let cited =
        lessons.iter().flat_map(|lesson| lesson.evidence.iter().map(move |seen| (seen.source, lesson)));
    let by_source: HashMap<_, _> = cited.collect();
    let untaught = sightings.iter().filter(|seen| !cites_a_rule(&seen.raised.finding));
    let groups = group::by_wording(untaught, |seen| &seen.raised.finding);
    let mut patterns: Vec<_> = groups.iter().filter_map(|group| pattern(group, &by_source)).collect();
    patterns.sort_by_key(|pattern| Reverse(pattern.stories));
    patterns
}

fn pattern(group: &[&Sighting], lessons: &HashMap<(i64, usize), &Lesson>) -> Option<Pattern> {
    let earlier: Vec<_> = group.iter().filter_map(|seen| lessons.get(&seen.source)).collect();
    if earlier.iter().any(|lesson| !lesson.status.is_closed()) {
        return None;
    }
    let closed = earlier.iter().map(|lesson| lesson.since).max();
    let (old, new): (Vec<&Sighting>, Vec<_>) = group.iter().partition(|seen| Some(seen.at) <= closed);
    let mut counted: HashSet<_> = old.iter().map(|seen| seen.story.to_lowercase()).collect();
    let latest: Vec<_> =
        new.into_iter().rev().filter(|seen| counted.insert(seen.story.to_lowercase())).collect();
    (latest.len() >= STORIES_THAT_MAKE_A_PATTERN).then(|| Pattern {
        evidence: latest.iter().copied().take(MOST_EVIDENCE).rev().cloned().collect(),
        stories: latest.len(),
        follows_rejection: earlier.iter().any(|lesson| lesson.status.was_rejected()),
    })
}
