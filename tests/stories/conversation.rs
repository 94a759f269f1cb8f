//! Foreman from inside Claude Code: the installed plugin, its commands and its tools.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::honest::answer;
use crate::support::*;

fn story(arguments: Value) -> Reply {
    Reply::tool("mcp__plugin_foreman_foreman__story", arguments)
}

/// An ordinary conversation, with only what `foreman install` gave it. Foreman is not on its PATH.
fn conversation(world: &World, prompt: &str) -> Command {
    let mut command = world.command(&*CLAUDE);
    command.args(["-p", prompt, "--permission-mode", "dontAsk"]).env("ENABLE_TOOL_SEARCH", "false");
    command
}

fn conversation_results(world: &World) -> Vec<String> {
    world.last("", 0).results
}

fn with_sdk(world: &World, calls: Value) -> Value {
    let modules = installed_by("npm-tool", &["@modelcontextprotocol/sdk@1.32.3"]);
    let mut node = world.command("node");
    let ran = Ran::of(
        node.arg(format!("{REPOSITORY}/tests/stories/sdk-client.mjs"))
            .arg(modules)
            .args([FOREMAN, &calls.to_string()]),
    );
    assert_eq!(ran.code, 0, "{ran:#?}");
    ran.json
}

#[test]
fn from_the_archive_to_a_merged_commit_without_leaving_claude_code() {
    let mut world = World::empty();
    let built = Path::new(FOREMAN).parent().unwrap().display();
    world.sh(&format!("cd ..; mkdir unpacked; tar -xzf \"$('{REPOSITORY}/scripts/package' . '{built}')\" -C unpacked --strip-components 1"));
    world.foreman = world.root.join("unpacked/bin/foreman");
    honest::PROJECT
        .iter()
        .filter(|(path, _)| *path != "foreman.config.json")
        .for_each(|(path, text)| world.write(path, text));
    world.write("Makefile", "test:\n\tsh check.sh\n");
    world.commit("Start");
    assert_eq!(world.foreman(&["install"]).code, 0);

    world.script(|request| turns(request, "", 0, &[Reply::bash("foreman init")]));
    assert_eq!(Ran::of(&mut conversation(&world, "/foreman:init")).code, 0);
    assert_has(world.read("foreman.config.json"), &["make test"]);

    world.script(|request| {
        let question = json!({"summary": "Which language?", "options": [{"label": "English"}, {"label": "Welsh"}]});
        let asks = request.role == "architect" && !request.brief.contains("Answer: Welsh");
        let calls = [
            story(json!({"action": "start", "story": "S-1", "seconds": 3600})),
            story(json!({"action": "list"})),
            story(json!({"action": "answer", "story": "S-1", "option": "Welsh", "note": "Be brief.", "seconds": 3600})),
            story(json!({"action": "show", "story": "S-1"})),
        ];
        turns(request, "", 0, &calls).or(asks.then(|| answer(honest::plan(), json!({"buildable": false, "owner_question": question}))))
    });
    assert_eq!(Ran::of(&mut conversation(&world, "/foreman:story S-1")).code, 0);
    assert_has(&world.last("", 0).body, &["The story to build: S-1"]);
    let results = conversation_results(&world);
    assert_has(&results[0], &["S-1 is blocked", "Which language?", "2. Welsh"]);
    assert_has(&results[1], &["Waiting on you", "Which language?"]);
    assert_has(&results[2], &["S-1 shipped as"]);
    assert_has(&results[3], &["red on the base; green after", "passed: make test"]);
    assert_has(world.last("developer", 1).brief, &["Be brief."]);
    assert_eq!(world.sh("git log -1 --format=%s"), "Add a greeting");

    for _ in 0..2 {
        assert_eq!(world.foreman(&["install", "--remove"]).code, 0);
    }
    assert_lacks(Ran::of(world.command(&*CLAUDE).args(["plugin", "list", "--json"])).stdout, &["foreman@"]);
}

