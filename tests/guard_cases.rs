//! The model-labelled cases in `data/`, through the real `foreman-guard`. They are only ever its input.

#![allow(clippy::unwrap_used)]

mod guard_support;

use guard_support::{World, denial, feed, rule};
use serde_json::Value;

fn agent(role: &str) -> String {
    match role {
        "developer" => "foreman:builder".into(),
        "compliance" | "security" => format!("foreman:{role}-reviewer"),
        _ => format!("foreman:{role}"),
    }
}

/// A line with `project` starts a new project, with that `config`, those `files` and those `links`.
fn check(cases: &str, in_stage: bool) {
    let mut world = World::new();
    let mut wrong = Vec::new();
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        if let Some(project) = case.get("project") {
            world = World::new();
            world.configure(&project["config"]);
            let entries = |key| project[key].as_object().into_iter().flatten();
            entries("files").for_each(|(file, text)| world.set(file, text.as_str().unwrap()));
            entries("links").for_each(|(place, target)| world.link(place, target.as_str().unwrap()));
            continue;
        }
        let text = |key| case[key].as_str().unwrap();
        let mut guard = world.guard();
        if in_stage {
            guard.env("FOREMAN_STAGE", world.stage(text("role"), &world.project));
        }
        let output = feed(&mut guard, world.event(&agent(text("role")), text("tool"), &case["input"]));
        if rule(&output) != if text("expect") == "deny" { text("rule") } else { "allow" } {
            wrong.push(format!("{line}\n    {:?}", denial(&output)));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn the_policy_holds_for_agents_called_by_hand() {
    check(include_str!("data/guard.jsonl"), false);
}

#[test]
fn the_policy_holds_in_a_stage() {
    check(include_str!("data/guard.jsonl"), true);
}

#[test]
fn the_policy_holds_for_keys_links_and_other_toolchains() {
    check(include_str!("data/guard-more.jsonl"), false);
}
