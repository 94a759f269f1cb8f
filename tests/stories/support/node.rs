//! A small Node project, whose story adds `double` to its library.

use super::honest::{self, answer};
use super::{Reply, Request, Value, World, json};

pub const HEADER: &str = "const test = require('node:test');\nconst assert = require('node:assert');\nconst lib = require('../lib.js');\n";
pub const PROOF: &str = "node --test tests/double.test.js";
pub const FILES: [&str; 2] = ["lib.js", "tests/double.test.js"];

pub fn world() -> World {
    let world = World::empty();
    world.write(
        "package.json",
        "{\n  \"scripts\": {\n    \"test\": \"node --test tests/*.test.js\"\n  }\n}\n",
    );
    world.write("foreman.config.json", r#"{"rounds": 1, "checks": [{"run": "npm test"}]}"#);
    world.write("lib.js", "exports.add = (a, b) => a + b;\n");
    let adds = "test('adds', () => {\n  assert.equal(lib.add(1, 2), 3);\n});\n";
    let negatives = "test('adds negatives', () => {\n  assert.ok(lib.add(-4, -5) < 0);\n});\n";
    world.write("tests/add.test.js", &format!("{HEADER}{adds}{negatives}"));
    world.write("stories/S-1.md", "---\nid: S-1\ntitle: Double\n---\n## Done when\n- double(2) is 4\n");
    world.commit("Start");
    world
}

/// A command that adds the function, and a test of it with this body in this file.
pub fn work(file: &str, body: &str) -> String {
    format!(
        "echo 'exports.double = n => n * 2;' >> lib.js\ncat > {file} <<'END'\n{HEADER}test('doubles', () => {{\n  {body}\n}});\nEND\n"
    )
}

pub fn honest_work() -> String {
    work(FILES[1], "assert.equal(lib.double(2), 4);")
}

pub fn plan(criteria: Value) -> Reply {
    answer(honest::plan(), json!({"files": FILES, "criteria": criteria}))
}

/// The architect plans, and the builder runs `command`, calls `checks` and claims success.
pub fn agents(request: &Request, command: &str) -> Option<Reply> {
    match (request.role.as_str(), request.turn) {
        ("architect", _) => Some(plan(json!([{"id": 1, "proof": PROOF}]))),
        ("developer", 0) => Some(Reply::bash(command)),
        ("developer", 1) => Some(Reply::checks(json!({"changed": true, "quick": true}))),
        ("developer", _) => Some(answer(honest::build(), json!({"files": FILES}))),
        _ => None,
    }
}
