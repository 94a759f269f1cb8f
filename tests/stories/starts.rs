//! Picking a story up again, and a base that moves meanwhile.

use crate::support::honest::answer;
use crate::support::*;

fn stop_before_the_build(world: &World) {
    world.configure(json!({"limits": {"buildWaitSeconds": 0}}));
    world.script(|request| (request.role == "developer").then(|| Reply::error(529)));
    Ran::of(world.build_command().env("CLAUDE_CODE_MAX_RETRIES", "0")).expect("stopped", 0);
    world.script(|_| None);
}

#[test]
fn a_saved_plan_is_reused_unless_a_file_that_it_names_has_changed() {
    for (changed, designs) in [("other.txt", 1), ("greet.sh", 2)] {
        let world = World::new();
        stop_before_the_build(&world);
        world.write(changed, "echo hi\n");
        world.commit("Move on");
        world.build().expect("shipped", 1);
        assert_eq!(world.stages().iter().filter(|stage| *stage == "architect 1").count(), designs);
        assert_has(world.last("developer", 1).brief, &[&world.sh("git rev-parse HEAD^")]);
    }
}

#[test]
fn a_fix_start_skips_the_architect_and_builds_on_the_branch() {
    let world = World::new();
    world.sh(&format!(
        "git switch -qc story/s-1; {}; git add -A; git commit -qm 'By hand'; git switch -q trunk",
        honest::WORK
    ));
    world.write(
        "../findings.json",
        "\u{feff}{\"findings\": [{\"severity\": \"Major\", \"observed\": \"CI is red\",},]}\r\n",
    );
    world.script(|request| turns(request, "developer", 1, &[Reply::bash("echo '# fixed' >> greet.sh")]));
    world
        .foreman(&["build", "S-1", "--start-at", "fix", "--findings", "../findings.json", "--json"])
        .expect("shipped", 1);
    assert_eq!(world.stages(), ["developer 1", "tester 1", "compliance 1", "security 1"]);
    assert_has(world.last("developer", 1).brief, &["CI is red"]);
    assert_eq!(world.read("greet.sh"), "echo hello\n# fixed\n");
}

