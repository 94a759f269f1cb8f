//! What the benchmarks share: interleaved timing, and reading a process's use of the machine.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::process::Command;
use std::time::Instant;

/// In milliseconds.
pub fn timed(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

/// `sample` times each of the things compared once, so that load hits them alike. Its first call only warms the caches.
pub fn medians<const N: usize>(runs: usize, mut sample: impl FnMut() -> [f64; N]) -> [f64; N] {
    let samples: Vec<_> = (0..=runs).map(|_| sample()).collect();
    std::array::from_fn(|which| {
        let mut times: Vec<_> = samples[1..].iter().map(|sample| sample[which]).collect();
        times.sort_by(f64::total_cmp);
        times[runs / 2]
    })
}

pub fn time_command(command: &mut Command) -> f64 {
    timed(|| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{command:?}: {output:?}");
    })
}

pub fn time_nothing() -> f64 {
    time_command(&mut Command::new("/bin/true"))
}

/// A figure from one of the process's files in /proc. `None` once it has ended.
pub fn figure(pid: u32, file: &str, name: &str) -> Option<f64> {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1)?.parse().ok())
}

/// The arguments that pick a part of a benchmark.
pub fn is_wanted(name: &str) -> bool {
    let filters: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}