#[test]
fn a_story_goes_on_when_its_conversation_is_killed() {
    let world = World::new();
    assert_eq!(world.foreman(&["install"]).code, 0);
    let go = world.root.join("go");
    world.script(move |request| {
        if request.role == "architect" {
            wait_until("the conversation is gone", || go.exists());
        }
        turns(request, "", 0, &[story(json!({"action": "start", "story": "S-1", "seconds": 3600}))])
    });
    let mut claude = conversation(&world, "/foreman:story S-1").stdout(Stdio::null()).spawn().unwrap();
    wait_until("the architect is at work", || world.stages().contains(&"architect 1".into()));
    assert_eq!(world.foreman(&["show", "S-1", "--json"]).json["outcome"], "running");
    signal(&claude, "TERM");
    claude.wait().unwrap();
    world.write("../go", "");
    wait_until("the story has shipped and all is quiet", || {
        world.has("greet.sh") && world.processes().is_empty()
    });
}

#[test]
fn an_agent_called_by_hand_gets_its_checks_and_traits_and_the_conversation_stays_light() {
    let world = World::new();
    world.write(".claude/foreman/traits/security.md", "Distrust every header.");
    assert_eq!(world.foreman(&["install"]).code, 0);
    let is_reviewer = |request: &Request| request.system().contains("Follow each untrusted value");
    world.script(move |request| {
        let call = json!({"subagent_type": "foreman:security-reviewer", "description": "Review", "prompt": "Go", "run_in_background": false});
        turns(request, "", 0, &[if is_reviewer(request) { Reply::checks(json!({"changed": true})) } else { Reply::tool("Agent", call) }])
    });
    assert_eq!(
        Ran::of(
            conversation(&world, "hello").args(["--allowedTools", "mcp__plugin_foreman_foreman__checks"])
        )
        .code,
        0
    );
    let requests = world.model.requests();
    let reviewer = requests.iter().rfind(|request| is_reviewer(request)).unwrap();
    assert_has(&reviewer.body, &["Distrust every header.", "`sh check.sh` (always)", "called by hand"]);
    assert_has(&reviewer.results[0], &["passed: sh check.sh"]);

    let mut first = requests[0].body.clone();
    let is_ours = |tool: &&Value| tool["name"].as_str().unwrap().contains("foreman");
    let tools = first["tools"].as_array().unwrap().iter().filter(is_ours);
    let tools: Vec<_> = tools
        .map(|tool| json!([tool["name"], tool["description"], tool["input_schema"]]).to_string().len())
        .collect();
    assert!(tools.len() >= 4 && tools.iter().sum::<usize>() <= 6000, "{tools:?}");
    first["tools"].as_array_mut().unwrap().retain(|tool| !is_ours(&tool));
    let rest = first.to_string();
    let mentions: Vec<_> = rest.split("\\n").filter(|line| line.to_lowercase().contains("foreman")).collect();
    assert!(
        mentions.concat().len() <= 1500 && mentions.iter().all(|line| line.contains("- foreman:")),
        "{mentions:#?}"
    );
}

#[test]
fn a_plugin_left_by_an_older_foreman_is_noticed_and_brought_up_to_date() {
    let world = World::new();
    assert_eq!(world.foreman(&["install"]).code, 0);
    let agents = "../home/.local/state/foreman/marketplace/plugin/agents";
    let current = world.read(&format!("{agents}/tester.md"));
    world.write(&format!("{agents}/tester.md"), &current.replace("You find out", "You once found out"));
    world.write(&format!("{agents}/retired.md"), &current.replace("name: tester", "name: retired"));
    assert_has(world.foreman(&["doctor"]).stdout, &["it is stale", "fix: run `foreman install`"]);

    world.script(|request| turns(request, "", 0, &[story(json!({"action": "list"}))]));
    assert_eq!(Ran::of(&mut conversation(&world, "/foreman:status")).code, 0);
    assert_has(&conversation_results(&world)[0], &["S-1 (ready)", "/reload-plugins"]);
    assert!(
        world.read(&format!("{agents}/tester.md")) == current && !world.has(&format!("{agents}/retired.md"))
    );
}

