//! Waiting on you: the questions that only the owner can answer.
//!
//! A question and its answer are events. Their subject is a story, a task, the run or shipping.

mod question;

use foreman_config::Project;
use serde::Serialize;

use crate::agent::answers::Choice;
use crate::alert::{self, Alert};
use crate::error::{Error, Result};
use crate::pipeline::{Event, Journal};
use crate::store::Store;
use crate::story::Backlog;
use crate::work::Workshop;

pub(crate) use question::{BUILD_ANYWAY, GIVE_UP, SHELVE};
pub use question::{Cause, Question};

#[derive(Debug, Clone, Serialize)]
pub struct Decision {
    pub id: String,
    pub story: String,
    #[serde(flatten)]
    pub question: Question,
}

impl Decision {
    pub fn how_to_answer(&self) -> String {
        match self.question.cause {
            Cause::Worker => format!("Answer with: foreman task answer {} \"…\"", self.story),
            _ => format!("Answer with: foreman decide answer {} <number> [--note TEXT]", self.id),
        }
    }

    /// Confirms an answer, and says how the work goes on.
    pub fn answered(&self, option: &str, state_dir: &std::path::Path) -> String {
        let next = match self.question.cause {
            Cause::Worker => String::new(),
            _ if option == SHELVE => {
                format!(" It is left alone until you run `foreman build {}`.", self.story)
            }
            Cause::Lesson => " `foreman learn list` shows how it stands.".into(),
            Cause::FollowUp => " `foreman stories` shows the backlog.".into(),
            _ if crate::run::is_under_way(state_dir) => " The run goes on from here.".into(),
            Cause::Smoke | Cause::RunBudget => " `foreman run` goes on from here.".into(),
            _ => format!(" `foreman build {}` goes on from here.", self.story),
        };
        format!("{}: {option}.{next}", self.id)
    }

    pub(crate) fn of(subject: &str, event: i64, question: Question) -> Self {
        Self { id: format!("D{event}"), story: subject.into(), question }
    }

    pub(crate) fn alert(&self) -> Alert {
        let Question { cause, summary, explanation, .. } = &self.question;
        let (symbol, how) =
            if *cause == Cause::OutOfRounds { ("❌", "failed, and is") } else { ("❓", "is") };
        let explanation = crate::words::truncated(explanation, 600);
        let body = format!("{summary}\n{explanation}");
        let text = format!(
            "{symbol} [{}] {how} waiting on you\n{}{}\n{}",
            self.story,
            body.trim_end(),
            self.options(),
            self.how_to_answer()
        );
        Alert::news(&self.story, text)
    }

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
        write!(f, "{} ({}): {}", self.id, self.story.trim_matches(['(', ')']), self.question.summary)?;
        self.question.explanation.lines().try_for_each(|line| write!(f, "\n  {line}"))?;
        f.write_str(&self.options())
    }
}

pub(crate) fn open_for(store: &Store, story: &str) -> Result<Option<Decision>> {
    Ok(list(store)?.into_iter().find(|decision| decision.story.eq_ignore_ascii_case(story)))
}

/// The open decisions, oldest first.
pub fn list(store: &Store) -> Result<Vec<Decision>> {
    among_open(store, 0..u32::MAX)
}

pub(crate) fn among_open(store: &Store, positions: std::ops::Range<u32>) -> Result<Vec<Decision>> {
    let decisions = store.open_questions(positions)?.into_iter().filter_map(|logged| match logged.event {
        Event::Asked { question } => Some(Decision::of(&logged.story, logged.id, question)),
        _ => None,
    });
    Ok(decisions.collect())
}

/// The open decisions, once those are withdrawn whose story has been retired or done meanwhile.
pub async fn current(workshop: &Workshop) -> Result<Vec<Decision>> {
    if !workshop.is_read_only && !list(&workshop.store)?.is_empty() {
        withdraw_moot(workshop, &Backlog::read(&workshop.project, &workshop.store).await?)?;
    }
    list(&workshop.store)
}

