//! Sorting findings into groups that say the same.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::terms::{ALIKE, Terms};
use crate::agent::answers::Finding;

/// A group is known by its first few wordings only, so it cannot drift from one subject to the next.
const WORDINGS_OF_A_GROUP: usize = 4;
/// These two bound the work for each finding, however many came before it.
const LOOK_BACK_PER_TERM: usize = 32;
const MOST_COMPARED: usize = 8;

#[derive(Default)]
struct Index {
    /// Each with its group.
    wordings: Vec<(Terms, usize)>,
    /// Positions in `wordings`, oldest first.
    by_term: HashMap<String, Vec<usize>>,
    wordings_by_group: HashMap<usize, usize>,
}

impl Index {
    fn closest(&self, terms: &Terms) -> Option<&(Terms, usize)> {
        let with_term = terms.all().filter_map(|term| self.by_term.get(term));
        let mut hits: Vec<_> = with_term.flat_map(|all| all.iter().rev().take(LOOK_BACK_PER_TERM)).collect();
        hits.sort_unstable();
        let mut candidates: Vec<_> = hits.chunk_by(|a, b| a == b).collect();
        candidates.sort_by_key(|hits| Reverse(hits.len()));
        let candidates = candidates.iter().take(MOST_COMPARED).map(|hits| &self.wordings[*hits[0]]);
        let scored = candidates.map(|wording| (terms.likeness(&wording.0), wording));
        scored.filter(|(score, _)| *score >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, found)| found)
    }

    fn add(&mut self, terms: Terms, group: usize) {
        let known = self.wordings_by_group.entry(group).or_default();
        if *known < WORDINGS_OF_A_GROUP {
            *known += 1;
            terms
                .all()
                .for_each(|term| self.by_term.entry(term.into()).or_default().push(self.wordings.len()));
            self.wordings.push((terms, group));
        }
    }
}

/// Takes the items oldest first, so a later one never changes how the earlier ones were grouped.
pub(super) fn by_wording<T>(items: impl IntoIterator<Item = T>, finding: fn(&T) -> &Finding) -> Vec<Vec<T>> {
    let (mut index, mut groups) = (Index::default(), Vec::<Vec<T>>::new());
    for item in items {
        let terms = Terms::of(&finding(&item).rule, &finding(&item).observed);
        let closest = index.closest(&terms);
        let group = closest.map_or(groups.len(), |(_, group)| *group);
        if closest.is_none_or(|(known, _)| *known != terms) {
            index.add(terms, group);
        }
        match groups.get_mut(group) {
            Some(members) => members.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
