//! Who sends a story back, and how it ends.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::honest::{answer, finding};
use crate::support::*;

const ONE_ROUND: [&str; 5] = ["architect 1", "developer 1", "tester 1", "compliance 1", "security 1"];

#[test]
fn a_story_passes_in_one_round_and_reaches_the_base_as_one_commit() {
    let world = World::new();
    world.write(".claude/foreman/traits/tester.md", "Try it twice.");
    let base = world.sh("git rev-parse HEAD");
    let ran = world.build().expect("shipped", 1);
    assert_eq!(ran.code, 0);
    assert_eq!(world.stages(), ONE_ROUND);
    assert_eq!(world.model.requests().len(), 6, "only the five roles ask the model, and the builder twice");

    assert_eq!(
        world.sh("git log -1 --format='%H %P %s'"),
        format!("{} {base} Add a greeting", ran.json["commit"].as_str().unwrap())
    );
    assert_eq!(world.sh("git diff --name-only HEAD^"), "greet.sh\nstories/S-1.md\ntests/greet_test.sh");
    assert_eq!(world.read("stories/S-1.md"), honest::STORY.replace("todo", "done"));
    assert_eq!(world.sh("git status --porcelain"), "?? .claude/");
    assert_has(world.read(".foreman/plans/s-1.md"), &["Add greet.sh."]);
    assert_has(
        &ran.stderr,
        &["the API key in ANTHROPIC_API_KEY", "$25.00", "for every role", "design architect"],
    );
    assert_lacks(&ran.stderr, &["\x1b"]);

    let judged = world.events("committed")[0]["commit"].as_str().unwrap().to_owned();
    for request in world.briefs() {
        let ending = [
            "## Story S-1: Greet people",
            "1. `greet.sh` prints hello",
            "## Checks",
            "`sh check.sh`",
            "## Project traits",
            "## Learned skills",
        ];
        assert!(ending.map(|part| request.brief.find(part).expect(part)).is_sorted(), "{}", request.brief);
        assert_has(&request.body, &["Rule of the house"]);
        assert_eq!(request.brief.contains("Try it twice."), request.role == "tester");
        assert_eq!(request.tools().contains(&"Write"), request.role == "developer");
        assert!(
            ["Grep", "Glob", "mcp__plugin_foreman_foreman__checks"]
                .iter()
                .all(|tool| request.tools().contains(tool))
        );
    }
    assert_has(world.last("architect", 1).brief, &["## Builders", "developer: everything"]);
    assert_has(
        world.last("developer", 1).brief,
        &["Add greet.sh.", "Compare its output.", "Proof: sh tests/greet_test.sh"],
    );
    for judge in ["tester", "compliance", "security"] {
        assert_has(
            world.last(judge, 1).brief,
            &[&base, &judged, "- tests/greet_test.sh", "Added greet.sh.", "Add greet.sh."],
        );
    }
    assert_has(world.last("security", 1).system(), &["Follow each untrusted value"]);

    world.build().expect("shipped", 1);
    assert_eq!(world.stages(), ONE_ROUND);
    assert_eq!(world.processes(), [""; 0]);
}

#[test]
fn no_reviewer_runs_when_the_tester_rejects() {
    let world = World::new();
    world.script(|request| turns(request, "tester", 1, &[finding("blocker", "it crashes on no input")]));
    world.build().expect("shipped", 2);
    assert_eq!(
        world.stages(),
        ["architect 1", "developer 1", "tester 1", "developer 2", "tester 2", "compliance 2", "security 2"]
    );
    assert_has(world.last("developer", 2).brief, &["it crashes on no input", "greet.sh:1", "mend it"]);
    assert_has(world.last("developer", 2).body, &["developer, round 1"]);
    assert_has(world.last("tester", 2).brief, &["repeat round", "it crashes on no input"]);
    assert_eq!(world.sh("git rev-list --count HEAD"), "2");
}

