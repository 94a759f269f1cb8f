//! A story's time beside that of the bare `claude` runs on its critical path.

#![allow(clippy::unwrap_used)]

#[path = "../tests/stories/support/mod.rs"]
mod support;
mod timing;

use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};

use foreman_engine::agent::answers::{Build, Plan, Review, Verdict, schema};
use support::*;
use timing::*;

const SIZES: [usize; 2] = [2000, 20_000];
const RUNS: usize = 15;

fn project(files: usize) -> World {
    let world = World::new();
    (0..files)
        .for_each(|n| world.write(&format!("src/{}/file{n}.txt", n % 50), &format!("line {n}\n").repeat(40)));
    world.configure(json!({"checks": [{"run": "true"}, {"run": "true # lint"}, {"run": "true # types"}]}));
    world.sh("git repack -adq");
    world
}

/// The same agent and model, with the plugin's guard and tools but no pipeline around it.
fn start_bare(world: &World, role: &str, agent: &str, schema: &str) -> Child {
    let programs = Path::new(FOREMAN).parent().unwrap().display();
    let mut command = world.command(&*CLAUDE);
    command.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    command.args([
        "-p",
        "--output-format",
        "stream-json",
        "--verbose",
        "--permission-mode",
        "dontAsk",
        "--allowedTools",
        "Bash",
    ]);
    command.args([
        "--plugin-dir",
        &format!("{REPOSITORY}/plugin"),
        "--agent",
        &format!("foreman:{agent}"),
        "--json-schema",
        schema,
    ]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    writeln!(child.stdin.take().unwrap(), "# Foreman brief: S-1, {role}, round 1").unwrap();
    child
}

fn bare_runs(world: &World) {
    let phases = [
        vec![("architect", "architect", schema::<Plan>())],
        vec![("developer", "builder", schema::<Build>())],
        vec![("tester", "tester", schema::<Verdict>())],
        vec![
            ("compliance", "compliance-reviewer", schema::<Review>()),
            ("security", "security-reviewer", schema::<Review>()),
        ],
    ];
    for phase in phases {
        let children: Vec<_> =
            phase.iter().map(|(role, agent, schema)| start_bare(world, role, agent, schema)).collect();
        children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    }
}

fn time_story(world: &World, id: &str) -> f64 {
    world.write(&format!("stories/{id}.md"), &honest::STORY.replace("S-1", id));
    world.sh("git rm -q --ignore-unmatch greet.sh tests/greet_test.sh");
    world.commit("Next story");
    timed(|| drop(world.foreman(&["build", id, "--json"]).expect("shipped", 1)))
}

fn compare(files: usize) {
    let (bare, world) = (project(files), project(files));
    let mut run = 0;
    let medians = medians(RUNS, || {
        run += 1;
        world.sh("rm -rf ../home/.local/state/foreman/worktrees; git worktree prune");
        [
            timed(|| bare_runs(&bare)),
            time_story(&world, &format!("N-{run}")),
            time_story(&world, &format!("W-{run}")),
        ]
    });
    println!("{files} files, an instant model, three no-op checks; medians of {RUNS} interleaved runs");
    for (name, median) in
        ["bare claude runs", "story, new worktree", "story, warm worktree"].iter().zip(medians)
    {
        println!("{name:22} {median:5.0} ms  {:.2}x", median / medians[0]);
    }
}

fn main() {
    SIZES.into_iter().for_each(compare);
}
