//! `foreman run`: picking, workers, and the decisions that come of it.

use std::process::Stdio;

use crate::support::backlog::{self, plan};
use crate::support::chat::Chat;
use crate::support::*;

/// With no reviewers there are two stages fewer to wait for.
pub fn lean(more: Value) -> Value {
    let mut config = json!({"roles": {"reviewers": []}});
    config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    config
}

#[test]
fn a_run_goes_by_order_and_dependencies_and_says_what_it_cannot_reach() {
    let more = |n: usize| ["depends_on: S-3", "order: 1", "", "depends_on: S-9", ""][n - 1].to_owned();
    let world = World::with_backlog(5, lean(json!({})), more);
    world.sh("sed -i s/todo/in-progress/ stories/S-5.md");
    let chat = Chat::hearing(&world);
    let forecast = world.run(&["--dry-run"]).json;
    let ids =
        |list: &Value| list.as_array().unwrap().iter().map(|story| story["id"].clone()).collect::<Value>();
    assert_eq!(
        (ids(&forecast["order"]), ids(&forecast["unreachable"])),
        (json!(["S-2", "S-3", "S-1"]), json!(["S-4", "S-5"]))
    );
    assert!(world.model.requests().is_empty());

    assert_eq!((world.run(&["1"]).code, world.shipped_on("trunk")), (0, vec!["S-2".into()]));
    let ran = world.run(&[]);
    assert_eq!((ran.code, ids(&ran.json["unreachable"])), (0, json!(["S-4", "S-5"])), "{ran:#?}");
    assert_eq!(world.shipped_on("trunk"), ["S-2", "S-3", "S-1"]);
    assert_eq!(world.run(&[]).json["stories"], json!([]));
    world.wait_until_quiet();
    assert_eq!((chat.texts("] shipped as").len(), chat.texts("The run").len()), (3, 2));
}

#[test]
fn a_question_is_asked_once_holds_up_only_its_dependents_and_its_answer_works_at_once() {
    let world = World::with_backlog(4, lean(json!({"workers": 2})), |n| {
        if n == 2 { "depends_on: S-1".into() } else { String::new() }
    });
    let chat = Chat::hearing(&world);
    let first_shipped = world.project.join("S-1.sh");
    world.script_backlog(move |request| {
        if request.story == "S-5" && request.role == "architect" {
            wait_until("the answer has been acted on", || first_shipped.exists());
        }
        let question =
            json!({"summary": "Which language?", "options": [{"label": "English"}, {"label": "Welsh"}]});
        match (&*request.story, &*request.role) {
            ("S-1", "architect") if !request.brief.contains("Answer: Welsh") => {
                Some(plan("S-1", json!({"buildable": false, "owner_question": question})))
            }
            ("S-3", "architect") if request.turn == 0 => Some(Reply::bash("ls")),
            ("S-3", "architect") if !request.results.concat().contains("S-4.sh") => {
                Some(plan("S-3", json!({"buildable": false, "blocker": "S-4 must ship first"})))
            }
            _ => None,
        }
    });
    for _ in 0..2 {
        let ran = world.run(&[]);
        assert_eq!((ran.code, ran.json["decisions"].as_array().unwrap().len()), (3, 1), "{ran:#?}");
    }
    assert_eq!(
        (world.shipped_on("trunk"), world.starts("S-1", "architect")),
        (vec!["S-4".into(), "S-3".into()], 1)
    );

    world.write("stories/S-5.md", "# A late one\n");
    assert_eq!(world.run(&["--detach"]).code, 0);
    wait_until("the run is at work", || world.starts("S-5", "architect") == 1);
    assert_eq!((world.run(&[]).code, world.foreman(&["build", "S-5"]).code), (75, 75));
    assert_has(
        world.foreman(&["status"]).stdout,
        &["Which language?", "S-5 is running: at work: architect", "A run is under way"],
    );
    world.foreman(&["decide", "answer", "S-1", "Welsh"]);
    world.wait_until_quiet();
    assert_eq!((world.shipped_on("trunk").len(), chat.texts("Which language?").len()), (5, 1));
}

