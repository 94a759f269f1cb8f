//! A machine or a repository in a bad way. Each fault ends in recovery or in a clear error.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::runs::lean;
use crate::support::chat::Chat;
use crate::support::*;

fn world() -> World {
    let world = World::new();
    world.configure(lean(json!({})));
    world
}

/// Does `harm` once, while that role waits for the model's reply in that turn.
fn harm_during(world: &World, role: &'static str, turn: usize, harm: &str) {
    let (command, first_time) = (std::sync::Mutex::new(world.command("sh")), AtomicBool::new(true));
    command.lock().unwrap().args(["-c", harm]);
    world.script(move |request| {
        if (&*request.role, request.turn) == (role, turn) && first_time.swap(false, SeqCst) {
            assert!(command.lock().unwrap().status().unwrap().success());
        }
        None
    });
}

/// From here on, a story ships only if the work that it already has was kept.
fn builder_adds_nothing(world: &World) {
    world.script(|request| (request.role == "developer").then(|| Reply::answer(honest::build())));
}

#[track_caller]
fn assert_refused(ran: Ran, code: i32, parts: &[&str]) {
    assert_eq!(ran.code, code, "{ran:#?}");
    assert_has(ran.stderr + &ran.stdout, parts);
}

#[test]
fn a_state_folder_deleted_under_a_run_and_a_job_is_alerted_and_loses_no_work() {
    let world = world();
    let chat = Chat::hearing(&world);
    world.job(&["--label", "Slow"], "until [ -e ../go ]; do sleep 0.05; done");
    harm_during(&world, "developer", 1, "git clean -qxdf");
    assert_refused(world.run(&[]), 1, &["foreman.db was deleted"]);
    chat.wait_for("The run has broken off");
    assert_eq!(world.sh("git status --porcelain"), "");
    world.write("../go", "");
    chat.wait_for("[Slow] done");
    world.wait_until_quiet();
    assert_eq!(world.wait_for_job("Slow").code, 0);
    builder_adds_nothing(&world);
    world.build().expect("shipped", 1);
}

#[test]
fn a_damaged_database_is_named_with_the_way_out_which_works() {
    let garbage = "yes garbage | head -c 20000 | dd of=.foreman/foreman.db conv=notrunc status=none";
    let bad_row = r#"python3 -c "import sqlite3; db = sqlite3.connect('.foreman/foreman.db'); db.execute('UPDATE events SET body = 1'); db.commit()""#;
    let world = world();
    world.write("../spare.json", &world.read("foreman.config.json"));
    world.configure(json!({"ship": {"steps": []}}));
    world.build().expect("built", 1);
    for damage in [bad_row, garbage, &format!("{garbage} && printf x > .foreman/foreman.db-wal")] {
        world.sh(damage);
        assert_refused(world.build(), 1, &["foreman.db", "it is damaged. Move it away"]);
    }
    assert_refused(world.foreman(&["doctor"]), 1, &["FAIL  records"]);
    world.sh("mv .foreman/foreman.db* ..; mv ../spare.json foreman.config.json");
    builder_adds_nothing(&world);
    world.build().expect("shipped", 1);
}

#[test]
fn a_database_from_a_newer_foreman_is_left_alone() {
    let world = World::new();
    world.foreman(&["status"]);
    let database = rusqlite::Connection::open(world.project.join(".foreman/foreman.db")).unwrap();
    database.pragma_update(None, "user_version", 999).unwrap();
    assert_refused(world.build(), 2, &["a newer Foreman"]);
}

#[test]
fn a_worktree_deleted_under_a_stage_is_made_again_from_the_last_commit() {
    for folder in ["worktrees", "worktrees/*/w1"] {
        let world = world();
        harm_during(&world, "tester", 0, &format!("rm -rf ../home/.local/state/foreman/{folder}"));
        assert_refused(world.build(), 1, &["w1 has been deleted"]);
        assert_eq!(world.processes(), [""; 0]);
        world.build().expect("shipped", 1);
        assert_eq!(world.starts("S-1", "developer"), 1);
    }
}

#[test]
fn a_builders_work_outlasts_a_pruned_worktree() {
    let world = world();
    harm_during(&world, "developer", 1, "rm -rf .git/worktrees");
    assert_refused(world.build(), 1, &["no longer known to git"]);
    builder_adds_nothing(&world);
    world.build().expect("shipped", 1);
}

