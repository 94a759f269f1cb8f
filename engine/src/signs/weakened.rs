//! Tests that a change removes, switches off or hollows out.

use std::collections::HashSet;

use foreman_config::PathMatcher;

use super::comparison::{Comparison, Pair, title};
use super::outline::{Case, Outline};
use super::pairing::{Placed, successors};
use super::report::Note;
use super::source::fingerprint;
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

    let nothing = Case::default();
    let mut cases: Vec<Pair> = new.iter().map(|&(file, new)| Pair { file, old: &nothing, new }).collect();
    for (&(_, case), successor) in old.iter().zip(&successors) {
        successor.iter().for_each(|&index| cases[index].old = case);
    }
    let outside = |file: usize| Pair { file, old: &before[file].outside, new: &after[file].outside };
    let outsides: Vec<_> = (0..changes.len()).map(outside).collect();
    let mut comparison = Comparison::new(changes, &after, &cases, &outsides);

    let mut fates = vec![Fate::default(); changes.len()];
    for (&(file, case), successor) in old.iter().zip(&successors) {
        if successor.is_some() || comparison.was_spread(case) {
            fates[file].has_survivor |= !case.has_subtests;
        } else {
            fates[file].removed.push(case);
        }
    }
    for pair in cases {
        comparison.markers(pair, false);
        comparison.assertions(pair);
    }
    for pair @ Pair { file, .. } in outsides {
        comparison.markers(pair, true);
        // Helpers go with the tests that used them, which has its own sign, or go into those tests.
        if !stops_being_a_test_file(changes[file], tests)
            && fates[file].removed.is_empty()
            && after[file].assertions() < before[file].assertions()
        {
            comparison.assertions(pair);
        }
    }
    let mut notes = removals(changes, tests, &before, &fates);
    notes.extend(comparison.notes);
    notes
}

/// What became of one file's old cases.
#[derive(Clone, Default)]
struct Fate<'a> {
    has_survivor: bool,
    removed: Vec<&'a Case>,
}

/// One note for a test file that is lost whole, and else one for each case.
fn removals(changes: &[&FileChange], tests: &PathMatcher, before: &[Outline], fates: &[Fate]) -> Vec<Note> {
    let new_files = changes.iter().filter(|change| change.before.is_none());
    let arrivals: HashSet<_> = new_files.filter_map(|change| content(&change.after)).collect();
    let mut notes = Vec::new();
    for ((change, outline), fate) in changes.iter().zip(before).zip(fates) {
        let path = change.old_path();
        let all_lost = if outline.cases.is_empty() {
            is_script_of_tests(path, outline)
                && content(&change.before).is_some_and(|text| !arrivals.contains(&text))
        } else {
            !fate.has_survivor && !fate.removed.is_empty()
        };
        if all_lost && stops_being_a_test_file(change, tests) {
            notes.push(Note::file(Kind::TestFileRemoved, path));
        } else {
            let note = |case: &&Case| Note::new(Kind::TestCaseRemoved, path, case.line, title(case));
            notes.extend(fate.removed.iter().map(note));
        }
    }
    notes
}

fn stops_being_a_test_file(change: &FileChange, tests: &PathMatcher) -> bool {
    tests.matches(change.old_path()) && !(tests.matches(&change.path) && still_collected(change).is_some())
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
