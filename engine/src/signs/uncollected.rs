//! Tests whose text stays, but that their runner no longer finds.

use std::collections::HashSet;

use super::pattern::{Pattern, pattern};
use super::report::Note;
use super::{FileChange, Kind};

static RUST_TEST_MODULE: Pattern =
    pattern(r"(?m)^[ \t]*#\[cfg\(test\)\]\s*(?:pub(?:\(\w+\))?\s+)?mod\s+(\w+)\s*;");
static RUST_MODULE: Pattern =
    pattern(r"(?m)^[ \t]*(?:#\[cfg\(test\)\]\s*)?(?:pub(?:\(\w+\))?\s+)?mod\s+(\w+)\s*[;{]");
/// One with no parent. A class that has one may be a `TestCase`, whose name does not matter.
static PYTHON_CLASS: Pattern = pattern(r"(?m)^class\s+(\w+)\s*:");

fn names<'a>(pattern: &Pattern, text: &'a Option<String>) -> HashSet<&'a str> {
    let text = text.as_deref().unwrap_or_default();
    pattern.captures(text.as_bytes()).filter_map(|(_, name)| text.get(name)).collect()
}

pub fn notes(changes: &[&FileChange]) -> Vec<Note> {
    // A module's file that moved or went is compared case by case instead.
    let moved = changes.iter().filter(|change| change.after.is_none() || change.renamed_from.is_some());
    let moved: HashSet<_> =
        moved.flat_map(|change| change.old_path().trim_end_matches(".rs").split('/')).collect();
    let mut notes = Vec::new();
    for FileChange { path, before, after, .. } in changes.iter().filter(|change| change.after.is_some()) {
        let mut note = |item| notes.push(Note::new(Kind::TestCaseRemoved, path, 0, item));
        if path.ends_with(".rs") {
            let kept = names(&RUST_MODULE, after);
            let dropped = names(&RUST_TEST_MODULE, before)
                .into_iter()
                .filter(|name| !kept.contains(name) && !moved.contains(name));
            dropped.for_each(|name| note(format!("all in `mod {name}`, which is no longer declared")));
        } else if path.ends_with(".py") {
            let (old, new) = (names(&PYTHON_CLASS, before), names(&PYTHON_CLASS, after));
            let collected =
                |classes: &HashSet<&str>| classes.iter().filter(|name| name.starts_with("Test")).count();
            let hidden = new
                .difference(&old)
                .filter(|name| !name.starts_with("Test") && collected(&new) < collected(&old));
            hidden
                .for_each(|name| note(format!("all in `class {name}`, whose name pytest does not collect")));
        }
    }
    notes
}
