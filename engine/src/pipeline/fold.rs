//! How each event changes a story's state. Nothing here touches the world.

use foreman_config::{ARCHITECT, RoleKind};

use super::round::{GATE, Round, did_not_report};
use super::state::OpenSession;
use super::{Ending, Event, Raised, Setup, StageRecord, State};
use crate::agent::answers::{Finding, ReplacedProof};
use crate::decision::{BUILD_ANYWAY, Cause, SHELVE};

/// The builds that a story gets when shipping sends it back.
const BUILDS_AFTER_SEND_BACK: u32 = 2;

impl State {
    fn kind_of(&self, role: &str) -> Option<RoleKind> {
        self.setup.config.roles.get(role).map(|role| role.kind)
    }

    fn round(&mut self, change: impl FnOnce(&mut Round)) {
        self.rounds.last_mut().map(change);
    }

    fn move_to(&mut self, commit: &str) {
        (self.head, self.parent) = (commit.into(), commit.into());
        (self.ship_commit, self.is_built, self.has_loose_work) = (None, false, false);
    }

    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Started { setup, base } => {
                // What an undone story has cost is still spent.
                let Self { stages, cost_usd, offered, .. } = std::mem::take(self);
                *self = Self { stages, cost_usd, cost_before: cost_usd, offered, ..Self::default() };
                (self.setup, self.base) = ((**setup).clone(), base.clone());
                self.move_to(base);
            }
            Event::Resumed { setup } => {
                (self.wait_is_over, self.is_built, self.has_loose_work) = (false, false, false);
                (self.stopped_for, self.awaiting, self.is_shelved) = (None, None, false);
                setup.iter().for_each(|setup| self.reload(setup));
            }
            Event::FixRequested { findings } => {
                self.skips_plan = self.plan.as_ref().is_none_or(|plan| !plan.buildable);
                self.plan.take_if(|plan| !plan.buildable);
                self.request_fix(
                    findings.iter().map(|finding| Raised::by("owner", finding.clone())).collect(),
                );
            }
            Event::Adopted { commit, base } => {
                self.move_to(commit);
                self.base.clone_from(base);
                self.round(Round::reopen);
            }
            Event::Parked { commit } => {
                (self.head, self.has_loose_work) = (commit.clone(), false);
            }
            Event::BaseChecked { results, litter } => {
                self.base_failures =
                    Some(results.iter().filter(|result| !result.passed()).cloned().collect());
                self.litter.clone_from(litter);
            }
            Event::BaseMerged { base, commit, conflicts, plan_is_stale } => {
                self.merge_base(base, commit, conflicts, *plan_is_stale)
            }
            Event::StageStarted { role, round, session, worktree } => {
                self.unchecked_phase = self.kind_of(role).filter(|kind| *kind != RoleKind::Builder);
                self.has_loose_work = self.unchecked_phase.is_none();
                let cost_usd = self
                    .sessions
                    .get(role)
                    .filter(|open| open.id == *session)
                    .map_or(0.0, |open| open.cost_usd);
                let open = OpenSession {
                    id: session.clone(),
                    worktree: worktree.clone(),
                    cost_usd,
                    running: Some(*round),
                };
                self.sessions.insert(role.clone(), open);
            }
            Event::StageEnded { role, round, usage, ending, refused_writes } => {
                self.cost_usd += usage.cost_usd;
                self.stages.push(StageRecord { role: role.clone(), round: *round, usage: usage.clone() });
                self.sessions
                    .entry(role.clone())
                    .and_modify(|open| (open.cost_usd, open.running) = (usage.session_cost_usd, None));
                // Each run has only a share of the budget, so this alone does not end the story.
                self.hit_budget |= *ending == Ending::OverBudget && usage.cost_usd == 0.0;
                self.end_stage(role, ending, refused_writes);
            }
            Event::TreeChecked { changed, .. } => self.check_tree(changed),
            Event::Committed { commit, files } => {
                self.move_to(commit);
                self.round(|round| (round.commit, round.files) = (Some(commit.clone()), files.clone()));
            }
            Event::CommitRefused { reason } => {
                let finding =
                    Finding::blocker("the build must be committable", "", reason, "Put right what it names.");
                self.round(|round| round.faults.push(Raised::by(GATE, finding)));
            }
            Event::GateRan { report } => {
                if self.is_approved() && !report.passed() && report.failing_on_base.is_empty() {
                    self.special_cap = Some(self.builds() + BUILDS_AFTER_SEND_BACK);
                }
                self.round(|round| {
                    round.gate_is_stale = false;
                    // The tester has ruled on the first run's flags, so that one is kept.
                    let slot =
                        if round.judgements.is_empty() { &mut round.gate } else { &mut round.last_gate };
                    *slot = Some(report.clone());
                });
            }
            Event::Asked { question } => self.waiting = Some(question.clone()),
            Event::Answered { option, note } => self.answer(option, note.as_deref()),
            Event::Withdrawn => self.end_wait(),
            Event::Deferred { after } => self.deferred.clone_from(after),
            Event::Shipping { commit } => {
                self.ship_commit = Some(commit.clone());
                self.offered.push(commit.clone());
            }
            Event::Pushed { commit } => self.pushed = Some(commit.clone()),
            Event::PullRequestOpened { number, url } => self.pull_request = Some((*number, url.clone())),
            Event::Awaiting { what } => self.awaiting = Some(*what),
            Event::CiFailed { findings } => self.send_back_from_ci(findings),
            Event::Undone { .. } => (self.is_shipped, self.is_undone) = (false, true),
            Event::Built => self.is_built = true,
            Event::Unshipped => (self.is_shipped, self.wait_is_over) = (false, true),
            Event::Shipped { commit } => {
                (self.ship_commit, self.is_shipped, self.awaiting) = (Some(commit.clone()), true, None)
            }
            Event::Stopped { reason, needs_fix } => {
                self.stopped_for = Some(reason.clone());
                self.wait_is_over |= needs_fix;
            }
            Event::FellBack { role, .. } => drop(self.sessions.remove(role)),
            Event::Denied { .. } | Event::RunStarted { .. } | Event::RunChanged { .. } | Event::RunEnded => {}
        }
    }

    fn new_allowance(&mut self) {
        (self.builds_before, self.special_cap) = (self.builds(), None);
    }

    fn request_fix(&mut self, findings: Vec<Raised>) {
        self.requested_fix.get_or_insert_default().extend(findings);
        self.ship_commit = None;
        self.new_allowance();
    }

    /// CI's failures share their builds, or one that no change can mend would go on for ever.
    fn send_back_from_ci(&mut self, findings: &[Finding]) {
        self.requested_fix
            .get_or_insert_default()
            .extend(findings.iter().map(|finding| Raised::by("ci", finding.clone())));
        self.ship_commit = None;
        if !std::mem::replace(&mut self.ci_has_failed, true) {
            self.special_cap = Some(self.builds() + BUILDS_AFTER_SEND_BACK);
        }
    }

    fn forget_plan(&mut self) {
        (self.plan, self.skips_plan, self.protected_files_allowed) = (None, false, false);
        (self.objections, self.architect_silence) = (Vec::new(), None);
        self.replaced_proofs.clear();
        self.sessions.remove(ARCHITECT);
    }

    fn reload(&mut self, setup: &Setup) {
        let old = std::mem::replace(&mut self.setup, setup.clone());
        self.sessions.clear();
        if !old.story.asks_the_same(&setup.story) {
            self.forget_plan();
            self.request_fix(Vec::new());
        }
        if old.config.rounds != setup.config.rounds {
            self.special_cap = None;
        }
        if (&old.config.checks, &old.config.install) != (&setup.config.checks, &setup.config.install) {
            self.base_failures = None;
            self.round(|round| round.gate_is_stale = round.gate.is_some());
        }
        self.round(|round| round.judgements.retain(|role, _| setup.config.roles.get(role).is_some()));
    }

    fn merge_base(&mut self, base: &str, commit: &str, conflicts: &[String], plan_is_stale: bool) {
        let has_parked_work = self.head != self.parent;
        self.base = base.into();
        self.move_to(commit);
        if has_parked_work {
            self.parent = base.into();
        }
        if self.rounds.is_empty() {
            self.base_failures = None;
        }
        if plan_is_stale {
            self.forget_plan();
        }
        if conflicts.is_empty() {
            return self.round(|round| round.gate_is_stale = round.gate.is_some() && !round.is_sent_back());
        }
        let observed = "The base has moved, and merging it left these files in conflict.";
        let fix = "Resolve each so that both changes keep their meaning, and remove the markers.";
        let conflict =
            Raised::by("ship", Finding::blocker("merge conflict", &conflicts.join(", "), observed, fix));
        self.requested_fix.get_or_insert_default().push(conflict);
        if self.is_approved() {
            self.special_cap = Some(self.builds() + BUILDS_AFTER_SEND_BACK);
        }
    }

    fn end_stage(&mut self, role: &str, ending: &Ending, refused_writes: &[String]) {
        let (kind, criteria) = (self.kind_of(role), self.criteria());
        let stalled_before = self.stalled.remove(role);
        if matches!(ending, Ending::Stalled(_)) && !stalled_before {
            self.stalled.insert(role.into());
            return;
        }
        let mut new_round = |build, faults| {
            let (number, given) = (self.builds() + 1, self.open_findings());
            self.rounds.push(Round {
                number,
                given,
                build,
                faults,
                refused_writes: refused_writes.into(),
                ..Round::default()
            });
            (self.requested_fix, self.tampering) = (None, Vec::new());
        };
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
                new_round(Some(build.clone()), Vec::new());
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
                new_round(None, vec![Raised::by(role, did_not_report(why))]);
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
    fn check_tree(&mut self, changed: &[String]) {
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

    fn answer(&mut self, option: &str, note: Option<&str>) {
        let Some(question) = self.waiting.clone() else { return };
        let is_the_architects = question.cause == Cause::Unbuildable && option != SHELVE;
        if is_the_architects || note.is_some() {
            self.answers.push(
                format!("{} Answer: {option}. {}", question.summary, note.unwrap_or_default()).trim().into(),
            );
        }
        self.end_wait();
        self.is_shelved = option == SHELVE;
        if matches!(question.cause, Cause::BuilderBlocked | Cause::Protected)
            && self.builds() >= self.build_cap()
        {
            self.special_cap = Some(self.builds() + 1);
        }
        match question.cause {
            Cause::RedBase | Cause::FailsOnBase => self.builds_on_red = option == BUILD_ANYWAY,
            Cause::Protected => self.protected_files_allowed = true,
            Cause::OutOfRounds => self.new_allowance(),
            Cause::Budget => self.cost_before = self.cost_usd,
            _ => {}
        }
    }

    /// Clears what the story was stopped for, so that its next step tries again.
    fn end_wait(&mut self) {
        if !std::mem::take(&mut self.deferred).is_empty() {
            self.wait_is_over = true;
            self.forget_plan();
        }
        let Some(question) = self.waiting.take() else { return };
        self.wait_is_over = true;
        match question.cause {
            Cause::RedBase => self.base_failures = None,
            Cause::FailsOnBase => self.round(|round| round.gate_is_stale = true),
            Cause::Unbuildable => self.forget_plan(),
            Cause::BuilderBlocked | Cause::Protected if !self.rounds.is_empty() => {
                self.round(|round| {
                    round.refused_writes.clear();
                    round.build.iter_mut().for_each(|build| build.blocked = None);
                });
                self.requested_fix.get_or_insert_default();
            }
            Cause::Tampering => self.tampering.clear(),
            Cause::Budget => self.hit_budget = false,
            _ => {}
        }
    }
}