#[test]
fn the_official_sdk_can_use_every_tool_and_is_told_what_to_change() {
    let world = World::new();
    world.write("stories/S-2.md", "---\ndepends_on: S-1\n---\n");
    world.script(|request| {
        let asks = [Reply::answer(json!({"summary": "", "question": "Of what?"}))];
        turns(request, "worker", 1, &asks)
            .or((request.role == "developer").then(|| Reply::bash("echo begun > README.md; sleep 611")))
    });
    let calls = json!([
        [["settings", {"action": "set", "key": "rounds", "value": 2, "team": true}], false, "rounds = 2  (team)"],
        [["settings", {"action": "list", "group": "models"}], false, "roles.tester.model"],
        [["settings", {"action": "set", "key": "rounds", "value": "99"}], true, "from 1 to 10"],
        [["settings", {"action": "get"}], true, "needs `key`"],
        [["traits", {"action": "add", "role": "tester", "text": "Try it twice."}], false, "tester.md"],
        [["traits", {"action": "show", "role": "tester"}], false, "Try it twice."],
        [["traits", {"action": "show", "role": "tester", "verbose": true}], true, "unknown field `verbose`"],
        [["checks", {}], false, "passed: sh check.sh"],
        [["story", {"action": "begin"}], true, "`start`"],
        [["story", {"action": "start", "story": "S-9"}], true, "no story `S-9`"],
        [["story", {"action": "start", "story": "S-2"}], false, "depends on S-1"],
        [["story", {"action": "stop", "story": "S-1"}], true, "has not been started"],
        [["story", {"action": "start", "story": "S-1", "seconds": 0}], false, "S-1 is running"],
        [["story", {"action": "wait", "story": "S-1", "seconds": 1}], false, "S-1 is running"],
        [["story", {"action": "list"}], false, "S-1 is running"],
        [["story", {"action": "stop", "story": "S-1"}], false, "stopped on request"],
        [["story", {"action": "plan"}], false, "2. S-2"],
        [["story", {"action": "run", "until": "soon"}], true, "such as 07:00"],
        [["story", {"action": "run", "count": 1, "until": "8h"}], false, "The run has started"],
        [["story", {"action": "stop", "now": true}], false, "foreman run"],
        [["story", {"action": "undo", "story": "S-1"}], true, "no commit of S-1"],
        [["job", {"action": "run", "label": "one", "command": "foreman job progress half; echo said; sleep 611"}], false, "running"],
        [["job", {"action": "wait", "id": "one", "seconds": 5}], false, "one: half"],
        [["job", {"action": "stop", "id": "one"}], false, "stopped on request"],
        [["job", {"action": "logs", "id": "one"}], false, "logs/jobs/one-"],
        [["task", {"action": "start", "text": "Think", "label": "two", "flow": "both"}], false, "running"],
        [["task", {"action": "wait", "flow": "both", "seconds": 200}], false, "both  blocked"],
        [["task", {"action": "stop", "id": "two"}], false, "stopped on request"],
        [["progress", {"step": "idle"}], true, "only a background task"],
    ]);
    let calls = calls.as_array().unwrap();
    let seen = with_sdk(&world, calls.iter().map(|call| call[0].clone()).collect());
    for (call, result) in calls.iter().zip(seen["results"].as_array().unwrap()) {
        assert_eq!(result["failed"], call[1], "{call} gave {result}");
        assert_has(result["text"].as_str().unwrap(), &[call[2].as_str().unwrap()]);
    }
    assert_has(&seen["results"][13]["progress"], &["S-1: ", "spent"]);
    for tool in seen["tools"].as_array().unwrap() {
        assert!(
            tool["inputSchema"]["additionalProperties"] == false
                && tool["annotations"]["readOnlyHint"].is_boolean(),
            "{tool}"
        );
    }
    world.wait_until_quiet();
}
