//! The open decisions, and answering one.

use serde::Serialize;

use super::{Board, Page};
use crate::decision::{self, Cause, Decision};
use crate::error::Result;
use crate::store::Among;

const DECISIONS_IN_A_PAGE: u32 = 10;

#[derive(Debug, Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub decision: Decision,
    /// `None` if its subject is no story.
    pub title: Option<String>,
    /// The name of such a subject.
    pub label: String,
    pub takes_free_text: bool,
    /// Whether any agent would read one.
    pub takes_a_note: bool,
}

impl Board {
    pub fn waiting(&self, page: u32) -> Result<Page<Waiting>> {
        let store = &self.workshop().store;
        let waiting = |decision: Decision| {
            let title = store.story(&decision.story)?.map(|row| row.title);
            let task = store.work(Among::Id(&decision.story))?.pop();
            let label =
                task.map_or_else(|| decision.story.trim_matches(['(', ')']).into(), |task| task.label);
            let takes_free_text = decision.question.cause == Cause::Worker;
            Ok(Waiting {
                takes_a_note: takes_free_text || title.is_some(),
                title,
                label,
                takes_free_text,
                decision,
            })
        };
        Page::read(store.count_open_questions()?, page, DECISIONS_IN_A_PAGE, |positions| {
            decision::among_open(store, positions)?.into_iter().map(waiting).collect()
        })
    }

    /// Returns what to tell the owner.
    pub async fn answer(&self, item: &str, option: &str, note: Option<String>) -> Result<String> {
        let workshop = self.workshop();
        let (decision, option) = decision::answer(&workshop, item, option, note).await?;
        Ok(decision.answered(&option, &workshop.project.state_dir))
    }
}
