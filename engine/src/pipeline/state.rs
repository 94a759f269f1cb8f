//! A story's state, and what follows from it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use foreman_config::{RoleKind, TESTER};

use super::round::Round;
use super::{Event, Raised, Setup, Wait};
use crate::agent::Usage;
use crate::agent::answers::{Criterion, Finding, Plan, ReplacedProof};
use crate::checks::CheckResult;
use crate::decision::Question;
use crate::error::Stop;

#[derive(Debug, Clone, Default)]
pub struct State {
    pub setup: Setup,
    /// The commit of the base that the story stands on. Empty until it has started.
    pub base: String,
    /// The story's latest commit, and what the next build is committed on, which leaves out parked work.
    pub head: String,
    pub parent: String,
    /// Whether a builder has been in the worktree since the last commit.
    pub has_loose_work: bool,

    /// `None` until the base has been checked.
    pub base_failures: Option<Vec<CheckResult>>,
    pub builds_on_red: bool,
    /// Files that the checks leave behind.
    pub litter: Vec<String>,

    pub plan: Option<Plan>,
    pub skips_plan: bool,
    /// Why each plan since the last good one was sent back, or that none came.
    pub objections: Vec<Vec<String>>,
    pub architect_silence: Option<String>,
    pub protected_files_allowed: bool,
    pub replaced_proofs: BTreeMap<u32, ReplacedProof>,

    pub rounds: Vec<Round>,
    /// A build that is called for from outside the rounds, with these findings.
    pub requested_fix: Option<Vec<Raised>>,
    /// The builds made before the present allowance began, and a cap that replaces that allowance.
    pub builds_before: u32,
    pub special_cap: Option<u32>,

    /// The read-only phase that has run since the tree was last put back.
    pub unchecked_phase: Option<RoleKind>,
    /// The tracked files changed in each run of the present phase.
    pub tampering: Vec<Vec<String>>,

    pub sessions: HashMap<String, OpenSession>,
    /// The roles whose last stage was ended for its silence.
    pub stalled: HashSet<String>,
    pub stages: Vec<StageRecord>,
    pub cost_usd: f64,
    /// What was spent before the present budget began.
    pub cost_before: f64,
    pub hit_budget: bool,

    pub waiting: Option<Question>,
    /// Whether a wait has ended since the story was last picked up.
    pub wait_is_over: bool,
    pub answers: Vec<String>,
    pub stopped_for: Option<Stop>,
    pub is_shelved: bool,
    /// The stories that must ship before it is designed again.
    pub deferred: Vec<String>,

    pub ship_commit: Option<String>,
    /// Every commit that has been the one to ship. Only these may be overwritten on the remote.
    pub offered: Vec<String>,
    pub pushed: Option<String>,
    /// Its number and address.
    pub pull_request: Option<(u64, String)>,
    pub awaiting: Option<Wait>,
    pub ci_has_failed: bool,
    pub is_built: bool,
    pub is_shipped: bool,
    pub is_undone: bool,
}

/// A conversation that the role's next stage continues.
#[derive(Debug, Clone)]
pub struct OpenSession {
    pub id: String,
    pub worktree: PathBuf,
    pub cost_usd: f64,
    /// The round of a run that has started and not ended.
    pub running: Option<u32>,
}

impl OpenSession {
    /// An outside engine's stage has no conversation.
    pub fn is_resumable(&self) -> bool {
        !self.id.is_empty()
    }
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct StageRecord {
    pub role: String,
    pub round: u32,
    #[serde(flatten)]
    pub usage: Usage,
}

impl State {
    pub fn fold<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut state = Self::default();
        events.into_iter().for_each(|event| state.apply(event));
        state
    }

    pub fn has_started(&self) -> bool {
        !self.base.is_empty()
    }

    pub fn kind_of(&self, role: &str) -> Option<RoleKind> {
        self.setup.config.roles.get(role).map(|role| role.kind)
    }

    /// Whether it waits for the owner's answer, or for other stories to ship.
    pub(super) fn is_held_up(&self) -> bool {
        self.waiting.is_some() || !self.deferred.is_empty()
    }

    /// Whether picking the story up reads its file, config and traits again. One that was merely
    /// stopped goes on as it started.
    pub fn starts_anew(&self) -> bool {
        let no_agent_has_run = self.stages.is_empty() && self.sessions.is_empty();
        no_agent_has_run || self.is_held_up() || self.wait_is_over || self.is_built
    }

    pub fn builds(&self) -> u32 {
        self.rounds.len() as u32
    }

    pub fn build_cap(&self) -> u32 {
        self.special_cap.unwrap_or(self.builds_before + self.setup.config.rounds.0)
    }

    /// The story's own criteria, else the architect's, each with the architect's proof.
    pub fn planned_criteria(&self) -> Vec<Criterion> {
        let planned = self.plan.as_ref().map_or(&[][..], |plan| &plan.criteria);
        let proof = |criterion: &Criterion| criterion.proof.clone().filter(|proof| !proof.trim().is_empty());
        let own = &self.setup.story.criteria;
        if own.is_empty() {
            return planned
                .iter()
                .zip(1..)
                .map(|(added, id)| Criterion { id, text: added.text.clone(), proof: proof(added) })
                .collect();
        }
        let proof_of = |id| planned.iter().find(|criterion| criterion.id == id).and_then(proof);
        own.iter()
            .zip(1..)
            .map(|(text, id)| Criterion { id, text: text.clone(), proof: proof_of(id) })
            .collect()
    }

    /// The criteria, each with the proof now in force.
    pub fn criteria(&self) -> Vec<Criterion> {
        let in_force = |criterion: Criterion| {
            let proof =
                self.replaced_proofs.get(&criterion.id).map(|new| new.proof.clone()).or(criterion.proof);
            Criterion { proof, ..criterion }
        };
        self.planned_criteria().into_iter().map(in_force).collect()
    }

    /// The plan's builder, or the first where the plan names none that the config has.
    pub fn builder(&self) -> &str {
        let builders = &self.setup.config.roles.builders;
        let planned = self.plan.as_ref().and_then(|plan| builders.get_key_value(&plan.builder));
        planned.or(builders.first()).map_or("", |(name, _)| name)
    }

    /// The files and folders that the plan or any build names.
    pub fn named_files(&self) -> impl Iterator<Item = &String> {
        let built = self.rounds.iter().flat_map(|round| &round.build).flat_map(|build| &build.files);
        self.plan.iter().flat_map(|plan| &plan.files).chain(built)
    }

    pub fn names(&self, file: &str) -> bool {
        self.named_files().any(|name| Path::new(file).starts_with(name))
    }

    /// What the next build must fix.
    pub fn open_findings(&self) -> Vec<Raised> {
        let mut open = self.rounds.last().map(Round::open_findings).unwrap_or_default();
        open.extend(self.requested_fix.iter().flatten().cloned());
        open
    }

    /// Whether the tester and every reviewer have passed the latest build.
    pub fn is_approved(&self) -> bool {
        let reviewers = self.setup.config.roles.reviewers.iter().map(|reviewer| reviewer.name.as_str());
        self.rounds.last().is_some_and(|round| {
            let passed = |role| {
                round.judgements.get(role).is_some_and(|judged| !judged.findings.iter().any(Finding::stops))
            };
            reviewers.chain([TESTER]).all(passed)
        })
    }
}
