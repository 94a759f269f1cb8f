//! Background tasks: one Claude worker, with a fresh context, a time limit and a builder's guards.

mod brief;
mod ending;
mod place;
mod supervisor;

use std::path::{Path, PathBuf};

use foreman_config::{Minutes, SessionModel, Stage, WORKER};
use serde::{Deserialize, Serialize};

use crate::agent::Claude;
use crate::alert::Audience;
use crate::error::{Error, Result, Stop};
use crate::git::Git;
use crate::pipeline::Event;
use crate::process::Identity;
use crate::programs::{self, Programs};
use crate::store::Store;
use crate::work::{Detail, Kind, Ledger, Status, View, Work, Workshop};

pub(crate) use place::salvage;
pub use supervisor::supervise;

const LONGEST_TEXT: usize = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    text: String,
    model: SessionModel,
    /// For each start or resumption.
    limit: Minutes,
    /// Where the worker works: its worktree, or outside a repository the user's folder.
    pub folder: PathBuf,
    pub branch: Option<Branch>,
    /// The conversation, once it has begun.
    session: Option<String>,
    session_cost_usd: f64,
    pub attempts: u32,
    answers: Vec<Answer>,
    pub percent: u8,
    pub question: Option<String>,
    pub summary: Option<String>,
    /// Where its work is, once it has stopped.
    pub whereabouts: Option<String>,
    pub cost_usd: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Branch {
    pub name: String,
    base: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Answer {
    question: String,
    answer: String,
}

pub struct Order<'a> {
    pub text: &'a str,
    pub cwd: &'a Path,
    pub label: Option<&'a str>,
    pub flow: Option<&'a str>,
    pub model: Option<SessionModel>,
    pub minutes: Option<Minutes>,
}

impl Work {
    fn task(&mut self) -> Result<&mut Task> {
        match &mut self.detail {
            Detail::Task(task) => Ok(task),
            _ => Err(Error::Usage(format!("{} is not a task", self.id))),
        }
    }
}

fn require_text(text: &str, what: &str) -> Result<()> {
    match text.trim().len() {
        0 => Err(Error::Usage(format!("{what} is empty; say what the worker should do"))),
        1..=LONGEST_TEXT => Ok(()),
        _ => Err(Error::Usage(format!(
            "{what} is over the limit of 1 MiB; name a file for the worker to read"
        ))),
    }
}

/// Returns as soon as its supervisor is running.
pub async fn start(workshop: &Workshop, order: Order<'_>) -> Result<View> {
    let (project, user) = (&workshop.project, &crate::user_dirs()?);
    require_text(order.text, "the task")?;
    Programs::find()?;
    Claude::find(user, &project.root)?.sign_in(&project.root).await?;
    let id = uuid::Uuid::new_v4().to_string();
    let (folder, branch) = place::choose(project, user, order.cwd, &id).await?;
    let task = Task {
        text: order.text.trim().into(),
        model: order.model.unwrap_or(project.config.tasks.model.clone()),
        limit: order.minutes.unwrap_or(project.config.tasks.minutes),
        folder,
        branch,
        session: None,
        session_cost_usd: 0.0,
        attempts: 1,
        answers: Vec::new(),
        percent: 0,
        question: None,
        summary: None,
        whereabouts: None,
        cost_usd: 0.0,
    };
    let opening = crate::words::truncated(order.text, 40);
    let label = order.label.filter(|label| !label.trim().is_empty()).unwrap_or(&opening);
    let work = Work::new(project, id, label, order.flow, Detail::Task(task));
    workshop.begin(&work)?;
    hand_over(workshop, &work).await
}

async fn hand_over(workshop: &Workshop, work: &Work) -> Result<View> {
    let supervisor = programs::foreman_in(&work.root, &workshop.project.state_dir).map(|mut command| {
        command.args(["task", "supervise", &work.id]);
        command
    });
    Ok(workshop.view(&workshop.ledger().hand_over(&work.id, supervisor).await?))
}

/// Resumes a blocked worker's conversation.
pub async fn answer(workshop: &Workshop, name: &str, answer: &str) -> Result<View> {
    require_text(answer, "the answer")?;
    Claude::program()?;
    let mut found = workshop.ledger().find(Kind::Task, name)?;
    require_blocked(&found)?;
    if let Task { branch: Some(branch), folder, .. } = found.task()? {
        Git::new(&workshop.project.root).require_free(&branch.name, folder).await?;
    }
    let id = found.id;
    let (work, _) = workshop.ledger().change(&id, |work| {
        require_blocked(work)?;
        let task = work.task()?;
        let question = task.question.take().unwrap_or_default();
        task.attempts += 1;
        task.answers.push(Answer { question, answer: answer.trim().into() });
        (work.status, work.supervisor, work.updated) =
            (Status::Starting, Identity::own(), jiff::Timestamp::now());
        work.audience = work.audience.take().or_else(|| Audience::of(&workshop.project));
        workshop
            .store
            .append(&id, &Event::Answered { option: answer.trim().into(), note: None })
            .map(|_| None)
    })?;
    hand_over(workshop, &work).await
}

/// Ends a blocked task. What it has done stays on its branch.
pub(crate) async fn give_up(workshop: &Workshop, id: &str) -> Result<Work> {
    let (mut work, _) = workshop.ledger().change(id, |work| {
        require_blocked(work)?;
        workshop.store.append(id, &Event::Withdrawn)?;
        Ok(Some(work.end(Err(Stop::Requested.to_string()), "")))
    })?;
    let task = work.task()?.clone();
    salvage(&workshop.project, &work, &task).await.map(|_| work)
}

fn require_blocked(work: &Work) -> Result<()> {
    match work.status {
        Status::Blocked => Ok(()),
        status => {
            Err(Error::Usage(format!("the task {} has no open question: it is {}", work.id, status.name())))
        }
    }
}

/// Notes the progress of the task that this process serves.
pub fn report_progress(step: &str, percent: Option<f64>) -> Result<()> {
    let stage = Stage::from_env()?.filter(|stage| stage.role == WORKER);
    let stage =
        stage.ok_or_else(|| Error::Usage("only a background task's worker has progress to report".into()))?;
    if percent.is_some_and(|percent| !(0.0..=100.0).contains(&percent)) {
        return Err(Error::Usage("`percent` must be from 0 to 100".into()));
    }
    let ledger = Ledger { state_dir: &stage.state_dir, store: &Store::open(&stage.state_dir)? };
    let changed = ledger.change(&stage.story, |work| {
        work.set_step(step);
        let task = work.task()?;
        task.percent = percent.map_or(task.percent, |percent| percent as u8);
        Ok(None)
    });
    changed.map(drop)
}
