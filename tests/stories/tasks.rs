//! Background tasks, through the real Claude Code.

use crate::support::chat::Chat;
use crate::support::*;

fn progress(step: &str, percent: u32) -> Reply {
    Reply::tool("mcp__plugin_foreman_foreman__progress", json!({"step": step, "percent": percent}))
}

fn start(world: &World, options: &[&str]) -> String {
    let ran = world.foreman(&[&["task", "start", "Write the notes"], options].concat());
    assert_eq!(ran.code, 0, "{ran:#?}");
    ran.stdout.trim().into()
}

fn wait(world: &World, id: &str) -> Ran {
    world.foreman(&["task", "wait", id, "--json"])
}

#[test]
fn a_blocked_task_is_answered_and_finishes_in_the_same_conversation() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    let heard = chat.clone();
    world.script(move |request| {
        if (request.round, request.turn) == (1, 1) {
            heard.wait_for("drafting (30%)");
        }
        let asks = Reply::answer(json!({"summary": "Drafted.", "question": "Which colour?"}));
        let first = [
            progress("drafting", 30),
            Reply::bash("echo draft > notes.txt"),
            Reply::bash("git push"),
            progress("asking", 50),
            asks,
        ];
        let second = [
            Reply::bash("echo blue >> notes.txt"),
            Reply::checks(json!({})),
            Reply::answer(json!({"summary": "All written."})),
        ];
        turns(request, "worker", 1, &first).or(turns(request, "worker", 2, &second))
    });
    let id = &start(&world, &["--label", "notes", "--flow", "release"]);
    let blocked = wait(&world, id);
    assert_eq!((blocked.code, &blocked.json["question"]), (3, &json!("Which colour?")), "{blocked:#?}");
    let request = world.last("worker", 1);
    assert!(request.story == *id && request.model().contains("sonnet"));
    assert_has(&request.brief, &["Write the notes", "tail -20", "## Checks"]);
    assert_has(&request.results[2], &[foreman_hooks::DENIAL_PREFIX]);
    assert_has(chat.wait_for("Which colour?"), &[&format!("task answer {id}")]);
    assert_eq!(world.decisions()[0]["summary"], "Which colour?");
    assert_eq!(world.foreman(&["flow", "wait", "release"]).code, 3);

    assert_eq!(world.foreman(&["task", "answer", &id[..8], "Blue,", "please"]).code, 0);
    let done = wait(&world, "notes");
    assert_eq!(done.code, 0, "{done:#?}");
    let request = world.last("worker", 2);
    assert_has(&request.brief, &["Blue, please"]);
    assert_has(&request.body, &["echo draft", "passed: sh check.sh"]);
    let file: Value = serde_json::from_str(&world.read(&format!(".foreman/tasks/{id}.json"))).unwrap();
    let fields = ["run_id", "label", "status", "step", "progress", "error", "question"].map(|key| &file[key]);
    assert_eq!(json!(fields), json!([id, "notes", "done", "asking", 100, null, null]));
    assert_eq!(
        world.sh(&format!(
            "git show {}:notes.txt; git status --short; git worktree list | wc -l",
            file["branch"]
        )),
        "draft\nblue\n1"
    );
    assert!(world.decisions().is_empty() && world.foreman(&["task", "answer", id, "Red"]).code == 2);
    assert_has(chat.wait_for("[notes] done"), &["All written.", "task/"]);
    assert_eq!(chat.texts("running for").len(), 1, "progress alerts are two minutes apart");

    assert_eq!(world.foreman(&["flow", "wait", "release"]).code, 0);
    world.job(&["--flow", "release"], "false");
    let flow = world.foreman(&["flow", "wait", "release", "--json"]);
    assert_eq!((flow.code, &flow.json["status"]), (1, &json!("failed")));
    assert_has(
        world.foreman(&["status"]).stdout,
        &["Tasks", "Jobs", "release  failed: 1 of 2 done", "S-1 (ready)"],
    );
    world.wait_until_quiet();
}

