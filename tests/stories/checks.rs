//! `foreman checks` and its MCP tool, outside any story.

use std::process::Stdio;

use crate::support::*;

fn world(checks: Value) -> World {
    let world = World::new();
    world.configure(json!({"checks": checks}));
    world
}

/// One field of each check's result.
fn column(world: &World, flags: &[&str], field: &str) -> Value {
    let ran = world.foreman(&[&["checks", "--json"], flags].concat());
    assert_eq!(ran.code, i32::from(ran.json["passed"] != true), "{ran:#?}");
    ran.json["checks"].as_array().unwrap().iter().map(|check| check[field].clone()).collect()
}

fn is_reused(world: &World) -> bool {
    column(world, &["--reuse"], "reused") == json!([true])
}

#[test]
fn changed_counts_every_kind_of_change_since_the_branch_left_the_base() {
    let kinds =
        ["committed", "staged", "unstaged", "untracked", "renamed", "deleted", "touched", "elsewhere"];
    let checks =
        kinds.iter().map(|kind| json!({"run": format!("true {kind}"), "when": [format!("{kind}/**")]}));
    let world = world(checks.chain([json!({"run": "true"})]).collect());
    kinds.iter().for_each(|kind| world.write(&format!("{kind}/file"), kind));
    world.configure(json!({"baseBranch": "trunk"}));
    world.sh("git branch feature; echo 2 > elsewhere/file; git commit -qam Elsewhere; git switch -q feature");
    world.sh("echo 2 > committed/file; git commit -qam Mine; echo 2 > staged/file; git add staged; echo 2 > unstaged/file");
    world.sh("echo 2 > untracked/é; git mv renamed/file moved; rm deleted/file; touch touched/file");
    let expected: Value =
        kinds[..6].iter().map(|kind| format!("true {kind}")).chain(["true".into()]).collect();
    assert_eq!(column(&world, &["--changed"], "run"), expected);
    assert_eq!(column(&world, &[], "run"), json!(["true"]));
    assert_eq!(column(&world, &["--all"], "run").as_array().unwrap().len(), 9);
}

#[test]
fn changed_starts_from_the_remotes_base_only_when_stories_ship_there() {
    let world = world(json!([{"run": "true", "when": "*.txt"}]));
    world.sh(
        "git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q; touch a.txt",
    );
    world.commit("Not pushed");
    assert_eq!(column(&world, &["--changed"], "run"), json!([]));
    world.configure(json!({"ship": {"steps": ["push"]}}));
    assert_eq!(column(&world, &["--changed"], "run"), json!(["true"]));
}

#[test]
fn neighbours_run_together_the_rest_in_order_and_a_failure_hides_nothing() {
    let meet = |own, other| json!({"run": format!("touch ../{own}; until [ -e ../{other} ]; do sleep 0.02; done"), "parallel": true});
    let world = world(
        json!([{"run": "echo broken >&2; false | cat"}, meet("a", "b"), meet("b", "a"), {"run": "rm ../a ../b", "quick": "true"}]),
    );
    assert_eq!(column(&world, &[], "status"), json!(["failed", "passed", "passed", "passed"]));
    let text = world.foreman(&["checks", "--quick"]).stdout;
    assert_has(&text, &["broken\n(exit code 1)\nFull log: ", "passed: true ("]);
    assert_eq!(std::fs::read_to_string(column(&world, &[], "log")[0].as_str().unwrap()).unwrap(), "broken\n");
}

#[test]
fn runs_take_turns_in_one_checkout_and_over_all_of_them() {
    let world = world(json!([{"run": "mkdir ../busy && sleep 0.3 && rmdir ../busy"}]));
    world.sh("git worktree add -q ../second");
    for (folder, most) in [("my project", 2), ("second", 1)] {
        world.write(".foreman/settings.json", &json!({"checkRuns.maxParallel": most}).to_string());
        let start = |folder| {
            let mut command = world.foreman_command(&["checks"]);
            command
                .current_dir(world.root.join(folder))
                .env("FOREMAN_STATE_DIR", world.project.join(".foreman"));
            command.stdout(Stdio::null()).spawn().unwrap()
        };
        assert!([start("my project"), start(folder)].iter_mut().all(|run| run.wait().unwrap().success()));
    }
}

