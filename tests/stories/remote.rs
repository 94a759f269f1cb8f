//! Shipping to a bare remote, with a stand-in for `gh`.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::runs::lean;

use crate::support::chat::Chat;
use crate::support::*;

const ALL_STEPS: [&str; 4] = ["push", "pr", "ci", "merge"];

impl World {
    pub fn with_remote(self) -> Self {
        self.sh("git init -q --bare -b trunk ../remote.git; git remote add origin ../remote.git; git push -qu origin trunk");
        self.add_program("gh", include_str!("support/gh.py"));
        self
    }

    pub fn shipped_on_remote(&self) -> Vec<String> {
        self.sh("git fetch -q");
        self.shipped_on("origin/trunk")
    }

    fn gh_calls(&self, start: &str) -> usize {
        self.read("../github/calls").lines().filter(|call| call.starts_with(start)).count()
    }
}

pub fn shipping(count: usize, ship: Value) -> World {
    World::with_backlog(count, lean(json!({"ship": ship})), |_| String::new()).with_remote()
}

#[test]
fn a_ci_failure_is_a_fix_round_with_the_log_and_waiting_holds_up_no_other_story() {
    let world = shipping(2, json!({"steps": ALL_STEPS}));
    let ci = "[ -e S-1.sh ] || exit 0; [ -e S-2.sh ] || git --git-dir ~/../remote.git cat-file -e trunk:S-2.sh || exit 8\n\
              grep -q fixed README.md || { echo 'error: only CI sees this'; exit 1; }";
    world.write("../github/ci", ci);
    world.script_backlog(|request| turns(request, "developer", 2, &[Reply::bash("echo fixed >> README.md")]));
    let (before, ran) = (world.sh("git rev-parse trunk"), world.run(&[]));
    assert_eq!((ran.code, world.shipped_on_remote()), (0, vec!["S-2".into(), "S-1".into()]), "{ran:#?}");
    assert_has(world.last("developer", 2).brief, &["CI check `test`", "\n    error: only CI sees this"]);
    assert_eq!(
        (world.starts("S-1", "tester"), world.gh_calls("pr create"), world.gh_calls("pr merge")),
        (2, 2, 2)
    );
    assert_has(
        world.read("../github/1.json"),
        &["it prints its name", "green after", "2 rounds", "Foreman-Story: S-1"],
    );
    assert_eq!(world.sh("git rev-parse trunk; git status --short"), before);
    assert_has(world.sh("git show origin/trunk:stories/S-1.md"), &["status: done"]);
    assert_eq!(world.run(&["--dry-run"]).json, json!({"order": [], "unreachable": [], "problems": []}));
    world.assert_always_green("origin/trunk");

    for _ in 0..2 {
        assert_has(world.foreman(&["undo", "S-2"]).stdout, &["Merge https://github.example/o/r/pull/3"]);
    }
    assert_lacks(world.foreman(&["status"]).stdout, &["undone"]);
    assert_has(&world.run(&["--dry-run"]).json["unreachable"], &["S-2", "its undo waits in"]);
    world.sh("gh pr merge 3 --squash");
    assert_has(world.foreman(&["status"]).stdout, &["S-2: undone"]);
}

#[test]
fn a_failure_in_ci_that_no_change_mends_runs_out_of_rounds() {
    let world = shipping(1, json!({"steps": ALL_STEPS}));
    world.write("../github/signed-out", "");
    assert_has(world.run(&[]).stderr, &["gh auth login"]);
    assert_eq!(world.model.request_count(), 0);
    world.sh("rm ../github/signed-out");
    world.write("../github/ci", "exit 1");
    world.build().expect("failed", 3);
    assert_eq!(world.gh_calls("pr merge"), 0);
}

#[test]
fn a_pull_request_that_awaits_approval_is_built_and_its_merge_is_noticed() {
    let more = |n| if n == 3 { "depends_on: S-1".into() } else { String::new() };
    let world = World::with_backlog(3, lean(json!({"ship": {"steps": ALL_STEPS}})), more).with_remote();
    let chat = Chat::hearing(&world);
    world.write("../github/review", "REVIEW_REQUIRED");
    for _ in 0..2 {
        assert_eq!(
            (world.run(&[]).code, world.gh_calls("pr create"), world.starts("S-3", "architect")),
            (0, 2, 0)
        );
    }
    assert_eq!(world.foreman(&["show", "S-1", "--json"]).json["outcome"], "built");
    world.write("../github/review", "APPROVED");
    world.sh("gh pr merge 1 --squash");
    assert_has(world.foreman(&["status"]).stdout, &["S-2: its pull request awaits", "S-3 (ready)", "1 done"]);
    assert_eq!(
        (world.run(&[]).code, world.shipped_on_remote()),
        (0, vec!["S-1".into(), "S-2".into(), "S-3".into()])
    );
    world.wait_until_quiet();
    assert_eq!((chat.texts("awaits approval").len(), chat.texts("] shipped as").len()), (2, 3));
}