#[test]
fn a_red_base_is_one_decision_however_many_stories_meet_it() {
    let world = World::with_backlog(4, lean(json!({"workers": 3})), |_| String::new());
    let chat = Chat::hearing(&world);
    world.write("tests/red.sh", "false\n");
    world.commit("Break it");
    for _ in 0..2 {
        assert_eq!((world.run(&[]).code, world.decisions().len(), world.model.requests().len()), (3, 1, 0));
    }
    world.sh("git rm -q tests/red.sh; git commit -qm 'Mend it'");
    assert_eq!((world.run(&[]).code, world.shipped_on("trunk").len()), (0, 4));
    assert_eq!(world.sh("git worktree list | wc -l"), "4", "three worktrees stay warm");
    world.wait_until_quiet();
    assert_eq!(chat.texts("The base fails").len(), 1);
}

#[test]
fn a_resource_is_held_by_one_story_at_a_time() {
    let world = World::with_backlog(3, lean(json!({"workers": 3})), |_| String::new());
    world.script_backlog(|request| {
        (request.role == "architect")
            .then(|| plan(&request.story, json!({"resources": ["Test DB", request.story]})))
    });
    assert_eq!(world.run(&[]).code, 0);
    let mut after_design: Vec<_> = world
        .model
        .requests()
        .into_iter()
        .filter(|request| request.role != "architect")
        .map(|request| request.story)
        .collect();
    after_design.dedup();
    assert_eq!(after_design.len(), 3, "{after_design:?}");
}

/// S-1 and S-2 are built side by side on one base, and S-1 ships first.
fn clash(first: &'static str, second: &'static str, mend: &'static str, finding: &str) {
    let world = World::with_backlog(2, json!({"workers": 2, "rounds": 1}), |_| String::new());
    world.write("lib.sh", "greet() { echo hello; }\n");
    world.commit("Add a library");
    let (first_shipped, second_built) = (world.project.join("S-1.sh"), world.root.join("second-built"));
    world.script_backlog(move |request| {
        let change = match (&*request.story, &*request.role, request.round, request.turn) {
            ("S-1", "developer", 1, 0) => first,
            ("S-2", "developer", 1, 0) => second,
            ("S-2", "developer", 2, 0) => mend,
            ("S-1", "tester", ..) => {
                wait_until("S-2 is built", || second_built.exists());
                return None;
            }
            ("S-2", "tester", ..) => {
                std::fs::write(&second_built, "").unwrap();
                wait_until("S-1 has shipped", || first_shipped.exists());
                return None;
            }
            _ => return None,
        };
        Some(Reply::bash(&format!("{}; {change}", backlog::work(&request.story))))
    });
    let ran = world.run(&[]);
    assert_eq!((ran.code, world.shipped_on("trunk")), (0, vec!["S-1".into(), "S-2".into()]), "{ran:#?}");
    assert_has(world.last("developer", 2).brief, &["S-2", finding]);
    assert_eq!(["tester", "security"].map(|role| world.starts("S-2", role)), [2, 2]);
    world.assert_always_green("trunk");
}

#[test]
fn a_caller_of_a_renamed_function_is_sent_back_and_the_base_is_never_red() {
    clash(
        "echo 'welcome() { echo hello; }' > lib.sh",
        "echo '. ./lib.sh; greet' > tests/caller.sh",
        "echo '. ./lib.sh; welcome' > tests/caller.sh",
        "greet: not found",
    );
}

#[test]
fn a_conflict_on_one_line_is_sent_back_and_the_base_is_never_red() {
    clash(
        "echo 'greet() { echo hi; }' > lib.sh",
        "echo 'greet() { echo ho; }' > lib.sh",
        "echo 'greet() { echo hi ho; }' > lib.sh",
        "merge conflict",
    );
}

#[test]
fn a_story_retired_while_it_is_built_is_not_merged() {
    let world = World::with_backlog(2, lean(json!({})), |_| String::new());
    let file = world.project.join("stories/S-1.md");
    world.script_backlog(move |request| {
        if request.story == "S-1" && request.role == "tester" {
            std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("todo", "Retired"))
                .unwrap();
        }
        None
    });
    assert_eq!((world.run(&[]).code, world.shipped_on("trunk")), (0, vec!["S-2".into()]));
    assert_eq!((world.sh("git show story/s-1:S-1.sh"), world.decisions().len()), ("echo S-1".into(), 0));
}