#[test]
fn any_change_of_content_ends_a_reuse() {
    let world = world(json!([{"run": "true"}]));
    world.write("../outside/file", "1");
    world.write("../library/file", "1");
    world.write(".gitignore", ".env\nignored\n");
    world.sh("echo 1 > .env; echo 1 > same; ln -s README.md link; ln -s ../outside folder-link");
    world.sh("(cd ../library; git init -q; git add -A; git commit -qm One); git -c protocol.file.allow=always submodule -q add ../library");
    world.configure(json!({"envFile": ".env"}));
    assert!(!is_reused(&world) && is_reused(&world));
    for harmless in ["touch README.md", "echo 2 > ignored", "git commit -q --allow-empty -m Nothing"] {
        world.sh(harmless);
        assert!(is_reused(&world), "{harmless}");
    }
    for change in [
        "echo 3 > same; touch -t 202001010000 same; git add same",
        "echo 4 > same; touch -t 202001010000 same; git status",
        "git update-index --assume-unchanged CLAUDE.md; echo 2 >> CLAUDE.md",
        "chmod +x README.md",
        "chmod 700 README.md",
        "ln -sf CLAUDE.md link",
        "echo 2 > ../outside/file",
        "echo 2 > library/file",
        "echo 2 > library/new",
        "echo 2 > .env",
        "echo 1 > new",
        "echo 2 > new",
        "mv new newer",
        "rm check.sh",
    ] {
        world.sh(change);
        assert!(!is_reused(&world), "{change}");
        assert!(is_reused(&world), "{change}, a second time");
    }
    world.sh("git add newer check.sh; git commit -qm 'The same content'");
    assert!(is_reused(&world));
}

#[test]
fn inputs_narrow_what_a_pass_depends_on_and_the_command_is_part_of_it() {
    let world = world(json!([{"run": "true", "inputs": "tests"}]));
    assert!(!is_reused(&world));
    world.write("README.md", "not an input");
    assert!(is_reused(&world));
    world.write("tests/new.sh", "");
    assert!(!is_reused(&world));
    world.configure(json!({"checks": [{"run": "true again", "inputs": "tests"}]}));
    assert!(!is_reused(&world));
}

#[test]
fn only_a_full_pass_that_left_the_tree_alone_is_reused() {
    let world = world(json!([{"run": "sh ../do", "quick": "true"}]));
    let recorded = || column(&world, &["--recorded"], "status");
    assert_eq!(column(&world, &["--quick"], "status"), json!(["passed"]));
    assert_eq!(recorded(), json!(["not-run"]));
    assert_has(world.foreman(&["checks", "--recorded"]).stdout, &["no result is recorded for this tree"]);

    for disturbance in
        ["touch litter", "echo x >> README.md", "echo x > README.md; echo 'A project.' > README.md"]
    {
        world.write("../do", disturbance);
        assert!(!is_reused(&world));
        world.sh("git checkout -q .; git clean -qf");
    }
    world.write("../do", "true");
    assert!(!is_reused(&world) && is_reused(&world));
    world.write("../do", "false");
    assert_eq!((column(&world, &[], "status"), recorded()), (json!(["failed"]), json!(["failed"])));
    assert!(!is_reused(&world), "a later failure outweighs an earlier pass");
}

#[test]
fn a_run_from_an_agents_shell_is_never_recorded() {
    let world = World::new();
    world.script(|request| {
        let from_shell = format!("{}; foreman checks; foreman checks --recorded", honest::WORK);
        turns(
            request,
            "developer",
            1,
            &[Reply::bash(&from_shell), Reply::checks(json!({})), Reply::bash("foreman checks --reuse")],
        )
    });
    world.build().expect("shipped", 1);
    let results = world.last("developer", 1).results;
    assert_has(&results[0], &["passed: sh check.sh", "not run: sh check.sh"]);
    assert_has(&results[2], &["recorded)"]);
}

