//! Putting a rule or a follow-up story to the owner, and acting on the answer.

use super::{follow_up, standing};
use crate::decision::{Cause, Decision, Question};
use crate::error::Result;
use crate::work::Workshop;

const APPROVE: &str = "approve";

/// `effect` says what approval does.
pub(super) fn question(cause: Cause, summary: String, explanation: String, effect: &str) -> Question {
    let options = [(APPROVE, effect), ("decline", "drop it; these findings will not bring it back")];
    Question::with_options(cause, summary, explanation, &options)
}

/// If this fails, the decision stays open.
pub(crate) fn carry_out(workshop: &Workshop, decision: &Decision, option: &str) -> Result<()> {
    match (decision.question.cause, option == APPROVE) {
        (Cause::Lesson, is_approved) => standing::settle(workshop, &decision.story, is_approved),
        (_, true) => follow_up::write_story(workshop, &decision.story, &decision.question.explanation),
        (_, false) => Ok(()),
    }
}