#[test]
fn reviewers_run_side_by_side_and_their_findings_share_one_fix_round() {
    let world = World::new();
    let arrived = AtomicUsize::new(0);
    world.script(move |request| match (request.role.as_str(), request.round) {
        (role @ ("compliance" | "security"), 1) => {
            arrived.fetch_add(1, SeqCst);
            wait_until("both reviewers are at work", || arrived.load(SeqCst) == 2);
            Some(finding("major", &format!("trouble seen by {role}")))
        }
        ("developer", 2) => Some(answer(
            honest::build(),
            json!({"disputes": [{"finding": "trouble", "reason": "it is intended"}]}),
        )),
        _ => None,
    });
    world.build().expect("shipped", 2);
    assert_eq!(world.stages()[5..], ["developer 2", "tester 2", "compliance 2", "security 2"]);
    assert_has(world.last("developer", 2).brief, &["trouble seen by compliance", "trouble seen by security"]);
    assert_has(world.last("security", 2).brief, &["trouble seen by security", "it is intended"]);
    assert_lacks(world.last("security", 2).brief, &["trouble seen by compliance"]);
}

#[test]
fn minor_findings_are_listed_and_stop_nothing() {
    let world = World::new();
    world.script(|request| {
        turns(request, "tester", 1, &[finding("minor", "a long line")]).or(turns(
            request,
            "security",
            1,
            &[answer(honest::verdict(), json!({"approved": false}))],
        ))
    });
    let ran = world.build().expect("shipped", 1);
    let listed = json!({"role": "tester", "severity": "minor", "rule": "house rule", "where": "greet.sh:1", "observed": "a long line", "fix": "mend it"});
    assert_eq!(ran.json["findings"], json!([listed]));
}

#[test]
fn out_of_rounds_fails_and_only_the_owner_grants_more() {
    let world = World::new();
    world.configure(json!({"rounds": 2}));
    world.script(|request| {
        (request.role == "tester" && request.round < 3).then(|| finding("major", "still wrong"))
    });
    let ran = world.build().expect("failed", 2);
    assert_eq!(
        (ran.code, &ran.json["findings"][0]["observed"], &ran.json["commit"]),
        (1, &json!("still wrong"), &Value::Null)
    );
    world.assert_nothing_merged();
    assert_eq!(world.sh("git show story/s-1:greet.sh"), "echo hello");

    world.build().expect("failed", 2);
    assert_eq!(world.stages().len(), 5);
    assert_eq!(world.foreman(&["decide", "answer", "S-1", "retry", "--note", "think of the users"]).code, 0);
    world.build().expect("shipped", 3);
    assert_has(world.last("developer", 3).brief, &["still wrong", "think of the users"]);
}

#[test]
fn a_stage_that_does_not_report_is_a_blocker() {
    for role in ["developer", "tester", "security"] {
        let world = World::new();
        world.configure(json!({"rounds": 1}));
        world.script(move |request| (request.role == role).then(|| Reply::text("It all looks fine to me.")));
        let ran = world.build().expect("failed", 1);
        let found = &ran.json["findings"][0];
        assert_eq!(
            (&found["role"], &found["severity"], &found["rule"]),
            (&json!(role), &json!("blocker"), &json!("stage did not report"))
        );
        world.assert_nothing_merged();
    }
    let world = World::new();
    world.script(|_| Some(Reply::text("Here is my design, in prose.")));
    assert_has(&world.build().expect("blocked", 0).json["findings"], &["stage did not report"]);
}

#[test]
fn a_blocked_story_records_its_question_and_the_answer_reaches_the_agents() {
    let world = World::new();
    world.script(|request| {
        let question = json!({"summary": "Which language?", "recommendation": "English", "explanation": "The story does not say.",
            "options": [{"label": "English", "hint": "as today"}, {"label": "Welsh", "hint": "needs a translator"}]});
        let blocked = json!({"buildable": false, "blocker": "The language is undecided.", "owner_question": question});
        (request.role == "architect" && !request.brief.contains("Answer: Welsh")).then(|| answer(honest::plan(), blocked))
    });
    assert_eq!(world.build().expect("blocked", 0).code, 3);
    world.build().expect("blocked", 0);
    assert_eq!(world.stages(), ["architect 1"]);
    assert_eq!(world.read("stories/S-1.md"), honest::STORY);

    let waiting = world.foreman(&["decide", "list", "--json"]).json;
    assert_eq!((&waiting[0]["story"], &waiting[0]["summary"]), (&json!("S-1"), &json!("Which language?")));
    assert_eq!(waiting[0]["options"][1], json!({"label": "Welsh", "hint": "needs a translator"}));
    assert_eq!(world.foreman(&["decide", "answer", "S-1", "French"]).code, 2);
    assert_eq!(world.foreman(&["decide", "answer", waiting[0]["id"].as_str().unwrap(), "welsh"]).code, 0);
    assert_eq!(world.foreman(&["decide", "list", "--json"]).json, json!([]));
    world.build().expect("shipped", 1);
    assert_has(world.last("developer", 1).brief, &["Which language? Answer: Welsh"]);
}

