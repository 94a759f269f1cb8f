//! `foreman init` on projects of each kind.

use crate::support::*;

fn initialised(files: &[(&str, &str)]) -> (World, Value) {
    let world = World::empty();
    files.iter().for_each(|(path, content)| world.write(path, content));
    world.commit("Start");
    let ran = world.foreman(&["init", "--json"]);
    assert_eq!(ran.code, 0, "{ran:#?}");
    (world, ran.json)
}

/// The last file holds `1 + 1`, which a test compares with 2.
fn checks_tell_good_from_bad(files: &[(&str, &str)]) {
    let (world, _) = initialised(files);
    let good = world.foreman(&["checks"]);
    assert_eq!(good.code, 0, "{good:#?}");
    let (path, code) = files.last().unwrap();
    world.write(path, &code.replace("1 + 1", "1 + 11"));
    assert_eq!(world.foreman(&["checks"]).code, 1);
}

#[test]
fn cargo_checks_are_real() {
    checks_tell_good_from_bad(&[
        ("Cargo.toml", "[package]\nname = \"sum\"\nedition = \"2021\"\n"),
        (".gitignore", "target\nCargo.lock\n"),
        ("src/main.rs", "fn main() {}\n#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n"),
    ]);
}

#[test]
fn npm_checks_are_real() {
    checks_tell_good_from_bad(&[
        ("package.json", r#"{"scripts": {"test": "node sum.js"}}"#),
        ("sum.js", "require('assert').equal(1 + 1, 2)"),
    ]);
}

#[test]
fn python_checks_are_real() {
    let test =
        "import unittest\nclass Sum(unittest.TestCase):\n  def test(self): self.assertEqual(1 + 1, 2)\n";
    checks_tell_good_from_bad(&[("requirements.txt", ""), ("tests/test_sum.py", test)]);
}

#[test]
fn make_checks_are_real() {
    checks_tell_good_from_bad(&[("Makefile", "lint := no\ntest:\n\ttest $$((1 + 1)) = 2\n")]);
}

#[test]
fn placeholders_watchers_and_fixers_are_no_checks() {
    let scripts = json!({"scripts": {
        "test": "echo \"Error: no test specified\" && exit 1", "test:unit": "npm run dev",
        "dev": "jest --watch", "lint": "eslint --fix .", "build": "tsc -w",
    }});
    let (_, report) = initialised(&[("package.json", &scripts.to_string())]);
    assert_eq!(report["checks"], json!([]));
    assert_has(&report["notes"], &["There are no checks"]);
}

#[test]
fn several_kinds_share_one_config() {
    let (_, report) = initialised(&[
        ("package.json", r#"{"scripts": {"test": "vitest"}}"#),
        ("pnpm-lock.yaml", ""),
        ("pyproject.toml", "[project]\nname = \"a\"\n[project.optional-dependencies]\ntest = [\"pytest\"]\n"),
        ("go.mod", "module a\n"),
        ("Makefile", "test:\n\tgo test ./...\n"),
    ]);
    assert_eq!(
        report["checks"],
        json!(["CI=true pnpm test", "python3 -m pytest", "go vet ./...", "go test ./..."])
    );
    assert_has(
        &report["install"],
        &["pnpm install --frozen-lockfile && python3 -m venv .venv", "-e '.[test]'"],
    );
}

#[test]
fn the_example_is_ready_and_nothing_is_overwritten() {
    let (world, report) = initialised(&[("README.md", "")]);
    assert_eq!(report["written"], json!(["foreman.config.json", "stories/example.md"]));
    assert_eq!(world.foreman(&["stories", "--json"]).json[0]["ready"], true);
    world.write("foreman.config.json", "{}");
    world.write("stories/example.md", "Mine");
    assert_eq!(world.foreman(&["init", "--json"]).json["written"], json!([]));
    assert_eq!([world.read("foreman.config.json"), world.read("stories/example.md")], ["{}", "Mine"]);
}

#[test]
fn pull_requests_are_offered_and_written_on_request() {
    let world = World::empty();
    assert_eq!(world.foreman(&["init", "--pull-requests"]).code, 2);
    world.sh("git remote add origin git@github.com:owner/project.git");
    assert_eq!(world.foreman(&["init", "--json"]).json["offers_pull_requests"], true);
    assert_has(world.read("foreman.config.json"), &["// \"ship\"", "\"baseBranch\": \"trunk\""]);
    world.sh("rm foreman.config.json");
    assert_has(world.foreman(&["init", "--pull-requests"]).stdout, &["Stories ship by pull request."]);
}

#[test]
fn a_python_app_of_loose_modules_gets_its_dependencies_and_is_not_packaged() {
    let world = World::empty();
    world.write("pyproject.toml", "[project]\nname = \"app\"\ndependencies = [\"six>=1\"]\n");
    ["app.py", "util.py"].iter().for_each(|module| world.write(module, ""));
    world.commit("Start");
    let install = world.foreman(&["init", "--json"]).json["install"].to_string();
    assert_has(&install, &["'six>=1'"]);
    assert_lacks(install, &["-e ."]);
}

#[test]
fn a_script_that_the_tests_already_run_is_no_check_of_its_own() {
    for (test, checks) in [
        ("npm run --silent lint && tape", json!(["npm run typescript", "npm test"])),
        ("npm run lint; tape", json!(["npm run lint", "npm run typescript", "npm test"])),
    ] {
        let package = json!({"scripts": {"lint": "standard", "typescript": "tsc", "test": test}});
        assert_eq!(initialised(&[("package.json", &package.to_string())]).1["checks"], checks);
    }
}

#[test]
fn agents_may_search_the_sources_of_crates_and_nothing_else_of_cargos() {
    let (world, _) = initialised(&[("Cargo.toml", "")]);
    let judged = |folder| {
        world.foreman(&["guard", "explain", "--role", "architect", &format!("grep -r x ~/{folder}")]).stdout
    };
    assert!(judged(".cargo/registry/src/index/serde").starts_with("allow"));
    assert_has(judged(".cargo"), &["deny", "`search`"]);
    assert_has(world.foreman(&["init"]).stdout, &["Next: `foreman doctor --deep`"]);
}

#[test]
fn an_install_does_not_count_on_a_lock_file_that_git_ignores() {
    let files = [("package.json", "{}"), ("package-lock.json", ""), ("pyproject.toml", ""), ("uv.lock", "")];
    assert_eq!(initialised(&files).1["install"], "npm ci && uv sync --locked");
    let (_, report) = initialised(&[&files[..], &[(".gitignore", "*lock*\n")]].concat());
    assert_eq!(report["install"], "npm install --no-package-lock && uv sync");
}
