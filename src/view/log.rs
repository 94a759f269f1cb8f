//! A run's progress: one line for each thing that happens to a story.

use foreman_engine::pipeline::{Event, Progress, State};
use foreman_engine::time::now_on_the_clock;
use foreman_engine::words::{count, short, truncated};

use super::live::result_of;
use crate::print::note;

pub fn log_line(story: &str, progress: Progress) {
    let line = match progress {
        Progress::Warning(warning) => Some(format!("warning: {warning}")),

        Progress::Doing { what, .. } if story.is_empty() => Some(what.into()),
        Progress::Recorded(event, state) => describe(event, state),
        _ => None,
    };
    line.iter().for_each(|line| note(&format!("{}  {story:8} {}", now_on_the_clock(), truncated(line, 240))));
}

pub(super) fn describe(event: &Event, state: &State) -> Option<String> {
    Some(match event {
        Event::Started { .. } => format!("started: {}", state.setup.story.title),
        Event::Resumed { .. } => "taken up again".into(),
        Event::StageEnded { role, round, usage, ending, .. } => {
            format!("{role}, round {round}, ${:.2}: {}", usage.cost_usd, result_of(role, ending, state).1)
        }
        Event::GateRan { report } => match report.findings.first() {
            Some(finding) => format!("gate failed: {}", finding.rule),
            None => format!("gate passed, with {}", count(report.flags.len(), "flag")),
        },
        Event::BaseMerged { conflicts, .. } if !conflicts.is_empty() => {
            format!("conflicts with the base in {}", conflicts.join(", "))
        }
        Event::FellBack { line, .. } => line.clone(),
        Event::Asked { question } => format!("waiting on you: {}", question.summary),
        Event::Deferred { after } => format!("waits for {}", after.join(", ")),
        Event::Pushed { commit } => format!("pushed {} to {}", short(commit), state.setup.branch),
        Event::PullRequestOpened { url, .. } => format!("opened {url}"),
        Event::CiFailed { findings } => format!("sent back: {}", findings.first()?.rule),
        Event::Awaiting { .. } | Event::Built => state.standing().describe().into(),
        Event::Shipped { commit } => format!("shipped as {}", short(commit)),
        Event::Stopped { reason, .. } => format!("stopped: {reason}"),
        _ => return None,
    })
}
