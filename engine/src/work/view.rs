//! Work as its status file and the commands show it.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::{Detail, Kind, Status, Work};
use crate::words::{duration, rounded_usd, truncated};

#[derive(Debug, Clone, Serialize)]
pub struct View {
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub kind: Kind,
    #[serde(flatten)]
    particulars: Option<Particulars>,
    pub label: String,
    pub status: Status,
    pub error: Option<String>,
    pub flow: Option<String>,
    pub seconds: u64,
    pub log: PathBuf,
    /// The step and percentage, as people read them.
    #[serde(skip)]
    pub doing: String,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
enum Particulars {
    Job {
        job_id: String,
        pid: Option<u32>,
        /// In seconds since 1970, as is `last_update`.
        started: i64,
        progress: String,
        last_update: i64,
        exit_code: Option<i32>,
    },
    Task {
        run_id: String,
        step: String,
        progress: u8,
        question: Option<String>,
        updated: String,
        summary: Option<String>,
        branch: Option<String>,
        folder: Option<PathBuf>,
        whereabouts: Option<String>,
        cost_usd: f64,
    },
}

impl Work {
    pub fn view(&self, state_dir: &Path) -> View {
        let (id, step) = (self.id.clone(), self.step.clone());
        let particulars = match &self.detail {
            Detail::Job(job) => Some(Particulars::Job {
                job_id: id,
                pid: job.pid,
                started: self.started.as_second(),
                progress: step,
                last_update: self.updated.as_second(),
                exit_code: job.exit_code,
            }),
            Detail::Task(task) => Some(Particulars::Task {
                run_id: id,
                step,
                progress: task.percent,
                question: task.question.clone().filter(|_| self.status == Status::Blocked),
                updated: Timestamp::from_second(self.updated.as_second()).unwrap_or_default().to_string(),
                summary: task.summary.clone(),
                branch: task.branch.as_ref().map(|branch| branch.name.clone()),
                folder: task.branch.is_none().then(|| task.folder.clone()),
                whereabouts: task.whereabouts.clone(),
                cost_usd: rounded_usd(task.cost_usd),
            }),
            Detail::Stories => None,
        };
        let status = match (self.status, self.kind()) {
            // A task's file has just five statuses, and a job's has no `starting`.
            (Status::Crashed, Kind::Task) => Status::Error,
            (Status::Starting, Kind::Job) => Status::Running,
            (status, _) => status,
        };
        View {
            id: self.id.clone(),
            kind: self.kind(),
            particulars,
            label: self.label.clone(),
            status,
            error: self.error.clone(),
            flow: self.flow.clone(),
            seconds: self.elapsed().as_secs(),
            log: self.log(state_dir),
            doing: self.progress(),
        }
    }
}

impl View {
    pub fn has_never_run(&self) -> bool {
        matches!(self.particulars, Some(Particulars::Job { pid: None, .. })) && !self.status.is_live()
    }

    /// For a list.
    pub fn line(&self) -> String {
        let question = match &self.particulars {
            Some(Particulars::Task { question, .. }) => question.as_ref(),
            _ => None,
        };
        let latest = truncated(self.error.as_ref().or(question).unwrap_or(&self.doing), 200);
        let (status, time) = (self.status.name(), duration(self.seconds as f64));
        format!(
            "{}  {status:8} {time:>7}  {}{}{latest}",
            self.id,
            self.label,
            if latest.is_empty() { "" } else { ": " }
        )
    }
}

impl Display for View {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.line())?;
        match &self.particulars {
            Some(Particulars::Task { question, summary, branch, folder, whereabouts, .. }) => {
                let place = branch.as_ref().map(|branch| format!("Its work is on the branch {branch}."));
                let place =
                    place.or(folder.as_ref().map(|folder| format!("It works in {}.", folder.display())));
                let place = whereabouts.clone().or(place);
                let question = question.as_ref().map(|question| format!("It asks: {question}"));
                summary.iter().chain(&question).chain(&place).try_for_each(|line| write!(f, "\n{line}"))?;
            }
            _ if matches!(self.status, Status::Error | Status::Crashed) => {
                crate::job::digest_of(&self.log).lines().try_for_each(|line| write!(f, "\n  {line}"))?;
            }
            _ => {}
        }
        write!(f, "\nLog: {}", self.log.display())
    }
}
