//! How an agent's stage changes a story's state.

use std::path::Path;

use foreman_config::RoleKind;

use crate::agent::Usage;
use crate::agent::answers::{Build, ReplacedProof};
use crate::pipeline::round::{Round, did_not_report};
use crate::pipeline::state::OpenSession;
use crate::pipeline::{Ending, Raised, StageRecord, State};

impl State {
    pub(super) fn start_stage(&mut self, role: &str, round: u32, session: &str, worktree: &Path) {
        self.unchecked_phase = self.kind_of(role).filter(|kind| *kind != RoleKind::Builder);
        self.has_loose_work = self.unchecked_phase.is_none();
        let resumed = self.sessions.get(role).filter(|open| open.id == session);
        let cost_usd = resumed.map_or(0.0, |open| open.cost_usd);
        let open =
            OpenSession { id: session.into(), worktree: worktree.into(), cost_usd, running: Some(round) };
        self.sessions.insert(role.into(), open);
    }

    pub(super) fn account_for(&mut self, role: &str, round: u32, usage: &Usage) {
        self.cost_usd += usage.cost_usd;
        self.stages.push(StageRecord { role: role.into(), round, usage: usage.clone() });
        if let Some(open) = self.sessions.get_mut(role) {
            (open.cost_usd, open.running) = (usage.session_cost_usd, None);
        }
    }

    pub(super) fn end_stage(&mut self, role: &str, ending: &Ending, refused_writes: &[String]) {
        let (kind, criteria) = (self.kind_of(role), self.criteria());
        let stalled_before = self.stalled.remove(role);
        if matches!(ending, Ending::Stalled(_)) && !stalled_before {
            self.stalled.insert(role.into());
            return;
        }
        let conversation_goes_on = match (ending, kind) {
            (Ending::Interrupted(_) | Ending::OverBudget, _) => true,
            (Ending::Designed { plan, objections }, _) if objections.is_empty() => {
                (self.plan, self.objections) = (Some((**plan).clone()), Vec::new());
                false
            }
            (Ending::Designed { objections, .. }, _) => {
                self.objections.push(objections.clone());
                true
            }
            (Ending::Built(build), _) => {
                self.add_round(Some(build.clone()), Vec::new(), refused_writes);
                self.replace_proofs(&build.proofs);
                true
            }
            (Ending::Judged(verdict), _) => {
                self.round(|round| round.judge(role, Ok(verdict), &criteria));
                false
            }
            (Ending::Silent(why) | Ending::Stalled(why), Some(RoleKind::Architect)) => {
                self.architect_silence = Some(why.clone());
                false
            }
            (Ending::Silent(why) | Ending::Stalled(why), Some(RoleKind::Builder)) => {
                self.add_round(None, vec![Raised::by(role, did_not_report(why))], refused_writes);
                false
            }
            (Ending::Silent(why) | Ending::Stalled(why), _) => {
                self.round(|round| round.judge(role, Err(why), &criteria));
                false
            }
        };
        if !conversation_goes_on {
            self.sessions.remove(role);
        }
    }

    fn add_round(&mut self, build: Option<Build>, faults: Vec<Raised>, refused_writes: &[String]) {
        let (number, given, refused_writes) =
            (self.builds() + 1, self.open_findings(), refused_writes.into());
        self.rounds.push(Round { number, given, build, faults, refused_writes, ..Round::default() });
        (self.requested_fix, self.tampering) = (None, Vec::new());
    }

    /// Naming the plan's own proof again undoes a replacement. An empty one replaces nothing.
    fn replace_proofs(&mut self, proofs: &[ReplacedProof]) {
        for new in proofs.iter().filter(|new| !new.proof.trim().is_empty()) {
            self.replaced_proofs.remove(&new.id);
            let planned = self.planned_criteria().into_iter().find(|criterion| criterion.id == new.id);
            if planned
                .is_some_and(|planned| planned.proof.as_deref().map(str::trim) != Some(new.proof.trim()))
            {
                self.replaced_proofs.insert(new.id, new.clone());
            }
        }
    }

    /// An agent that changed a tracked file voids its whole phase, since the others saw that change.
    pub(super) fn check_tree(&mut self, changed: &[String]) {
        let phase = self.unchecked_phase.take();
        if changed.is_empty() {
            return self.tampering.clear();
        }
        self.tampering.push(changed.into());
        let roles = self.setup.config.roles.clone();
        self.sessions.retain(|role, _| roles.get(role).map(|role| role.kind) != phase);
        match phase {
            Some(RoleKind::Architect) => self.forget_plan(),
            _ => self.round(|round| {
                round.judgements.retain(|role, _| roles.get(role).map(|role| role.kind) != phase)
            }),
        }
    }
}
