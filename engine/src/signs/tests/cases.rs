use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Kind::*;
use super::*;

/// One way to write tests. `#` in a path, and the words in capitals, are filled in.
struct Style {
    path: &'static str,
    case: &'static str,
    assertion: &'static str,
    trivial: &'static str,
    /// A text in `case`, and what replaces it to mark the case.
    marker: (&'static str, &'static str),
    comment: &'static str,
}

#[rustfmt::skip]
const STYLES: [Style; 8] = [
    Style { path: "a#.test.ts", case: "it('NAME', () => {\nBODY});\n", assertion: "expect(CALL).toBe(WANT);", trivial: "expect(x).toBe(x);", marker: ("it(", "it.only("), comment: "//" },
    Style { path: "test/a#.js", case: "test(\"NAME\", (t) => {\nBODY})\n", assertion: "assert.equal(CALL, WANT)", trivial: "assert.ok(true)", marker: ("(t)", "{ skip: true }, (t)"), comment: "//" },
    Style { path: "test_a#.py", case: "def test_NAME():\nBODY\n", assertion: "assert CALL == WANT", trivial: "assert True", marker: ("def ", "@pytest.mark.xfail(\n  reason='later',\n)\ndef "), comment: "#" },
    Style { path: "a#_test.py", case: "  def test_NAME(self):\nBODY\n", assertion: "self.assertEqual(CALL, WANT)", trivial: "self.assertEqual(1, 1)", marker: ("  def ", "  @unittest.skip('later')\n  def "), comment: "#" },
    Style { path: "src/a#.rs", case: "#[test]\nfn NAME() {\nBODY}\n", assertion: "assert_eq!(CALL, WANT);", trivial: "assert!(x == x);", marker: ("#[test]", "#[ignore]\n#[test]"), comment: "//" },
    Style { path: "a#_test.go", case: "func TestNAME(t *testing.T) {\nBODY}\n", assertion: "require.Equal(t, CALL, WANT)", trivial: "require.True(t, true)", marker: ("{\n", "{\n t.Skip()\n"), comment: "//" },
    Style { path: "A#Test.java", case: "@Test\nvoid NAME() {\nBODY}\n", assertion: "assertEquals(WANT, CALL);", trivial: "assertTrue(true);", marker: ("@Test", "@Disabled @Test"), comment: "//" },
    Style { path: "A#_Checks.cls", case: "@IsTest\nstatic void NAME() {\nBODY}\n", assertion: "Assert.areEqual(WANT, CALL);", trivial: "System.assert(true);", marker: ("@IsTest", "@IsTest(SeeAllData=true)"), comment: "//" },
];

impl Style {
    fn path(&self, number: usize) -> String {
        self.path.replace('#', &number.to_string())
    }

    fn asserts(&self, number: usize) -> String {
        self.assertion.replace("CALL", &format!("f{number}(x{number})")).replace("WANT", &format!("{number}"))
    }

    fn case(&self, name: &str, lines: &[String]) -> String {
        let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
        self.case.replace("NAME", name).replace("BODY", &body)
    }

    fn numbered(&self, number: usize) -> String {
        self.case(&format!("n{number}"), &[self.asserts(number * 2), self.asserts(number * 2 + 1)])
    }
}

#[test]
fn every_language_shows_each_weakening_and_nothing_else() {
    for style in &STYLES {
        let (first, second, other) = (style.numbered(1), style.numbered(2), style.numbered(3));
        let with = |last: String| style.case("n2", &[style.asserts(4), last]);
        let commented: String = second.lines().map(|line| format!("{} {line}\n", style.comment)).collect();
        let (plain, marked) = style.marker;
        let talk = format!("{} {}\n", style.comment, marked.replace('\n', " "));
        let rows: [(String, &[Kind]); 13] = [
            (String::new(), &[TestCaseRemoved]),
            (commented, &[TestCaseRemoved]),
            (other.clone(), &[TestCaseRemoved]),
            (second.replacen(plain, marked, 1), &[MarkerAdded]),
            (with(String::new()) + &other, &[AssertionsRemoved]),
            (with(style.trivial.into()), &[AssertionsRemoved]),
            (with(format!("log(\"{}\")", style.asserts(5))), &[AssertionsRemoved]),
            (second.clone() + &style.case("hollow", &[style.trivial.into()]), &[TrivialTest]),
            (second.replace("n2", "renamed").replace("x5", "y5"), &[]),
            (second.replace("(x", "(\n      x").replace('\n', "\r\n"), &[]),
            (talk + &second, &[]),
            (with(style.asserts(9)), &[]),
            (with(String::new()) + &style.case("split", &[style.asserts(5)]), &[]),
        ];
        for (after, expected) in rows {
            let change = edit(&style.path(0), &(first.clone() + &second), &(first.clone() + &after));
            assert_eq!(kinds(&[change]), expected, "{after}");
        }
    }
}

#[test]
fn a_test_file_may_move_but_not_out_of_the_runners_sight() {
    let text = STYLES[2].numbered(1);
    assert_eq!(kinds(&[rename("tests/test_a.py", "tests/unit/test_b.py", &text)]), []);
    assert_eq!(kinds(&[delete("tests/data.json", "{}"), delete("tests/__init__.py", "")]), []);
    for change in [
        delete("tests/test_a.py", &text),
        delete("spec/a_spec.rb", "it 'works'"),
        rename("tests/test_a.py", "tests/a.py", &text),
        rename("tests/test_a.py", "tests/test_a.py.off", &text),
    ] {
        assert_eq!(kinds(&[change]), [TestFileRemoved]);
    }
}

