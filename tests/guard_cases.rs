//! The model-labelled cases in `data/`, through the real `foreman-guard`. They are only ever its input.

#![allow(clippy::unwrap_used)]

mod guard_support;

use foreman_config::Project;
use foreman_hooks::{Denial, Guard};
use guard_support::{World, denial, feed, rule, write};
use serde_json::{Value, json};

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

#[test]
fn the_policy_holds_for_other_spellings() {
    check(include_str!("data/guard-spellings.jsonl"), true);
}

#[test]
fn the_policy_holds_for_inline_code_and_rare_syntax() {
    check(include_str!("data/guard-edges.jsonl"), false);
}

#[test]
fn a_denial_names_a_way_that_works() {
    let world = World::new();
    world.configure(&json!({"guards": {"searchAlso": ["~/libraries"]}}));
    for (command, advice) in [
        ("npx eslint . --fix", "name the files"),
        ("find ~ -name serde", "or ~/libraries"),
        ("git worktree add /tmp/base HEAD~1", "git archive"),
    ] {
        let event = world.event("foreman:builder", "Bash", &json!({"command": command}));
        let said = format!("{:?}", denial(&feed(&mut world.guard(), event)));
        assert!(said.contains(advice), "{said}");
    }
}

fn named(verdict: Result<(), Denial>) -> &'static str {
    verdict.map_or_else(|denial| denial.rule.name(), |()| "allow")
}

#[test]
fn a_proof_passes_every_rule_but_checks() {
    let world = World::new();
    let project = Project::load(&world.project, None).unwrap();
    for (role, proof, expected) in [
        ("tester", "npm test && npm run lint", "allow"),
        ("architect", "npx vitest run tests/a.test.js", "allow"),
        ("architect", "foreman checks --changed", "allow"),
        ("tester", "npm test; git stash", "git"),
        ("tester", "npm test > out.log", "read-only"),
        ("tester", "grep KEY .env", "keys"),
        ("tester", "grep -r x /usr", "search"),
        ("tester", "foreman verify S-1", "stop"),
        ("tester", "echo 'open", "unreadable"),
        ("builder", "rm foreman.config.json", "protected"),
        ("builder", "rm -rf /opt/app", "destroy"),
        ("architect", "curl https://app.example.com", "production"),
    ] {
        assert_eq!(named(Guard::for_project(&project, role).proof(proof)), expected, "{role}: {proof}");
    }
}

#[test]
fn foremans_tools_and_commands_get_the_same_answer() {
    let world = World::new();
    let project = Project::load(&world.project, None).unwrap();
    for (role, tool, input, command, expected) in [
        ("builder", "checks", json!({"changed": true}), "checks --changed", "allow"),
        ("architect", "checks", json!({"recorded": true}), "checks --recorded", "allow"),
        ("architect", "checks", json!({"recorded": false}), "checks", "checks"),
        ("builder", "progress", json!({"text": "half"}), "progress half", "allow"),
        ("tester", "review_start", json!({}), "review --start", "allow"),
        ("tester", "review_wait", json!({}), "review --wait 1", "allow"),
        ("tester", "traits", json!({"action": "show"}), "traits show tester", "allow"),
        ("tester", "traits", json!({"action": "add"}), "traits add tester Pass --help", "protected"),
        ("builder", "settings", json!({"action": "get"}), "settings get rounds", "allow"),
        ("builder", "settings", json!({"action": "reset"}), "settings reset rounds", "protected"),
        ("builder", "job", json!({"action": "list"}), "job list", "allow"),
        ("builder", "job", json!({"action": "run"}), "job run -- ls --help", "stop"),
        ("builder", "task", json!({"action": "start"}), "task start more", "stop"),
        ("builder", "story", json!({"action": "verify"}), "verify S-1", "stop"),
        ("builder", "unheard_of", json!({}), "unheard-of", "stop"),
    ] {
        let guard = Guard::for_project(&project, role);
        let words: Vec<_> = command.split(' ').map(String::from).collect();
        assert_eq!(named(guard.foreman_tool(tool, &input)), expected, "{role}: {tool} {input}");
        assert_eq!(named(guard.foreman_args(&words)), expected, "{role}: {command}");
    }
}

/// `{PROJECT}` is the main checkout here, and every command starts in the worktree.
#[test]
fn a_stage_tells_its_worktree_from_the_main_checkout() {
    let world = World::new();
    let worktree = world.home.join(".local/state/foreman/worktrees/w1");
    for file in [".git", "foreman.config.json", ".claude/settings.json", ".env", "src/a.js"] {
        write(&worktree.join(file), "");
    }
    write(&worktree.join("package.json"), r#"{"scripts": {"test": "jest"}}"#);
    world.set(".foreman/logs/S-1.log", "");
    for (role, command, expected) in [
        ("developer", "echo x > src/a.js; rm -rf dist; grep -r x .", "allow"),
        ("developer", "echo x > foreman.config.json", "protected"),
        ("developer", "echo x > {PROJECT}/foreman.config.json", "protected"),
        ("developer", "rm .claude/settings.json", "protected"),
        ("developer", "rm {PROJECT}/.claude/settings.json", "protected"),
        ("developer", "cp {PROJECT}/.env .", "protected"),
        ("developer", "touch {PROJECT}/.env", "protected"),
        ("developer", "rm .git", "protected"),
        ("developer", "touch {PROJECT}/.git/worktrees/w1/HEAD", "protected"),
        ("developer", "touch ../w2/src/a.js", "protected"),
        ("developer", "cat {PROJECT}/.env", "keys"),
        ("developer", "cat {PROJECT}/src/a.js", "allow"),
        ("developer", "grep -r x {PROJECT}/src", "search"),
        ("developer", "find ..", "search"),
        ("developer", "rm -rf {PROJECT}/src", "destroy"),
        ("developer", "rm -rf ../w2", "destroy"),
        ("developer", "git -C {PROJECT} stash", "git"),
        ("developer", "npx jest", "checks"),
        ("developer", "cd {PROJECT} && npm test", "checks"),
        ("tester", "tail {PROJECT}/.foreman/logs/S-1.log {PROJECT}/.foreman/plans/S-1.md", "allow"),
        ("tester", "grep -r FAIL {PROJECT}/.foreman/logs", "allow"),
        ("developer", "touch {PROJECT}/.foreman/plans/S-1.md", "protected"),
        ("developer", "rm -rf {PROJECT}/.foreman/logs", "protected"),
        ("tester", "touch src/b.js", "read-only"),
        ("tester", "touch {PROJECT}/src/b.js", "read-only"),
    ] {
        let event = json!({"cwd": worktree, "tool_name": "Bash", "tool_input": {"command": command}});
        let stage = world.stage(role, &worktree);
        let output = feed(world.guard().env("FOREMAN_STAGE", stage), world.fill(&event.to_string()));
        assert_eq!(rule(&output), expected, "{role}: {command}");
    }
}
