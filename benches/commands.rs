//! Each short command, MCP tool and hook, on a project and on one ten times its size.
#![allow(clippy::unwrap_used)]

#[path = "../tests/stories/support/mod.rs"]
mod support;
mod timing;

use std::fs::File;
use std::path::Path;

use support::chat::Chat;
use support::mcp::Client;
use support::*;
use timing::*;

const RUNS: usize = 15;
const SIZES: [usize; 2] = [300, 3000];

/// Commands with a semicolon between are timed together, since the second ends or undoes the first.
const COMMANDS: &str = "--help
completions bash
init
doctor
stories
status
run --dry-run
stop
show S-1
verify S-1
workflow-args S-2
checks
checks --changed
checks --all --reuse
checks --recorded
decide list
report
learn
learn list
traits show tester
traits add architect Be brief.
settings list
settings schema
settings get rounds
settings set rounds 4; settings reset rounds
guard explain ls
job run --label short true; job wait short
job list
job logs first
job stop first
task list
flow list
flow wait nightly
monitor
alert test
task start --label short Nothing; task wait short
task stop short
install; install --remove
demo";

fn tools() -> [(&'static str, Value); 17] {
    [
        ("checks", json!({"changed": true})),
        ("checks", json!({"reuse": true})),
        ("traits", json!({"action": "show", "role": "tester"})),
        ("traits", json!({"action": "add", "role": "architect", "text": "Be brief."})),
        ("settings", json!({"action": "list"})),
        ("settings", json!({"action": "get", "key": "rounds"})),
        ("settings", json!({"action": "set", "key": "rounds", "value": "4"})),
        ("settings", json!({"action": "reset", "key": "rounds"})),
        ("story", json!({"action": "list"})),
        ("story", json!({"action": "plan"})),
        ("story", json!({"action": "show", "story": "S-1"})),
        ("story", json!({"action": "wait", "story": "S-1"})),
        ("job", json!({"action": "list"})),
        ("job", json!({"action": "run", "command": "true"})),
        ("job", json!({"action": "wait", "id": "first"})),
        ("job", json!({"action": "logs", "id": "first"})),
        ("task", json!({"action": "list"})),
    ]
}

/// `size` open stories, as many shipped ones and past jobs, and five times as many files and commits.
fn project(size: usize) -> World {
    let world = World::with_backlog(size, json!({"checks": [{"run": "true"}]}), |n| match n % 4 {
        0 => format!("depends_on: S-{}", n - 1),
        _ => String::new(),
    });
    (0..size * 5)
        .for_each(|n| world.write(&format!("src/{}/file{n}.txt", n / 40), &format!("line {n}\n").repeat(40)));
    (0..size).for_each(|n| {
        world.write(
            &format!("stories/done/H-{n}.md"),
            &honest::STORY.replace("S-1", &format!("H-{n}")).replace("todo", "done"),
        )
    });
    world.script_backlog(script);
    world.sh("git config gc.auto 0");
    world.commit("Grow");
    let commit = |n| {
        let trailer = if n % 5 == 0 { format!("\n\nForeman-Story: H-{}", n / 5) } else { String::new() };
        format!(
            "commit refs/heads/trunk\ncommitter O <o@example.com> {} +0000\ndata <<END\nChange {n}{trailer}\nEND\n",
            1_700_000_000 + n
        )
    };
    let head = world.sh("git rev-parse HEAD");
    let commits: String = (0..size * 5).map(commit).collect();
    world.write("../commits", &format!("reset refs/heads/trunk\nfrom {head}\n{commits}"));
    world.sh("git fast-import --quiet < ../commits && git gc --quiet");
    world.build().expect("shipped", 1);
    world.foreman(&["job", "run", "--label", "first", "--flow", "nightly", "echo done"]);
    world.foreman(&["job", "wait", "first"]);
    copy_history(&world.project.join(".foreman/foreman.db"), size);
    world
}

/// Copies of the one real story and job, as of two days ago.
fn copy_history(database: &Path, size: usize) {
    let copies =
        format!("(WITH n(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM n LIMIT {size}) SELECT n FROM n)");
    let script = format!(
        "INSERT INTO events (story, at_ms, kind, body)
            SELECT 'H-' || n, at_ms - 172800000, kind, replace(body, 'S-1', 'H-' || n) FROM {copies}, events ORDER BY n, id;
         INSERT INTO stories (story, title, standing, rounds, cost_usd, started_ms, updated_ms)
            SELECT 'H-' || n, title, standing, rounds, cost_usd, started_ms - 172800000, updated_ms - 172800000 FROM {copies}, stories;
         INSERT INTO work SELECT 'old-' || n, kind, 'old', 'flow-' || (n / 10), 0,
            json_set(body, '$.id', 'old-' || n, '$.label', 'old', '$.flow', 'flow-' || (n / 10), '$.is_history', json('true'))
            FROM {copies}, work WHERE kind = 'job';"
    );
    rusqlite::Connection::open(database).unwrap().execute_batch(&script).unwrap();
}

/// `time` is given 0 for the small project and 1 for the large.
fn row(name: &str, mut time: impl FnMut(usize) -> f64) {
    if is_wanted(name) {
        let [floor, small, large] = medians(RUNS, || [time_nothing(), time(0), time(1)]);
        println!("{name:46} {small:7.1} {large:7.1} {:7.1} {:7.1}", small / floor, large / small);
    }
}

fn time_hook(world: &World, program: &str, arguments: &[&str], in_a_stage: bool) -> f64 {
    let mut command = world.command(Path::new(FOREMAN).with_file_name(program));
    if in_a_stage {
        command.env(
            "FOREMAN_STAGE",
            world.sh("ls ~/.local/state/foreman/worktrees/*/w1.notes/stage-developer.json"),
        );
    }
    time_command(command.args(arguments).stdin(File::open(world.root.join("event")).unwrap()))
}

/// Ships S-1 again afterwards, for the next run to undo.
fn time_undo(world: &World) -> f64 {
    let time = time_command(&mut world.foreman_command(&["undo", "S-1"]));
    world.build().expect("shipped", 1);
    time
}

/// Answers a question that the story's architect has just asked.
fn time_answer(world: &World, story: &str) -> f64 {
    world.foreman(&["build", story, "--json"]).expect("blocked", 0);
    time_command(&mut world.foreman_command(&["decide", "answer", story, "1"]))
}

fn script(request: &Request) -> Option<Reply> {
    let question = json!({"summary": "Which?", "recommendation": "This", "explanation": "The story does not say.",
        "options": [{"label": "This", "hint": ""}, {"label": "That", "hint": ""}]});
    let blocked = json!({"buildable": false, "blocker": "It is undecided.", "owner_question": question});
    match request.role.as_str() {
        "worker" => Some(Reply::answer(json!({"summary": "Done."}))),
        "architect" if request.story != "S-1" => Some(backlog::plan(&request.story, blocked)),
        _ => None,
    }
}

fn main() {
    let worlds = SIZES.map(project);
    let _chats = worlds.each_ref().map(Chat::hearing);
    println!("Medians of {RUNS} interleaved runs, with {SIZES:?} open stories");
    println!("{:46} {:>7} {:>7} {:>7} {:>7}", "", "small", "large", "x true", "growth");
    row("git status, for scale", |which| time_command(worlds[which].command("git").arg("status")));
    for line in COMMANDS.lines() {
        row(line, |which| {
            let words = line.split("; ").map(|command| command.split(' ').collect::<Vec<_>>());
            words.map(|words| time_command(&mut worlds[which].foreman_command(&words))).sum()
        });
    }
    let mut clients = worlds.each_ref().map(|world| Client::of(world.foreman_command(&["mcp"])));
    for (tool, arguments) in tools() {
        let about =
            arguments["action"].as_str().or(arguments.as_object().unwrap().keys().next().map(String::as_str));
        row(&format!("tool {tool} {}", about.unwrap()), |which| {
            timed(|| {
                let reply = clients[which].call(tool, arguments.clone());
                assert_eq!(reply["result"]["isError"], false, "{reply}");
            })
        });
    }
    for world in &worlds {
        let event = json!({"agent_type": "foreman:builder", "cwd": world.project, "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_input": {"command": "grep -rn line src | head"}});
        world.write("../event", &event.to_string());
    }
    row("foreman-guard", |which| time_hook(&worlds[which], "foreman-guard", &[], false));
    row("foreman-brief", |which| time_hook(&worlds[which], "foreman-brief", &[], false));
    row("foreman-confine", |which| time_hook(&worlds[which], "foreman-confine", &["--exec", "true"], true));
    row("undo", |which| time_undo(&worlds[which]));
    let mut unstarted = (5..).step_by(4).map(|n| format!("S-{n}"));
    row("decide answer", |which| time_answer(&worlds[which], &unstarted.next().unwrap()));
}
