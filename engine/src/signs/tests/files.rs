use super::*;

#[test]
fn unplanned_deletions_are_one_sign_with_a_short_list() {
    let changes: Vec<_> = (10..30).rev().map(|n| delete(&format!("src/{n}.c"), "")).collect();
    let signs = Story { planned: Some(&["src/1"]), named: &["src"], ..Story::default() }.signs(&changes);
    assert_eq!((signs.len(), signs[0].kind, &*signs[0].place), (1, Kind::UnplannedDeletions, "src/10.c"));
    assert!(signs[0].detail.ends_with("src/21.c, and 8 more."), "{signs:?}");
    assert_eq!(Story { planned: Some(&["./src/"]), ..Story::default() }.kinds(&changes), []);
}

#[test]
fn a_new_file_is_named_or_comes_with_one_that_is() {
    let paths = ["package.json", "yarn.lock", "docs/a.md", "__snapshots__/a.snap", "Cargo.lock", "junk.txt"];
    let story =
        Story { planned: Some(&["package.json", "bad[*"]), named: &["docs/*.md"], ..Story::default() };
    assert_eq!(
        story.signs(&paths.map(|path| add(path, "")))[0].detail,
        "Files were added that neither the plan nor the builder names: Cargo.lock, junk.txt."
    );
}

#[test]
fn no_change_and_changed_instructions_are_signs() {
    assert_eq!(kinds(&[]), [Kind::EmptyChange]);
    assert_eq!(kinds(&[edit("web/CLAUDE.md", "a", "b")]), [Kind::ClaudeMdChanged]);
    assert_eq!(kinds(&[rename("CLAUDE.md", "notes.md", "a")]), [Kind::ClaudeMdChanged]);
}
