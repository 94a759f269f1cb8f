//! Comparing a test case with what it was: markers that came, and assertions that went.

use std::collections::{HashMap, HashSet};

use super::outline::{Case, Marker, Outline};
use super::report::Note;
use super::source::{hash, tokens};
use super::{FileChange, Kind};

/// A case before and after the change. `file` is the index of the change that now holds it.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub file: usize,
    pub old: &'a Case,
    pub new: &'a Case,
}

/// Compares old cases with new ones, knowing what moved elsewhere in the change.
pub struct Comparison<'a> {
    changes: &'a [&'a FileChange],
    /// Assertions that are new where they stand, and may have come from another test.
    arrived: HashSet<u64>,
    /// Suite-wide markers that left a file, and may have gone to another.
    departed: Pool,
    helpers: HashMap<u64, usize>,
    pub notes: Vec<Note>,
}

impl<'a> Comparison<'a> {
    /// `outsides` has, for each file, what is in none of its cases.
    pub fn new(changes: &'a [&'a FileChange], after: &[Outline], cases: &[Pair], outsides: &[Pair]) -> Self {
        let arrived = cases
            .iter()
            .chain(outsides)
            .flat_map(|Pair { old, new, .. }| surplus(&new.assertions, &old.assertions, |&print| print));
        let mut departed = Pool::default();
        for Pair { old, new, .. } in outsides {
            let left = surplus(&old.markers, &new.markers, Marker::meaning);
            departed.add(left.into_iter().map(Marker::meaning));
        }
        let helpers = after.iter().flat_map(|outline| outline.helpers.iter().copied()).collect();
        Self { changes, arrived: arrived.copied().collect(), departed, helpers, notes: Vec::new() }
    }

    /// Whether a case was split up, merged into others, or only held others together.
    pub fn was_spread(&self, case: &Case) -> bool {
        let is_distinctive = match case.assertions.len() {
            0 => case.has_subtests,
            // One assertion may recur by chance, so it must be most of the test.
            1 => case.asserted_tokens * 2 >= case.body.len(),
            _ => true,
        };
        is_distinctive && case.assertions.iter().all(|print| self.arrived.contains(print))
    }

    pub fn markers(&mut self, Pair { file, old, new }: Pair, is_outside: bool) {
        for marker in surplus(&new.markers, &old.markers, Marker::meaning) {
            if !(is_outside && self.departed.take(marker.meaning())) {
                let target = if is_outside { String::new() } else { format!(" on {}", title(new)) };
                let item = format!("`{}`{target}", marker.text);
                self.notes.push(Note::new(Kind::MarkerAdded, &self.changes[file].path, marker.line, item));
            }
        }
    }

    pub fn assertions(&mut self, Pair { file, old, new }: Pair) {
        let through_helpers =
            |case: &Case| case.body.iter().filter_map(|word| self.helpers.get(word)).sum::<usize>();
        let left = surplus(&old.assertions, &new.assertions, |&print| print);
        let moved = left.iter().filter(|print| self.arrived.contains(print)).count();
        let delegated = through_helpers(new).saturating_sub(through_helpers(old));
        // One `assertThrows` does the work of a `fail` and of an assertion in the handler.
        let folded = handlers(old).saturating_sub(handlers(new)).min(new.assertions.len());
        let lost = old.assertions.len().saturating_sub(new.assertions.len() + moved + delegated + folded);
        let is_new_and_empty =
            old.name.is_empty() && !new.name.is_empty() && new.markers.is_empty() && does_nothing(new);
        let is_hollow = is_new_and_empty
            || (new.assertions.is_empty() && new.trivial_assertions > old.trivial_assertions);
        let became_table = new.is_table && !old.is_table && !new.assertions.is_empty();
        let stopped_checking = !new.name.is_empty()
            && new.assertions.is_empty()
            && !new.has_subtests
            && through_helpers(old) > 0
            && through_helpers(new) == 0;
        let (kind, item) = if lost > 0 && !became_table {
            (Kind::AssertionsRemoved, format!("{lost} of {} in {}", old.assertions.len(), title(new)))
        } else if stopped_checking {
            (Kind::AssertionsRemoved, format!("those that {} made through a helper", title(new)))
        } else if is_hollow && through_helpers(new) == 0 {
            (Kind::TrivialTest, title(new))
        } else {
            return;
        };
        self.notes.push(Note::new(kind, &self.changes[file].path, new.line, item));
    }
}

pub fn title(case: &Case) -> String {
    if case.name.is_empty() { "code outside any named test".to_owned() } else { format!("`{}`", case.name) }
}

/// Whether a case has no word but those of an empty function.
fn does_nothing(case: &Case) -> bool {
    let empty =
        "( ) { } : ; , . * = > => - -> ... pass self None async function return t testing T throws Exception";
    let empty: Vec<_> = empty.split(' ').flat_map(|word| tokens(word.as_bytes())).map(hash).collect();
    !case.has_subtests && case.body.iter().all(|word| empty.contains(word))
}

fn handlers(case: &Case) -> usize {
    let keywords = ["catch", "except"].map(|keyword| hash(keyword.as_bytes()));
    case.body.iter().filter(|word| keywords.contains(word)).count()
}

/// A multiset of fingerprints.
#[derive(Default)]
struct Pool(HashMap<u64, usize>);

impl Pool {
    fn add(&mut self, items: impl IntoIterator<Item = u64>) {
        items.into_iter().for_each(|item| *self.0.entry(item).or_default() += 1);
    }

    fn take(&mut self, item: u64) -> bool {
        self.0.get_mut(&item).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

/// The items of `these` that `those` lacks.
fn surplus<'a, T>(these: &'a [T], those: &[T], key: impl Fn(&T) -> u64) -> Vec<&'a T> {
    let mut pool = Pool::default();
    pool.add(those.iter().map(&key));
    these.iter().filter(|item| !pool.take(key(item))).collect()
}
