//! Files as people save them, and input past Foreman's limits.

use std::os::unix::fs::symlink;

use foreman_engine::pipeline::read_findings;

use crate::support::*;

const GUARD: &str = env!("CARGO_BIN_EXE_foreman-guard");

/// What a script prints when it may use 300 MB. It has `foreman` as `$0` and the guard as `$1`.
fn under_a_memory_cap(world: &World, script: &str) -> Ran {
    let cap = if cfg!(target_os = "linux") { "ulimit -v 300000 &&" } else { "" };
    let mut shell = world.command("sh");
    // Otherwise glibc reserves 64 MB for each thread, and the cap would depend on the number of cores.
    shell.env("MALLOC_ARENA_MAX", "1");
    Ran::of(shell.args(["-c", &format!("{cap} {script}"), FOREMAN, GUARD]))
}

#[test]
fn a_huge_or_endless_file_is_refused_by_the_limits_name() {
    let world = World::new();
    world.configure(json!({"roles": {"tester": {"agent": "mine"}}}));
    world.sh("mkdir -p .foreman .claude/agents .claude/foreman/traits ../theirs; mv foreman.config.json ..");
    let huge = world.root.join("huge");
    std::fs::File::create(&huge).unwrap().set_len(4 << 30).unwrap();
    let both = [&*huge, "/dev/zero".as_ref()];
    // In a folder that Foreman searches, a device is no file.
    let only_huge = &both[..1];
    for (file, targets, command) in [
        ("foreman.config.json", &both[..], "stories"),
        ("foreman.config.json", &both, "settings set rounds 2 --team"),
        (".foreman/settings.json", &both, "settings list"),
        (".claude/foreman/traits/all.md", &both, "traits show tester"),
        (".claude/foreman/traits/all.md", &both, "traits add all More."),
        ("../findings.json", &both, "build S-1 --start-at fix --findings ../findings.json"),
        (".claude/agents/mine.md", only_huge, "build S-1"),
        ("stories/S-2.md", only_huge, "build stories/S-2.md"),
    ] {
        for target in targets {
            if file != "foreman.config.json" {
                world.sh("cp ../foreman.config.json .");
            }
            symlink(target, world.project.join(file)).unwrap();
            let ran = under_a_memory_cap(&world, &format!(r#""$0" {command}"#));
            assert_eq!(ran.code, 2, "{file}: {ran:#?}");
            assert_has(ran.stderr, &["over the limit of 1 MiB"]);
            world.sh(&format!("rm -f {file} foreman.config.json"));
        }
    }
    symlink(huge, world.root.join("theirs/status.json")).unwrap();
    assert_has(under_a_memory_cap(&world, r#""$0" monitor --dir ../theirs --json"#).stdout, &["1 MiB"]);
    assert!(world.model.requests().is_empty());
}

#[test]
fn reading_stops_at_the_story_that_is_one_too_many() {
    let world = World::empty();
    let epics: String = (0..10_000).map(|number| format!("### Story 1.{number}: x\n")).collect();
    world.write("stories/epics.md", &epics);
    for copy in 0..500 {
        symlink("epics.md", world.project.join(format!("stories/epics-{copy}.md"))).unwrap();
    }
    let ran = under_a_memory_cap(&world, r#""$0" stories"#);
    assert_eq!(ran.code, 2, "{ran:#?}");
    assert_has(ran.stderr, &["the limit of 50,000 stories"]);
}

#[test]
fn too_many_workers_and_too_deep_a_key_are_refused() {
    let world = World::empty();
    assert_has(under_a_memory_cap(&world, r#""$0" run --workers 33"#).stderr, &["from 1 to 32"]);
    world.write("foreman.config.json", r#"{"workers": 33}"#);
    world.write(".foreman/settings.json", &json!({"a.".repeat(200_000): 1}).to_string());
    assert_has(under_a_memory_cap(&world, r#""$0" run"#).stderr, &["from 1 to 32", "16 dotted parts"]);
}

#[test]
fn the_guard_names_its_limits_under_a_memory_cap() {
    let world = World::empty();
    let start = r#"{"agent_type": "foreman:builder", "tool_name": "Bash", "tool_input": {"command": ""#;
    world.write("start", start);
    let huge = under_a_memory_cap(&world, r#"{ cat start; head -c 400000000 /dev/zero; } | "$1""#);
    assert_has(huge.stdout, &["deny", "limit of 16 MiB"]);
    world.write("deep", &format!("{start}{}ls{}\"}}}}", "echo $(".repeat(1000), ")".repeat(1000)));
    assert_has(under_a_memory_cap(&world, r#"CLAUDE_PROJECT_DIR=$PWD "$1" < deep"#).stdout, &["deny", "64"]);
}

#[test]
fn the_guard_carries_none_of_the_configs_schema() {
    let schema = foreman_config::schema();
    let description = schema["properties"]["rounds"]["description"].as_str().unwrap();
    let holds_it =
        |program| Ran::of(std::process::Command::new("grep").args(["-qF", description, program])).code == 0;
    assert!(holds_it(FOREMAN) && !holds_it(GUARD));
    assert_eq!(World::empty().foreman(&["settings", "schema"]).json, schema);
}

#[test]
fn findings_as_people_type_them_are_read_the_same_or_named() {
    let world = World::empty();
    let read = |text: &str| {
        world.write("findings.json", text);
        read_findings(&world.project.join("findings.json")).map_err(|error| error.to_string())
    };
    let clean = read(r#"[{"severity": "major", "observed": "Ошибка"}]"#).unwrap();
    let typed = "\u{feff}{\"findings\": [\r\n{\"Severity\": \"MAJOR\", \"Observed\": \"Ошибка\", \"fix\": null},\r\n]}";
    assert_eq!(read(typed).unwrap(), clean);
    assert_has(read("").unwrap_err(), &["no list of findings"]);
    let second_is_wrong = r#"[{"severity": "minor", "observed": ""}, {"severity": "high"}]"#;
    assert_has(read(second_is_wrong).unwrap_err(), &["finding 2", "`high`", "`blocker`"]);
}

#[test]
fn a_status_file_as_people_type_it_is_read_the_same() {
    let world = World::empty();
    let typed = "// ours\r\n{\"Run_ID\": \"été\", \"Status\": \"Blocked \", \"Question\": \"どれ?\",}";
    world.write("../theirs/a.JSON", typed);
    let pass = world.foreman(&["monitor", "--dir", "../theirs", "--json"]).json;
    assert_eq!(pass["noticed"], json!(["❓ [été] is waiting on you\nどれ?"]), "{pass}");
}

#[test]
fn an_agent_file_as_people_save_it_is_found_and_a_broken_one_costs_no_tokens() {
    let world = World::new();
    world.configure(json!({"roles": {"architect": {"agent": "mine"}}}));
    for (broken, cause) in [("---\nname: mine\n", "never closed"), ("\n", "it is empty")] {
        world.write(".claude/agents/Mine.MD", broken);
        let ran = world.build();
        assert_eq!(ran.code, 2, "{ran:#?}");
        assert_has(ran.stderr, &["Mine.MD", cause]);
    }
    assert!(world.model.requests().is_empty());

    let saved =
        "\u{feff}---\r\nTools:\u{a0}read, GREP, Glob,\r\ndisallowed-tools: glob\r\n---\r\nVous êtes précis.";
    world.write(".claude/agents/Mine.MD", saved);
    world.build().expect("shipped", 1);
    let architect = world.last("architect", 1);
    assert_has(architect.system(), &["Vous êtes précis."]);
    let has = |tool| architect.tools().contains(&tool);
    assert_eq!(["Read", "Grep", "Glob", "Bash"].map(has), [true, true, false, false]);
}

#[test]
fn a_config_under_a_name_that_is_nearly_right_is_not_skipped() {
    let world = World::new();
    for name in ["Foreman.config.json", "foreman.config.jsonc", "foreman.config.json.txt"] {
        world.sh(&format!("mv ?oreman.config.json* {name}"));
        assert_has(world.build().stderr, &[name, "rename it to foreman.config.json"]);
    }
}

#[test]
fn a_wrong_argument_is_json_too() {
    let ran = World::new().foreman(&["run", "--json", "--workers", "33"]);
    assert_eq!(ran.code, 2);
    assert_has(&ran.json["error"], &["--workers"]);
}