#[test]
fn stop_finishes_what_is_running_and_stop_now_resumes_later() {
    let world = World::with_backlog(3, lean(json!({})), |_| String::new());
    let go = world.root.join("go");
    world.script_backlog(move |request| {
        if request.story == "S-1" {
            wait_until("the run has been told to stop", || go.exists());
        }
        turns(request, "developer", 1, &[Reply::bash("echo begun > README.md; sleep 611")])
            .filter(|_| request.story == "S-2")
    });
    let run = world
        .foreman_command(&["run", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("S-1 has started", || world.starts("S-1", "architect") == 1);
    assert_has(world.foreman(&["stop"]).stdout, &["starts no more"]);
    world.write("../go", "");
    assert_eq!(Ran::from(run.wait_with_output().unwrap()).json["ending"], "stopped");
    assert_eq!((world.shipped_on("trunk"), world.starts("S-2", "architect")), (vec!["S-1".into()], 0));

    world.run(&["--detach"]);
    wait_until("S-2 is being built", || world.processes().iter().any(|line| line.starts_with("sleep 611")));
    assert_has(world.foreman(&["stop", "--now"]).stdout, &["work saved"]);
    assert_eq!(world.processes(), [""; 0]);
    world.script_backlog(|_| None);
    assert_eq!(
        (world.run(&[]).code, world.read("README.md"), world.starts("S-2", "architect")),
        (0, "begun\n".into(), 1)
    );
}

#[test]
fn three_failures_in_a_row_pause_the_run_and_a_shelved_story_stays_put() {
    let world = World::with_backlog(4, lean(json!({"rounds": 1})), |_| String::new());
    let chat = Chat::hearing(&world);
    world.script_backlog(|request| {
        turns(request, "developer", 1, &[Reply::bash("true")]).filter(|_| request.story != "S-4")
    });
    let ran = world.run(&[]);
    assert_eq!((ran.code, &ran.json["ending"], world.starts("S-4", "architect")), (3, &json!("failures"), 0));
    chat.wait_for("is paused");
    world.foreman(&["decide", "answer", "S-1", "shelve"]);
    world.foreman(&["decide", "answer", "S-2", "retry", "--note", "Do write it."]);
    world.run(&[]);
    assert_eq!((world.shipped_on("trunk"), world.decisions().len()), (vec!["S-2".into(), "S-4".into()], 1));
    assert_has(world.last("developer", 2).brief, &["S-2", "Do write it."]);
    world.wait_until_quiet();
    assert_eq!(chat.texts("failed, and is waiting").len(), 3);
}

#[test]
fn undo_reverts_a_story_names_its_dependents_and_keeps_it_out_of_the_run() {
    let world = World::with_backlog(3, lean(json!({})), |n| {
        if n > 1 { format!("depends_on: S-{}", n - 1) } else { String::new() }
    });
    world.run(&["2"]);
    let undone = world.foreman(&["undo", "s-1", "--json"]).json;
    assert_eq!(
        (&undone["dependents"], &undone["shipped_dependents"]),
        (&json!(["S-2", "S-3"]), &json!(["S-2"]))
    );
    assert!(
        !world.has("S-1.sh") && world.has("S-2.sh") && world.read("stories/S-1.md").contains("status: todo")
    );
    assert_has(world.foreman(&["undo", "S-1"]).stderr, &["no commit of S-1"]);
    assert_has(&world.run(&["--dry-run"]).json["unreachable"], &["S-1", "undone"]);

    world.write("S-2.sh", "echo S-2 # by hand\n");
    world.commit("Edit it");
    assert_has(world.foreman(&["undo", "S-2"]).stderr, &["later commits changed S-2.sh"]);
    world.build().expect("shipped", 1);
    assert_eq!(
        (world.starts("S-1", "architect"), world.sh("git status --short; cat S-1.sh")),
        (2, "echo S-1".into())
    );
}
