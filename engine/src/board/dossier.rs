//! All that is known of one story.

use serde::Serialize;

use super::listing::Listed;
use super::timeline::{Span, timeline};
use super::{Board, Change};
use crate::error::{Error, Result};
use crate::git::Git;
use crate::pipeline::{State, is_being_built};
use crate::receipt::Receipt;
use crate::work::Workshop;

#[derive(Debug, Serialize)]
pub struct Dossier {
    /// `None` if the backlog does not have it.
    pub story: Option<Listed>,
    pub criteria: Vec<String>,
    /// Its open question, else why it does not go on.
    pub question: Option<String>,
    pub obstacle: Option<String>,
    pub receipt: Option<Receipt>,
    pub timeline: Vec<Span>,
    /// Its one commit, or until there is one, its latest build beside the base.
    pub change: Option<Change>,
}

impl Board {
    pub async fn dossier(&self, id: &str) -> Result<Dossier> {
        let snapshot = self.snapshot();
        let workshop @ Workshop { project, store, .. } = &*snapshot.workshop;
        let entry = snapshot.stories.get(id);
        let events = if store.story(id)?.is_some() { store.events(id)? } else { Vec::new() };
        let (mut receipt, state) = Receipt::from_events(&project.state_dir, &events).unzip();
        // Another checkout may have built it.
        if receipt.is_none() && entry.is_none_or(|entry| !entry.status.is_open()) {
            receipt = Receipt::find_in_history(&Git::new(&project.root), id).await?;
        }
        if entry.is_none() && receipt.is_none() {
            return Err(Error::Usage(format!("there is no story `{id}`")));
        }
        let obstacle = match &state {
            Some(state) => state.summary(None).reason.filter(|_| state.waiting.is_none()),
            None => entry.and_then(|entry| entry.obstacle.clone()),
        };
        let State { base, head, waiting, .. } = state.unwrap_or_default();
        let change = match receipt.as_ref().and_then(|receipt| receipt.commit.clone()) {
            Some(commit) => Some(Change { from: format!("{commit}^"), to: commit }),
            None => (head != base).then_some(Change { from: base, to: head }),
        };
        Ok(Dossier {
            story: entry.map(|entry| entry.listed(workshop)).transpose()?,
            criteria: entry.map(|entry| entry.criteria.clone()).unwrap_or_default(),
            question: waiting.map(|question| question.summary),
            obstacle,
            receipt,
            timeline: timeline(&events, is_being_built(&project.state_dir, id)),
            change,
        })
    }
}
