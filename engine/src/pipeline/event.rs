//! The facts that make up a story's history. They are stored, so a released shape never changes.

use std::path::PathBuf;

use foreman_config::EngineName;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Setup;
use crate::agent::answers::{Build, Finding, Plan, Verdict};
use crate::agent::{Denial, Usage};
use crate::checks::CheckResult;
use crate::decision::Question;
use crate::error::Stop;
use crate::gate::GateReport;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    Started {
        setup: Box<Setup>,
        base: String,
    },
    /// Picked up again. It has a setup if the story, config or traits were read anew and differ.
    Resumed {
        setup: Option<Box<Setup>>,
    },
    /// `--start-at fix`.
    FixRequested {
        findings: Vec<Finding>,
    },
    /// The branch has commits that Foreman did not make. `base` is where they left the base.
    Adopted {
        commit: String,
        base: String,
    },
    /// Unfinished work was committed to the branch, without hooks.
    Parked {
        commit: String,
    },
    BaseChecked {
        results: Vec<CheckResult>,
        litter: Vec<String>,
    },
    BaseMerged {
        base: String,
        commit: String,
        conflicts: Vec<String>,
        plan_is_stale: bool,
    },
    StageStarted {
        role: String,
        round: u32,
        /// Empty for a stage on an outside engine.
        session: String,
        worktree: PathBuf,
    },
    Denied {
        role: String,
        denial: Denial,
    },
    /// A reviewer's engine gave no verdict, so its own agent runs. This ends the engine's stage, if one began.
    FellBack {
        role: String,
        engine: EngineName,
        line: String,
    },
    StageEnded {
        role: String,
        round: u32,
        usage: Usage,
        ending: Ending,
        refused_writes: Vec<String>,
    },
    /// The worktree was put back after a read-only phase.
    TreeChecked {
        changed: Vec<String>,
        strays: Vec<String>,
    },
    Committed {
        commit: String,
        files: Vec<String>,
    },
    CommitRefused {
        reason: String,
    },
    GateRan {
        report: GateReport,
    },
    Asked {
        question: Question,
    },
    Answered {
        option: String,
        note: Option<String>,
    },
    /// The question no longer stands, since what it was about has changed.
    Withdrawn,
    /// The architect finds that these stories must ship first. It is designed again once they have.
    Deferred {
        after: Vec<String>,
    },
    /// The story's one commit is made. What follows may or may not have happened.
    Shipping {
        commit: String,
    },
    Pushed {
        commit: String,
    },
    PullRequestOpened {
        number: u64,
        url: String,
    },
    /// It has passed, and needs neither a worktree nor a worker meanwhile.
    Awaiting {
        what: Wait,
    },
    CiFailed {
        findings: Vec<Finding>,
    },
    /// The commit stays on the story's branch, as `ship.steps` asks.
    Built,
    Shipped {
        commit: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        smoke_failures: Vec<String>,
    },
    /// The commit was found to be no longer on the base.
    Unshipped,
    /// `commit` reverts it. Building it again starts afresh.
    Undone {
        commit: String,
    },
    Stopped {
        why: Stop,
    },
    /// A run lasts, over any restarts, until it has ended. `cost_before` is what all stories had cost by then.
    RunStarted {
        until: Option<Timestamp>,
        cost_before: f64,
    },
    /// It was given another deadline, or its budget anew.
    RunChanged {
        until: Option<Timestamp>,
        cost_before: f64,
    },
    RunEnded,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    Ci,
    /// Someone must approve or merge its pull request.
    Approval,
    /// A smoke test has failed, and the owner has not cleared it.
    Smoke,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// A plan with objections goes back to the architect.
    Designed {
        plan: Box<Plan>,
        objections: Vec<String>,
    },
    Built(Build),
    Judged(Verdict),
    Silent(String),
    OverBudget,
    /// Ended for its silence. The first time, that costs no round.
    Stalled(String),
    /// An outage, a limit or a stop. It costs no round.
    Interrupted(String),
}

/// A finding, and the role that raised it, or `gate`, `ship` or `owner`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Raised {
    pub role: String,
    #[serde(flatten)]
    pub finding: Finding,
}

impl Raised {
    pub fn by(role: &str, finding: Finding) -> Self {
        Self { role: role.into(), finding }
    }
}

impl std::fmt::Display for Raised {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Finding { severity, rule, place, observed, fix } = &self.finding;
        let about: Vec<_> =
            [rule, place].into_iter().filter(|part| !part.is_empty()).map(String::as_str).collect();
        write!(f, "[{}, {}] {}", severity.name(), self.role, about.join(", at "))?;
        let fix = (!fix.is_empty()).then(|| format!("Fix: {fix}"));
        observed
            .lines()
            .chain(fix.iter().flat_map(|fix| fix.lines()))
            .try_for_each(|line| write!(f, "\n    {line}"))
    }
}
