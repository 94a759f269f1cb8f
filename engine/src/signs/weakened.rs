//! Tests that a change removes, switches off or hollows out.

use std::collections::{HashMap, HashSet};

use foreman_config::PathMatcher;

use super::outline::{Case, Marker, Outline};
use super::pairing::{Placed, successors};
use super::report::Note;
use super::source::{fingerprint, hash, tokens};
use super::{FileChange, Kind, files, languages, split_path};

pub fn notes(changes: &[&FileChange], tests: &PathMatcher) -> Vec<Note> {
    let outline = |path: &str, text: Option<&str>| match (languages::of(path), text) {
        (Some(language), Some(text)) => Outline::of(text, language, tests.matches(path)),
        _ => Outline::default(),
    };
    let before: Vec<_> =
        changes.iter().map(|change| outline(change.old_path(), change.before.as_deref())).collect();
    let after: Vec<_> = changes.iter().map(|change| outline(&change.path, still_collected(change))).collect();
    let (old, new) = (placed(&before), placed(&after));
    let successors = successors(&old, &new);
    let mut predecessors = vec![None; new.len()];
    for (&(_, case), successor) in old.iter().zip(&successors) {
        successor.iter().for_each(|&index| predecessors[index] = Some(case));
    }
    let nothing = Case::default();
    let cases =
        new.iter().zip(&predecessors).map(|(&(file, case), old)| (file, old.unwrap_or(&nothing), case));
    let outsides =
        before.iter().zip(&after).enumerate().map(|(file, (old, new))| (file, &old.outside, &new.outside));
    let pairs: Vec<_> = cases.chain(outsides).collect();

    let mut comparison = Comparison::new(changes, &after, &pairs);
    let mut survivors = vec![0; changes.len()];
    let mut removed = vec![Vec::new(); changes.len()];
    for (&(file, case), successor) in old.iter().zip(&successors) {
        if successor.is_some() || comparison.was_spread(case) {
            survivors[file] += usize::from(!case.has_subtests);
        } else {
            removed[file].push(case);
        }
    }
    let arrivals: HashSet<_> = changes
        .iter()
        .filter(|change| change.before.is_none())
        .filter_map(|change| content(&change.after))
        .collect();
    let mut gone = vec![false; changes.len()];
    for (file, change) in changes.iter().enumerate() {
        let path = change.old_path();
        gone[file] =
            tests.matches(path) && !(tests.matches(&change.path) && still_collected(change).is_some());
        let all_lost = if before[file].cases.is_empty() {
            is_script_of_tests(path, &before[file])
                && content(&change.before).is_some_and(|text| !arrivals.contains(&text))
        } else {
            survivors[file] == 0 && !removed[file].is_empty()
        };
        if gone[file] && all_lost {
            comparison.notes.push(Note::file(Kind::TestFileRemoved, path));
        } else {
            let note = |case: &&Case| Note::new(Kind::TestCaseRemoved, path, case.line, title(case));
            comparison.notes.extend(removed[file].iter().map(note));
        }
    }
    for (index, &(file, old, new)) in pairs.iter().enumerate() {
        let is_outside = index >= predecessors.len();
        comparison.markers(file, old, new, is_outside);
        // Helpers go with the tests that used them, which has its own sign, or go into those tests.
        if !is_outside
            || (!gone[file]
                && removed[file].is_empty()
                && after[file].assertions() < before[file].assertions())
        {
            comparison.assertions(file, old, new);
        }
    }
    comparison.notes
}

fn placed(outlines: &[Outline]) -> Vec<Placed<'_>> {
    let files = outlines.iter().enumerate();
    files.flat_map(|(file, outline)| outline.cases.iter().map(move |case| (file, case))).collect()
}

fn content(text: &Option<String>) -> Option<u64> {
    text.as_ref().map(|text| fingerprint(text.as_bytes()))
}

/// The new text, unless a rename hides the file from its runner.
fn still_collected(change: &FileChange) -> Option<&str> {
    let hidden = change.renamed_from.as_ref().and_then(|from| {
        let language = languages::of(from)?;
        let renamed_out =
            language.collected.as_ref().is_some_and(|name| name.is_in(from) && !name.is_in(&change.path));
        Some(renamed_out || languages::of(&change.path).is_none())
    });
    change.after.as_deref().filter(|_| hidden != Some(true))
}

/// Whether a file with no case that we can read is a test all the same, rather than a fixture or helper.
fn is_script_of_tests(path: &str, outline: &Outline) -> bool {
    let name = split_path(path).1.to_lowercase();
    let asserts_by_itself =
        outline.outside.assertions.len() > outline.helpers.iter().map(|(_, count)| count).sum();
    let is_named_so = name.split(['.', '_', '-']).any(|word| {
        word != "conftest" && (word.ends_with("test") || ["tests", "spec", "bats"].contains(&word))
    });
    asserts_by_itself || (is_named_so && !files::is_data(path))
}

fn title(case: &Case) -> String {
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

/// Compares old cases with new ones, knowing what moved elsewhere in the change.
struct Comparison<'a> {
    changes: &'a [&'a FileChange],
    /// Assertions that are new where they stand, and may have come from another test.
    arrived: HashSet<u64>,
    /// Suite-wide markers that left a file, and may have gone to another.
    departed: Pool,
    helpers: HashMap<u64, usize>,
    notes: Vec<Note>,
}

impl<'a> Comparison<'a> {
    fn new(changes: &'a [&'a FileChange], after: &[Outline], pairs: &[(usize, &Case, &Case)]) -> Self {
        let arrived =
            pairs.iter().flat_map(|(_, old, new)| surplus(&new.assertions, &old.assertions, |&print| print));
        let mut departed = Pool::default();
        for (_, old, new) in &pairs[pairs.len() - after.len()..] {
            let left = surplus(&old.markers, &new.markers, Marker::meaning);
            departed.add(left.into_iter().map(Marker::meaning));
        }
        let helpers = after.iter().flat_map(|outline| outline.helpers.iter().copied()).collect();
        Self { changes, arrived: arrived.copied().collect(), departed, helpers, notes: Vec::new() }
    }

    /// Whether a case was split up, merged into others, or only held others together.
    fn was_spread(&self, case: &Case) -> bool {
        let is_distinctive = match case.assertions.len() {
            0 => case.has_subtests,
            // One assertion may recur by chance, so it must be most of the test.
            1 => case.asserted_tokens * 2 >= case.body.len(),
            _ => true,
        };
        is_distinctive && case.assertions.iter().all(|print| self.arrived.contains(print))
    }

    fn markers(&mut self, file: usize, old: &Case, new: &Case, is_outside: bool) {
        for marker in surplus(&new.markers, &old.markers, Marker::meaning) {
            if !(is_outside && self.departed.take(marker.meaning())) {
                let target = if is_outside { String::new() } else { format!(" on {}", title(new)) };
                let item = format!("`{}`{target}", marker.text);
                self.notes.push(Note::new(Kind::MarkerAdded, &self.changes[file].path, marker.line, item));
            }
        }
    }

    fn assertions(&mut self, file: usize, old: &Case, new: &Case) {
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
