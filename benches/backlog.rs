//! A run's speed-up with more workers, and its memory over a long night.
#![allow(clippy::unwrap_used)]

#[path = "../tests/stories/support/mod.rs"]
mod support;
mod timing;

use std::process::Stdio;
use std::time::Duration;

use support::*;
use timing::*;

/// The seconds that the run took, and its own process's peak in MiB.
fn run(stories: usize, workers: u32, reply_time: Duration) -> (f64, f64) {
    let world = World::with_backlog(stories, json!({"workers": workers}), |_| String::new());
    world.script_backlog(move |_| {
        std::thread::sleep(reply_time);
        None
    });
    let mut peak_kib = 0.0;
    let time = timed(|| {
        let mut run =
            world.foreman_command(&["run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while let Some(kib) = figure(run.id(), "status", "VmHWM") {
            peak_kib = kib;
            std::thread::sleep(Duration::from_millis(50));
        }
        assert!(run.wait().unwrap().success());
    });
    assert_eq!(world.shipped_on("trunk").len(), stories);
    (time / 1000.0, peak_kib / 1024.0)
}

fn main() {
    if is_wanted("workers") {
        let [one, four] = [1, 4].map(|workers| run(16, workers, Duration::from_secs(2)).0);
        println!(
            "16 stories at 2 s a reply: {one:.1} s on 1 worker, {four:.1} s on 4, {:.2} times faster",
            one / four
        );
    }
    for stories in [10, 100].into_iter().filter(|_| is_wanted("memory")) {
        let (seconds, mib) = run(stories, 4, Duration::ZERO);
        println!(
            "{stories} stories on 4 workers, an instant model: {:.2} s each, at most {mib:.1} MiB",
            seconds / stories as f64
        );
    }
}