pub(crate) fn withdraw_moot(Workshop { project, store, .. }: &Workshop, backlog: &Backlog) -> Result<()> {
    let is_closed = |open: &Decision| backlog.get(&open.story).is_some_and(|story| !story.status.is_open());
    for decision in
        list(store)?.into_iter().filter(|open| !open.question.cause.is_a_proposal() && is_closed(open))
    {
        Journal::open(project, store, &decision.story, &|_| ())?.record(Event::Withdrawn)?;
    }
    Ok(())
}

/// Puts a question that is no story's own, unless its subject has one open.
pub(crate) fn ask(project: &Project, store: &Store, subject: &str, question: Question) -> Result<()> {
    store.atomically(|| {
        if open_for(store, subject)?.is_some() {
            return Ok(());
        }
        let id = store.append(subject, &Event::Asked { question: question.clone() })?;
        alert::raise(project, store, Decision::of(subject, id, question).alert())
    })
}

/// `item` is a decision's id or its subject's. `option` is a label or its number, or for a task's
/// question any text. Returns both as recorded.
pub async fn answer(
    workshop: &Workshop,
    item: &str,
    option: &str,
    note: Option<String>,
) -> Result<(Decision, String)> {
    let Workshop { project, store, .. } = workshop;
    let note = note.filter(|note| !note.trim().is_empty());
    let decision = find(store, item)?;
    if decision.question.cause == Cause::Worker {
        return answer_worker(workshop, decision, option, note).await;
    }
    // Of two answers at once, the second finds nothing open.
    store.atomically(|| {
        let decision = find(store, &decision.id)?;
        let option = decision.chosen(option)?;
        let answered = Event::Answered { option: option.clone(), note };
        match decision.question.cause {
            Cause::RunBudget => crate::run::budget_answered(store, &answered)?,
            Cause::Smoke => drop(store.append(&decision.story, &answered)?),
            Cause::Lesson | Cause::FollowUp => {
                crate::learn::carry_out(workshop, &decision, &option)?;
                store.append(&decision.story, &answered)?;
            }
            _ => Journal::open(project, store, &decision.story, &|_| ())?.record(answered)?,
        }
        Ok((decision, option))
    })
}

async fn answer_worker(
    workshop: &Workshop,
    decision: Decision,
    option: &str,
    note: Option<String>,
) -> Result<(Decision, String)> {
    let answer = match decision.chosen(option).as_deref() {
        Ok(GIVE_UP) => {
            crate::task::give_up(workshop, &decision.story).await?;
            return Ok((decision, GIVE_UP.into()));
        }
        Ok(_) => note.unwrap_or("Decide this yourself, and say what you chose.".into()),
        Err(_) => [option.to_owned()].into_iter().chain(note).collect::<Vec<_>>().join("\n"),
    };
    crate::task::answer(workshop, &decision.story, &answer).await.map(|_| (decision, answer))
}

fn find(store: &Store, item: &str) -> Result<Decision> {
    let open = list(store)?;
    let by_id = open.iter().find(|decision| decision.id.eq_ignore_ascii_case(item));
    let found = by_id.or_else(|| open.iter().find(|decision| decision.story.eq_ignore_ascii_case(item)));
    found.cloned().ok_or_else(|| {
        Error::Usage(format!("nothing is waiting as `{item}`; list the decisions to see what is"))
    })
}

impl Decision {
    fn chosen(&self, option: &str) -> Result<String> {
        let options = &self.question.options;
        let plain = |label: &str| label.trim().to_lowercase().replace('-', " ");
        let by_label = options.iter().find(|choice| plain(&choice.label) == plain(option));
        let chosen = by_label.or_else(|| options.get(option.parse::<usize>().ok()?.checked_sub(1)?));
        chosen.map(|choice| choice.label.clone()).ok_or_else(|| {
            let labels: Vec<_> = options.iter().map(|choice| format!("\"{}\"", choice.label)).collect();
            Error::Usage(format!(
                "{} has no option `{option}`; choose {}, or give its number",
                self.id,
                labels.join(" or ")
            ))
        })
    }
}
