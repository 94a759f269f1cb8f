//! A run's progress: one line for each thing that happens to a story.

use foreman_engine::pipeline::{Progress, describe};
use foreman_engine::time::now_on_the_clock;
use foreman_engine::words::truncated;

use crate::print::note;

pub fn log_line(story: &str, progress: Progress) {
    let line = match progress {
        Progress::Warning(warning) => Some(format!("warning: {warning}")),
        Progress::Doing { what, .. } if story.is_empty() => Some(what.into()),
        Progress::Recorded(event, state) => describe(event, state).map(|(_, line)| line),
        _ => None,
    };
    line.iter().for_each(|line| note(&format!("{}  {story:8} {}", now_on_the_clock(), truncated(line, 240))));
}