#[test]
fn unruly_checks_give_a_right_result_in_little_memory_and_leave_nothing_running() {
    let world = world(json!([
        {"run": "yes 'a line of output, over and over' | head -c 1000000000; echo the end; exit 3"},
        {"run": "trap '' TERM; sleep 611", "minutes": 0.01},
        {"run": "setsid sleep 611 & env -i sleep 611 & echo started"},
        {"run": r"printf 'bad \377\376 bytes\033[2J\n'; exit 1"},
        {"run": "grep -E 'VmHWM|RssFile' /proc/$PPID/status; false"},
    ]));
    let checks = &world.foreman(&["checks", "--json"]).json["checks"];
    assert_eq!(
        [0, 1, 2, 3].map(|n| checks[n]["status"].clone()),
        ["failed", "timed-out", "passed", "failed"]
    );
    let digests = [0, 3, 4].map(|n| checks[n]["digest"].as_str().unwrap());
    assert!(digests[0].len() <= 4096 && digests[0].ends_with("the end\n(exit code 3)"));
    assert_eq!(digests[1], "bad \u{fffd}\u{fffd} bytes\n(exit code 1)");
    let sizes: Vec<u32> = digests[2].split_whitespace().filter_map(|word| word.parse().ok()).collect();
    // The pages of the program's own file are left out, since a debug build has many times more.
    assert!(matches!(sizes[..], [peak_kib, code_kib] if peak_kib - code_kib < 12 * 1024), "{sizes:?}");
    assert!(std::fs::metadata(checks[0]["log"].as_str().unwrap()).unwrap().len() <= 100 << 20);
    assert_eq!(world.processes(), [""; 0]);
}

#[test]
fn the_tool_reports_progress_and_cancelling_it_ends_the_processes() {
    let world = world(json!([{"run": "setsid sleep 611 & sleep 611"}]));
    let mut client = mcp::Client::of(world.foreman_command(&["mcp"]));
    assert_has(client.call("checks", json!({"fast": true})), &["unknown field `fast`"]);

    let call = json!({"name": "checks", "arguments": {}, "_meta": {"progressToken": 7}});
    assert_has(client.ask("tools/call", call), &["notifications/progress", "sleep 611"]);
    let sleepers = || world.processes().iter().filter(|line| line.starts_with("sleep 611")).count();
    wait_until("the check runs", || sleepers() == 2);
    client.notify("notifications/cancelled", json!({"requestId": client.last_id}));
    wait_until("its processes are gone", || sleepers() == 0);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn many_short_runs_do_not_grow_the_databases_log() {
    let world = world(json!([{"run": "true"}]));
    (0..80).for_each(|_| assert_eq!(world.foreman(&["checks"]).code, 0));
    assert!(std::fs::metadata(world.project.join(".foreman/foreman.db-wal")).unwrap().len() < 160 << 10);
    assert!(is_reused(&world));
}

#[test]
fn inputs_that_are_mistyped_ignored_or_behind_a_link_never_make_a_wrong_reuse() {
    for (input, edited) in [("scr", "README.md"), ("gen/**", "gen/a"), ("lib/**/*.js", "shared/a.js")] {
        let world = world(json!([{"run": "true", "inputs": input}]));
        world.sh("mkdir gen shared; echo gen > .gitignore; touch gen/a shared/a.js; ln -s shared lib");
        assert!(!is_reused(&world) && is_reused(&world));
        world.write(edited, "changed");
        assert!(!is_reused(&world), "{input}");
    }
}

#[test]
fn a_pipe_that_is_cut_short_is_explained() {
    let world = World::new();
    world.configure(json!({"checks": [{"run": "yes | grep -q y"}]}));
    assert_has(world.foreman(&["checks"]).stdout, &["exit code 141", "pipefail"]);
}
