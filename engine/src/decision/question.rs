//! Each kind of question, with its options.

use serde::{Deserialize, Serialize};

use crate::agent::answers::{Choice, Plan};
use crate::checks::CheckResult;
use crate::pipeline::Raised;

const RETRY: &str = "retry";
pub(crate) const BUILD_ANYWAY: &str = "build anyway";
pub const SHELVE: &str = "shelve";
pub(crate) const GIVE_UP: &str = "give up";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    RedBase,
    FailsOnBase,
    Unbuildable,
    BuilderBlocked,
    Protected,
    Tampering,
    Budget,
    OutOfRounds,
    ShipRefused,
    /// These are about no one story: a task's question, a failed smoke test, and the run's budget.
    Worker,
    Smoke,
    RunBudget,
    /// What `learn` proposes: a rule, or a follow-up story.
    Lesson,
    FollowUp,
}

impl Cause {
    /// Whether it holds up no work.
    pub fn is_a_proposal(self) -> bool {
        matches!(self, Self::Lesson | Self::FollowUp)
    }

    /// Whether trying again costs no tokens, and so needs nobody's leave.
    pub(crate) fn is_free_to_retry(self) -> bool {
        matches!(self, Self::RedBase | Self::FailsOnBase | Self::ShipRefused)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub cause: Cause,
    pub summary: String,
    pub options: Vec<Choice>,
    pub recommendation: String,
    pub explanation: String,
}

impl Question {
    /// A story's question, which can also be shelved.
    fn new(cause: Cause, summary: String, explanation: String, options: &[(&str, &str)]) -> Self {
        let shelve = (SHELVE, "take it off this list; its work stays on its branch until you build it again");
        Self::with_options(cause, summary, explanation, &[options, &[shelve]].concat())
    }

    /// The first option is the recommended one.
    pub(crate) fn with_options(
        cause: Cause,
        summary: String,
        explanation: String,
        options: &[(&str, &str)],
    ) -> Self {
        let options =
            options.iter().map(|(label, hint)| Choice { label: label.to_string(), hint: hint.to_string() });
        let options: Vec<_> = options.collect();
        Self { cause, summary, recommendation: options[0].label.clone(), options, explanation }
    }

    /// Whether the two have one cause, so that asking this one is enough.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let checks = |question: &Self| question.summary.split_once(": ").map(|(_, checks)| checks.to_owned());
        match (self.cause, other.cause) {
            (Cause::RedBase, Cause::RedBase) => true,
            (Cause::RedBase | Cause::FailsOnBase, Cause::FailsOnBase) => checks(self) == checks(other),
            (Cause::ShipRefused, Cause::ShipRefused) => self.explanation == other.explanation,
            _ => false,
        }
    }

    fn about_checks(cause: Cause, summary: &str, failures: &[CheckResult]) -> Self {
        let commands: Vec<_> = failures.iter().map(|failure| format!("`{}`", failure.run)).collect();
        let details: Vec<_> = failures.iter().map(CheckResult::to_string).collect();
        let options = [
            (RETRY, "check again, once you have fixed the base or the config"),
            (BUILD_ANYWAY, "the builder must then make it pass, or the story fails"),
        ];
        Self::new(cause, format!("{summary}: {}", commands.join(", ")), details.join("\n"), &options)
    }

    pub(crate) fn red_base(failures: &[CheckResult]) -> Self {
        Self::about_checks(Cause::RedBase, "The base fails before any change", failures)
    }

    pub(crate) fn fails_on_base(failures: &[CheckResult]) -> Self {
        Self::about_checks(
            Cause::FailsOnBase,
            "A check fails on the base too, so the story is not to blame",
            failures,
        )
    }