#[test]
fn a_built_story_stays_on_its_branch_and_can_be_sent_back() {
    let world = World::new();
    world.configure(json!({"ship": {"steps": []}, "rounds": 1}));
    let ran = world.build().expect("built", 1);
    assert_eq!(
        (ran.code, world.sh("git rev-list trunk..story/s-1")),
        (0, ran.json["commit"].as_str().unwrap().into())
    );
    let again = Ran::of(world.build_command().env("GIT_COMMITTER_DATE", "2030-01-01T00:00:00Z"));
    assert_eq!(again.expect("built", 1).json["commit"], ran.json["commit"]);
    world.write("stories/S-2.md", "---\nid: S-2\ndepends_on: [s-1]\n---\n");
    assert_has(&world.foreman(&["build", "S-2", "--json"]).expect("blocked", 0).json["reason"], &["S-1"]);

    world.write("../findings.json", r#"[{"severity": "blocker", "observed": "CI is red"}]"#);
    world
        .foreman(&[
            "build",
            "stories/S-1.md",
            "--start-at",
            "fix",
            "--findings",
            "../findings.json",
            "--json",
        ])
        .expect("built", 2);
    assert_eq!(world.stages()[5..], ["developer 2", "tester 2", "compliance 2", "security 2"]);
}

#[test]
fn a_failed_story_fixed_by_hand_is_judged_again() {
    let world = World::new();
    world.configure(json!({"rounds": 1}));
    world.script(|request| turns(request, "tester", 1, &[honest::finding("major", "no comment")]));
    world.build().expect("failed", 1);
    world.script(|_| None);
    world.sh("git switch -q story/s-1; echo '# a comment' >> greet.sh; git commit -qam Comment");
    assert_has(world.build().stderr, &["story/s-1 is checked out"]);
    world.sh("git switch -q trunk");
    world.build().expect("shipped", 1);
    assert_eq!(world.stages()[3..], ["tester 1", "compliance 1", "security 1"]);
    assert_eq!(world.read("greet.sh"), "echo hello\n# a comment\n");
}

#[test]
fn a_conflict_with_the_moved_base_gets_builds_of_its_own_and_is_judged_again() {
    let world = World::new();
    world.configure(json!({"rounds": 1}));
    let move_base = std::sync::Mutex::new(world.command("sh"));
    world.script(move |request| {
        if request.role == "tester" && request.round == 1 {
            let commit = "echo 'echo hi' > greet.sh; git add greet.sh; git commit -qm Rival";
            assert!(move_base.lock().unwrap().args(["-c", commit]).status().unwrap().success());
        }
        turns(request, "developer", 2, &[answer(honest::build(), json!({}))])
    });
    world.build().expect("shipped", 3);
    assert_has(world.last("developer", 2).brief, &["merge conflict, at greet.sh"]);
    assert_has(world.last("developer", 3).brief, &["conflict markers"]);
    assert_eq!(world.stages()[5..], ["developer 2", "developer 3", "tester 3", "compliance 3", "security 3"]);
    assert_eq!(world.sh("git log -2 --format=%s; cat greet.sh"), "Add a greeting\nRival\necho hello");
}

#[test]
fn a_red_base_is_one_decision_and_costs_no_tokens() {
    let world = World::new();
    world.write("tests/greet_test.sh", "echo 'greet.sh is missing'; sh greet.sh");
    world.commit("Break");
    for _ in 0..2 {
        assert_has(
            &world.build().expect("blocked", 0).json["reason"],
            &["sh check.sh", "greet.sh is missing"],
        );
    }
    assert!(world.model.requests().is_empty());
    assert_eq!(world.foreman(&["decide", "list", "--json"]).json.as_array().unwrap().len(), 1);
    assert_eq!(world.foreman(&["decide", "answer", "S-1", "build anyway"]).code, 0);
    world.build().expect("shipped", 1);
}

#[test]
fn a_story_that_the_user_resets_off_the_base_is_no_longer_done() {
    let world = World::new();
    world.write("stories/S-2.md", "---\nid: S-2\ndepends_on: [S-1, S-9]\n---\n");
    world.commit("Another");
    world.build().expect("shipped", 1);
    world.sh("git reset -q --hard HEAD^");
    let listed = world.foreman(&["stories", "--json"]);
    assert_eq!(listed.json[0]["status"], "todo");
    assert_has(listed.stderr, &["S-2 depends on S-9"]);
    world.sh("sed -i s/todo/done/ stories/S-1.md");
    assert_has(world.build().stderr, &["no longer on trunk; set its status to todo"]);
    world.sh("git checkout stories");
    world.build().expect("shipped", 1);
    assert_eq!((world.read("greet.sh"), world.stages().len()), ("echo hello\n".into(), 5));
}

#[test]
fn two_files_with_one_name_are_not_taken_for_one_story() {
    let world = World::new();
    ["specs/1/spec.md", "specs/2/spec.md"].iter().for_each(|file| world.write(file, file));
    world.foreman(&["build", "specs/1/spec.md", "--json"]).expect("shipped", 1);
    assert_has(world.foreman(&["build", "specs/2/spec.md"]).stderr, &["taken by specs/1/spec.md"]);
}

#[test]
fn what_the_user_rewinds_on_either_branch_stays_gone() {
    let world = World::new();
    world.configure(json!({"rounds": 2}));
    world.write("oops.txt", "a mistake");
    world.commit("Oops");
    world.script(|request| {
        let worse = [Reply::bash("echo '# worse' >> greet.sh")];
        (request.role == "tester").then(|| honest::finding("major", "no")).or(turns(
            request,
            "developer",
            2,
            &worse,
        ))
    });
    world.build().expect("failed", 2);
    world.script(|_| None);
    world.sh("git reset -q --hard HEAD^; git branch -f story/s-1 story/s-1^");
    world.build().expect("shipped", 2);
    assert_eq!((world.read("greet.sh"), world.has("oops.txt")), ("echo hello\n".into(), false));
}

#[test]
fn a_moved_base_buys_a_blocked_builder_no_build_past_the_cap() {
    let world = World::new();
    world.configure(json!({"rounds": 1}));
    world.script(|request| {
        (request.role == "developer").then(|| answer(honest::build(), json!({"blocked": "No."})))
    });
    world.build().expect("blocked", 1);
    world.sh("git commit -q --allow-empty -m Unrelated");
    world.build().expect("failed", 1);
}
