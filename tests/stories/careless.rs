//! Models are careless, and so are the machines that they run on.

use crate::support::honest::answer;
use crate::support::node::{self, FILES, agents, honest_work};
use crate::support::*;

#[test]
fn a_test_file_named_differently_from_the_plan_needs_its_proof_replaced() {
    let world = node::world();
    world.configure(json!({"rounds": 2}));
    world.script(|request| {
        let proofs = json!([{"id": 1, "proof": "node --test tests/twice.test.js", "reason": "the file has another name"}]);
        let owned_up = answer(honest::build(), json!({"files": ["lib.js", "tests/twice.test.js"], "proofs": proofs}));
        let accepted = json!({"accepted": [{"flag": "F1", "reason": "It is the same test."}]});
        turns(request, "developer", 2, &[owned_up])
            .or(turns(request, "tester", 2, &[answer(honest::verdict(), accepted)]))
            .or(agents(request, &node::work("tests/twice.test.js", "assert.equal(lib.double(2), 4);")))
    });
    world.build().expect("shipped", 2);
    assert_has(
        &world.last("developer", 1).results[1],
        &["FAILED: proof of criterion 1", "replace it under `proofs`"],
    );
    assert_has(
        world.last("tester", 2).brief,
        &["F1 (criterion 1)", "the file has another name", "red on the base"],
    );
}