    pub(crate) fn unbuildable(plan: &Plan) -> Self {
        let blocker = plan.blocker.clone().filter(|why| !why.trim().is_empty());
        let blocker =
            blocker.unwrap_or_else(|| "The architect finds that the story cannot be built now.".into());
        let retry = [(RETRY, "design it again, once you have supplied what is missing")];
        let Some(asked) = plan.owner_question.as_ref().filter(|asked| !asked.summary.trim().is_empty())
        else {
            return Self::new(Cause::Unbuildable, blocker, String::new(), &retry);
        };
        let explanation = format!("{blocker}\n{}", asked.explanation).trim().to_owned();
        let mut question = Self::new(Cause::Unbuildable, asked.summary.clone(), explanation, &retry);
        if !asked.options.is_empty() {
            (question.options, question.recommendation) =
                (asked.options.clone(), asked.recommendation.clone());
        }
        question
    }

    pub(crate) fn no_plan(why: &str) -> Self {
        Self::new(
            Cause::Unbuildable,
            "The architect gave no usable plan".into(),
            why.into(),
            &[(RETRY, "design it again")],
        )
    }

    pub(crate) fn builder_blocked(why: &str) -> Self {
        let retry = [(RETRY, "build on; your note reaches the builder")];
        Self::new(
            Cause::BuilderBlocked,
            "The builder finds that the story cannot be met".into(),
            why.into(),
            &retry,
        )
    }

    pub(crate) fn protected(files: &[String]) -> Self {
        let mut files = files.to_vec();
        files.sort();
        files.dedup();
        let summary =
            format!("The story needs {}, which Claude Code lets no unattended agent write", files.join(", "));
        let explanation =
            "Make that change yourself and commit it to the base. The agents can then build the rest.";
        Self::new(
            Cause::Protected,
            summary,
            explanation.into(),
            &[(RETRY, "build the rest, leaving that file alone")],
        )
    }

    pub(crate) fn tampering(files: &[String]) -> Self {
        let summary = format!("A read-only agent changed tracked files twice: {}", files.join(", "));
        let explanation =
            "The changes were undone and its verdicts dropped. A test that rewrites files can cause this.";
        Self::new(Cause::Tampering, summary, explanation.into(), &[(RETRY, "run that phase again")])
    }

    pub(crate) fn budget(spent_usd: f64) -> Self {
        let explanation = "You can also raise budget.storyUsd and build the story again.".into();
        let retry = [(RETRY, "go on, with the same budget again")];
        Self::new(
            Cause::Budget,
            format!("The story has spent its budget: ${spent_usd:.2} so far"),
            explanation,
            &retry,
        )
    }

    pub(crate) fn out_of_rounds(builds: u32, open: &[Raised]) -> Self {
        let findings: Vec<_> = open.iter().map(Raised::to_string).collect();
        let retry = [(RETRY, "another set of rounds; your note reaches the agents")];
        let summary = format!("Out of rounds: findings are still open after build {builds}");
        Self::new(Cause::OutOfRounds, summary, findings.join("\n"), &retry)
    }

    pub(crate) fn from_worker(label: &str, question: &str) -> Self {
        let options = [
            ("go on", "your note is the answer; with none, the worker decides"),
            (GIVE_UP, "end the task, and keep what it has done"),
        ];
        Self::with_options(
            Cause::Worker,
            question.into(),
            format!("Asked by the task \"{label}\"."),
            &options,
        )
    }

    pub(crate) fn smoke_failed(story: &str, failures: &str) -> Self {
        let summary = format!("The smoke test failed after {story} shipped, so shipping is halted");
        let explanation = format!(
            "{failures}\n`foreman undo {story}` reverts it. Other stories are built meanwhile, and wait."
        );
        Self::with_options(
            Cause::Smoke,
            summary,
            explanation,
            &[("clear", "production is well again; go on shipping")],
        )
    }

    pub(crate) fn run_budget(spent_usd: f64) -> Self {
        let summary = format!("The run has spent its budget: ${spent_usd:.2}");
        let explanation =
            "Its stories are stopped, with their work saved. You can also raise budget.runUsd.".into();
        Self::with_options(
            Cause::RunBudget,
            summary,
            explanation,
            &[(RETRY, "go on, with the same budget again")],
        )
    }

    pub(crate) fn ship_refused(why: &str) -> Self {
        let retry = [(RETRY, "ship it once the way is clear; that costs no tokens")];
        Self::new(Cause::ShipRefused, "The story passed, but could not be shipped".into(), why.into(), &retry)
    }
}
