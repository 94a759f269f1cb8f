//! `foreman settings` and `foreman traits`.

use crate::support::*;

const TEAM_FILE: &str =
    "\u{feff}{\r\n  // why three\r\n  \"rounds\": 3, // no more\r\n  \"checks\": [],\r\n}\r\n";

fn world() -> World {
    let world = World::empty();
    world.write("foreman.config.json", TEAM_FILE);
    world
}

#[track_caller]
fn settings(world: &World, arguments: &[&str]) -> Value {
    let ran = world.foreman(&[&["settings", "--json"], arguments].concat());
    assert_eq!(ran.code, 0, "{ran:#?}");
    ran.json
}

#[track_caller]
fn value_and_layer(world: &World, key: &str) -> (Value, Value) {
    let mut setting = settings(world, &["get", key]);
    (setting["value"].take(), setting["layer"].take())
}

fn team_file(world: &World) -> Value {
    foreman_config::parse_jsonc(world.read("foreman.config.json").trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn each_value_comes_with_its_layer_and_reset_shows_the_one_below() {
    let world = world();
    settings(&world, &["set", "rounds", "5"]);
    assert_eq!(value_and_layer(&world, "rounds"), (json!(5), json!("personal")));
    assert_eq!(
        (world.read("foreman.config.json"), world.sh("git status --porcelain")),
        (TEAM_FILE.into(), "?? foreman.config.json".into())
    );
    assert_has(
        world.foreman(&["settings", "set", "rounds", "4", "--team"]).stderr,
        &["your own setting still wins"],
    );
    assert_eq!(world.read("foreman.config.json"), TEAM_FILE.replace(": 3,", ": 4,"));
    settings(&world, &["reset", "rounds"]);
    assert_eq!(value_and_layer(&world, "rounds"), (json!(4), json!("team")));
    settings(&world, &["reset", "rounds", "--team"]);
    assert_eq!(value_and_layer(&world, "rounds"), (json!(3), json!("default")));
    settings(&world, &["set", "pack", "salesforce"]);
    assert_eq!(value_and_layer(&world, "tests").1, "pack");
}

#[test]
fn a_default_that_is_worked_out_is_shown_as_it_applies() {
    let world = world();
    settings(&world, &["set", "workers", "4"]);
    assert_eq!(value_and_layer(&world, "slots"), (json!(4), json!("default")));
    assert_eq!(value_and_layer(&world, "project.name"), (json!("my project"), json!("default")));
    assert!(value_and_layer(&world, "checkRuns.maxParallel").0.as_u64() >= Some(1));
}

#[test]
fn values_are_read_as_people_type_them() {
    let world = world();
    for (key, typed, value) in [
        ("baseBranch", "2024", json!("2024")),
        ("ship.steps", "push, pr", json!(["push", "pr"])),
        ("ship.steps", "[]", json!([])),
        ("tests", "*.{a,b}, tests/**", json!(["*.{a,b}", "tests/**"])),
        ("project.name", "Tools, Ltd", json!("Tools, Ltd")),
        ("salesforce.orgs.live.production", "true", json!(true)),
        ("budget.storyUsd", "null", Value::Null),
        ("session.userSettings", "true", json!(true)),
        ("roles.tester.traits", "- Be brief.", json!(["- Be brief."])),
        ("$schema", "./schema.json", json!("./schema.json")),
        ("install.run", "npm ci // quietly", json!("npm ci // quietly")),
    ] {
        assert_eq!(settings(&world, &["set", key, typed])["value"], value, "{key} {typed}");
    }
    assert_eq!(world.foreman(&["settings", "get", "baseBranch"]).stdout, "2024\n");
}

#[test]
fn the_models_group_is_in_the_pipelines_order_with_an_engine_under_each_reviewer() {
    let world = world();
    settings(&world, &["set", "roles.reviewers.security.model", "haiku"]);
    let listed = settings(&world, &["list", "--group", "models"]);
    let keys: Vec<_> = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|setting| setting["key"].as_str().unwrap().trim_start_matches("roles."))
        .collect();
    let reviewers = [
        "reviewers.compliance.model",
        "reviewers.compliance.engine",
        "reviewers.security.model",
        "reviewers.security.engine",
    ];
    assert_eq!(
        keys,
        [&["architect.model", "builders.developer.model", "tester.model"][..], &reviewers].concat()
    );
    assert_eq!((&listed[5]["value"], &listed[5]["layer"]), (&json!("haiku"), &json!("personal")));
    assert_has(
        world.foreman(&["settings", "list", "--group", "nope"]).stderr,
        &["general", "models", "session"],
    );
}

#[test]
fn saving_a_role_for_the_team_copies_its_block_and_keeps_the_files_look() {
    let world = world();
    settings(&world, &["set", "roles.reviewers.compliance.model", "opus"]);
    for key in ["tester", "builders.developer", "reviewers.security"] {
        settings(&world, &["set", &format!("roles.{key}.model"), "haiku", "--team"]);
    }
    let roles = json!({
        "tester": {"agent": "foreman:tester", "model": "haiku"},
        "builders": {"developer": {"agent": "foreman:builder", "use": "everything", "model": "haiku"}},
        "reviewers": [
            {"name": "compliance", "agent": "foreman:compliance-reviewer"},
            {"name": "security", "agent": "foreman:security-reviewer", "model": "haiku"},
        ],
    });
    assert_eq!(team_file(&world)["roles"], roles);
    let text = world.read("foreman.config.json");
    assert!(
        text.starts_with(TEAM_FILE.trim_end_matches("}\r\n")) && !text.replace("\r\n", "").contains('\n'),
        "{text:?}"
    );
}

#[test]
fn an_engine_is_one_value_that_keeps_its_minutes_and_goes_when_emptied() {
    let world = world();
    let key = "roles.reviewers.security.engine";
    settings(&world, &["set", key, "codex:first", "--team"]);
    settings(&world, &["set", &format!("{key}.minutes"), "7", "--team"]);
    assert_eq!(
        settings(&world, &["set", key, "antigravity:model:b", "--team"])["value"],
        "antigravity:model:b"
    );
    assert_eq!(
        team_file(&world)["roles"]["reviewers"][1]["engine"],
        json!({"name": "antigravity", "model": "model:b", "minutes": 7})
    );
    settings(&world, &["set", key, ""]);
    assert_eq!(value_and_layer(&world, key), (Value::Null, json!("personal")));
    settings(&world, &["set", key, "", "--team"]);
    assert_lacks(world.read("foreman.config.json"), &["engine"]);
}

#[test]
fn a_bad_value_changes_nothing() {
    let world = world();
    for (key, value, hint) in [
        ("rounds", "11", "from 1 to 10"),
        ("roles.reviewers", "", "needs a value"),
        ("roles.tester.traits", "[\"a\"", "not valid JSON"),
        ("round", "2", "did you mean `rounds`"),
        ("roles.tester.model", "gpt", "`haiku`"),
        ("roles.reviewers.nobody.model", "opus", "role"),
        ("roles.builders.nobody.model", "opus", "role"),
        ("roles.reviewers.security.engine", "antigravity", "model"),
        ("roles.reviewers.security.engine", "bard:x", "`antigravity`"),
    ] {
        for team in [&[][..], &["--team"]] {
            let ran = world.foreman(&[&["settings", "set", key, value], team].concat());
            assert_eq!(ran.code, 2, "{ran:#?}");
            assert_has(ran.stderr, &[hint]);
        }
    }
    let whole_reviewer = world.foreman(&["settings", "reset", "roles.reviewers.security", "--team"]);
    assert_has(whole_reviewer.stderr, &["a whole reviewer"]);
    assert!(world.read("foreman.config.json") == TEAM_FILE && !world.has(".foreman"));

    world.write(".foreman/settings.json", r#"{"colour": "red"}"#);
    settings(&world, &["reset", "colour"]);
    assert_eq!(value_and_layer(&world, "rounds").0, 3);
}

#[test]
fn writers_at_once_lose_nothing() {
    let world = world();
    let changes = [
        ("rounds", "4"),
        ("workers", "2"),
        ("slots", "3"),
        ("remote", "up"),
        ("session.model", "opus"),
        ("branchPrefix", "s/"),
    ];
    let writers = changes.iter().flat_map(|(key, value)| {
        [
            vec!["settings", "set", key, value],
            vec!["settings", "set", key, value, "--team"],
            vec!["traits", "add", "all", key],
        ]
    });
    let writers: Vec<_> = writers
        .map(|arguments| {
            world
                .foreman_command(&arguments)
                .stdout(std::process::Stdio::null())
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap()
        })
        .collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    for (key, value) in changes {
        assert_eq!(world.foreman(&["settings", "get", key, "--team"]).stdout.trim(), value);
        assert_eq!(value_and_layer(&world, key).1, "personal");
        assert_has(world.read(".claude/foreman/traits/all.md"), &[key]);
    }
}

#[test]
fn traits_are_appended_as_paragraphs_and_shown_in_order() {
    let world = world();
    world.write(".claude/foreman/traits/all.md", "First.\r\nStill first.");
    for arguments in [&["all", "Second."][..], &["tester", "Run", "the slow suite."], &["tester", "Twice."]] {
        assert_eq!(world.foreman(&[&["traits", "add"], arguments].concat()).code, 0);
    }
    assert_eq!(world.read(".claude/foreman/traits/all.md"), "First.\r\nStill first.\r\n\r\nSecond.\r\n");
    assert_eq!(
        world.foreman(&["traits", "show", "tester"]).stdout,
        "First.\nStill first.\n\nSecond.\n\nRun the slow suite.\n\nTwice.\n"
    );
    assert_eq!(
        world.foreman(&["traits", "show", "all", "--json"]).json["text"],
        "First.\nStill first.\n\nSecond."
    );
    let list_item = world.foreman(&["traits", "add", "security", "- No --force.", "--json"]);
    assert_eq!(world.read(list_item.json["file"].as_str().unwrap()), "- No --force.\n");
    let refused = world.foreman(&["traits", "add", "../x", "Escape."]);
    assert_eq!(refused.code, 2);
    assert_has(refused.stderr, &["architect, developer, tester, compliance, security", "`all`"]);
}
