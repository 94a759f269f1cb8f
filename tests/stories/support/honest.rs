//! A small project, and agents that do their jobs on it properly.

use super::{Reply, Request, Value, json};

pub const STORY: &str = "---\nid: S-1\ntitle: Greet people\nstatus: todo\n---\n\nSay hello.\n\n## Done when\n\n- `greet.sh` prints hello\n";

pub const PROJECT: [(&str, &str); 6] = [
    ("CLAUDE.md", "Rule of the house: keep it simple.\n"),
    ("README.md", "A project.\n"),
    ("check.sh", "for test in tests/*.sh; do sh \"$test\" || { echo \"$test failed\"; exit 1; }; done\n"),
    ("foreman.config.json", r#"{"checks": [{"run": "sh check.sh"}]}"#),
    ("stories/S-1.md", STORY),
    ("tests/readme_test.sh", "test -s README.md\n"),
];

pub const WORK: &str =
    r#"echo 'echo hello' > greet.sh; echo 'test "$(sh greet.sh)" = hello' > tests/greet_test.sh"#;

pub fn plan() -> Value {
    json!({
        "buildable": true, "blocker": null, "owner_question": null, "builder": "developer", "resources": [],
        "design": "Add greet.sh.", "test_plan": "Compare its output.", "files": ["greet.sh", "tests/greet_test.sh"],
        "criteria": [{"id": 1, "text": "prints hello", "proof": "sh tests/greet_test.sh"}],
    })
}

pub fn build() -> Value {
    json!({"summary": "Added greet.sh.", "message": "Add a greeting", "files": ["greet.sh", "tests/greet_test.sh"],
        "commands": [{"run": "checks", "passed": true}], "proofs": [], "disputes": [], "blocked": null})
}

pub fn verdict() -> Value {
    json!({"approved": true, "findings": [], "checked": "all of it",
        "criteria": [{"id": 1, "met": true, "evidence": "it printed hello"}], "accepted": []})
}

/// An answer with some of its fields replaced.
pub fn answer(mut usual: Value, changes: Value) -> Reply {
    usual.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Reply::answer(usual)
}

/// A verdict with one finding. It claims approval, since findings decide.
pub fn finding(severity: &str, observed: &str) -> Reply {
    let finding = json!({"severity": severity, "rule": "house rule", "where": "greet.sh:1", "observed": observed, "fix": "mend it"});
    answer(verdict(), json!({"findings": [finding]}))
}

pub fn reply(request: &Request) -> Reply {
    let is_builder = request.system().contains("You build one story");
    match request.role.as_str() {
        "" => Reply::text("Done."),
        "architect" => Reply::answer(plan()),
        _ if is_builder && request.turn == 0 => Reply::bash(WORK),
        _ if is_builder => Reply::answer(build()),
        _ => Reply::answer(verdict()),
    }
}
