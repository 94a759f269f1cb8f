//! Usage limits, outages, silence, budgets and deadlines.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::runs::lean;
use crate::support::chat::Chat;
use crate::support::*;

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

#[test]
fn a_limit_during_review_pauses_until_its_reset_and_reruns_that_review_only() {
    let world =
        World::with_backlog(1, json!({"rounds": 1, "limits": {"backoffSeconds": 600}}), |_| String::new());
    let chat = Chat::hearing(&world);
    let reset = std::sync::OnceLock::new();
    world.script_backlog(move |request| match &*request.role {
        "security" => {
            Some(*reset.get_or_init(|| now() + 8)).filter(|reset| now() < *reset).map(Reply::usage_limit)
        }
        "tester" => turns(
            request,
            "tester",
            1,
            &[Reply::bash("echo \"429 rate_limit: You've hit your session limit\"")],
        ),
        _ => None,
    });
    assert_eq!(world.run(&[]).json["stories"][0]["outcome"], "shipped");
    assert_eq!(
        ["developer", "tester", "compliance", "security"].map(|role| world.starts("S-1", role)),
        [1, 1, 1, 2]
    );
    world.wait_until_quiet();
    assert_eq!(chat.texts("is paused until").len(), 1);
}

#[test]
fn an_outage_backs_off_and_alerts_once() {
    let world = World::with_backlog(1, lean(json!({"rounds": 1, "limits": {"backoffSeconds": 1}})), |_| {
        String::new()
    });
    let chat = Chat::hearing(&world);
    world.set_env("CLAUDE_CODE_MAX_RETRIES", "0");
    let database = world.project.join(".foreman");
    world.script_backlog(move |request| {
        let events = foreman_engine::store::Store::open(&database).unwrap().events("S-1").unwrap();
        (request.role == "tester" && json!(events).to_string().matches("not answering").count() < 2)
            .then(|| Reply::error(529))
    });
    assert_eq!(world.build().expect("shipped", 1).stderr.matches("paused until").count(), 2);
    world.wait_until_quiet();
    assert_eq!(chat.texts("not answering").len(), 1);
}

#[test]
fn a_silent_stage_is_ended_and_tried_again_once() {
    let world = World::with_backlog(1, lean(json!({"rounds": 1, "session": {"silentMinutes": 0.2}})), |_| {
        String::new()
    });
    let first_time = AtomicBool::new(true);
    world.script_backlog(move |request| {
        (request.role == "developer" && first_time.swap(false, SeqCst)).then(|| Reply::bash("sleep 611"))
    });
    assert_has(world.build().expect("shipped", 1).stderr, &["silent for 12 s"]);
    assert_eq!((world.starts("S-1", "developer"), world.processes().len()), (2, 0));
}

#[test]
fn a_builder_that_only_spends_stops_at_the_runs_cap_across_a_restart() {
    let config = lean(json!({"budget": {"runUsd": 4.5}, "session": {"model": "opus"}}));
    let world = World::with_backlog(2, config, |_| String::new());
    let first_time = AtomicBool::new(true);
    world.script_backlog(move |request| {
        let lingers = request.turn == 2 && first_time.swap(false, SeqCst);
        (request.role == "developer")
            .then(|| Reply::bash(if lingers { "sleep 611" } else { "true" }).costing(50_000))
    });
    world.run(&["--detach"]);
    wait_until("three dollars are spent", || {
        world.processes().iter().any(|line| line.starts_with("sleep 611"))
    });
    world.kill_all(&format!("{FOREMAN} run"));
    let calls = || world.model.requests().iter().filter(|request| request.role == "developer").count();
    for count in [&["1"][..], &["1"], &[]] {
        let ran = world.run(count);
        assert_eq!(
            (ran.code, &ran.json["ending"], calls(), world.decisions().len()),
            (3, &json!("budget"), 5, 1),
            "{ran:#?}"
        );
    }
    world.script_backlog(|_| None);
    world.foreman(&["decide", "answer", world.decisions()[0]["id"].as_str().unwrap(), "retry"]);
    assert_eq!((world.run(&[]).code, world.shipped_on("trunk").len()), (0, 2));
}

#[test]
fn a_cap_that_is_lowered_during_a_run_ends_it() {
    let world = World::with_backlog(2, lean(json!({})), |_| String::new());
    let settings = world.project.join(".foreman/settings.json");
    world.script_backlog(move |request| {
        let is_first = request.role == "developer" && request.turn == 0;
        is_first.then(|| {
            std::fs::write(&settings, r#"{"budget.runUsd": 0.01}"#).unwrap();
            Reply::bash(&crate::support::backlog::work(&request.story)).costing(50_000)
        })
    });
    let ran = world.run(&["--until", "2m"]);
    assert_eq!((&ran.json["ending"], world.shipped_on("trunk").len()), (&json!("budget"), 1), "{ran:#?}");
}

#[test]
fn a_deadline_holds_across_a_crash_which_is_alerted() {
    let world = World::with_backlog(2, lean(json!({})), |_| String::new());
    let chat = Chat::hearing(&world);
    assert_has(world.run(&["--until", "breakfast"]).stderr, &["such as 07:00"]);
    world.script_backlog(|_| Some(Reply::bash("sleep 611")));
    assert_eq!(world.run(&["--detach", "--until", "8s"]).code, 0);
    let deadline = now() + 9;
    wait_until("a story has started", || world.foreman(&["show", "S-1"]).code == 0);
    world.kill_all(&format!("{FOREMAN} run"));
    world.script_backlog(|_| None);
    wait_until("the deadline has passed", || now() > deadline);
    assert_eq!((&world.run(&[]).json["ending"], world.shipped_on("trunk").len()), (&json!("deadline"), 0));
    chat.wait_for("[foreman run] crashed");
    assert_eq!((world.run(&["--until", "1h"]).code, world.shipped_on("trunk").len()), (0, 2));
}

#[test]
fn a_detached_start_says_that_an_old_deadline_has_passed() {
    let world = World::new();
    world.foreman(&["status"]);
    let started = json!({"kind": "run_started", "until": "2020-01-01T07:00:00Z", "cost_before": 0});
    let database = rusqlite::Connection::open(world.project.join(".foreman/foreman.db")).unwrap();
    database
        .execute("INSERT INTO events VALUES (1, '(run)', 0, 'run_started', ?)", [started.to_string()])
        .unwrap();
    assert_has(world.run(&["--detach"]).stderr, &["the last run's deadline, 20", "start again"]);
    assert_eq!(world.run(&["1"]).json["stories"][0]["outcome"], "shipped");
}
