//! Many jobs at once, an idle supervisor, and the monitor's pass.
#![allow(clippy::unwrap_used)]

#[path = "../tests/stories/support/mod.rs"]
mod support;
mod timing;

use std::process::Stdio;
use std::time::Duration;

use support::chat::Chat;
use support::*;
use timing::*;

const AT_ONCE: usize = 200;
const ENTRIES: usize = 1000;
const IDLE_SECONDS: u64 = 10;

fn start_at_once(world: &World, count: usize, command: &[&str]) -> Vec<Value> {
    let start = |n| {
        let mut starter = world.foreman_command(&["job", "run", "--json", "--flow", "all"]);
        starter
            .args(["--label", &format!("n{n}"), "--"])
            .args(command)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let starters: Vec<_> = (0..count).map(start).collect();
    starters.into_iter().map(|starter| Ran::from(starter.wait_with_output().unwrap()).json).collect()
}

fn supervisor_of(job: &Value) -> u32 {
    figure(job["pid"].as_u64().unwrap() as u32, "status", "PPid").unwrap() as u32
}

fn many_at_once() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    let gate = std::fs::File::create(world.root.join("gate")).unwrap();
    gate.lock().unwrap();
    let mut jobs = Vec::new();
    let starting = timed(|| jobs = start_at_once(&world, AT_ONCE, &["flock", "--shared", "../gate", "true"]));
    let supervisors: Vec<_> = jobs.iter().map(supervisor_of).collect();
    let each = |file: &str, name: &str| -> Vec<_> {
        supervisors.iter().map(|pid| figure(*pid, file, name).unwrap()).collect()
    };
    let wakings = || each("status", "voluntary_ctxt_switches").iter().sum::<f64>();
    std::thread::sleep(Duration::from_secs(1));
    let before = wakings();
    std::thread::sleep(Duration::from_secs(IDLE_SECONDS));
    let most_mib = |file, name| each(file, name).into_iter().fold(0.0, f64::max) / 1024.0;
    println!(
        "An idle supervisor: {:.1} MiB resident, {:.1} MiB of it its own; {AT_ONCE} of them woke {} times in {IDLE_SECONDS} s",
        most_mib("status", "VmRSS"),
        most_mib("status", "RssAnon"),
        wakings() - before
    );

    let ending = timed(|| {
        drop(gate);
        wait_until("every alert has come", || chat.texts("] done").len() >= AT_ONCE);
    });
    wait_until("nothing is left running", || world.processes().is_empty());
    let records = world.foreman(&["job", "list", "--json"]).json;
    let done = records.as_array().unwrap().iter().filter(|job| job["status"] == "done").count();
    let alerted = (0..AT_ONCE).filter(|n| chat.texts(&format!("[n{n}] done")).len() == 1).count();
    println!(
        "{AT_ONCE} jobs at once: started in {starting:.0} ms, ended and alerted in {ending:.0} ms; \
         {done} recorded as done, {alerted} alerted exactly once"
    );
}

fn time_pass(world: &World, what: &str, options: &[&str]) {
    let mut pass = world.foreman_command(&[&["monitor", "--json"], options].concat());
    assert_eq!(Ran::of(&mut pass).json["watched"], ENTRIES);
    let [floor, time] = medians(31, || [time_nothing(), time_command(&mut pass)]);
    println!("A pass over {ENTRIES} {what}: {time:.1} ms, {:.0} times /bin/true", time / floor);
}

fn passes() {
    let world = World::new();
    let batches = (0..ENTRIES / 50).flat_map(|_| start_at_once(&world, 50, &["sleep", "600"]));
    let jobs: Vec<_> = batches.collect();
    time_pass(&world, "running jobs", &[]);
    let supervisor = supervisor_of(&jobs[0]);
    world.sh(&format!("kill -9 {supervisor}"));
    wait_until("it has died", || figure(supervisor, "status", "VmRSS").is_none());
    let noticed = world.foreman(&["monitor", "--json"]).json["noticed"].as_array().unwrap().len();
    println!("Crashes noticed by the next pass: {noticed} of 1");
    drop(world);

    let world = World::new();
    for n in 0..ENTRIES {
        let file = json!({"run_id": n.to_string(), "label": "other", "status": "running", "step": "at work", "progress": 5});
        world.write(&format!("../other/{n}.json"), &file.to_string());
    }
    time_pass(&world, "files of another tool", &["--dir", "../other"]);
}

fn main() {
    many_at_once();
    passes();
}