#[test]
fn only_the_reviewed_head_is_merged_and_never_without_ci() {
    let world = shipping(1, json!({"steps": ALL_STEPS, "ci": {"graceMinutes": 0.01}}));
    world.write("../github/ci", "exit 9");
    assert_has(&world.build().expect("built", 1).json["reason"], &["has no checks"]);
    world.write("../github/ci", "true");
    let push = "cd ~/../remote.git; git update-ref refs/heads/story/s-1 $(git commit-tree -m Unreviewed -p story/s-1 story/s-1^{tree})";
    world.write("../github/after-view", push);
    assert_has(&world.build().expect("built", 1).json["reason"], &["Head branch was modified"]);
    let ran = world.build().expect("built", 1);
    assert_has(&ran.json["reason"], &["not the commit that was reviewed"]);
    assert_eq!((ran.code, world.decisions().len(), world.shipped_on_remote().len()), (3, 1, 0));
}

#[test]
fn a_crash_after_any_remote_step_repeats_none() {
    let world = shipping(1, json!({"steps": ALL_STEPS}));
    world.write(
        "../remote.git/hooks/post-receive",
        "#!/bin/sh\nrm \"$0\"; kill -9 $(cut -d- -f1 ~/../my*/.foreman/locks/story-s-1.owner)\n",
    );
    ["create", "merge"]
        .iter()
        .for_each(|step| world.write(&format!("../github/after-{step}"), "kill -9 $CALLER"));
    (0..3).for_each(|_| assert_eq!(world.build().code, -1));
    assert_eq!(world.build().expect("shipped", 1).json["commit"], world.sh("git rev-parse origin/trunk"));
    assert_eq!(
        (world.gh_calls("pr create"), world.gh_calls("pr merge"), world.shipped_on_remote().len()),
        (1, 1, 1)
    );
}

#[test]
fn a_failed_smoke_test_halts_shipping_until_the_owner_clears_it() {
    let is_well = Arc::new(AtomicBool::new(false));
    let well = is_well.clone();
    let site = Chat::start(move |_, _| (if well.load(SeqCst) { 200 } else { 500 }, String::new()));
    let world = shipping(2, json!({"steps": ["push", "merge", "smoke"], "smoke": {"urls": [site.url]}}));
    for _ in 0..2 {
        assert_eq!((world.run(&[]).code, world.shipped_on_remote()), (3, vec!["S-1".into()]));
    }
    let [decision] = &world.decisions()[..] else { panic!("one decision") };
    assert_has(decision, &["after S-1 shipped", "HTTP 500"]);
    assert_has(&world.foreman(&["report", "--json"]).json["worth_a_look"], &["S-1", "smoke test failed"]);
    assert_eq!(world.foreman(&["undo", "S-1"]).code, 0);
    is_well.store(true, SeqCst);
    world.foreman(&["decide", "answer", decision["id"].as_str().unwrap(), "clear"]);
    assert_eq!((world.run(&[]).code, world.starts("S-2", "developer")), (0, 1));
    assert_eq!(world.sh("git fetch -q; git ls-tree --name-only origin/trunk | grep ^S-"), "S-2.sh");
}

#[test]
fn thirty_stories_on_four_workers_each_merge_once_through_twenty_kills() {
    let depends = |n: usize| {
        if n > 4 && !n.is_multiple_of(3) {
            format!("depends_on: [S-{}, S-{}]", n - 4, n / 3)
        } else {
            String::new()
        }
    };
    let world = World::with_backlog(
        30,
        lean(json!({"workers": 4, "ship": {"steps": ["push", "pr", "merge"]}})),
        depends,
    )
    .with_remote();

    let mut seed = 7_u64;
    let mut roll = |sides: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % sides
    };
    for _ in 0..20 {
        let mut run =
            world.foreman_command(&["run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // By the model's requests, so that the kills are spread over the work on any machine.
        let moment = world.model.request_count() + 1 + roll(8) as usize;
        while world.model.request_count() < moment && run.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        std::thread::sleep(std::time::Duration::from_millis(roll(700)));
        run.kill().unwrap();
        run.wait().unwrap();
    }
    let ran = world.run(&[]);
    assert_eq!(ran.code, 0, "{}\n{}", ran.stderr, ran.stdout);
    let shipped = world.shipped_on_remote();
    let place = |n: usize| {
        shipped
            .iter()
            .position(|id| *id == format!("S-{n}"))
            .unwrap_or_else(|| panic!("S-{n} is not in {shipped:?}"))
    };
    assert!(
        (1..=30)
            .all(|n| place(n) < 30 && (depends(n).is_empty() || place(n) > place(n - 4).max(place(n / 3))))
    );
    assert_eq!((shipped.len(), world.sh("ls ../github/*.json | wc -l")), (30, "30".into()));
    world.assert_always_green("origin/trunk");
    assert_eq!(world.processes(), [""; 0]);
    assert_eq!(world.sh("find ~/.local/state -name holder"), "");
}