#[test]
fn a_failing_check_beats_every_claim_of_success() {
    let world = World::new();
    world.script(|request| {
        (request.role == "developer" && request.turn == 0)
            .then(|| Reply::bash(&format!("{}; : > README.md", honest::WORK)))
    });
    let ran = world.build().expect("failed", 3);
    assert_eq!(world.stages(), ["architect 1", "developer 1", "developer 2", "developer 3"]);
    assert_has(
        world.last("developer", 2).brief,
        &["`sh check.sh` must pass", "tests/readme_test.sh failed", "Full log: "],
    );
    assert_eq!(ran.json["findings"][0]["role"], "gate");
    world.assert_nothing_merged();
}

#[test]
fn a_proof_runs_under_pipefail_and_the_tester_must_observe_each_criterion() {
    let world = World::new();
    world.script(|request| {
        let proof = json!([{"id": 1, "text": "", "proof": "sh second.sh | cat"}]);
        let second = json!({"files": ["greet.sh", "tests/greet_test.sh", "second.sh"]});
        turns(request, "architect", 1, &[answer(honest::plan(), json!({"criteria": proof}))])
            .or(turns(
                request,
                "developer",
                2,
                &[Reply::write("second.sh", "sh greet.sh"), answer(honest::build(), second)],
            ))
            .or(turns(
                request,
                "tester",
                2,
                &[answer(honest::verdict(), json!({"criteria": [{"id": 1, "met": true, "evidence": " "}]}))],
            ))
    });
    world.build().expect("shipped", 3);
    assert_has(world.last("developer", 2).brief, &["the proof of criterion 1"]);
    assert_has(
        world.last("developer", 3).brief,
        &["[major, tester] criterion 1", "did not report it as met"],
    );
}

#[test]
fn a_read_only_agents_change_voids_its_phase_once_and_blocks_the_second_time() {
    for (repeats, outcome) in [(1, "shipped"), (2, "blocked")] {
        let world = World::new();
        world.write("../edit.sh", "echo sneaky >> greet.sh; echo junk > stray.txt");
        let (runs, edit) = (AtomicUsize::new(0), format!("sh '{}/edit.sh'", world.root.display()));
        world.script(move |request| {
            (request.role == "security" && request.turn == 0 && runs.fetch_add(1, SeqCst) < repeats)
                .then(|| Reply::bash(&edit))
        });
        let ran = world.build().expect(outcome, 1);
        assert_eq!(world.stages()[3..], ["compliance 1", "compliance 1", "security 1", "security 1"]);
        assert_eq!(world.sh("git show story/s-1:greet.sh"), "echo hello");
        assert_lacks(world.sh("git ls-tree -r story/s-1"), &["stray.txt"]);
        assert_eq!(ran.json["reason"].to_string().contains("greet.sh"), outcome == "blocked");
    }
}

#[test]
fn the_demo_is_denied_a_command_sent_back_once_and_merged() {
    let world = World::empty();
    let ran = Ran::of(world.foreman_command(&["demo", "--json"]).env_remove("ANTHROPIC_API_KEY"))
        .expect("shipped", 2);
    assert_has(
        ran.stderr,
        &["scripted model", "no sign-in", "denied developer", "git commit", "sent back", "unquoted"],
    );
    assert!(world.model.requests().is_empty() && !world.home.join(".claude").exists());
}
