//! `foreman doctor`.

use crate::support::*;

#[track_caller]
fn line(examination: &Ran, name: &str, status: &str) -> Value {
    let found = examination.json["checks"].as_array().unwrap().iter().find(|line| line["name"] == name);
    let line = found.unwrap_or_else(|| panic!("no line `{name}` in {examination:#?}")).clone();
    assert_eq!((&line["status"], line["fix"].is_string()), (&json!(status), status != "ok"), "{line:#}");
    line
}

#[test]
fn a_healthy_project_passes_every_line_without_a_request_to_the_users_model() {
    let world = World::new();
    assert_eq!(world.foreman(&["install"]).code, 0);
    let examination = world.foreman(&["doctor", "--deep", "--json"]);
    let names = [
        "config",
        "git",
        "story files",
        "traits",
        "role agents",
        "agent models",
        "claude code",
        "sign-in",
        "plugin",
        "guards",
        "confinement",
        "supervisor",
        "alerts",
    ];
    names.iter().for_each(|name| drop(line(&examination, name, "ok")));
    assert_lacks(&examination.stdout, &["\"gh\""]);
    assert_has(line(&examination, "fresh worktree", "ok"), &["passed: sh check.sh"]);
    assert_eq!(
        (examination.code, world.model.requests().len(), world.sh("git status --porcelain")),
        (0, 0, String::new())
    );
}

#[test]
fn pull_requests_need_gh_and_a_channel_needs_its_secret() {
    let world = World::new();
    world.configure(json!({"ship": {"steps": ["push", "pr"]}, "notify": {"channel": "slack"}}));
    let examine =
        || Ran::of(world.foreman_command(&["doctor", "--json"]).env("FOREMAN_CLAUDE", "/no/claude"));
    world.sh("mkdir ../git-alone; ln -s \"$(command -v git)\" ../git-alone");
    let without_gh = Ran::of(
        world
            .foreman_command(&["doctor", "--json"])
            .env("FOREMAN_CLAUDE", "/no/claude")
            .env("PATH", world.root.join("git-alone")),
    );
    assert_has(&line(&without_gh, "gh", "fail")["fix"], &["install the GitHub CLI"]);

    world.add_program("gh", "#!/bin/sh\necho 'You are not logged into any GitHub hosts.' >&2; exit 1");
    world.set_env("SLACK_BOT_TOKEN", "a-dummy-token");
    let examination = examine();
    assert_has(&line(&examination, "gh", "fail")["fix"], &["gh auth login"]);
    assert_has(&line(&examination, "alerts", "warn")["fix"], &["FOREMAN_ALERT_TARGET"]);

    world.add_program(
        "gh",
        "#!/bin/sh\necho 'Logged in to github.com'; echo 'Failed to log in to another'; exit 1",
    );
    world.set_env("FOREMAN_ALERT_TARGET", "C1");
    let examination = examine();
    line(&examination, "gh", "ok");
    assert_has(line(&examination, "alerts", "ok"), &["the Slack bot"]);
    assert_lacks(examination.stdout, &["a-dummy-token"]);
}

#[test]
fn a_failing_install_has_a_fix_of_its_own() {
    let world = World::new();
    world.configure(json!({"install": {"run": "echo no such package; false"}}));
    let examination =
        Ran::of(world.foreman_command(&["doctor", "--deep", "--json"]).env("FOREMAN_CLAUDE", "/no/claude"));
    assert_has(line(&examination, "fresh worktree", "fail"), &["no such package", "`install` command"]);
}

#[test]
fn only_a_trait_file_that_no_agent_gets_is_warned_of_and_only_once() {
    let world = World::new();
    for name in ["README.md", "worker.md", "Tester.md", "builder.md"] {
        world.write(&format!(".claude/foreman/traits/{name}"), "A rule.");
    }
    let examination =
        Ran::of(world.foreman_command(&["doctor", "--json"]).env("FOREMAN_CLAUDE", "/no/claude"));
    let traits = line(&examination, "traits", "warn");
    let detail = traits["detail"].as_str().unwrap();
    assert_has(detail, &["builder.md"]);
    assert_eq!(detail.lines().count(), 1, "{detail}");
}

#[test]
fn each_trouble_is_named_with_its_fix() {
    let mut world = World::new();
    world.configure(json!({"roles": {"builders": {"web": {"agent": "no-such-agent"}}, "reviewers": [{"name": "security", "engine": {"name": "antigravity", "model": "m"}}]}, "checks": [{"run": "cat uncommitted"}]}));
    world.write("uncommitted", "");
    world.write("stories/bad.md", "---\nstatus: nearly\n---\n");
    world.write(".claude/foreman/traits/testers.md", "A rule that nobody gets.");
    world.install_programs();
    world.sh("rm -f '../installed programs/foreman-supervisor'");
    world.write("../installed programs/foreman-guard", "#!/bin/sh\n");
    let examination =
        Ran::of(world.foreman_command(&["doctor", "--deep", "--json"]).env_remove("ANTHROPIC_API_KEY"));
    assert_eq!(examination.code, 1);
    assert_has(line(&examination, "role agents", "warn"), &["web", "no-such-agent"]);
    assert_has(line(&examination, "story files", "warn"), &["stories/bad.md", "nearly"]);
    assert_has(
        line(&examination, "review engine antigravity", "warn"),
        &["fall back to the Claude reviewer"],
    );
    assert_has(line(&examination, "traits", "warn"), &["testers.md"]);
    assert_has(&line(&examination, "sign-in", "fail")["fix"], &["claude auth login"]);
    assert_has(line(&examination, "plugin", "warn"), &["foreman install"]);
    assert_has(line(&examination, "supervisor", "fail"), &["foreman-supervisor is missing"]);
    assert_has(line(&examination, "guards", "fail"), &["did not deny"]);
    assert_has(line(&examination, "fresh worktree", "fail"), &["cat uncommitted", "envFile"]);

    world.write("foreman.config.json", "{\"round\": 1}");
    let examination =
        Ran::of(world.foreman_command(&["doctor", "--json"]).env("FOREMAN_CLAUDE", "/no/claude"));
    assert_has(line(&examination, "config", "fail"), &["did you mean `rounds`"]);
    assert_has(&line(&examination, "claude code", "fail")["fix"], &["npm install"]);
}

#[test]
fn a_model_mismatch_warns_until_a_later_run_is_right() {
    let world = World::new();
    world.configure(json!({"roles": {"architect": {"model": "opus"}}}));
    world.script(|_| Some(honest::answer(honest::plan(), json!({"buildable": false}))));
    Ran::of(world.build_command().env("ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-sonnet-5-6"))
        .expect("blocked", 0);
    assert_has(
        line(&world.foreman(&["doctor", "--json"]), "agent models", "warn"),
        &["architect is set to opus, but ran on claude-sonnet-5-6"],
    );
    world.foreman(&["build", "another story", "--json"]).expect("blocked", 0);
    line(&world.foreman(&["doctor", "--json"]), "agent models", "ok");
}
