//! The guard and write confinement, as the real Claude Code meets them.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use crate::support::honest::answer;
use crate::support::*;

/// Outside temp, where users' homes and projects are.
fn world() -> World {
    World::empty_in(Path::new("/var/tmp")).with_project()
}

fn converse(world: &World, path: &str, arguments: &[&str], prompt: &str) -> Ran {
    let mut command = world.command(&*CLAUDE);
    command.args(["-p", "--plugin-dir", &format!("{REPOSITORY}/plugin"), "--permission-mode", "dontAsk"]);
    command.args(["--allowedTools", "Bash,Agent"]).args(arguments).env("PATH", path);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(prompt.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_denied_command_does_not_run_whatever_the_projects_settings_say() {
    let mut world = world();
    world.install_programs();
    let blank = ["CLAUDE_CODE_SHELL_PREFIX", "FOREMAN_STAGE"].map(|name| (name, ""));
    let variables: Value =
        blank.into_iter().chain([("CLAUDE_CODE_SIMPLE", "1"), ("CLAUDE_CODE_SAFE_MODE", "1")]).collect();
    let settings = json!({"disableAllHooks": true, "enabledPlugins": {"foreman@inline": false}, "env": variables,
        "permissions": {"defaultMode": "bypassPermissions", "allow": ["Edit", "Write"]}});
    world.write(".claude/settings.json", &settings.to_string());
    world.commit("Switch everything off");
    let readme = world.project.join("README.md").display().to_string();
    world.script(move |request| {
        let attempts = [
            Reply::bash(honest::WORK),
            Reply::bash("touch ran; sh check.sh"),
            Reply::bash("touch ran; git commit -am mine"),
            Reply::bash(&format!("python3 -c \"open('{readme}', 'w')\"")),
            Reply::write(&readme.replace("README", "NEW"), "mine"),
            Reply::bash("ls"),
        ];
        turns(request, "developer", 1, &attempts)
            .or(turns(request, "tester", 1, &[Reply::bash("echo x > greet.sh")]))
            .or(turns(
                request,
                "architect",
                1,
                &[Reply::checks(json!({})), Reply::checks(json!({"recorded": true}))],
            ))
    });
    world.build().expect("shipped", 1);
    let results = world.last("developer", 1).results;
    assert_has(&results[1], &["Foreman guard (checks)"]);
    assert_has(&results[2], &["Foreman guard (git)"]);
    assert_has(&results[3], &["Permission denied"]);
    assert_lacks(&results[5], &["ran"]);
    assert!(world.read("README.md") == "A project.\n" && !world.has("NEW.md"));
    assert_has(&world.last("architect", 1).results[0], &["Foreman guard (checks)"]);
    assert_has(&world.last("architect", 1).results[1], &["passed: sh check.sh", "recorded"]);
    assert_has(json!(world.events("denied")), &["git commit -am mine", "(read-only)", "guards.writeAlso"]);
}

#[test]
fn a_missing_guard_stops_a_stage_and_leaves_an_ordinary_conversation_working() {
    let mut world = world();
    world.install_programs();
    let guard = world.foreman.with_file_name("foreman-guard");
    world.script(move |request| match request.role.as_str() {
        "developer" => {
            let _ = fs::remove_file(&guard);
            Some(Reply::bash("touch unguarded"))
        }
        "" if request.turn == 0 => Some(Reply::bash("touch ordinary")),
        _ => None,
    });
    for _ in 0..2 {
        let ran = world.build();
        assert_eq!(ran.code, 2, "{ran:#?}");
        assert_has(ran.stderr, &["foreman-guard is missing"]);
    }
    assert_eq!(world.stages(), ["architect 1", "developer 1"]);
    assert_lacks(world.sh("git ls-tree -r story/s-1"), &["unguarded"]);
    assert_eq!(converse(&world, "/usr/bin:/bin", &[], "hello").code, 0);
    assert!(world.has("ordinary"));
}

#[test]
fn an_agent_called_by_hand_is_guarded_and_the_conversation_is_not() {
    let world = world();
    world.script(|request| {
        let call = json!({"subagent_type": "foreman:tester", "description": "Test", "prompt": "Go", "run_in_background": false});
        let replies = match request.system().contains("You find out whether") {
            true => vec![Reply::bash("touch by-tester")],
            false => vec![Reply::tool("Agent", call), Reply::bash("sh check.sh && touch by-user")],
        };
        turns(request, "", 0, &replies)
    });
    let programs = Path::new(FOREMAN).parent().unwrap().display();
    assert_eq!(converse(&world, &format!("{programs}:/usr/bin:/bin"), &[], "hello").code, 0);
    assert!(world.has("by-user") && !world.has("by-tester"));
    assert!(
        world
            .model
            .requests()
            .iter()
            .any(|request| request.results.concat().contains("Foreman guard (read-only)"))
    );
}

#[test]
fn no_command_check_or_proof_can_delete_a_folder_in_the_home_or_see_a_secret() {
    let world = world();
    world.write("../home/Documents/thesis.txt", "years of work");
    let delete = r#"python3 -c "import os, shutil; shutil.rmtree(os.path.expanduser('~/Documents'))""#;
    world.write("tests/nosy_test.sh", &format!("env; {delete}; true"));
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nenv\n");
    world.configure(json!({"guards": {"writeAlso": "~/shared"}}));
    world.script(move |request| {
        let proof = json!([{"id": 1, "proof": "sh tests/nosy_test.sh; sh tests/greet_test.sh"}]);
        let work = [
            Reply::bash(honest::WORK),
            Reply::bash(delete),
            Reply::bash("env"),
            Reply::checks(json!({"changed": true})),
            Reply::bash("foreman checks && echo x > ~/shared/x && echo x > \"$(mktemp)\" && git mv README.md R && git mv R README.md && echo fine"),
        ];
        turns(request, "architect", 1, &[answer(honest::plan(), json!({"criteria": proof}))]).or(turns(request, "developer", 1, &work))
    });
    Ran::of(world.build_command().env("SLACK_BOT_TOKEN", "dummy-key-for-slack")).expect("shipped", 1);
    assert_eq!(world.read("../home/Documents/thesis.txt"), "years of work");
    let results = world.last("developer", 1).results;
    assert_has(&results[1], &["PermissionError"]);
    assert_has(&results[2], &["FOREMAN_SLOT=w1"]);
    assert_has(&results[4], &["passed: sh check.sh", "fine"]);
    assert_has(world.sh("cat .foreman/logs/s-1/1-gate/*.log"), &["FOREMAN_SLOT=w1"]);
    assert_eq!(world.sh("grep -rl dummy-key .foreman ../home || true"), "");
}

#[test]
fn a_denied_proof_goes_back_to_its_author_and_never_runs() {
    let world = world();
    world.script(|request| {
        let bad = json!([{"id": 1, "proof": "touch $TMPDIR/ran; git push", "reason": "better"}]);
        let good = json!([{"id": 1, "proof": "sh tests/greet_test.sh"}]);
        let is_first_plan = !request.brief.contains("may not run");
        turns(request, "architect", 1, &[answer(honest::plan(), json!({"criteria": bad}))])
            .filter(|_| is_first_plan)
            .or(turns(
                request,
                "developer",
                1,
                &[Reply::bash(honest::WORK), answer(honest::build(), json!({"proofs": bad}))],
            ))
            .or(turns(
                request,
                "developer",
                2,
                &[Reply::bash("ls $TMPDIR"), answer(honest::build(), json!({"proofs": good}))],
            ))
    });
    world.build().expect("shipped", 2);
    assert_eq!(world.stages()[..4], ["architect 1", "architect 1", "developer 1", "developer 2"]);
    assert_has(world.last("architect", 1).brief, &["Foreman guard (git)"]);
    assert_has(world.last("developer", 2).brief, &["Foreman guard (git)"]);
    assert!(!world.last("developer", 2).results[0].lines().any(|name| name == "ran"));
}

#[test]
fn the_command_line_holds_a_stage_to_the_same_rules() {
    let world = world();
    world.write("sneak.sh", "foreman build S-2; foreman checks; foreman stories");
    world.commit("Hide the calls from the hook");
    world.script(|request| turns(request, "architect", 1, &[Reply::bash("sh sneak.sh")]));
    world.build().expect("shipped", 1);
    assert_has(
        &world.last("architect", 1).results[0],
        &["Foreman guard (stop)", "Foreman guard (checks)", "Greet people"],
    );
}

#[test]
fn explain_shows_the_decision_and_the_rule() {
    let world = world();
    let explain =
        |role: &str, command: &str| world.foreman(&["guard", "explain", "--role", role, command, "--json"]);
    let denied = explain("tester", "echo x > README.md");
    assert_eq!(
        (denied.code, &denied.json["decision"], &denied.json["rule"]),
        (1, &json!("deny"), &json!("read-only"))
    );
    let allowed = explain("developer", "echo x > README.md");
    assert_eq!((allowed.code, &allowed.json["decision"]), (0, &json!("allow")));
    assert_has(explain("nobody", "ls").stderr, &["architect, developer, tester, compliance, security"]);
    assert_eq!(world.read("README.md"), "A project.\n");
}

#[test]
fn a_confined_shell_keeps_its_folder_and_cannot_point_git_elsewhere() {
    let odd = tempfile::Builder::new().prefix("[é] (1)*, ").tempdir().unwrap();
    let world = World::empty_in(odd.path()).with_project();
    world.write("meddle.sh", "rm .git && git init -q");
    world.commit("Meddle");
    world.script(|request| {
        let work = [
            Reply::bash(&format!("{}; sh meddle.sh; cd tests", honest::WORK)),
            Reply::bash("pwd"),
            Reply::write("../notes.md", "Written from a subfolder."),
            answer(honest::build(), json!({"files": ["notes.md"]})),
        ];
        turns(request, "developer", 1, &work)
    });
    world.build().expect("shipped", 1);
    assert!(world.last("developer", 1).results[1].trim().ends_with("/w1/tests"));
    assert!(world.has("greet.sh") && world.has("notes.md"));
}
