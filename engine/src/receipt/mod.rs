//! A story's receipt: what was shown about it, by whom, and at what cost.

mod text;
mod trailers;
mod verify;

use std::path::Path;

use foreman_config::TESTER;
use serde::{Deserialize, Serialize};

use crate::agent::answers::{Dispute, Finding};
use crate::checks::{CheckResult, CheckStatus};
use crate::error::{Error, Result};
use crate::gate::{BaseRun, Flag};
use crate::git::Git;
use crate::pipeline::{Outcome, Raised, StageRecord, State};
use crate::ship;
use crate::store::{Logged, Store};

pub(crate) use trailers::{latest_commit, stories_on, undo_trailer};
pub use verify::{Verification, verify};

const UNDONE: &str = "It was merged, and has since been undone.";

#[derive(Debug, Clone, Serialize)]
pub struct Receipt {
    pub story: String,
    pub title: String,
    pub outcome: Outcome,
    pub commit: Option<String>,
    /// What became of a story that shipped and is no longer on the base.
    pub note: Option<String>,
    pub criteria: Vec<Proven>,
    pub checks: Vec<CheckResult>,
    pub flags: Vec<RuledFlag>,
    pub gate_failures: Vec<GateFailure>,
    pub verdicts: Vec<Judged>,
    /// What is still open, and the last round's minor findings.
    pub findings: Vec<Raised>,
    pub disputes: Vec<Dispute>,
    /// `None` in a receipt read from a commit, which holds only the core.
    #[serde(flatten)]
    pub spending: Option<Spending>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Spending {
    pub rounds: u32,
    pub stages: Vec<StageRecord>,
    pub cost_usd: f64,
    /// From the story's first event to its last.
    pub seconds: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proven {
    pub id: u32,
    pub text: String,
    pub proof: Option<String>,
    pub on_base: Option<BaseRun>,
    pub after: Option<CheckStatus>,
    /// What the tester observed.
    pub evidence: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuledFlag {
    #[serde(flatten)]
    pub flag: Flag,
    /// The tester's reason, if it accepted the flag.
    pub accepted: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct GateFailure {
    pub round: u32,
    pub rule: String,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Judged {
    pub role: String,
    pub round: u32,
    pub approved: bool,
    pub commit: String,
    pub tree: String,
    pub findings: Vec<Finding>,
    pub checked: String,
}

impl Receipt {
    /// With the state that they lead to. It does not ask git.
    pub(crate) fn from_events(state_dir: &Path, events: &[Logged]) -> Option<(Self, State)> {
        let first = events.first()?;
        let state = State::fold(events.iter().map(|logged| &logged.event));
        let mut receipt = Self::of(&state, seconds_at_work(events));
        receipt.outcome = receipt.outcome.as_of_now(state_dir, &first.story);
        Some((if state.is_undone { receipt.off_the_base(UNDONE) } else { receipt }, state))
    }

    pub(crate) fn of(state: &State, seconds: f64) -> Self {
        let round = state.rounds.last().cloned().unwrap_or_default();
        let tester = round.judgements.get(TESTER).and_then(|judged| judged.verdict.as_ref());
        let first_gate = round.gate.clone().unwrap_or_default();
        let last_gate = round.last_gate.as_ref().unwrap_or(&first_gate);
        let criteria = state.criteria().into_iter().map(|criterion| {
            let id = criterion.id;
            Proven {
                on_base: first_gate.proof_of(id).and_then(|proof| proof.on_base.clone()),
                after: last_gate.proof_of(id).map(|proof| proof.result.status),
                evidence: tester
                    .and_then(|verdict| verdict.criteria.iter().find(|seen| seen.id == id))
                    .map(|seen| seen.evidence.clone()),
                id,
                text: criterion.text,
                proof: criterion.proof,
            }
        });
        let flags = first_gate.flags.iter().map(|flag| RuledFlag {
            flag: flag.clone(),
            accepted: tester.and_then(|verdict| flag.accepted_because(verdict)).map(String::from),
        });
        let gate_failures = state.rounds.iter().flat_map(|round| {
            let findings = round.current_gate().into_iter().flat_map(|gate| &gate.findings);
            findings.map(|finding| GateFailure { round: round.number, rule: finding.rule.clone() })
        });
        Self {
            story: state.setup.story.id.clone(),
            title: state.setup.story.title.clone(),
            outcome: state.outcome(),
            commit: state.ship_commit.clone(),
            note: None,
            criteria: criteria.collect(),
            checks: last_gate.checks.clone(),
            flags: flags.collect(),
            gate_failures: gate_failures.collect(),
            verdicts: verdicts(state),
            findings: state.findings(),
            disputes: state
                .rounds
                .iter()
                .flat_map(|round| &round.build)
                .flat_map(|build| build.disputes.clone())
                .collect(),
            spending: Some(Spending {
                rounds: state.builds(),
                stages: state.stages.clone(),
                cost_usd: state.rounded_cost(),
                seconds,
            }),
        }
    }

    /// For a story that did ship. Its commit still exists, so it counts as built.
    fn off_the_base(self, note: &str) -> Self {
        Self { outcome: Outcome::Built, note: Some(note.into()), ..self }
    }
}

fn verdicts(state: &State) -> Vec<Judged> {
    let verdicts = state.rounds.iter().flat_map(|round| {
        round.judgements.iter().map(|(role, judged)| Judged {
            role: role.clone(),
            round: round.number,
            approved: !judged.findings.iter().any(Finding::stops),
            commit: judged.commit.clone(),
            tree: judged.tree.clone(),
            findings: judged.findings.clone(),
            checked: judged
                .verdict
                .as_ref()
                .map(|verdict| verdict.review.checked.clone())
                .unwrap_or_default(),
        })
    });
    verdicts.collect()
}

/// From the store, or from the story's commit where this checkout did not build it.
pub async fn show(cwd: &Path, story: &str) -> Result<Receipt> {
    let project = crate::project_for_reading(cwd)?;
    let events = if Store::exists(&project.state_dir) {
        crate::open_records(cwd)?.1.events(story)?
    } else {
        Vec::new()
    };
    if let Some((mut receipt, state)) = Receipt::from_events(&project.state_dir, &events) {
        if state.is_shipped && !ship::is_on_base(&Git::new(&project.root), &state).await? {
            let base = &state.setup.base_branch;
            receipt = receipt.off_the_base(&format!(
                "It was merged, but {base} no longer has that commit. To merge it again, build it with its status at todo."
            ));
        }
        return Ok(receipt);
    }
    let unknown =
        || Error::Usage(format!("Foreman has not built `{story}` here, and no commit carries its receipt"));
    Receipt::find_in_history(&Git::new(&project.root), story).await?.ok_or_else(unknown)
}

/// Without the time that the story lay waiting.
fn seconds_at_work(events: &[Logged]) -> f64 {
    use crate::pipeline::Event::{Answered, Resumed, Started, Undone, Unshipped, Withdrawn};
    let ends_a_wait = |logged: &Logged| {
        matches!(
            logged.event,
            Started { .. } | Resumed { .. } | Answered { .. } | Withdrawn | Undone { .. } | Unshipped
        )
    };
    let steps = events.array_windows().filter(|[_, next]| !ends_a_wait(next));
    steps.map(|[last, next]| next.at.duration_since(last.at).as_secs_f64().max(0.0)).sum()
}