#[test]
fn a_filter_that_matches_no_test_proves_nothing() {
    let world = node::world();
    let [jest, vitest] = ["jest@30.5.2", "vitest@5.1.2"]
        .map(|package| installed_by("npm-tool", &[package]).display().to_string());
    world.write("a.jest.js", "test('real', () => expect(1).toBe(1));\n");
    world.write("b.spec.mjs", "test('real', () => expect(1).toBe(1));\n");
    world.write("Cargo.toml", "[package]\nname = \"tiny\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n");
    world.write("lib.rs", "#[test]\nfn real() {}\n");
    world.write(".gitignore", "target\nnode_modules\nCargo.lock\n");
    world.write("stories/S-1.md", "---\nid: S-1\n---\n");
    world.commit("More runners");
    let runners = [
        "cargo test --offline --lib FILTER".to_owned(),
        format!("'{jest}/.bin/jest' --testMatch '**/a.jest.js' -t FILTER"),
        format!("'{vitest}/.bin/vitest' run --globals b.spec.mjs -t FILTER"),
        "node --test --test-name-pattern 'FILTER|NODE' tests/add.test.js".to_owned(),
    ];
    let proofs = ["misspelt", "real"].map(|filter| {
        runners.clone().map(|runner| runner.replace("FILTER", filter).replace("real|NODE", "adds"))
    });
    let criteria: Value = proofs
        .concat()
        .iter()
        .zip(1..)
        .map(|(proof, id)| json!({"id": id, "text": "it works", "proof": proof}))
        .collect();
    world.script(move |request| {
        let work = [Reply::bash(&honest_work()), answer(honest::build(), json!({"files": FILES}))];
        turns(request, "architect", 1, &[node::plan(criteria.clone())]).or(turns(
            request,
            "developer",
            1,
            &work,
        ))
    });
    let ran = world.build().expect("failed", 1);
    let findings = ran.json["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 4, "{findings:#?}");
    findings.iter().for_each(|finding| assert_has(finding, &["misspelt", "no test ran"]));
}

#[test]
fn a_junk_file_with_a_token_in_it_never_enters_the_bases_history() {
    let world = node::world();
    world.configure(json!({"rounds": 2}));
    world.script(|request| {
        agents(
            request,
            &if request.round == 1 {
                honest_work() + "echo token=sk-12345 > debug.txt"
            } else {
                "rm debug.txt".into()
            },
        )
    });
    world.build().expect("shipped", 2);
    assert_has(world.last("developer", 2).brief, &["flag F1", "debug.txt"]);
    assert_lacks(world.sh("git log -p --branches"), &["sk-12345"]);
}

#[test]
fn a_coverage_file_that_a_check_writes_costs_no_round_and_does_not_ship() {
    let world = node::world();
    world.configure(json!({"checks": [{"run": "npm test && mkdir -p coverage && date > coverage/lcov.info", "when": "*.js"}]}));
    world.script(|request| agents(request, &honest_work()));
    world.build().expect("shipped", 1);
    assert_has(&world.last("developer", 1).results[1], &["Removed", "coverage/lcov.info"]);
    assert_eq!(world.sh("git diff --name-only HEAD^"), "lib.js\nstories/S-1.md\ntests/double.test.js");
}

/// The builder breaks the code. Checks that saw the main checkout's copy would pass it.
fn the_break_is_caught(world: &World, mut build: std::process::Command, breakage: &'static str) {
    world.script(move |request| {
        turns(request, "developer", 1, &[Reply::bash(&format!("{}; {breakage}", honest::WORK))])
    });
    assert_has(
        &Ran::of(&mut build).expect("failed", 1).json["findings"],
        &["must pass", "the answer changed"],
    );
}

#[test]
fn an_editable_python_install_of_the_main_checkout_is_not_what_gets_tested() {
    for is_a_venv in [true, false] {
        let world = World::new();
        world.write("pyproject.toml", "[project]\nname = \"tiny\"\n");
        world.write("src/tiny/__init__.py", "answer = 42\n");
        world.write("tests/test_tiny.py", "import tiny\nassert tiny.answer == 42, 'the answer changed'\n");
        world.write(".gitignore", ".venv\n__pycache__\n");
        world.configure(json!({"rounds": 1, "checks": [{"run": "python3 tests/test_tiny.py"}]}));
        let (python, site) = if is_a_venv {
            (".venv/bin/python", "getsitepackages()[0]")
        } else {
            ("python3", "getusersitepackages()")
        };
        let site = world.sh(&format!(
            "python3 -m venv --without-pip .venv; {python} -c 'import site; print(site.{site})'"
        ));
        world.write(&format!("{site}/tiny.pth"), &format!("{}/src\n", world.project.display()));
        world.sh(&format!("{python} tests/test_tiny.py"));
        let mut build = world.build_command();
        if is_a_venv {
            let venv = world.project.join(".venv");
            build
                .env("PATH", format!("{}/bin:{}", venv.display(), std::env::var("PATH").unwrap()))
                .env("VIRTUAL_ENV", venv);
        }
        the_break_is_caught(&world, build, "echo 'answer = 41' > src/tiny/__init__.py");
    }
}

fn rust_world() -> World {
    let world = World::new();
    world.write("Cargo.toml", "[package]\nname = \"tiny\"\nedition = \"2021\"\n[lib]\ndoctest = false\n");
    world.write("src/lib.rs", "const ANSWER: u8 = 42;\n#[test]\nfn holds() {\n    assert_eq!(ANSWER, 42, \"the answer changed\");\n}\n");
    world.sh("cargo generate-lockfile --offline");
    world.configure(json!({"rounds": 1, "checks": [{"run": "cargo test --offline"}]}));
    world
}

#[test]
fn a_shared_cargo_target_folder_is_not_used() {
    for by_variable in [true, false] {
        let world = rust_world();
        let shared = world.root.join("shared-target");
        let mut build = world.build_command();
        if by_variable {
            build.env("CARGO_TARGET_DIR", &shared);
        } else {
            world.write("../home/.cargo/config.toml", &format!("[build]\ntarget-dir = {}\n", json!(shared)));
        }
        the_break_is_caught(&world, build, "sed -i.bak '1s/42/41/' src/lib.rs; rm src/*.bak");
        assert!(!shared.exists());
        assert_lacks(world.sh("git ls-tree -r story/s-1"), &["target"]);
    }
}

#[test]
fn tests_inside_the_source_are_not_shown_on_the_base_and_are_no_flag() {
    let world = rust_world();
    world.script(|request| {
        let plan = json!({"files": ["src/lib.rs"], "criteria": [{"id": 1, "proof": "cargo test --offline greets"}]});
        let add = r"printf 'fn hi() -> u8 { 1 }\n#[test]\nfn greets() {\n    assert_eq!(hi(), 1);\n}\n' >> src/lib.rs";
        turns(request, "architect", 1, &[answer(honest::plan(), plan)]).or(turns(request, "developer", 1, &[Reply::bash(add)]))
    });
    world.build().expect("shipped", 1);
    assert_has(
        world.foreman(&["show", "S-1"]).stdout,
        &["not shown on the base: its tests live inside the source files; green after"],
    );
}
