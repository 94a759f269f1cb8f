#![allow(clippy::unwrap_used)]

use std::fs;

use foreman_config::{Config, ConfigError, EngineName, Glob, Model, PathMatcher, Problem, Project};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn load(team: impl AsRef<[u8]>, personal: &str) -> Result<Config, ConfigError> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join(".git")).unwrap();
    fs::write(root.path().join("foreman.config.json"), team).unwrap();
    fs::create_dir(root.path().join(".foreman")).unwrap();
    fs::write(root.path().join(".foreman/settings.json"), personal).unwrap();
    Project::load(root.path(), None).map(|project| project.config)
}

fn problems(team: &str, personal: &str) -> Vec<Problem> {
    match load(team, personal) {
        Err(ConfigError::Invalid(problems)) => problems,
        other => panic!("expected problems, got {other:?}"),
    }
}

fn agents(config: &Config) -> Vec<String> {
    config.roles.all().map(|role| format!("{}={}", role.name, role.agent)).collect()
}

#[test]
fn the_default_roles_written_out_are_the_defaults() {
    let written = r#"{"roles": {
        "architect": { "agent": "foreman:architect" },
        "builders": { "developer": { "agent": "foreman:builder", "use": "everything" } },
        "tester": { "agent": "foreman:tester" },
        "reviewers": [
          { "name": "compliance", "agent": "foreman:compliance-reviewer" },
          { "name": "security", "agent": "foreman:security-reviewer" }
        ]}}"#;
    assert_eq!(agents(&load(written, "").unwrap()), agents(&Config::default()));
    assert_eq!(load("", "").unwrap(), Config::default());
}

#[test]
fn reviewers_take_a_project_agent_a_prompt_traits_and_an_engine() {
    let config = load(
        r#"{"roles": {"reviewers": [
          {"name": "security", "agent": "foreman:security-reviewer",
           "engine": { "name": "antigravity", "model": "<an agy model>", "minutes": 20 }},
          {"name": "api",
           "agent": "api-reviewer", // .claude/agents/api-reviewer.md in the project
           "prompt": "Check the API against docs/api-rules.md. Grade each finding.",
           "traits": ["Quote docs/api-rules.md in every finding."]}
        ]}}"#,
        "",
    )
    .unwrap();
    assert_eq!(config.roles.reviewers[0].engine.as_ref().unwrap().name, EngineName::Antigravity);
    assert_eq!(config.roles.get("api").unwrap().agent, "api-reviewer");
    assert!(config.roles.get("compliance").is_none());
}

#[test]
fn builders_replace_the_default_set_and_keep_their_order() {
    let config =
        load(r#"{"roles": {"builders": {"web": {"use": "pages"}, "api": {"fullChecks": true}}}}"#, "");
    assert_eq!(config.unwrap().roles.builders.keys().collect::<Vec<_>>(), ["web", "api"]);
}

#[test]
fn later_layers_win_and_objects_merge_by_key() {
    let team = r#"{"pack": "salesforce", "rounds": 5, "budget": {"storyUsd": null},
        "roles": {"reviewers": [{"name": "security", "engine": {"name": "codex", "model": "a", "minutes": 7}}]}}"#;
    let personal = r#"{"rounds": 2, "roles.reviewers.security.model": "haiku", "roles.builders.developer.model": "opus",
        "roles.reviewers.security.engine": "antigravity:b"}"#;
    let config = load(team, personal).unwrap();
    assert_eq!(config.rounds.0, 2);
    assert_eq!((config.budget.story_usd, config.budget.run_usd.map(|usd| usd.0)), (None, Some(150.0)));
    assert!(config.tests.contains(&Glob::from("**/*Test.cls")));
    assert_eq!(config.roles.get("security").unwrap().model, Some(Model::Haiku));
    assert_eq!(config.roles.get("developer").unwrap().model, Some(Model::Opus));
    let engine = config.roles.reviewers[0].engine.clone().unwrap();
    assert_eq!((engine.name, &*engine.model, engine.minutes.unwrap().0), (EngineName::Antigravity, "b", 7));
}

#[test]
fn every_mistake_comes_at_once_with_its_key_line_and_hint() {
    let team = r#"{
      "rounds": 11,
      "chekcs": [],
      "checks": ["npm test",
        {"run": 3},
        {"run": "x", "parallel": "yes"},
        {"when": "*.js"}],
      "ship": [],
      "roles": {
        "tester": {"model": "gpt", "use": "x"},
        "builders": {"Front End": {"traits": ["gone.md"]}},
        "reviewers": [7,
          {"name": "api", "engine": {"name": "antigravity", "model": "", "minutes": 0}},
          {"name": "api"}]
      },
      "workers": 1, "workers": 2
    }"#;
    let personal =
        "{\n\"session.modle\": \"opus\",\n\"roles.reviewers.gone.model\": \"opus\",\n\"colour.theme\": 1}";
    let found: Vec<_> = problems(team, personal)
        .iter()
        .map(|p| format!("{} {}: {} | {}", p.line, p.key, p.message, p.hint))
        .collect();
    let expected = [
        "2 rounds: 11 is not allowed here | use a whole number from 1 to 10",
        "3 chekcs: unknown key `chekcs` | did you mean `checks`?",
        "4 checks[0]: string \"npm test\" is not allowed here | use an object such as {\"run\": \"npm test\"}",
        "5 checks[1].run: 3 is not allowed here | use a string that is not empty",
        "6 checks[2].parallel: string \"yes\" is not allowed here | use true or false, without quotes",
        "7 checks[3]: `run` is missing | add \"run\"",
        "8 ship: a list is not allowed here | use an object, such as {\"steps\": …}",
        "10 roles.tester.model: unknown value `gpt` | use one of `haiku`, `sonnet`, `opus`, `fable`",
        "10 roles.tester.use: unknown key `use` | use one of `agent`, `traits`, `model`",
        "11 roles.builders.Front End: `Front End` is not a slug | use only lower-case",
        "11 roles.builders.Front End.traits[0]: the trait file `gone.md` does not exist",
        "12 roles.reviewers[0]: integer `7` is not allowed here",
        "13 roles.reviewers[1].engine.model: \"\" is not allowed here",
        "13 roles.reviewers[1].engine.minutes: 0 is not allowed here | use a whole number from 1 to 180",
        "14 roles.reviewers[2].name: `api` is used twice",
        "16 workers: this key is written twice",
        "2 session.modle: unknown key `modle` | did you mean `model`?",
        "3 roles.reviewers.gone.model: roles.reviewers has no `gone`",
        "4 colour.theme: unknown key `colour`",
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.starts_with(expected), "{found}\n{expected}");
    }
}

