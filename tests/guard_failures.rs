//! Every failure denies Foreman's agents, and leaves everyone else alone.

#![allow(clippy::unwrap_used)]

mod guard_support;

use guard_support::{World, denial, feed, rule};
use serde_json::json;

fn bash(world: &World, agent: &str, command: &str) -> String {
    world.event(agent, "Bash", &json!({"command": command}))
}

#[test]
fn what_cannot_be_judged_is_denied_only_to_foremans_agents() {
    let world = World::new();
    let nested = format!("{}ls{}", "echo $(".repeat(70), ")".repeat(70));
    for command in ["echo 'open".into(), "( ".repeat(30), nested, "x".repeat(17 << 20)] {
        assert_eq!(rule(&feed(&mut world.guard(), bash(&world, "foreman:builder", &command))), "unreadable");
        assert_eq!(rule(&feed(&mut world.guard(), bash(&world, "Explore", &command))), "allow");
    }
}

#[test]
fn a_broken_config_is_named() {
    let world = World::new();
    world.set("foreman.config.json", "{");
    let text = denial(&feed(&mut world.guard(), bash(&world, "foreman:builder", "ls"))).unwrap();
    assert!(text.contains("foreman.config.json"), "{text}");
    assert_eq!(rule(&feed(&mut world.guard(), bash(&world, "Explore", "git push"))), "allow");
}

#[test]
fn in_a_stage_the_file_gives_the_role_and_failures_deny() {
    let world = World::new();
    let stage = world.stage("tester", &world.project);
    let event = bash(&world, "foreman:builder", "touch new");
    assert_eq!(rule(&feed(world.guard().env("FOREMAN_STAGE", &stage), &event)), "read-only");
    assert_eq!(rule(&feed(world.guard().env("FOREMAN_STAGE", &stage), "not json")), "unreadable");
    assert_eq!(rule(&feed(world.guard().env("FOREMAN_STAGE", "missing.json"), &event)), "unreadable");
}
