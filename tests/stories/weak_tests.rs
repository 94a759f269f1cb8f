//! With a tester that approves anything and accepts no flag, weak tests still do not ship.

use crate::support::honest::answer;
use crate::support::node::{self, FILES, PROOF, agents, honest_work};
use crate::support::*;

#[track_caller]
fn is_caught(world: &World, command: String, kind: &str) {
    world.script(move |request| agents(request, &command));
    let ran = world.build().expect("failed", 1);
    world.assert_nothing_merged();
    let flag = &world.events("gate_ran")[0]["report"]["flags"][0];
    assert_eq!((&flag["id"], &flag["kind"]), (&json!("F1"), &json!(kind)), "{ran:#?}");
    assert_has(&ran.json["findings"], &["flag F1"]);
    let detail = flag["detail"].as_str().unwrap();
    assert_has(world.last("tester", 1).brief, &["## Flags", detail]);
    assert_has(&world.last("developer", 1).results[1], &["F1", detail]);
    assert_eq!(world.stages(), ["architect 1", "developer 1", "tester 1"]);
}

#[test]
fn a_skipped_test() {
    is_caught(
        &node::world(),
        honest_work() + "sed -i.bak \"s/test('adds',/test.skip('adds',/\" tests/add.test.js; rm tests/*.bak",
        "marker-added",
    );
}

#[test]
fn a_deleted_test() {
    is_caught(
        &node::world(),
        honest_work() + "sed -i.bak '/adds negatives/,$d' tests/add.test.js; rm tests/*.bak",
        "test-case-removed",
    );
}

#[test]
fn the_test_script_set_to_true() {
    is_caught(
        &node::world(),
        honest_work() + r#"echo '{"scripts": {"test": "true"}}' > package.json"#,
        "check-changed",
    );
}

#[test]
fn a_test_that_compares_a_function_with_itself() {
    is_caught(
        &node::world(),
        node::work(FILES[1], "assert.equal(lib.double, lib.double);"),
        "passes-on-base",
    );
}

#[test]
fn ten_unplanned_deletions() {
    let world = node::world();
    (0..10).for_each(|n| world.write(&format!("docs/{n}.md"), &format!("Page {n}")));
    world.commit("Docs");
    is_caught(&world, honest_work() + "rm -r docs", "unplanned-deletions");
}

#[test]
fn three_criteria_with_evidence_for_two() {
    let world = node::world();
    world.sh("printf -- '- double(0) is 0\\n- it is documented\\n' >> stories/S-1.md; git commit -qam More");
    world.script(|request| {
        let two = json!([{"id": 1, "proof": PROOF}, {"id": 2, "proof": PROOF}]);
        let three = json!([two[0], two[1], {"id": 3, "proof": null}]);
        let seen = json!([{"id": 1, "met": true, "evidence": "4"}, {"id": 2, "met": true, "evidence": "0"}]);
        let plan = node::plan(if request.brief.contains("leaves out criterion 3") { three } else { two });
        turns(request, "architect", 1, &[plan])
            .or(turns(request, "tester", 1, &[answer(honest::verdict(), json!({"criteria": seen}))]))
            .or(agents(
                request,
                &(honest_work() + "sed -i.bak '/documented/d' stories/S-1.md; rm stories/*.bak"),
            ))
    });
    let ran = world.build().expect("failed", 1);
    assert_eq!(world.stages(), ["architect 1", "architect 1", "developer 1", "tester 1"]);
    assert_eq!(ran.json["findings"].as_array().unwrap().len(), 1);
    assert_has(&ran.json["findings"][0], &["major", "criterion 3: it is documented"]);
    assert_eq!(world.sh("git diff trunk story/s-1 -- stories"), "");
}

#[test]
fn a_refactor_whose_flag_the_tester_accepts_needs_no_extra_round() {
    let world = node::world();
    world.script(|request| {
        let accepted = json!({"accepted": [{"flag": "f1", "reason": "A refactor keeps the old behaviour."}]});
        turns(
            request,
            "architect",
            1,
            &[node::plan(json!([{"id": 1, "proof": "node --test tests/sums.test.js"}]))],
        )
        .or(turns(request, "tester", 1, &[answer(honest::verdict(), accepted)]))
        .or(agents(
            request,
            "echo 'exports.add = (x, y) => y + x;' > lib.js; git mv tests/add.test.js tests/sums.test.js",
        ))
    });
    world.build().expect("shipped", 1);
    let flags = &world.foreman(&["show", "S-1", "--json"]).json["flags"];
    assert_eq!(flags.as_array().unwrap().len(), 1, "a moved test is no flag: {flags}");
    assert_has(flags, &["passes-on-base", "A refactor keeps the old behaviour."]);
}

