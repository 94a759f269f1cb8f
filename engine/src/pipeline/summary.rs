//! How a story stands when `build` returns.

use serde::Serialize;

use super::{Raised, StageRecord, State};
use crate::agent::answers::Finding;
use crate::decision::{Cause, Decision};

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
    /// Why it did not ship.
    pub reason: Option<String>,
    pub decision: Option<Decision>,
    pub stages: Vec<StageRecord>,
}

impl State {
    pub fn outcome(&self) -> Outcome {
        match self.waiting.as_ref().map(|question| question.cause) {
            _ if self.is_shipped => Outcome::Shipped,
            _ if self.is_built => Outcome::Built,
            Some(Cause::ShipRefused) => Outcome::Built,
            Some(Cause::OutOfRounds) => Outcome::Failed,
            Some(_) => Outcome::Blocked,
            None => Outcome::Stopped,
        }
    }

    /// Without the noise of adding floats.
    pub fn rounded_cost(&self) -> f64 {
        (self.cost_usd * 1e6).round() / 1e6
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

    pub(super) fn summary(&self, decision: Option<Decision>, stopped_for: Option<String>) -> Summary {
        let asked = self.waiting.as_ref().map(|question| match question.cause {
            Cause::OutOfRounds => question.summary.clone(),
            _ => format!("{}\n{}", question.summary, question.explanation).trim().into(),
        });
        Summary {
            story: self.setup.story.id.clone(),
            outcome: self.outcome(),
            rounds: self.builds(),
            commit: self.ship_commit.clone(),
            findings: self.findings(),
            cost_usd: self.rounded_cost(),
            branch: self.setup.branch.clone(),
            base_branch: self.setup.base_branch.clone(),
            reason: stopped_for.or(asked),
            decision,
            stages: self.stages.clone(),
        }
    }
}
