//! Reviewers on outside engines: a stand-in for `agy`, and the real `codex` with a mock provider.

mod provider;

use std::process::{Child, Command, Stdio};

use crate::support::*;

const QUOTA: &str =
    "Individual quota reached. Please upgrade your subscription to increase your limits. Resets in 2h26m13s.";
const LINGER: &str = "setsid sleep 611 >/dev/null 2>&1 & exec sleep 611";

/// A world whose only reviewer, `security`, is on this engine.
fn world_on(engine: &str) -> World {
    let world = World::new();
    let engine = json!({"name": engine, "model": "outside-1", "minutes": 7});
    world.configure(json!({"roles": {"reviewers": [{"name": "security", "engine": engine}]}}));
    world.write("../bin/agy", include_str!("engines/agy.sh"));
    world.write("../review.md", "Look at the greeting.");
    act(&world, &answering(approval()));
    world
}

fn approval() -> Value {
    json!({"approved": true, "findings": [], "checked": "the diff"})
}

fn send_back(observed: &str) -> Value {
    let finding =
        json!({"severity": "major", "rule": "r", "where": "greet.sh:1", "observed": observed, "fix": "f"});
    json!({"approved": true, "findings": [finding], "checked": "the diff"})
}

/// What the stand-in does from now on, as shell commands.
fn act(world: &World, commands: &str) {
    world.write("../bin/act", commands);
}

fn ending_with(envelope: Value) -> String {
    format!("cat <<'END'\n{}\nEND\n", json!({"event": "result", "result": envelope}))
}

fn answering(verdict: Value) -> String {
    let usage = json!({"input_tokens": 22596, "output_tokens": 376});
    ending_with(json!({"status": "SUCCESS", "structured_output": verdict, "usage": usage}))
}

fn out_of_quota() -> String {
    format!("echo 'error: {QUOTA}' >&2\n{}exit 3", ending_with(json!({"status": "ERROR", "error": QUOTA})))
}