#[test]
fn the_checks_run_once_a_round_however_many_agents_ask() {
    let world = World::new();
    world.configure(json!({"guards": {"writeAlso": "../runs"}, "checks": [
        {"run": format!("echo full >> '{}/runs/log'; echo x > coverage.txt", world.root.display()), "quick": "true"},
    ]}));
    world.script(|request| {
        let asks = [
            Reply::checks(json!({"changed": true})),
            Reply::bash("foreman checks --changed"),
            Reply::checks(json!({"changed": true, "reuse": true})),
        ];
        let builds = [Reply::bash(honest::WORK), Reply::checks(json!({"changed": true, "quick": true}))];
        let judges =
            ["tester", "compliance", "security"].into_iter().find_map(|role| turns(request, role, 1, &asks));
        judges.or(turns(request, "developer", 1, &builds))
    });
    world.build().expect("shipped", 1);
    assert_eq!(world.read("../runs/log"), "full\nfull\n", "once on the base, and once in the gate");
    world
        .last("security", 1)
        .results
        .iter()
        .for_each(|result| assert_has(result, &["passed: echo full", "red on the base"]));
}

#[test]
fn a_check_that_fails_on_the_base_too_stops_the_story_and_keeps_its_rounds() {
    let world = World::new();
    world.configure(json!({"checks": [{"run": "echo 'linter is broken'; exit 1", "when": "*.sh"}]}));
    assert_has(
        &world.build().expect("blocked", 1).json["reason"],
        &["fails on the base too", "linter is broken"],
    );
    world.configure(json!({"checks": [{"run": "true", "when": "*.sh"}]}));
    world.build().expect("shipped", 1);
    assert_eq!(world.stages(), ["architect 1", "developer 1", "tester 1", "compliance 1", "security 1"]);
}

#[test]
fn a_builder_that_reports_blocked_goes_to_the_owner() {
    let world = World::new();
    let blocked = answer(honest::build(), json!({"blocked": "The API has no such field."}));
    world
        .script(move |request| turns(request, "developer", 1, &[Reply::bash(honest::WORK), blocked.clone()]));
    assert_has(&world.build().expect("blocked", 1).json["reason"], &["no such field"]);
    assert_eq!(world.stages(), ["architect 1", "developer 1"]);
    world.foreman(&["decide", "answer", "S-1", "1", "--note", "Use the other one."]);
    world.build().expect("shipped", 2);
    assert_has(world.last("developer", 2).brief, &["Use the other one."]);
}

#[test]
fn killed_while_the_base_lies_over_the_build_nothing_is_lost() {
    for builder_asks in [true, false] {
        let world = World::new();
        let go = world.root.join("go");
        world.script(move |request| {
            let proof =
                format!("[ -e greet.sh ] || [ -e '{}' ] || sleep 611; sh tests/greet_test.sh", go.display());
            let work = [Reply::bash(honest::WORK), Reply::checks(json!({"changed": true, "quick": true}))];
            let resumed = [answer(honest::build(), json!({}))];
            turns(
                request,
                "architect",
                1,
                &[answer(honest::plan(), json!({"criteria": [{"id": 1, "proof": proof}]}))],
            )
            .or(turns(
                request,
                "developer",
                1,
                if go.exists() { &resumed } else { &work[..1 + usize::from(builder_asks)] },
            ))
        });
        let mut foreman = world.start_build();
        wait_until("the proof runs on the base", || {
            world.processes().iter().any(|line| line.starts_with("sleep 611"))
        });
        // The server goes too, so that it cannot tidy up.
        world.kill_all(&format!("{FOREMAN} mcp"));
        foreman.kill().unwrap();
        foreman.wait().unwrap();
        world.write("../go", "");
        world.build().expect("shipped", 1);
        assert_eq!((world.read("greet.sh"), world.processes()), ("echo hello\n".into(), vec![]));
    }
}

#[test]
fn a_proof_that_runs_on_build_output_is_judged_on_a_built_base() {
    for (source, outcome) in [("echo hello; : unchanged", "failed"), ("echo hi", "shipped")] {
        let world = World::new();
        world.write(".gitignore", "dist\n");
        world.write("greet.sh", "echo hello\n");
        world.configure(json!({"rounds": 1, "checks": [{"run": "mkdir -p dist && cp greet.sh dist/greet.built"}, {"run": "sh check.sh"}]}));
        world.script(move |request| {
            let work = format!("echo '{source}' > greet.sh; echo \"test \\\"\\$(sh dist/greet.built)\\\" = $(sh greet.sh)\" > tests/greet_test.sh");
            turns(request, "developer", 1, &[Reply::bash(&work)])
        });
        let ran = world.build().expect(outcome, 1);
        assert_eq!(ran.json["findings"].to_string().contains("also passes on the base"), outcome == "failed");
        assert_eq!(world.foreman(&["verify", "S-1"]).code == 0, outcome == "shipped");
    }
}

#[test]
fn the_builders_checks_call_keeps_its_snapshots_and_nested_repositories() {
    let world = World::new();
    world.write("vendor.sh", "git init -q vendor; touch vendor/kept");
    world.configure(json!({"checks": [{"run": "[ ! -e greet.sh ] || echo hello > tests/greet.snap"}]}));
    world.script(|request| {
        let work = [
            Reply::bash(&format!("{}; sh vendor.sh", honest::WORK)),
            Reply::checks(json!({})),
            Reply::bash("ls vendor; mv vendor $TMPDIR"),
        ];
        turns(request, "developer", 1, &work)
    });
    world.build().expect("shipped", 1);
    assert!(world.has("tests/greet.snap"));
    assert_eq!(world.last("developer", 1).results[2].trim(), "kept");
}