#[test]
fn a_syntax_error_names_its_line() {
    assert_eq!(problems("{\n\"rounds\": 2\n\"workers\": 1}", "")[0].line, 2);
    assert_eq!(problems("[]", "")[0].message, "the file does not hold an object");
}

#[test]
fn files_as_editors_save_them_load_the_same() {
    let clean = "{\n  // é\n  \"project\": {\"name\": \"café\"},\n  \"rounds\": 2,\n}\n";
    let expected = load(clean, "").unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{clean}").into_bytes(), clean.replace('\n', "\r\n").into_bytes(), utf16] {
        assert_eq!(load(saved, "").unwrap(), expected);
    }
    assert!(load(b"{\"remote\": \"caf\xe9\"}", "").unwrap_err().to_string().contains("save it as UTF-8"));
}

#[test]
fn keywords_in_any_letter_case_and_whole_numbers_with_a_point_load_the_same() {
    let typed = r#"{"pack": "Salesforce", "salesforce": {"agentforce": "off"}, "rounds": 4.0,
        "ship": {"steps": ["Push", "PR"], "pr": {"method": "Rebase"}}, "notify": {"channel": "Slack"},
        "stories": {"adapter": "Markdown"}, "session": {"model": "Sonnet"},
        "roles": {"tester": {"model": "HAIKU "}}}"#;
    let engine = r#"{"roles.reviewers.security.engine": "Codex:m"}"#;
    let clean = typed.to_lowercase().replace("4.0", "4").replace("haiku ", "haiku");
    let expected = load(clean, &engine.to_lowercase()).unwrap();
    assert_eq!(load(typed, engine).unwrap(), expected);
    assert_eq!(agents(&load(typed.replace("off", "Off"), engine).unwrap()), agents(&expected));
}

#[test]
fn a_mistyped_value_is_named_with_its_fix() {
    assert_eq!(problems(r#"{"rounds": "4"}"#, "")[0].hint, "use a whole number from 1 to 10, without quotes");
    assert_eq!(problems(r#"{"rounds": 4.5}"#, "")[0].hint, "use a whole number from 1 to 10");
    assert_eq!(problems("", r#"{"roles": {"tester": {"model": "gpt"}}}"#)[0].key, "roles.tester.model");
}

#[test]
fn a_file_past_the_limits_is_refused() {
    assert!(load(" ".repeat(2 << 20), "").unwrap_err().to_string().contains("1 MiB"));
    assert!(load(format!("{{\"tests\": {}", "[".repeat(500_000)), "").is_err());
}

#[test]
fn globs_follow_gitignore_habits() {
    let matches = |glob: &str, path: &str| PathMatcher::new(&[glob.into()]).matches(path);
    assert!(
        matches("*.js", "src/deep/a.js") && matches("src/", "src/a/b.c") && matches("./src/*.js", "src/a.js")
    );
    assert!(
        !matches("src/*.js", "src/deep/a.js") && !matches("/a.js", "src/a.js") && !matches("*.js", "a.json")
    );
}

fn any_json() -> impl Strategy<Value = serde_json::Value> {
    let word = prop::sample::select(vec![
        "roles",
        "builders",
        "reviewers",
        "name",
        "model",
        "engine",
        "checks",
        "run",
        "when",
        "rounds",
        "opus",
        "traits",
        "session",
        "minutes",
        "install",
        "ship",
        "steps",
        "pack",
        "",
        "x.md",
    ]);
    let leaf = prop_oneof![
        Just(serde_json::Value::Null),
        any::<bool>().prop_map(Into::into),
        (-1..12).prop_map(serde_json::Value::from),
        word.clone().prop_map(Into::into),
    ];
    leaf.prop_recursive(5, 40, 4, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Into::into),
            3 => prop::collection::vec((word.clone(), inner), 0..4).prop_map(|pairs| pairs.into_iter().collect()),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The stage file and the store hold a config as JSON, so what loads must come back the same.
    #[test]
    fn any_json_loads_and_survives_storage_or_is_explained(json in any_json()) {
        match load(format!("{json:#}"), "") {
            Ok(config) => {
                let stored: Config = serde_json::from_str(&serde_json::to_string(&config).unwrap()).unwrap();
                prop_assert_eq!(stored, config);
            }
            Err(ConfigError::Invalid(problems)) => prop_assert!(problems.iter().all(|problem| !problem.hint.is_empty())),
            Err(other) => prop_assert!(false, "{other}"),
        }
    }
}