#[test]
fn assertions_may_move_into_a_helper_but_not_out_of_existence() {
    let inline = "it('a', () => { expect(f(1)).toBe(2); expect(g(1)).toBe(3) })";
    let shared =
        "function check(n) { expect(f(n)).toBe(n + 1); expect(g(n)).toBe(n + 2) }\nit('a', () => check(1))";
    assert_eq!(kinds(&[edit("a.test.js", inline, shared)]), []);
    assert_eq!(kinds(&[edit("a.test.js", shared, inline)]), []);
    assert_eq!(kinds(&[edit("a.test.js", shared, &shared.replace("check(1)", "f(1)"))]), [AssertionsRemoved]);
    let emptied = "function check(n) {}\nit('a', () => check(1))";
    assert_eq!(kinds(&[edit("a.test.js", shared, emptied)]), [AssertionsRemoved]);
}

#[test]
fn tests_may_be_regrouped_merged_or_turned_into_a_table() {
    let nested = "test('all', t => { t.test('a', t => { t.equal(f(1, { of: 2 }), 3) }); t.test('b', t => { t.ok(g(4, { of: [5, 6] })) }) })";
    let merged = "describe('all', () => { test('both', () => { assert.equal(f(1, { of: 2 }), 3, 'a'); assert(g(4, { of: [5, 6] })) }) })";
    assert_eq!(kinds(&[edit("a.test.js", nested, merged)]), []);
    let listed = "def test_f():\n  assert f(1) == 2\n  assert f(2) == 3\n";
    let table = "@pytest.mark.parametrize('a,b', [(1, 2), (2, 3)])\ndef test_f(a, b):\n  assert f(a) == b\n";
    assert_eq!(kinds(&[edit("test_a.py", listed, table)]), []);
}

#[test]
fn moving_to_a_newer_junit_is_no_sign() {
    let old = "@Ignore @Test void a() { try { f(); fail(); } catch (Exception e) { assertTrue(e instanceof Bad); } }";
    let new = "@Disabled @Test void a() { assertThrows(Bad.class, () -> f()); }";
    assert_eq!(kinds(&[edit("ATest.java", old, new)]), []);
}

#[test]
fn a_sign_names_the_test_and_its_line() {
    let before = "const quote = /['(]/;\ndescribe('all', () => {\n  it.each([1])('adds %i', () => {});\n});";
    let after = "const quote = /['(]/;\ndescribe.skip('all', () => {});";
    let signs = Story::default().signs(&[edit("a.test.js", before, after)]);
    let expected = serde_json::json!([
        {"kind": "test-case-removed", "place": "a.test.js:3", "detail": "Test cases were removed or commented out: `adds %i`."},
        {"kind": "marker-added", "place": "a.test.js:2",
         "detail": "Markers were added that skip, single out or excuse tests: `describe.skip`."},
    ]);
    assert_eq!(serde_json::to_value(signs).unwrap(), expected);
}

#[test]
fn inline_tests_are_told_from_the_code_around_them() {
    for (path, text) in [
        ("a.rs", "fn f() { CODE }\n#[test]\nfn t() { assert!(TEST) }"),
        (
            "a.rs",
            "/// ```text\n/// CODE\n/// ```\n/// CODE\n/// ```\n/// TEST\n/// ```\nfn f() { assert!(CODE) }",
        ),
        ("a.py", "def f():\n    '''\n    >>> f()\n    TEST\n    '''\n    return CODE"),
        ("a.ts", "CODE;\nif (import.meta.vitest) { it('f', () => expect(TEST).toBe(1)) }"),
    ] {
        assert!(changes_inline_tests(&edit(path, text, &text.replace("TEST", "other"))), "{text}");
        assert!(!changes_inline_tests(&edit(path, text, &text.replace("CODE", "other"))), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn moving_cases_never_flags_and_removing_one_always_does(
        style in 0..STYLES.len(),
        order in Just((0..6).collect::<Vec<usize>>()).prop_shuffle(),
        homes in prop::collection::vec((0..3usize, 0..3usize), 6),
    ) {
        let style = &STYLES[style];
        let changes = |kept: &[usize]| -> Vec<_> {
            (0..3).map(|file| {
                let before: String = (0..6).filter(|&n| homes[n].0 == file).map(|n| style.numbered(n)).collect();
                let after: String = kept.iter().filter(|&&n| homes[n].1 == file).map(|&n| style.numbered(n)).collect();
                edit(&style.path(file), &before, &after)
            }).collect()
        };
        prop_assert_eq!(kinds(&changes(&order)), []);
        prop_assert_eq!(kinds(&changes(&order[1..])), [TestCaseRemoved]);
    }

    #[test]
    fn broken_syntax_is_read_and_untouched_text_never_flags(
        style in 0..STYLES.len(),
        cuts in prop::collection::vec((0..200usize, "[(){}\\[\\]'\"`#@/*,é\n ]{0,3}"), 0..8),
    ) {
        let style = &STYLES[style];
        let mut text = style.numbered(1) + &style.numbered(2);
        for (at, junk) in cuts {
            text.insert_str(text.floor_char_boundary(at), &junk);
        }
        prop_assert_eq!(kinds(&[edit(&style.path(0), &text, &text)]), []);
    }
}
