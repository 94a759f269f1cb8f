//! What follows once a worker has stopped: its work is kept, and its end or its question recorded.

use jiff::Timestamp;

use super::brief::Report;
use super::place::Place;
use crate::alert::Alert;
use crate::decision::Question;
use crate::error::Result;
use crate::output::plain;
use crate::pipeline::Event;
use crate::store::Store;
use crate::work::{Status, Work};

pub(super) struct Ended {
    summary: Option<String>,
    question: Option<String>,
    error: Option<String>,
}

impl From<Result<Report>> for Ended {
    fn from(report: Result<Report>) -> Self {
        let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        match report {
            Ok(Report { summary, question, error }) => {
                Self { summary: Some(summary), question: filled(question), error: filled(error) }
            }
            Err(error) => Self { summary: None, question: None, error: Some(error.to_string()) },
        }
    }
}

impl Ended {
    /// Commits the work, and clears the place unless the worker is to come back. Says where the work is.
    pub async fn keep_work(&mut self, place: Place<'_>, label: &str) -> String {
        let prefix =
            if self.question.is_some() || self.error.is_some() { "Unfinished work on: " } else { "" };
        let message = format!("{prefix}{label}\n\n{}", self.summary.as_deref().unwrap_or_default());
        match place.save(plain(&message).trim()).await {
            Ok(whereabouts) if self.question.is_some() => whereabouts,
            Ok(whereabouts) => place
                .clear(whereabouts.clone())
                .await
                .unwrap_or_else(|error| format!("{whereabouts} {error}")),
            Err(cause) => {
                self.error.get_or_insert(format!("its work could not be committed: {cause}"));
                format!("Its work is in {}.", place.worktree.dir().display())
            }
        }
    }

    pub fn record(self, work: &mut Work, store: &Store, whereabouts: &str) -> Result<Alert> {
        let more = format!("{}\n{whereabouts}", self.summary.as_deref().unwrap_or_default());
        let task = work.task()?;
        (task.summary, task.whereabouts) = (self.summary, Some(whereabouts.into()));
        let Some(question) = self.question else {
            if self.error.is_none() {
                task.percent = 100;
            }
            return Ok(work.end(self.error.map_or(Ok(""), Err), more.trim()));
        };
        task.question = Some(question.clone());
        store.append(&work.id, &Event::Asked { question: Question::from_worker(&work.label, &question) })?;
        (work.status, work.updated) = (Status::Blocked, Timestamp::now());
        let how = format!("Answer with: foreman task answer {} \"…\"", work.id);
        Ok(work.alert("❓", &format!("is waiting on you\n{question}\n{how}")))
    }
}
