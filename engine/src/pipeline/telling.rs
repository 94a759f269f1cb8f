//! Events and states in words, for every front end.

use serde::Serialize;

use super::{Ending, Event, State, Step, next};
use crate::models::RanOn;
use crate::words::{count, short};

/// How a piece of news is to be taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Bad,
    Warn,
    Busy,
    #[default]
    Quiet,
}

impl Tone {
    pub(crate) fn of(has_passed: bool) -> Self {
        if has_passed { Self::Good } else { Self::Bad }
    }
}

/// `None` for what is only bookkeeping. `state` is the one that the event led to.
pub fn describe(event: &Event, state: &State) -> Option<(Tone, String)> {
    Some(match event {
        Event::Started { .. } => (Tone::Busy, format!("started: {}", state.setup.story.title)),
        Event::Resumed { .. } => (Tone::Busy, "taken up again".into()),
        Event::StageEnded { role, round, usage, ending, .. } => {
            let (tone, result) = result_of(role, ending, state);
            let model = RanOn::of(&state.setup.config, role, usage).map(|model| format!(" on {model}"));
            let model = model.unwrap_or_default();
            (tone, format!("{role}{model}, round {round}, ${:.2}: {result}", usage.cost_usd))
        }
        Event::GateRan { report } => match report.findings.first() {
            Some(finding) => (Tone::Bad, format!("gate failed: {}", finding.rule)),
            None if report.flags.is_empty() => (Tone::Good, "gate passed".into()),
            None => (Tone::Good, format!("gate passed, with {}", count(report.flags.len(), "flag"))),
        },
        Event::BaseMerged { conflicts, .. } if !conflicts.is_empty() => {
            (Tone::Warn, format!("conflicts with the base in {}", conflicts.join(", ")))
        }
        Event::FellBack { line, .. } => (Tone::Warn, line.clone()),
        Event::Asked { question } => (Tone::Warn, format!("waiting on you: {}", question.summary)),
        Event::Deferred { after } => (Tone::Warn, format!("waits for {}", after.join(", "))),
        Event::Pushed { commit } => {
            (Tone::Quiet, format!("pushed {} to {}", short(commit), state.setup.branch))
        }
        Event::PullRequestOpened { url, .. } => (Tone::Quiet, format!("opened {url}")),
        Event::CiFailed { findings } => (Tone::Bad, format!("sent back: {}", findings.first()?.rule)),
        Event::Awaiting { .. } | Event::Built => (Tone::Quiet, state.standing().describe().into()),
        Event::Shipped { commit, .. } => (Tone::Good, format!("shipped as {}", short(commit))),
        Event::Stopped { why } => (Tone::Warn, format!("stopped: {why}")),
        _ => return None,
    })
}

/// How a stage ended. The state's judgement also holds what Foreman drew from a verdict's gaps.
pub fn result_of(role: &str, ending: &Ending, state: &State) -> (Tone, String) {
    match ending {
        Ending::Designed { objections, .. } if !objections.is_empty() => (Tone::Bad, objections.join(" ")),
        Ending::Designed { plan, .. } if plan.buildable => {
            (Tone::Good, format!("planned {} for {}", count(plan.files.len(), "file"), state.builder()))
        }
        Ending::Designed { .. } => (Tone::Bad, "cannot be built now".into()),
        Ending::Built(build) => match build.blocked_by() {
            Some(why) => (Tone::Bad, why.into()),
            None => (Tone::Good, build.summary.clone()),
        },
        Ending::Judged(_) => {
            let findings = state
                .rounds
                .last()
                .and_then(|round| round.judgements.get(role))
                .map_or(&[][..], |judged| &judged.findings);
            match findings.iter().find(|finding| finding.stops()) {
                Some(first) => (
                    Tone::Bad,
                    format!("sent back with {}: {}", count(findings.len(), "finding"), first.observed),
                ),
                None if findings.is_empty() => (Tone::Good, "approved".into()),
                None => (Tone::Good, format!("approved with {}", count(findings.len(), "minor finding"))),
            }
        }
        Ending::Silent(why) => (Tone::Bad, format!("did not report: {why}")),
        Ending::Stalled(why) => (Tone::Bad, why.clone()),
        Ending::OverBudget => (Tone::Bad, "stopped at the budget".into()),
        Ending::Interrupted(_) => (Tone::Warn, "cut short, at no cost in rounds".into()),
    }
}

impl State {
    /// What is being done to a story that is being built.
    pub fn activity(&self) -> String {
        let mut at_work: Vec<_> = self
            .sessions
            .iter()
            .filter_map(|(role, session)| Some(format!("{role} (round {})", session.running?)))
            .collect();
        at_work.sort();
        let doing = match next(self) {
            _ if !at_work.is_empty() => format!("at work: {}", at_work.join(", ")),
            Step::CheckBase => "checking the base".into(),
            Step::Commit | Step::Gate => format!("in the gate (round {})", self.builds()),
            Step::Ship => "shipping".into(),
            _ if self.awaiting.is_some() => self.standing().describe().into(),
            _ => "between stages".into(),
        };
        format!("{doing}, ${:.2} spent", self.cost_usd)
    }
}
