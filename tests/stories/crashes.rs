//! Foreman killed or stopped in each stage, and then run again.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::*;

/// Leaves a process in a session of its own that shrugs off the gentle signal, then waits.
const LINGER: &str =
    r#"setsid sh -c 'trap "" TERM; while :; do sleep 1; done' lingering >/dev/null 2>&1 & sleep 611"#;

fn is_lingering(world: &World) -> bool {
    world.processes().iter().any(|line| line.starts_with("sleep 611"))
}

fn kill_and_resume(world: &World, before_resuming: impl FnOnce()) {
    let mut foreman = world.start_build();
    wait_until("the stage is at work", || is_lingering(world));
    foreman.kill().unwrap();
    foreman.wait().unwrap();
    assert_has(world.processes().join("\n"), &["lingering"]);
    before_resuming();
    world.build().expect("shipped", 1);
    assert_eq!(world.processes(), [""; 0]);
    assert_eq!(world.sh("git log --format=%s --grep=Foreman-Story"), "Add a greeting");
}

fn killed_in_stage(role: &'static str, expected: &[&str]) {
    let world = World::new();
    let first_time = AtomicBool::new(true);
    let database = world.project.join(".foreman");
    world.script(move |request| {
        if request.role == "security" && role == "security" {
            let has_reported =
                |events: Vec<_>| json!(events).to_string().contains(r#""stage_ended","role":"compliance""#);
            let store = foreman_engine::store::Store::open(&database).unwrap();
            wait_until("the other reviewer has reported", || has_reported(store.events("S-1").unwrap()));
        }
        let early_work = if role == "developer" { "echo begun > README.md; " } else { "" };
        (request.role == role && first_time.swap(false, SeqCst))
            .then(|| Reply::bash(&format!("{early_work}{LINGER}")))
    });
    kill_and_resume(&world, || ());
    assert_eq!(world.stages(), expected);
    assert_eq!(world.read("README.md") == "begun\n", role == "developer");
}

#[test]
fn killed_in_design() {
    killed_in_stage(
        "architect",
        &["architect 1", "architect 1", "developer 1", "tester 1", "compliance 1", "security 1"],
    );
}

#[test]
fn killed_in_the_build() {
    killed_in_stage(
        "developer",
        &["architect 1", "developer 1", "developer 1", "tester 1", "compliance 1", "security 1"],
    );
}

#[test]
fn killed_in_testing() {
    killed_in_stage(
        "tester",
        &["architect 1", "developer 1", "tester 1", "tester 1", "compliance 1", "security 1"],
    );
}

#[test]
fn killed_in_review_keeps_the_verdicts_already_given() {
    killed_in_stage(
        "security",
        &["architect 1", "developer 1", "tester 1", "compliance 1", "security 1", "security 1"],
    );
}

/// `script` runs `../linger.sh`, which lingers only until `../go` exists.
fn killed_in_foremans_own_step(path: &str, script: &str) {
    let world = World::new();
    let root = world.root.display();
    world.write("../linger.sh", &format!("[ -e '{root}/go' ] || {{ {LINGER}; }}"));
    world.write(path, &script.replace("LINGER", &format!("sh '{root}/linger.sh'")));
    world.sh("git add -A; git commit -q --no-verify --allow-empty -m Linger");
    kill_and_resume(&world, || world.write("../go", ""));
    assert_eq!(world.stages(), ["architect 1", "developer 1", "tester 1", "compliance 1", "security 1"]);
}

#[test]
fn killed_checking_the_base() {
    killed_in_foremans_own_step("check.sh", "LINGER");
}

#[test]
fn killed_in_a_commit_hook() {
    killed_in_foremans_own_step(".git/hooks/pre-commit", "#!/bin/sh\nLINGER");
}

#[test]
fn killed_in_the_gate() {
    killed_in_foremans_own_step("check.sh", "if [ -e greet.sh ]; then LINGER; fi");
}

#[test]
fn killed_just_after_the_merge_it_does_not_merge_twice() {
    let world = World::new();
    world.write(".git/hooks/post-merge", "#!/bin/sh\nkill -9 $(cut -d' ' -f4 /proc/$PPID/stat)\n");
    assert_eq!(world.build().code, -1);
    let merged = world.sh("git rev-parse HEAD");
    assert_eq!(world.build().expect("shipped", 1).json["commit"], merged);
    assert_eq!((world.sh("git rev-list --count HEAD"), world.stages().len()), ("2".into(), 5));
}

#[test]
fn ctrl_c_saves_the_work_costs_no_round_and_the_same_command_resumes() {
    let world = World::new();
    world.script(|request| {
        turns(request, "developer", 1, &[Reply::bash("echo begun > README.md; sleep 611")])
    });
    let foreman = world.start_build();
    wait_until("the builder is at work", || is_lingering(&world));
    assert_eq!(world.build().code, 75, "one Foreman owns a story at a time");
    signal(&foreman, "INT");
    let stopped = Ran::from(foreman.wait_with_output().unwrap()).expect("stopped", 0);
    assert!(stopped.json["stages"][1]["cost_usd"].as_f64() > Some(0.0), "{stopped:#?}");
    assert_eq!(world.processes(), [""; 0]);
    assert_eq!(world.sh("git show story/s-1:README.md"), "begun");

    world.script(|_| None);
    world.write("foreman.config.json", r#"{"roles": {"reviewers": []}}"#);
    assert_has(world.build().expect("shipped", 1).stderr, &["--reload"]);
    assert_eq!(
        world.stages(),
        ["architect 1", "developer 1", "developer 1", "tester 1", "compliance 1", "security 1"]
    );
    assert_eq!(world.read("README.md"), "begun\n");
}

fn kill_a_costly_builder(world: &World) {
    world.configure(json!({"budget": {"storyUsd": 2}, "session": {"model": "opus"}}));
    world.script(|request| {
        turns(request, "developer", 1, &[Reply::bash("echo begun > README.md; sleep 611").costing(80_000)])
    });
    let mut foreman = world.start_build();
    wait_until("the builder is at work", || is_lingering(world));
    foreman.kill().unwrap();
    foreman.wait().unwrap();
}

#[test]
fn what_a_killed_stage_spent_counts_against_the_budget() {
    let world = World::new();
    kill_a_costly_builder(&world);
    world.script(|request| (request.role == "developer").then(|| Reply::bash("true").costing(5_000)));
    let ran = world.foreman(&["build", "S-1", "--reload", "--json"]).expect("blocked", 0);
    assert!((2.0..2.15).contains(&ran.json["cost_usd"].as_f64().unwrap()), "{ran:#?}");
}

#[test]
fn work_survives_a_crash_and_the_loss_of_the_state_folder() {
    let world = World::new();
    kill_a_costly_builder(&world);
    world.sh("git clean -qxdf");
    world.script(|_| None);
    world.build().expect("shipped", 1);
    assert_eq!(world.read("README.md"), "begun\n");
}
