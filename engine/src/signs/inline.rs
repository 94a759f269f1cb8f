//! Tests that live inside source files.

use std::collections::HashSet;

use super::outline::Outline;
use super::source::{fingerprint, hash};
use super::{FileChange, languages};

/// Whether a source file that is not a test file gains or changes tests that live inside it.
pub fn changes_inline_tests(change: &FileChange) -> bool {
    let Some(language) = languages::of(&change.path) else { return false };
    let tests = |text: &Option<String>| -> HashSet<u64> {
        let text = text.as_deref().unwrap_or_default();
        let outline = Outline::of(text, language, false);
        let cases = outline.cases.iter().map(|case| hash((&case.name, &case.body)));
        let examples = language.example.iter().flat_map(|example| example.captures(text.as_bytes()));
        let examples = examples.map(|(_, range)| fingerprint(&text.as_bytes()[range]));
        cases.chain(examples).chain(outline.outside.assertions.iter().copied()).collect()
    };
    !tests(&change.after).is_subset(&tests(&change.before))
}
