//! Shaping the agents through the config.

use crate::support::honest::answer;
use crate::support::*;

#[test]
fn a_third_reviewer_can_be_an_uncommitted_project_agent() {
    let world = World::new();
    world.configure(json!({"roles": {"reviewers": [
        {"name": "compliance", "agent": "foreman:compliance-reviewer"},
        {"name": "security", "agent": "foreman:security-reviewer"},
        {"name": "api", "agent": "api-reviewer", "prompt": "Hold it to the API rules.", "traits": ["Cite rule numbers."]},
    ]}}));
    world.write(".claude/agents/api-reviewer.md", "---\r\nname: api-reviewer\r\ndescription: Use when: APIs change\r\ntools: Read, Bash\r\n---\r\nYou know APIs.\r\n");
    world.script(|request| {
        turns(
            request,
            "api",
            1,
            &[
                Reply::checks(json!({"changed": true})),
                Reply::bash("touch x"),
                honest::finding("major", "rule 4"),
            ],
        )
    });
    world.build().expect("shipped", 2);
    assert_eq!(world.stages()[3..7], ["api 1", "compliance 1", "security 1", "developer 2"]);
    let api = world.last("api", 1);
    assert_has(api.system(), &["You know APIs."]);
    assert_has(&api.brief, &["Hold it to the API rules.", "Cite rule numbers."]);
    assert_lacks(&api.brief, &["against the plan and the project's rules"]);
    assert_has(&api.results[0], &["passed: sh check.sh"]);
    assert_has(&api.results[1], &["Foreman guard (read-only)"]);
    assert!(!api.tools().contains(&"Grep"));
    assert_has(
        world.last("compliance", 1).brief,
        &["Review this story's changes against the plan and the project's rules."],
    );
}

#[test]
fn each_role_runs_on_its_own_model_else_the_sessions_and_that_is_recorded() {
    let world = World::new();
    world.configure(json!({"session": {"model": "sonnet"}, "roles": {"tester": {"model": "haiku"}}}));
    world.write(".foreman/settings.json", r#"{"roles.reviewers.security.model": "opus"}"#);
    let ran = world.build().expect("shipped", 1);
    assert_has(&ran.stderr, &["tester: haiku", "developer: sonnet"]);
    for stage in ran.json["stages"].as_array().unwrap() {
        let role = stage["role"].as_str().unwrap();
        let family = match role {
            "tester" => "haiku",
            "security" => "opus",
            _ => "sonnet",
        };
        assert_has(world.last(role, 1).model(), &[family]);
        assert_eq!(stage["models"], json!([world.last(role, 1).model()]));
        assert_eq!(stage["output_tokens"], if role == "developer" { 40 } else { 20 });
        assert!(stage["cost_usd"].as_f64() > Some(0.0) && stage["seconds"].as_f64() > Some(0.0));
    }
}

#[test]
fn the_architect_picks_a_builder_by_its_use_line() {
    let world = World::new();
    world.configure(json!({"roles": {"builders": {
        "web": {"use": "pages and styles"},
        "shell": {"use": "shell scripts", "fullChecks": true, "traits": ["Quote everything."]},
    }}}));
    world.script(|request| {
        (request.role == "architect" && request.brief.contains("not one of the builders"))
            .then(|| answer(honest::plan(), json!({"builder": "shell"})))
    });
    world.build().expect("shipped", 1);
    assert_eq!(world.stages()[..3], ["architect 1", "architect 1", "shell 1"]);
    assert_has(&world.briefs()[0].brief, &["- web: pages and styles\n- shell: shell scripts"]);
    assert_lacks(&world.briefs()[0].brief, &["developer"]);
    assert_has(world.last("shell", 1).brief, &["Quote everything.", "without `quick`"]);
}

#[test]
fn a_missing_agent_is_named_before_any_tokens_are_spent() {
    let world = World::new();
    world.configure(json!({"roles": {"tester": {"agent": "my-tester"}}}));
    let ran = world.build();
    assert_eq!(ran.code, 2);
    assert_has(ran.stderr, &["tester", "my-tester", ".claude/agents/"]);
    assert!(world.model.requests().is_empty());
}

#[test]
fn session_keys_add_tools_servers_and_the_users_settings() {
    for user_settings in [false, true] {
        let world = World::new();
        world.write("../home/.claude/CLAUDE.md", "I like tabs.");
        let second = json!({"command": "env", "args": ["-u", "FOREMAN_STAGE", FOREMAN, "mcp"]});
        world.configure(json!({"session": {"userSettings": user_settings, "extraTools": ["WebFetch"], "mcpServers": {"second": second}}}));
        world.script(|request| {
            turns(
                request,
                "tester",
                1,
                &[Reply::tool("mcp__second__checks", json!({"changed": true, "all": true}))],
            )
        });
        world.build().expect("shipped", 1);
        let tester = world.last("tester", 1);
        assert!(tester.tools().contains(&"WebFetch"), "{:?}", tester.tools());
        assert_has(&tester.results[0], &["exclude each other"]);
        assert_eq!(tester.body.to_string().contains("I like tabs."), user_settings);
    }
}

#[test]
fn the_plugin_and_its_marketplace_pass_strict_validation() {
    let world = World::empty();
    for folder in ["plugin", "."] {
        let ran = Ran::of(
            world
                .command(&*CLAUDE)
                .args(["plugin", "validate", "--strict"])
                .arg(format!("{REPOSITORY}/{folder}")),
        );
        assert_eq!(ran.code, 0, "{ran:#?}");
    }
    let prompts = ["architect", "builder", "tester", "compliance-reviewer", "security-reviewer"];
    let prompts = prompts
        .map(|name| std::fs::read_to_string(format!("{REPOSITORY}/plugin/agents/{name}.md")).unwrap())
        .concat();
    assert!(prompts.len() < 12_500);
    assert_lacks(prompts, &["\nmodel:"]);
    assert_has(
        std::fs::read_to_string(format!("{REPOSITORY}/plugin/.claude-plugin/plugin.json")).unwrap(),
        &[env!("CARGO_PKG_VERSION")],
    );
}