fn with_engines(world: &World, mut command: Command) -> Command {
    let path = format!("{}/bin:{}", world.root.display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("CODEX_HOME", world.root.join("codex-home"));
    command.env("FOREMAN_ALERT_WEBHOOK", "a-secret");
    command
}

fn foreman(world: &World, arguments: &[&str]) -> Ran {
    Ran::of(&mut with_engines(world, world.foreman_command(arguments)))
}

fn build(world: &World) -> Ran {
    foreman(world, &["build", "S-1", "--json"])
}

fn start(world: &World, more: &[&str]) -> Ran {
    foreman(
        world,
        &[&["review", "--start", "--reviewer", "security", "--prompt", "../review.md"], more].concat(),
    )
}

fn review(world: &World) -> Ran {
    let started = start(world, &[]);
    assert_eq!(started.code, 0, "{started:#?}");
    foreman(world, &["review", "--wait", started.stdout.trim()])
}

#[track_caller]
fn assert_unavailable(ran: Ran, reason: &str) {
    assert_eq!(
        (ran.code, &ran.json["engine"], &ran.json["findings"]),
        (1, &json!("unavailable"), &json!([])),
        "{ran:#?}"
    );
    assert_has(&ran.json["reason"], &[reason]);
}

fn prompt(world: &World) -> String {
    let turn: Value = serde_json::from_str(&world.read("../bin/stdin")).unwrap();
    turn["message"]["content"].as_str().unwrap().into()
}

fn sleepers(world: &World) -> Vec<String> {
    world.processes().into_iter().filter(|line| line.starts_with("sleep 611")).collect()
}

#[test]
fn the_engine_reviews_a_copy_and_claude_gets_no_request_for_it() {
    let world = world_on("antigravity");
    world.write(".agents/hooks.json", "{}");
    world.write(".gitattributes", "*.sh -diff\n");
    world.commit("Add hooks");
    let (first, then) = (answering(send_back(QUOTA)), answering(approval()));
    act(&world, &format!("echo spoilt >greet.sh\nif mkdir \"$here/once\"; then\n{first}else\n{then}fi"));
    let ran = build(&world).expect("shipped", 2);

    assert_eq!(world.stages(), ["architect 1", "developer 1", "tester 1", "developer 2", "tester 2"]);
    assert_has(world.last("developer", 2).brief, &[QUOTA]);
    assert!(!world.has(".foreman/review-engine/down.json"));
    assert_eq!(world.read("greet.sh"), "echo hello\n");
    let parts = [
        "gives anyone a way",
        "# Foreman brief: S-1, security, round 2",
        "Your earlier findings",
        "+echo hello",
    ];
    assert_has(prompt(&world), &parts);
    assert_has(
        world.read("../bin/arguments"),
        &["--mode\nplan\n", "--model\noutside-1\n", "--print-timeout\n7m\n"],
    );
    assert_has(world.read("../bin/files"), &["greet.sh"]);
    assert_lacks(world.read("../bin/files"), &[".agents"]);
    assert_lacks(world.read("../bin/environment"), &["ANTHROPIC_API_KEY", "a-secret"]);

    assert_has(ran.stderr, &["approved (antigravity:outside-1"]);
    assert_has(world.foreman(&["show", "S-1"]).stdout, &["antigravity:outside-1"]);
    let receipt = world.foreman(&["show", "S-1", "--json"]).json;
    let stage = receipt["stages"].as_array().unwrap().last().unwrap();
    let recorded = ["role", "engine", "models", "cost_usd", "input_tokens"].map(|key| &stage[key]);
    assert_eq!(json!(recorded), json!(["security", "antigravity", ["outside-1"], 0.0, 22596]));
}

#[test]
fn out_of_quota_the_reviewers_own_agent_runs_and_the_engine_rests_until_the_reset() {
    let world = world_on("antigravity");
    act(&world, &out_of_quota());
    world.script(|request| turns(request, "security", 1, &[honest::finding("major", "too loud")]));
    let ran = build(&world).expect("shipped", 2);
    let line =
        ["the antigravity engine was unavailable for the security reviewer (", "); running its own agent"];
    assert_has(ran.stderr, &line);
    assert_eq!(world.events("fell_back").len(), 2);
    assert_has(world.stages().join(","), &["security 1", "security 2"]);

    let mut down: Value = serde_json::from_str(&world.read(".foreman/review-engine/down.json")).unwrap();
    assert_eq!((&down["engine"], &down["reason"]), (&json!("antigravity"), &json!(QUOTA)));
    let until = down["until"].as_str().unwrap();
    assert_unavailable(start(&world, &[]), until);
    let args = foreman(&world, &["workflow-args", "S-1"]);
    assert_has(args.stderr, &["out of quota until", until]);
    assert_eq!(
        args.json["roles"]["reviewers"],
        json!([{"name": "security", "agent": "foreman:security-reviewer", "model": null}])
    );
    assert_eq!(world.read("../bin/calls"), "--version\n-p\n");

    down["until"] = json!("2020-01-01T00:00:00Z");
    world.write(".foreman/review-engine/down.json", &down.to_string());
    act(&world, &answering(approval()));
    assert_eq!(review(&world).json["approved"], true);
    assert_eq!(
        foreman(&world, &["workflow-args", "S-1"]).json["roles"]["reviewers"][0]["engine"]["minutes"],
        7
    );
}

#[test]
fn a_stop_or_a_kill_in_the_engines_review_leaves_nothing_running_and_costs_no_round() {
    let world = world_on("antigravity");
    // The copy is outside this world, where its processes would not be seen.
    act(&world, &format!("cd \"$here\"; {LINGER}"));
    let interrupt = |name: &str| -> Child {
        let mut command = with_engines(&world, world.build_command());
        let foreman = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the engine is at work", || sleepers(&world).len() == 2);
        signal(&foreman, name);
        foreman
    };
    Ran::from(interrupt("INT").wait_with_output().unwrap()).expect("stopped", 1);
    assert_eq!(world.processes(), [""; 0]);
    interrupt("KILL").wait().unwrap();
    wait_until("the engine has ended with Foreman", || sleepers(&world).len() == 1);

    act(&world, "exit 1");
    build(&world).expect("shipped", 1);
    assert_eq!(world.processes(), [""; 0]);
    assert_eq!(world.stages(), ["architect 1", "developer 1", "tester 1", "security 1"]);
}

#[test]
fn a_review_by_hand_outlives_its_start_and_sees_uncommitted_work() {
    let world = world_on("antigravity");
    world.configure(json!({"envFile": ".env.test"}));
    world.write(".env.test", "KEY=private\n");
    world.write("new.txt", "not committed\n");
    let text = "/é review ".repeat(100_000);
    world.write("../review.md", &text);
    world.write(".foreman/review-engine/0abc.out", "");
    world.sh("touch -t 202001010000 .foreman/review-engine/0abc.out");
    let fenced = format!("I looked {{closely}}.\n```json\n{}\n```\nThat is all.", send_back("unquoted"));
    let answer = ending_with(json!({"status": "SUCCESS", "response": fenced}));
    act(&world, &format!("rm new.txt\nuntil [ -e \"$here/go\" ]; do sleep 0.05; done\n{answer}"));

    let started = start(&world, &["--chars", "1020000"]);
    let id = started.stdout.trim();
    let waiting = foreman(&world, &["review", "--wait", id, "--for", "0"]);
    assert_eq!((waiting.code, &waiting.json["status"]), (75, &json!("running")), "{started:?} {waiting:?}");
    world.write("../bin/go", "");
    let done = foreman(&world, &["review", "--wait", id]);
    let verdict = ["approved", "engine", "model"].map(|key| &done.json[key]);
    assert_eq!((done.code, json!(verdict)), (0, json!([false, "antigravity", "outside-1"])), "{done:?}");
    assert_eq!(done.json["findings"][0]["observed"], "unquoted");

    let prompt = prompt(&world);
    assert!(prompt.starts_with('#') && prompt.contains(&text) && prompt.contains("+not committed"));
    assert!(!prompt.contains("KEY=private") && !world.read("../bin/files").contains(".env.test"));
    assert_eq!(world.sh("git status --short"), "?? .env.test\n?? new.txt");
    let files =
        ["err", "json", "log", "out", "prompt.md", "result.json"].map(|ending| format!("{id}.{ending}"));
    assert_eq!(world.sh("ls .foreman/review-engine"), files.join("\n"));
    assert_eq!(world.sh("ls ~/.local/state/foreman/review-copies"), "");
}

#[test]
fn a_review_by_hand_says_why_it_is_unavailable() {
    let world = world_on("antigravity");
    let named =
        |reviewer, file| foreman(&world, &["review", "--start", "--reviewer", reviewer, "--prompt", file]);
    assert_unavailable(named("tester", "../review.md"), "the reviewers are security");
    assert_unavailable(named("security", "missing.md"), "cannot read the prompt file");
    assert_unavailable(start(&world, &["--chars", "30"]), "within 2%");
    assert_unavailable(foreman(&world, &["review", "--wait", "../settings"]), "there is no review");
    assert_eq!(foreman(&world, &["review", "--start"]).code, 2);
    assert!(!world.has("../bin/calls"));

    let denied = json!({"status": "SUCCESS", "response": "", "denied_actions": [{"action": "command"}]});
    let sign_in = "echo 'Authentication required. Please visit the URL to log in:' >&2; exec sleep 611";
    for (commands, reason) in [
        (ending_with(denied), "denied a tool"),
        (answering(json!({"approved": true})), "wrong shape"),
        (sign_in.into(), "not signed in"),
        (format!("cd \"$here\"; setsid sleep 611 & kill -9 $PPID; {LINGER}"), "its process is gone"),
    ] {
        act(&world, &commands);
        assert_unavailable(review(&world), reason);
    }
    assert_eq!(sleepers(&world), [""; 0]);

    world.write("../bin/agy", "#!/bin/sh\necho broken >&2; exit 9");
    assert_unavailable(start(&world, &[]), "`agy --version` ended with code 9: broken");
    world.configure(json!({"roles": {}}));
    assert_unavailable(start(&world, &[]), "has no engine");
}

#[test]
fn the_tools_start_a_review_that_outlives_their_server() {
    let world = world_on("antigravity");
    let ask = |method: &str, params: Value| -> Value {
        let mut client = mcp::Client::of(with_engines(&world, world.foreman_command(&["mcp"])));
        let reply = client.ask(method, params);
        client.server.wait().unwrap();
        reply
    };
    let call =
        |name: &str, arguments: Value| ask("tools/call", json!({"name": name, "arguments": arguments}));
    let answer = |reply: Value| -> Value {
        serde_json::from_str(reply["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
    };

    let tools = ask("tools/list", json!({}));
    let own = tools["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["name"].to_string().contains("review_"));
    let sizes: Vec<_> = own
        .map(|tool| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]}).to_string().len())
        .collect();
    assert!(sizes.len() == 2 && sizes.iter().sum::<usize>() < 1000, "{sizes:?}");

    assert_has(call("review_wait", json!({"id": "a", "for": 1})), &["unknown field `for`"]);
    let short = call("review_start", json!({"reviewer": "security", "prompt": "Look.", "chars": 500}));
    assert_has(short, &[r#""isError":true"#, "unavailable", "pass it whole"]);
    let started = answer(call("review_start", json!({"reviewer": "security", "prompt": "Look."})));
    assert_eq!(answer(call("review_wait", started))["checked"], "the diff");
}

#[test]
fn the_real_codex_reviews_a_story_takes_a_megabyte_and_reports_its_limit() {
    let world = world_on("codex");
    std::os::unix::fs::symlink(installed_by("codex", &[]), world.root.join("bin/codex")).unwrap();
    let [approve, object] =
        [approval(), send_back("Quota exceeded.")].map(|verdict| provider::message(&verdict.to_string()));
    let requests = provider::serve(&world, vec![approve, object, provider::usage_limit(4_102_488_300)]);

    build(&world).expect("shipped", 1);
    assert_eq!(world.stages(), ["architect 1", "developer 1", "tester 1"], "{:?}", world.events("fell_back"));
    let request = requests.try_recv().unwrap();
    assert_eq!(request["model"], "outside-1");
    assert_has(&request["input"], &["gives anyone a way", "# Foreman brief: S-1, security", "+echo hello"]);
    let finding = &request["text"]["format"]["schema"]["properties"]["findings"]["items"];
    assert_eq!(finding["required"], json!(["severity", "rule", "where", "observed", "fix"]));
    assert_eq!(finding["additionalProperties"], false);

    let text = "review it ".repeat(100_000);
    world.write("../review.md", &text);
    let done = review(&world);
    assert_eq!(
        (&done.json["approved"], &done.json["usage"]["output_tokens"]),
        (&json!(false), &json!(7)),
        "{done:?}"
    );
    assert!(requests.try_recv().unwrap()["input"].to_string().contains(&text));

    world.write("../review.md", "Once more.");
    assert_unavailable(review(&world), "hit your usage limit");
    assert_unavailable(start(&world, &[]), "out of quota until 2100-01-01T12:05:00Z");
}
