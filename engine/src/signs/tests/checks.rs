use super::*;

const PACKAGE: &str = r#"{"version": "1.0.0", "jest": {"bail": 1}, "dependencies": {},
  "scripts": {"test": "npm run unit && sh scripts/check.sh", "unit": "jest", "docs": "typedoc"}}"#;
const MAKEFILE: &str = "FLAGS = -q\ntest: lint\n\tpytest $(FLAGS)\nlint:\n\truff check\ndocs:\n\tsphinx\n";
const PYPROJECT: &str = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
const CONFTEST: &str =
    "def pytest_ignore_collect(path):\n    return False\n\ndef database():\n    return 1\n";
const CARGO: &str = "[package]\nversion = '1'\n[lints.clippy]\nall = 'deny'\n";

#[test]
fn only_what_a_check_reaches_is_behind_it() {
    let rows = [
        ("npm test", "package.json", PACKAGE, "npm run unit &&", "true ||", true),
        ("npm test", "package.json", PACKAGE, r#""unit": "jest""#, r#""unit": "true""#, true),
        ("npm test", "package.json", PACKAGE, r#""docs""#, r#""pretest""#, true),
        ("npm test", "package.json", PACKAGE, "bail", "testMatch", true),
        ("npm test", "package.json", PACKAGE, "typedoc", "jsdoc", false),
        ("npm test", "package.json", PACKAGE, "1.0.0", "2.0.0", false),
        ("npm test", "package.json", PACKAGE, "{}", r#"{"left": "1"}"#, false),
        ("npm test", "scripts/check.sh", "# old\nexit 1", "1", "0", true),
        ("npm test", "scripts/check.sh", "# old\nexit 1", "old", "new", false),
        ("npm test", "jest.config.js", "a", "a", "b", true),
        ("npm test", "vitest.config.js", "a", "a", "b", false),
        ("cd web && yarn test", "web/package.json", PACKAGE, "npm run unit", "true", true),
        ("npm test", "web/package.json", PACKAGE, "npm run unit", "true", false),
        ("make test", "Makefile", MAKEFILE, "-q", "--co", true),
        ("make", "Makefile", MAKEFILE, "ruff check", "true", true),
        ("make test", "Makefile", MAKEFILE, "sphinx", "mkdocs", false),
        ("make test", "pyproject.toml", PYPROJECT, "-q", "--co", true),
        ("pytest", "pyproject.toml", PYPROJECT, "'1'", "'2'", false),
        ("pytest", "setup.cfg", "[tool:pytest]\na = 1\n[metadata]\nb = 2", "1", "3", true),
        ("pytest", "setup.cfg", "[tool:pytest]\na = 1\n[metadata]\nb = 2", "2", "3", false),
        ("python -m pytest", "tests/conftest.py", CONFTEST, "False", "True", true),
        ("python -m pytest", "tests/conftest.py", CONFTEST, "1", "2", false),
        ("cargo test", "Cargo.toml", CARGO, "deny", "allow", true),
        ("cargo test", "Cargo.toml", CARGO, "'1'", "'1'\nautotests = false", true),
        ("cargo test", "Cargo.toml", CARGO, "'1'", "'2'", false),
        ("cargo test", "Cargo.toml", "[[bin]]\nname = 'a'\n#", "#", "test = false", true),
        ("cargo test", "Cargo.toml", CARGO, "[lints", "[[bin]]\nname = 'new'\ntest = false\n[lints", false),
        ("cargo test", ".cargo/config.toml", "a", "a", "b", true),
        ("mvn test", "pom.xml", "<exclude>a.tar</exclude>", "a.tar", "**/ATest.java", true),
        ("mvn test", "pom.xml", "<exclude>a.tar</exclude>", "a.tar", "b.tar", false),
        ("true", "foreman.config.json", "{\"rounds\": 1}", "1", "2", true),
    ];
    for (command, path, text, from, to, flagged) in rows {
        let unchanged = &[("package.json", PACKAGE), ("Makefile", MAKEFILE)];
        let story = Story { commands: &[command], unchanged, ..Story::default() };
        let expected = if flagged { vec![Kind::CheckChanged] } else { Vec::new() };
        assert_eq!(
            story.kinds(&[edit(path, text, &text.replace(from, to))]),
            expected,
            "{command}: {path}: {to}"
        );
    }
}

#[test]
fn a_proof_may_change_its_own_test_and_the_product_but_not_its_runner() {
    let proofs = &["node tests/a.test.js", "./bin/tool.sh --help", "sh scripts/new.sh", "npm run unit"];
    let story = Story { proofs, ..Story::default() };
    let own = [edit("tests/a.test.js", "a", "b"), edit("bin/tool.sh", "a", "b"), add("scripts/new.sh", "a")];
    assert_eq!(story.kinds(&own), []);
    let signs = story.signs(&[edit("package.json", PACKAGE, &PACKAGE.replace(r#": "jest""#, r#": "true""#))]);
    assert_eq!(
        signs[0].detail,
        "The script or config behind a check changed: `npm run unit` uses script `unit`, now `true` (was `jest`)."
    );
}

#[test]
fn a_long_script_is_quoted_from_where_it_changed() {
    let package =
        |files| format!(r#"{{"scripts": {{"test": "nyc {}tape a.js{files}"}}}}"#, "--lines 100 ".repeat(20));
    let story = Story { commands: &["npm test"], ..Story::default() };
    let signs = story.signs(&[edit("package.json", &package(" b.js"), &package(""))]);
    assert!(signs[0].detail.ends_with("now `… tape a.js` (was `… tape a.js b.js`)."), "{signs:?}");
}
