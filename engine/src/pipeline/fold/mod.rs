//! How each event changes a story's state. Nothing here touches the world.

mod stages;
mod waits;

use foreman_config::ARCHITECT;

use super::round::{GATE, Round};
use super::{Ending, Event, Raised, Setup, State};
use crate::agent::answers::Finding;
use crate::error::Stop;
use crate::gate::GateReport;

/// The builds that a story gets when shipping sends it back.
const BUILDS_AFTER_SEND_BACK: u32 = 2;

impl State {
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
                self.request_fix("owner", findings);
                self.new_allowance();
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
                self.start_stage(role, *round, session, worktree)
            }
            Event::StageEnded { role, round, usage, ending, refused_writes } => {
                self.account_for(role, *round, usage);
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
            Event::GateRan { report } => self.take_gate(report),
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
            Event::Shipped { commit, .. } => {
                (self.ship_commit, self.is_shipped, self.awaiting) = (Some(commit.clone()), true, None)
            }
            Event::Stopped { why } => {
                self.stopped_for = Some(why.clone());
                self.wait_is_over |= matches!(why, Stop::NeedsFix(_));
            }
            Event::FellBack { role, .. } => drop(self.sessions.remove(role)),
            Event::Denied { .. } | Event::RunStarted { .. } | Event::RunChanged { .. } | Event::RunEnded => {}
        }
    }

    fn take_gate(&mut self, report: &GateReport) {
        if self.is_approved() && !report.passed() && report.failing_on_base.is_empty() {
            self.allow_for_send_back();
        }
        self.round(|round| {
            round.gate_is_stale = false;
            // The tester has ruled on the first run's flags, so that one is kept.
            let slot = if round.judgements.is_empty() { &mut round.gate } else { &mut round.last_gate };
            *slot = Some(report.clone());
        });
    }

    fn allow_for_send_back(&mut self) {
        self.special_cap = Some(self.builds() + BUILDS_AFTER_SEND_BACK);
    }

    fn new_allowance(&mut self) {
        (self.builds_before, self.special_cap) = (self.builds(), None);
    }

    fn request_fix(&mut self, role: &str, findings: &[Finding]) {
        let raised = findings.iter().map(|finding| Raised::by(role, finding.clone()));
        self.requested_fix.get_or_insert_default().extend(raised);
        self.ship_commit = None;
    }

    /// CI's failures share their builds, or one that no change can mend would go on for ever.
    fn send_back_from_ci(&mut self, findings: &[Finding]) {
        self.request_fix("ci", findings);
        if !std::mem::replace(&mut self.ci_has_failed, true) {
            self.allow_for_send_back();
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
            self.request_fix("owner", &[]);
            self.new_allowance();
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
        self.request_fix("ship", &[Finding::blocker("merge conflict", &conflicts.join(", "), observed, fix)]);
        if self.is_approved() {
            self.allow_for_send_back();
        }
    }
}
