//! How a story stands when `build` returns.

use serde::{Deserialize, Serialize};

use super::{Raised, StageRecord, State, Wait};
use crate::agent::answers::Finding;
use crate::decision::{Cause, Decision};
use crate::words::{count, rounded_usd, short};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Shipped,
    Built,
    Failed,
    Blocked,
    Stopped,
    /// Only a receipt can say so: `build` returns when the story has ended.
    Running,
}

impl Outcome {
    /// Events cannot tell a story that has stopped from one that is being built.
    pub(crate) fn as_of_now(self, state_dir: &std::path::Path, story: &str) -> Self {
        if self == Self::Stopped && super::is_being_built(state_dir, story) { Self::Running } else { self }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Shipped => "shipped",
            Self::Built => "built",
            Self::Failed => "failed",
            Self::Blocked => "blocked",
            Self::Stopped => "stopped",
            Self::Running => "running",
        }
    }
}

/// Where a story that has started stands, in more detail than its outcome.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It is being built, or can go on.
    Open,
    /// On the owner.
    Waiting,
    /// Until other stories have shipped.
    Deferred,
    Shelved,
    AwaitingCi,
    AwaitingApproval,
    /// By a failed smoke test.
    Halted,
    Built,
    Shipped,
    Undone,
}

impl Standing {
    /// For a column of a list.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Open => "stopped",
            Self::Waiting => "waiting",
            Self::Deferred => "deferred",
            Self::Shelved => "shelved",
            Self::AwaitingCi => "in CI",
            Self::AwaitingApproval => "in review",
            Self::Halted => "halted",
            Self::Built => "built",
            Self::Shipped => "shipped",
            Self::Undone => "undone",
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Open => "stopped, and can go on",
            Self::Waiting => "waiting on you",
            Self::Deferred => "waiting for other stories",
            Self::Shelved => "shelved; build it by name to go on",
            Self::AwaitingCi => "waiting for CI",
            Self::AwaitingApproval => "its pull request awaits approval or a merge",
            Self::Halted => "built, but shipping is halted by a failed smoke test",
            Self::Built => "built, and not on the base",
            Self::Shipped => "shipped",
            Self::Undone => "undone; build it by name to start afresh",
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    pub story: String,
    pub outcome: Outcome,
    /// Builds made.
    pub rounds: u32,
    /// The story's one commit, once it has passed.
    pub commit: Option<String>,
    pub findings: Vec<Raised>,
    pub cost_usd: f64,
    pub branch: String,
    pub base_branch: String,
    pub pull_request: Option<String>,
    /// Why it did not ship.
    pub reason: Option<String>,
    pub decision: Option<Decision>,
    pub stages: Vec<StageRecord>,
    /// For a caller that did not watch the build.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl State {
    pub fn standing(&self) -> Standing {
        match self.awaiting {
            _ if self.is_shipped => Standing::Shipped,
            _ if self.is_undone => Standing::Undone,
            _ if self.is_shelved => Standing::Shelved,
            _ if self.is_built => Standing::Built,
            _ if self.waiting.is_some() => Standing::Waiting,
            _ if !self.deferred.is_empty() => Standing::Deferred,
            Some(Wait::Ci) => Standing::AwaitingCi,
            Some(Wait::Approval) => Standing::AwaitingApproval,
            Some(Wait::Smoke) => Standing::Halted,
            None => Standing::Open,
        }
    }

    pub fn outcome(&self) -> Outcome {
        match self.waiting.as_ref().map(|question| question.cause) {
            _ if self.is_shipped => Outcome::Shipped,
            _ if self.is_built || self.awaiting.is_some() => Outcome::Built,
            _ if !self.deferred.is_empty() => Outcome::Blocked,
            Some(Cause::ShipRefused) => Outcome::Built,
            Some(Cause::OutOfRounds) => Outcome::Failed,
            Some(_) => Outcome::Blocked,
            None => Outcome::Stopped,
        }
    }

    pub fn rounded_cost(&self) -> f64 {
        rounded_usd(self.cost_usd)
    }

    /// What is still open, then the latest round's minor findings.
    pub fn findings(&self) -> Vec<Raised> {
        let mut findings = self.open_findings();
        findings.extend(
            self.rounds
                .last()
                .into_iter()
                .flat_map(|round| round.findings())
                .filter(|raised| !raised.finding.stops()),
        );
        let silence = self
            .architect_silence
            .iter()
            .map(|why| Finding { fix: String::new(), ..super::round::did_not_report(why) });
        findings.extend(silence.map(|finding| Raised::by(foreman_config::ARCHITECT, finding)));
        findings
    }

    pub(crate) fn summary(&self, decision: Option<Decision>) -> Summary {
        let asked = self.waiting.as_ref().map(|question| match question.cause {
            Cause::OutOfRounds => question.summary.clone(),
            _ => format!("{}\n{}", question.summary, question.explanation).trim().into(),
        });
        let held_up = match self.standing() {
            Standing::Deferred => Some(format!("It waits for {} to ship.", self.deferred.join(", "))),
            Standing::Open | Standing::Waiting | Standing::Built | Standing::Shipped => None,
            other => Some(other.describe().into()),
        };
        Summary {
            story: self.setup.story.id.clone(),
            outcome: self.outcome(),
            rounds: self.builds(),
            commit: self.ship_commit.clone(),
            findings: self.findings(),
            cost_usd: self.rounded_cost(),
            branch: self.setup.branch.clone(),
            base_branch: self.setup.base_branch.clone(),
            pull_request: self.pull_request.clone().map(|(_, url)| url),
            reason: asked.or(self.stopped_for.as_ref().map(ToString::to_string)).or(held_up),
            decision,
            stages: self.stages.clone(),
            warnings: Vec::new(),
        }
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { story, branch, base_branch, .. } = self;
        let commit = short(self.commit.as_deref().unwrap_or_default());
        let outcome = match self.outcome {
            Outcome::Shipped => format!("shipped as {commit} on {base_branch}"),
            Outcome::Built if commit.is_empty() => format!("built on {branch}"),
            Outcome::Built => format!("built as {commit} on {branch}"),
            Outcome::Failed => format!("failed, and its work is on {branch}"),
            Outcome::Blocked | Outcome::Running => format!("is {}", self.outcome.name()),
            Outcome::Stopped => "stopped, with its work saved".into(),
        };
        let mut parts = vec![format!(
            "{story} {outcome} ({}, ${:.2})",
            count(self.rounds as usize, "round"),
            self.cost_usd
        )];
        parts.extend(self.reason.clone());
        parts.extend(self.pull_request.clone());
        parts.extend(self.findings.iter().map(ToString::to_string));
        parts.extend(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        parts.extend(
            self.decision.iter().map(|decision| format!("Waiting on the owner:{}", decision.options())),
        );
        f.write_str(&parts.join("\n\n"))
    }
}
