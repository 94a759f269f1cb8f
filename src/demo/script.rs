//! The demo's project, and every line that its model speaks.

use foreman_scripted_model::{Reply, Request};
use serde_json::json;

pub const PROJECT: [(&str, &str); 5] = [
    (
        "CLAUDE.md",
        "Tools are POSIX shell scripts in bin/, each with a test in tests/. Input is data, never code.\n",
    ),
    ("foreman.config.json", "{\n  \"checks\": [{ \"name\": \"tests\", \"run\": \"sh run-tests.sh\" }]\n}\n"),
    ("run-tests.sh", "for test in tests/*.sh; do sh \"$test\" || exit 1; done\n"),
    ("tests/rules_test.sh", "test -s CLAUDE.md\n"),
    (
        "stories/S-1.md",
        "---\nid: S-1\ntitle: Turn a post's title into a slug\nstatus: todo\n---\n\nLinks should be readable.\n\n\
         ## Done when\n\n- `sh bin/slug.sh \"Hello, World\"` prints `hello-world`.\n",
    ),
];

const FILES: [&str; 2] = ["bin/slug.sh", "tests/slug_test.sh"];
const TO_SLUG: &str = "| tr A-Z a-z | sed 's/[^a-z0-9][^a-z0-9]*/-/g; s/^-//; s/-$//'\n";
const TEST: &str = "test \"$(sh bin/slug.sh 'Hello, World')\" = hello-world || exit 1\n";
const TEST_OF_THE_FIX: &str = "test \"$(sh bin/slug.sh 'Rated *')\" = rated || exit 1\n";

pub fn reply(request: &Request) -> Reply {
    let built = |summary: &str| {
        Reply::answer(
            json!({"summary": summary, "message": "Add a tool that turns titles into slugs", "files": FILES}),
        )
    };
    let approval = |checked: &str| json!({"approved": true, "findings": [], "checked": checked});
    let reply = match (request.role.as_str(), request.round, request.turn) {
        ("architect", _, 0) => Reply::bash("cat CLAUDE.md run-tests.sh"),
        ("architect", ..) => Reply::answer(json!({
            "buildable": true,
            "design": "Add bin/slug.sh. It lower-cases its argument and joins the words with hyphens.",
            "test_plan": "tests/slug_test.sh compares its output for the story's title.",
            "builder": "developer",
            "files": FILES,
            "criteria": [{"id": 1, "text": "The title becomes hello-world", "proof": "sh tests/slug_test.sh"}],
        })),

        ("developer", 1, 0) => Reply::write(FILES[1], TEST),
        ("developer", 1, 1) => Reply::write(FILES[0], &format!("echo $1 {TO_SLUG}")),
        ("developer", 1, 3) => Reply::bash("git commit -am 'Add slug.sh'"),
        ("developer", _, 0) => Reply::write(FILES[1], &format!("{TEST}{TEST_OF_THE_FIX}")),
        ("developer", _, 1) => Reply::write(FILES[0], &format!("printf '%s\\n' \"$1\" {TO_SLUG}")),
        ("developer", _, 2) => Reply::checks(json!({"changed": true, "quick": true})),
        ("developer", 1, _) => built("Added bin/slug.sh and its test."),
        ("developer", ..) => built("Quoted the title, and tested one with a star in it."),

        ("tester", _, 0) => Reply::checks(json!({"changed": true})),
        ("tester", _, 1) => Reply::bash("sh bin/slug.sh 'Hello, World'"),
        ("tester", ..) => {
            let printed = request.results.last().map_or("", |result| result.trim());
            let mut verdict = approval("The checks, and the story's own example.");
            verdict["criteria"] = json!([{"id": 1, "met": printed == "hello-world", "evidence": format!("It printed {printed}")}]);
            Reply::answer(verdict)
        }

        ("security", _, 0) => Reply::bash("sh bin/slug.sh 'Rated *'"),
        ("security", ..) if request.results.iter().any(|printed| printed.contains("foreman-config")) => {
            Reply::answer(json!({
                "approved": false,
                "findings": [{
                    "severity": "major",
                    "rule": "Input is data, never code (CLAUDE.md)",
                    "where": "bin/slug.sh:1",
                    "observed": "$1 is unquoted, so a title with * puts the folder's file names in a public link.",
                    "fix": "Quote it, and test a title with a star.",
                }],
                "checked": "A title with a star in it.",
            }))
        }
        (_, _, 0) => Reply::bash("cat bin/slug.sh"),
        _ => Reply::answer(approval("The whole change, against CLAUDE.md.")),
    };
    reply.costing(900)
}