#[test]
fn a_builders_work_outlasts_a_crash_and_a_move_of_the_project() {
    let mut world = world();
    harm_during(&world, "developer", 1, "kill -9 $(cut -d- -f1 .foreman/locks/story-s-1.owner)");
    assert_eq!(world.build().code, -1);
    world.sh("mv \"$PWD\" ../moved");
    world.project = world.root.join("moved");
    builder_adds_nothing(&world);
    world.build().expect("shipped", 1);
    assert_eq!(world.processes(), [""; 0]);
}

#[test]
fn a_hook_that_cannot_run_and_a_lost_identity_cost_no_round() {
    let world = world();
    world.write(".git/hooks/pre-commit", "#!/usr/bin/env bash\nlint-staged\n");
    assert_refused(world.build(), 2, &["a commit hook needs a program", "lint-staged: command not found"]);
    let framework =
        "#!/bin/sh\necho '`pre-commit` not found.  Did you forget to activate your virtualenv?'; exit 1";
    for hook in ["#!/usr/bin/env no-such-program\n", "#!/no/such/shell\n", framework] {
        world.write(".git/hooks/pre-commit", hook);
        assert_refused(world.build(), 2, &["a commit hook needs a program"]);
    }
    world.sh("rm .git/hooks/pre-commit");
    world.build().expect("shipped", 1);

    let world = self::world();
    harm_during(&world, "developer", 1, "mv ~/.gitconfig ..; git config user.useConfigOnly true");
    assert_refused(world.build(), 2, &["user.name"]);
    world.sh("mv ../.gitconfig ~");
    world.build().expect("shipped", 1);
}

#[test]
fn a_stale_git_lock_is_named_and_never_removed_from_the_users_checkout() {
    let world = world();
    harm_during(&world, "tester", 0, "touch .git/index.lock .git/worktrees/w1/index.lock");
    assert_has(world.build().expect("built", 1).stdout, &[".git/index.lock"]);
    world.sh("rm .git/index.lock; touch .git/refs/heads/story/s-1.lock");
    assert_refused(world.build(), 1, &["s-1.lock"]);
    world.sh("rm .git/refs/heads/story/s-1.lock");
    world.build().expect("shipped", 1);
    assert_eq!(world.stages(), ["architect 1", "developer 1", "tester 1"]);
}

#[test]
fn a_detached_head_needs_the_base_named_and_is_left_where_it_is() {
    let world = world();
    let head = world.sh("git checkout -q --detach; git rev-parse HEAD");
    assert_refused(world.build(), 2, &["HEAD is detached", "baseBranch"]);
    world.foreman(&["settings", "set", "baseBranch", "trunk"]);
    world.build().expect("shipped", 1);
    assert_eq!((world.sh("git rev-parse HEAD"), world.shipped_on("trunk")), (head, vec!["S-1".into()]));
}

#[test]
fn a_repository_with_no_commits_is_told_to_make_one() {
    let world = World::empty();
    world.write("stories/S-1.md", honest::STORY);
    for command in [&["build", "S-1"][..], &["run"], &["task", "start", "tidy up"]] {
        assert_refused(world.foreman(command), 2, &["no commit", "first"]);
    }
    assert_eq!([world.foreman(&["status"]).code, world.foreman(&["stories"]).code], [0, 0]);
}

