//! Waiting on you: the questions that only the owner can answer.

use serde::{Deserialize, Serialize};

use crate::agent::answers::{Choice, Plan};
use crate::checks::CheckResult;
use crate::error::{Error, Result};
use crate::pipeline::{Event, Raised};
use crate::store::Store;

pub(crate) const RETRY: &str = "retry";
pub(crate) const BUILD_ANYWAY: &str = "build anyway";
pub(crate) const SHELVE: &str = "shelve";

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
}

impl Cause {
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
    /// The first option is the recommended one.
    fn new(cause: Cause, summary: String, explanation: String, options: &[(&str, &str)]) -> Self {
        let shelve = (SHELVE, "take it off this list; its work stays on its branch until you build it again");
        let options = options
            .iter()
            .chain([&shelve])
            .map(|(label, hint)| Choice { label: label.to_string(), hint: hint.to_string() });
        let options: Vec<_> = options.collect();
        Self { cause, summary, recommendation: options[0].label.clone(), options, explanation }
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

    pub(crate) fn ship_refused(why: &str) -> Self {
        let retry = [(RETRY, "ship it once the way is clear; that costs no tokens")];
        Self::new(Cause::ShipRefused, "The story passed, but could not be shipped".into(), why.into(), &retry)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Decision {
    pub id: String,
    pub story: String,
    #[serde(flatten)]
    pub question: Question,
}

impl Decision {
    /// Each on a line of its own, numbered.
    pub fn options(&self) -> String {
        let line = |(choice, number): (&Choice, u32)| {
            let recommended =
                if choice.label == self.question.recommendation { " (recommended)" } else { "" };
            format!("\n  {number}. {}{recommended}: {}", choice.label, choice.hint)
        };
        self.question.options.iter().zip(1..).map(line).collect()
    }
}

impl std::fmt::Display for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({}): {}", self.id, self.story, self.question.summary)?;
        self.question.explanation.lines().try_for_each(|line| write!(f, "\n  {line}"))?;
        f.write_str(&self.options())
    }
}

pub(crate) fn open_for(store: &Store, story: &str) -> Result<Option<Decision>> {
    Ok(list(store)?.into_iter().find(|decision| decision.story.eq_ignore_ascii_case(story)))
}

/// The open decisions, oldest first.
pub fn list(store: &Store) -> Result<Vec<Decision>> {
    let decisions = store.open_questions()?.into_iter().filter_map(|logged| match logged.event {
        Event::Asked { question } => {
            Some(Decision { id: format!("D{}", logged.id), story: logged.story, question })
        }
        _ => None,
    });
    Ok(decisions.collect())
}

/// `item` is a decision's id or its story's. `option` is a label or its number. Returns both as recorded.
pub fn answer(store: &Store, item: &str, option: &str, note: Option<String>) -> Result<(Decision, String)> {
    let open = list(store)?;
    let by_id = open.iter().find(|decision| decision.id.eq_ignore_ascii_case(item));
    let decision = by_id.or_else(|| open.iter().find(|decision| decision.story.eq_ignore_ascii_case(item)));
    let decision = decision.ok_or_else(|| {
        Error::Usage(format!("nothing is waiting as `{item}`; list the decisions to see what is"))
    })?;
    let options = &decision.question.options;
    let plain = |label: &str| label.trim().to_lowercase().replace('-', " ");
    let by_label = options.iter().find(|choice| plain(&choice.label) == plain(option));
    let chosen =
        by_label.or_else(|| options.get(option.parse::<usize>().ok()?.checked_sub(1)?)).ok_or_else(|| {
            let labels: Vec<_> = options.iter().map(|choice| format!("\"{}\"", choice.label)).collect();
            Error::Usage(format!(
                "{} has no option `{option}`; choose {}, or give its number",
                decision.id,
                labels.join(" or ")
            ))
        })?;
    store.append(&decision.story, &Event::Answered { option: chosen.label.clone(), note })?;
    Ok((decision.clone(), chosen.label.clone()))
}
