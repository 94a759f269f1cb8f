//! Supervised work: what jobs, tasks and story runs have in common.
//!
//! Each has a record in the store and a process that answers for it. Its status file and its alerts
//! follow from changes to that record.

mod flow;
mod keeper;
mod ledger;
mod sweep;
mod view;
mod wait;
mod workshop;

use std::path::{Path, PathBuf};
use std::time::Duration;

use foreman_config::{Minutes, Project};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::alert::{Alert, Audience};
use crate::job::Job;
use crate::process::{Identity, Scope};
use crate::task::Task;
use crate::time::since;
use crate::words::{duration, truncated};

pub use flow::{Flow, FlowStatus};
pub(crate) use keeper::Keeper;
pub(crate) use ledger::Ledger;
pub(crate) use sweep::{Swept, sweep};
pub use view::View;
pub use wait::Until;
pub(crate) use workshop::Current;
pub use workshop::Workshop;

const LONGEST_LABEL: usize = 100;
const LONGEST_STEP: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Job,
    Task,
    /// A `run` or a `build`.
    Stories,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Job => "job",
            Self::Task => "task",
            Self::Stories => "stories",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Starting,
    Running,
    Blocked,
    Error,
    Done,
    /// Its supervisor died.
    Crashed,
}

impl Status {
    /// Whether a process answers for it.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Starting | Self::Running)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Blocked => "blocked",
            Self::Error => "error",
            Self::Done => "done",
            Self::Crashed => "crashed",
        }
    }
}

/// It is stored, so a released shape only gains fields.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Work {
    pub id: String,
    pub label: String,
    pub flow: Option<String>,
    pub root: PathBuf,
    pub status: Status,
    pub step: String,
    pub error: Option<String>,
    pub started: Timestamp,
    pub updated: Timestamp,
    pub supervisor: Option<Identity>,
    pub audience: Option<Audience>,
    pub stale_after: Minutes,
    /// The start of the last silence that was reported.
    pub stale_since: Option<Timestamp>,
    /// Its status file has been cleared away.
    pub is_history: bool,
    pub detail: Detail,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Detail {
    Job(Job),
    Task(Task),
    Stories,
}

impl Work {
    /// This process answers for it until a supervisor takes over.
    pub fn new(project: &Project, id: String, label: &str, flow: Option<&str>, detail: Detail) -> Self {
        Self {
            id,
            label: truncated(label, LONGEST_LABEL),
            flow: flow.map(|name| truncated(name, LONGEST_LABEL)).filter(|name| !name.is_empty()),
            root: project.root.clone(),
            status: Status::Starting,
            step: String::new(),
            error: None,
            started: Timestamp::now(),
            updated: Timestamp::now(),
            supervisor: Identity::own(),
            audience: Audience::of(project),
            stale_after: project.config.monitor.stale_minutes,
            stale_since: None,
            is_history: false,
            detail,
        }
    }

    pub fn kind(&self) -> Kind {
        match self.detail {
            Detail::Job(_) => Kind::Job,
            Detail::Task(_) => Kind::Task,
            Detail::Stories => Kind::Stories,
        }
    }

    pub fn is_finished(&self) -> bool {
        !self.status.is_live() && self.status != Status::Blocked
    }

    pub fn has_lost_supervisor(&self) -> bool {
        self.status.is_live() && !self.supervisor.is_some_and(|supervisor| supervisor.is_alive())
    }

    pub fn set_step(&mut self, step: &str) {
        (self.step, self.updated) = (truncated(step, LONGEST_STEP), Timestamp::now());
    }

    pub fn log(&self, state_dir: &Path) -> PathBuf {
        state_dir.join(match &self.detail {
            Detail::Task(task) => format!("logs/tasks/{}-{}.jsonl", self.id, task.attempts),
            _ => format!("logs/jobs/{}.log", self.id),
        })
    }

    pub fn status_file(&self, state_dir: &Path) -> Option<PathBuf> {
        let kind = self.kind();
        (kind != Kind::Stories).then(|| state_dir.join(format!("{}s/{}.json", kind.name(), self.id)))
    }

    /// The folder that notes a job's processes.
    pub fn children(&self, state_dir: &Path) -> PathBuf {
        state_dir.join("locks/children").join(&self.id)
    }

    pub fn scope(&self, state_dir: &Path) -> Scope {
        Scope::recorded_in(self.children(state_dir))
    }

    /// Any output is a sign of life, as any progress is.
    pub fn last_activity(&self, state_dir: &Path) -> Timestamp {
        let written = self.log(state_dir).metadata().and_then(|log| log.modified());
        written.ok().and_then(|time| time.try_into().ok()).map_or(self.updated, |time| self.updated.max(time))
    }

    /// The start of a silence that has grown too long and has not been reported.
    pub fn unreported_silence(&self, state_dir: &Path) -> Option<Timestamp> {
        let is_long = |start: &Timestamp| since(*start) >= self.stale_after.duration();
        let is_watched = self.status.is_live() && self.kind() != Kind::Stories && is_long(&self.updated);
        is_watched
            .then(|| self.last_activity(state_dir))
            .filter(|start| is_long(start) && self.stale_since != Some(*start))
    }

    pub fn report_silence(&mut self, state_dir: &Path) -> Option<Alert> {
        let start = self.unreported_silence(state_dir)?;
        self.stale_since = Some(start);
        Some(self.alert(
            "⚠️",
            &format!("STALE, with no sign of life for {}", duration(since(start).as_secs_f64())),
        ))
    }

    pub fn elapsed(&self) -> Duration {
        let end = if self.is_finished() { self.updated } else { Timestamp::now() };
        end.duration_since(self.started).try_into().unwrap_or_default()
    }

    /// The step, and a task's percentage.
    pub fn progress(&self) -> String {
        match &self.detail {
            Detail::Task(task) if !self.step.is_empty() => format!("{} ({}%)", self.step, task.percent),
            _ => self.step.clone(),
        }
    }

    /// `what` may have more lines.
    pub fn alert(&self, symbol: &str, what: &str) -> Alert {
        let (headline, rest) = what.split_once('\n').unwrap_or((what, ""));
        let progress =
            Some(self.progress()).filter(|progress| !progress.is_empty() && self.status != Status::Done);
        let progress = progress.map(|progress| format!(", at: {progress}")).unwrap_or_default();
        Alert::news(
            &self.id,
            format!("{symbol} [{}] {headline}{progress}\n{rest}", self.label).trim_end().into(),
        )
    }

    pub fn heartbeat(&self) -> Alert {
        let running = format!("running for {}", duration(self.elapsed().as_secs_f64()));
        Alert::heartbeat(&self.id, self.alert("⏳", &running).text)
    }

    /// Ends it as done, or with an error. `more` goes under the alert's first line.
    pub fn end(&mut self, result: Result<&str, String>, more: &str) -> Alert {
        self.updated = Timestamp::now();
        self.status = if result.is_ok() { Status::Done } else { Status::Error };
        self.error = result.clone().err();
        let time = duration(self.elapsed().as_secs_f64());
        match result {
            Ok(how) => self.alert("✅", &format!("done in {time}{how}\n{more}")),
            Err(why) => self.alert("❌", &format!("failed after {time}: {why}\n{more}")),
        }
    }
}
