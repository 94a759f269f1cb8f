//! How the owner's answer, or a question's withdrawal, lets a story go on.

use crate::decision::{BUILD_ANYWAY, Cause, SHELVE};
use crate::pipeline::State;

impl State {
    pub(super) fn answer(&mut self, option: &str, note: Option<&str>) {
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
    pub(super) fn end_wait(&mut self) {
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