#[test]
fn work_that_could_not_be_committed_at_a_question_is_there_after_the_answer() {
    let world = World::new();
    world.write("notes.txt", "old\n");
    world.write(".gitattributes", "notes.txt filter=picky\n");
    world.commit("Add notes");
    world.sh("git config filter.picky.clean 'grep -v draft'; git config filter.picky.smudge cat");
    world.sh("git config filter.picky.required true");
    world.script(|request| {
        let asks = Reply::answer(json!({"summary": "Drafted.", "question": "Which colour?"}));
        let done = [Reply::answer(json!({"summary": "All written."}))];
        turns(request, "worker", 1, &[Reply::bash("echo draft > notes.txt"), asks])
            .or(turns(request, "worker", 2, &done))
    });
    let id = &start(&world, &[]);
    assert_has(&wait(&world, id).json["whereabouts"], &["Its work is in"]);
    world.sh("git config --remove-section filter.picky");
    world.foreman(&["task", "answer", id, "Blue"]);
    assert_eq!(world.sh(&format!("git show {}:notes.txt", wait(&world, id).json["branch"])), "draft");
    world.wait_until_quiet();
}

#[test]
fn a_task_that_is_stopped_or_crashes_leaves_its_work_on_its_branch() {
    let world = World::new();
    world.script(|request| turns(request, "worker", 1, &[Reply::bash("echo begun > notes.txt; sleep 611")]));
    for cause in ["stopped on request", "supervisor died"] {
        let id = &start(&world, &[]);
        wait_until("the worker is at work", || {
            world.processes().iter().any(|line| line.starts_with("sleep 611"))
        });
        if cause == "supervisor died" {
            world.kill_all(&format!("{FOREMAN} task supervise"));
        } else {
            world.foreman(&["task", "stop", id]);
        }
        let ended = wait(&world, id).json;
        assert_eq!(ended["status"], "error");
        assert_has(&ended["error"], &[cause]);
        assert_eq!(world.sh(&format!("git show {}:notes.txt", ended["branch"])), "begun");
        world.wait_until_quiet();
    }
    assert_has(&wait(&world, &start(&world, &["--minutes", "0.05"])).json["error"], &["time limit"]);
    world.wait_until_quiet();
}

#[test]
fn outside_a_repository_a_task_works_in_its_folder_and_is_answered_as_a_decision() {
    let world = World::empty();
    world.sh("rm -rf .git");
    world.script(|request| {
        let second = [
            Reply::bash("echo hi > notes.txt"),
            Reply::bash("echo hi > ~/stray"),
            Reply::answer(json!({"summary": "", "error": "No ink."})),
        ];
        turns(request, "worker", 1, &[Reply::answer(json!({"summary": "", "question": "Now?"}))])
            .or(turns(request, "worker", 2, &second))
    });
    let id = &start(&world, &["--model", "haiku"]);
    assert_eq!(wait(&world, id).code, 3);
    let item = world.decisions()[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(world.foreman(&["decide", "answer", &item, "1", "--note", "Yes, now."]).code, 0);
    assert_eq!(wait(&world, id).json["error"], "No ink.");
    let request = world.last("worker", 2);
    assert!(request.model().contains("haiku") && request.brief.contains("Yes, now."));
    assert_eq!((world.sh("ls -A"), world.has("../home/stray")), ("notes.txt".into(), false));
}

#[test]
fn what_git_ignores_outlasts_a_question_and_the_end_and_a_look_at_the_branch_costs_nothing() {
    let world = World::new();
    world.write(".gitignore", "out/\n");
    world.commit("Ignore the output");
    world.script(|request| {
        let asks = Reply::answer(json!({"summary": "Begun.", "question": "More?"}));
        let first = [Reply::bash("mkdir out; echo one > out/report"), asks];
        let second = [Reply::bash("echo two >> out/report"), Reply::answer(json!({"summary": "Written."}))];
        turns(request, "worker", 1, &first).or(turns(request, "worker", 2, &second))
    });
    let id = &start(&world, &[]);
    let blocked = wait(&world, id).json;
    assert!(std::path::Path::new(blocked["log"].as_str().unwrap()).exists());
    world.sh(&format!("git checkout -q {}", blocked["branch"]));
    assert_has(world.foreman(&["task", "answer", id, "Yes"]).stderr, &["is checked out in"]);
    world.sh("git checkout -q trunk");
    assert_eq!(world.foreman(&["task", "answer", id, "Yes"]).code, 0);
    assert_has(
        &wait(&world, id).json["whereabouts"],
        &["It committed nothing. What git ignores (out/) is kept in"],
    );
    assert_eq!(
        world.sh("cat ~/.local/state/foreman/worktrees/tasks/*.ignored/out/report; git branch"),
        "one\ntwo\n* trunk"
    );
}
