//! What the live rows say of an event.

use foreman_config::RoleKind;
use foreman_engine::pipeline::{Event, State, Tone, describe};
use foreman_engine::words::{count, short};

pub fn stage_of(role: &str, state: &State) -> &'static str {
    match state.kind_of(role) {
        Some(RoleKind::Architect) => "design",
        Some(RoleKind::Builder) => "build",
        Some(RoleKind::Tester) => "test",
        _ => "review",
    }
}

pub fn standing(state: &State) -> String {
    format!("{} of {} builds made, ${:.2} spent,", state.builds(), state.build_cap(), state.cost_usd)
}

/// How one of Foreman's own steps ended, if the event ends one.
pub fn step_result(event: &Event, state: &State) -> Option<(Tone, String)> {
    Some(match event {
        Event::BaseChecked { results, .. } => {
            match results.iter().filter(|result| !result.passed()).count() {
                0 => (Tone::Good, format!("green: {}", count(results.len(), "check"))),
                failed => (Tone::Bad, format!("red: {} failed", count(failed, "check"))),
            }
        }
        Event::GateRan { report } if report.passed() => {
            let (checks, proofs) = (count(report.checks.len(), "check"), count(report.proofs.len(), "proof"));
            (Tone::Good, format!("passed: {checks}, {proofs}, {}", count(report.flags.len(), "flag")))
        }
        Event::GateRan { report } => {
            let rules: Vec<_> = report.findings.iter().map(|finding| finding.rule.as_str()).collect();
            (Tone::Bad, rules.join("; "))
        }
        Event::CommitRefused { reason } => (Tone::Bad, reason.clone()),
        Event::Shipped { commit, .. } => {
            (Tone::Good, format!("{} is at {}", state.setup.base_branch, short(commit)))
        }
        _ => return None,
    })
}

/// Lines that belong to no row, each with its label.
pub fn remarks(event: &Event, state: &State) -> Vec<(Tone, &'static str, String)> {
    vec![match event {
        Event::GateRan { report } if report.passed() => {
            return report.flags.iter().map(|flag| (Tone::Warn, "flag", flag.to_string())).collect();
        }
        Event::FellBack { line, .. } => (Tone::Warn, "warning", line.clone()),
        Event::TreeChecked { changed, .. } if !changed.is_empty() => {
            (Tone::Warn, "put back", format!("a read-only agent changed {}", changed.join(", ")))
        }
        Event::BaseMerged { base, conflicts, .. } => {
            let conflicts = count(conflicts.len(), "conflict");
            (Tone::Warn, "base", format!("moved to {}; merged with {conflicts}", short(base)))
        }
        Event::Resumed { .. } => (Tone::Busy, "resuming", standing(state).trim_end_matches(',').into()),
        Event::Pushed { .. }
        | Event::PullRequestOpened { .. }
        | Event::Awaiting { .. }
        | Event::CiFailed { .. } => (Tone::Busy, "ship", describe(event, state).unwrap_or_default().1),
        Event::Unshipped => (Tone::Warn, "base", "no longer has this story's commit".into()),
        Event::Adopted { commit, .. } => {
            (Tone::Warn, "branch", format!("taking up its commits to {}", short(commit)))
        }
        _ => return Vec::new(),
    }]
}