#[test]
fn a_shallow_clone_ships_to_its_remote_and_can_verify_and_undo() {
    let world = world();
    world.configure(json!({"ship": {"steps": ["push", "merge"]}}));
    world.sh(r#"git clone -q --bare . ../remote.git; find . -mindepth 1 -delete; git clone -q --depth 1 "file://$PWD/../remote.git" ."#);
    world.build().expect("shipped", 1);
    world.sh("git pull -q");
    assert_eq!([world.foreman(&["verify", "S-1"]).code, world.foreman(&["undo", "S-1"]).code], [0, 0]);
    assert_eq!(world.sh("git rev-parse --is-shallow-repository"), "true");
    assert_eq!(world.sh("git -C ../remote.git rev-list --count trunk"), "5");
}

fn set_clock(clock: &std::path::Path, offset: &str) {
    let draft = clock.with_extension("draft");
    std::fs::write(&draft, offset).and_then(|()| std::fs::rename(draft, clock)).unwrap();
}

#[test]
fn a_clock_that_jumps_ends_no_stage_and_stretches_no_pause() {
    let world = world();
    let clock = world.root.join("clock");
    set_clock(&clock, "+0");
    world.set_env("LD_PRELOAD", &world.sh("faketime now printenv LD_PRELOAD"));
    world.set_env("FAKETIME_TIMESTAMP_FILE", clock.to_str().unwrap());
    ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"]
        .iter()
        .for_each(|name| world.set_env(name, "1"));
    stand_in_for_claude(&world, "unset LD_PRELOAD");
    world.script(move |request| {
        if request.role == "developer" {
            set_clock(&clock, ["+3d", "-400d"][request.turn]);
        }
        let is_down = std::fs::read(&clock).unwrap() == b"+0";
        is_down.then(|| Reply::usage_limit(crate::limits::now() + 3600))
    });
    let run = world
        .foreman_command(&["run", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the run is paused", || world.foreman(&["status", "--json"]).json["pause"].is_object());
    set_clock(&world.root.join("clock"), "-2d");
    assert_eq!(Ran::from(run.wait_with_output().unwrap()).json["stories"][0]["outcome"], "shipped");
    assert_eq!(world.stages(), ["architect 1", "architect 1", "developer 1", "tester 1"]);
    assert_eq!(world.foreman(&["show", "S-1"]).code, 0);
}

#[test]
fn twenty_foremans_at_once_on_a_new_project_merge_each_story_once() {
    let world = World::with_backlog(6, lean(json!({"workers": 2})), |_| String::new());
    let builds = ["S-1", "S-1", "S-2", "S-2", "S-3", "S-4"].map(|id| vec!["build", id]);
    let others: [&[&str]; 7] = [
        &["run"],
        &["status"],
        &["stories"],
        &["checks"],
        &["monitor"],
        &["job", "run", "true"],
        &["decide", "list"],
    ];
    let commands = builds.into_iter().chain(others.repeat(2).into_iter().map(Vec::from));
    let start = |words: Vec<&str>| {
        world.foreman_command(&words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    };
    let started: Vec<_> = commands.map(|words| start(words).unwrap()).collect();
    assert_eq!(started.len(), 20);
    for foreman in started {
        let ran = Ran::from(foreman.wait_with_output().unwrap());
        assert!(matches!(ran.code, 0 | 75), "{ran:#?}");
    }
    let mut shipped = world.shipped_on("trunk");
    shipped.sort();
    assert_eq!(shipped, ["S-1", "S-2", "S-3", "S-4", "S-5", "S-6"]);
    assert!(shipped.iter().all(|id| world.starts(id, "developer") == 1));
    world.assert_always_green("trunk");
    world.wait_until_quiet();
}

/// Runs `prelude`, and then the real Claude Code.
fn stand_in_for_claude(world: &World, prelude: &str) {
    world.add_program("odd-claude", &format!("#!/bin/sh\n{prelude}\nexec '{}' \"$@\"\n", CLAUDE.display()));
    world.set_env("FOREMAN_CLAUDE", "odd-claude");
}

#[test]
fn a_claude_that_prints_garbage_costs_no_round_and_a_huge_line_no_memory() {
    let world = world();
    let garbage = r#"printf '\377\0{"type":"result"\n[]\nnull\n{"type":"assistant","message":7}\n'"#;
    stand_in_for_claude(&world, &format!("{garbage}; exit"));
    assert_refused(world.build(), 2, &["did not start the architect stage", "none of Claude Code's events"]);
    let note_memory = format!("grep RssAnon /proc/$PPID/status >> '{}/memory'", world.root.display());
    stand_in_for_claude(
        &world,
        &format!("{garbage}; head -c 50000000 /dev/zero | tr '\\0' x; {note_memory}; echo"),
    );
    world.build().expect("shipped", 1);
    let most_kib: u32 = world.sh("awk '{print $2}' ../memory | sort -n | tail -1").parse().unwrap();
    assert!(most_kib < 25 << 10, "{most_kib} KiB");
    assert_eq!(world.processes(), [""; 0]);
}
