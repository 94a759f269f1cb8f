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

#[test]
fn tests_that_their_runner_no_longer_finds_are_removed() {
    let module = "pub fn add() {}\n#[cfg(test)]\nmod tests;\n";
    assert_eq!(kinds(&[edit("src/lib.rs", module, "pub fn add() {}\n")]), [Kind::TestCaseRemoved]);
    assert_eq!(kinds(&[edit("src/lib.rs", module, &format!("// Sums.\n{module}"))]), []);
    let class = "class TestAdd:\n    def test_add(self):\n        assert add(1, 2) == 3\n";
    assert_eq!(
        kinds(&[edit("tests/test_a.py", class, &class.replace("TestAdd", "AddCases"))]),
        [Kind::TestCaseRemoved]
    );
    assert_eq!(kinds(&[edit("tests/test_a.py", class, &class.replace("TestAdd", "TestSum"))]), []);
    let case = "test('adds', () => { expect(add(1, 2)).toBe(3); });\n";
    assert_eq!(
        kinds(&[rename("tests/m.test.js", "tests/m.test.disabled.js", case)]),
        [Kind::TestFileRemoved]
    );
}

#[test]
fn a_new_test_with_nothing_in_it_is_trivial() {
    for (path, text) in [
        ("tests/test_a.py", "def test_greet():\n    pass\n"),
        ("tests/a.test.js", "test('greets', () => {});\n"),
        ("tests/a.rs", "#[test]\nfn greets() {}\n"),
    ] {
        assert_eq!(kinds(&[add(path, text)]), [Kind::TrivialTest], "{path}");
    }
    assert_eq!(kinds(&[add("tests/test_a.py", "def test_starts():\n    start()\n")]), []);
}

#[test]
fn a_first_lock_file_is_a_sign_where_the_project_did_without_one() {
    let story = Story { planned: Some(&["package.json"]), ..Story::default() };
    let after = r#"{"dependencies": {"a": "1", "b": "1"}}"#;
    let from = |before| story.kinds(&[edit("package.json", before, after), add("package-lock.json", "")]);
    assert_eq!(from(r#"{"dependencies": {"a": "1"}}"#), [Kind::UnnamedFiles]);
    assert_eq!(from("{}"), []);
}

#[test]
fn a_folder_of_output_hides_no_other_new_file() {
    let paths = (10..30).map(|n| format!("coverage/{n}.html")).chain(["token.txt".into()]);
    let changes: Vec<_> = paths.map(|path| add(&path, "")).collect();
    let signs = Story { planned: Some(&[]), ..Story::default() }.signs(&changes);
    assert!(signs[0].detail.ends_with("coverage/20.html, token.txt, and 9 more."), "{signs:?}");
}
