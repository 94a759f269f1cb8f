//! The command centre: what is at work now.

use std::cmp::Reverse;

use serde::Serialize;

use super::Board;
use super::card::Card;
use super::listing::{Counts, Record};
use crate::alert;
use crate::error::Result;
use crate::limits::{Pause, Pauses};
use crate::pipeline::{Standing, is_being_built};
use crate::store::StoryRow;
use crate::work::{Current, FlowStatus, Status, View, Workshop};

const LATEST_STORIES: usize = 8;
const MOST_OF_A_KIND: usize = 6;
/// Stories that were merely stopped stand the same way, so this is well over the limit on workers.
const MOST_CANDIDATES: u32 = 128;

/// What every view shows.
#[derive(Debug, Serialize)]
pub struct Headline {
    pub project: String,
    pub in_work: usize,
    pub waiting: u32,
    pub last_event: i64,
}

#[derive(Debug, Serialize)]
pub struct Centre {
    pub cards: Vec<Card>,
    /// The stories that were in work last.
    pub latest: Vec<Record>,
    pub counts: Counts,
    /// A few of each kind, the unfinished first.
    pub jobs: Vec<View>,
    pub tasks: Vec<View>,
    pub flows: Vec<FlowProgress>,
    pub work_left_out: usize,
    pub pause: Option<Pause>,
    /// A mistake in the config, and alerts that are stuck.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct FlowProgress {
    pub flow: String,
    pub status: FlowStatus,
    pub done: usize,
    pub members: usize,
}

impl Board {
    pub fn headline(&self) -> Result<Headline> {
        let workshop = self.workshop();
        Ok(Headline {
            project: workshop.project.name(),
            in_work: in_work(&workshop)?.len(),
            waiting: workshop.store.count_open_questions()?,
            last_event: workshop.store.last_event_id()?,
        })
    }

    pub fn centre(&self) -> Result<Centre> {
        let snapshot = self.snapshot();
        let workshop @ Workshop { project, store, .. } = &*snapshot.workshop;
        let in_work = in_work(workshop)?;
        let mut latest = store.latest_stories(None, (LATEST_STORIES + in_work.len()) as u32)?;
        latest.retain(|row| !in_work.iter().any(|other| other.story == row.story));
        latest.sort_by_key(|row| Reverse(row.updated));

        let Current { mut tasks, mut jobs, mut flows } = workshop.current()?;
        let is_unfinished = |work: &View| work.status.is_live() || work.status == Status::Blocked;
        let work_left_out = keep_a_few(&mut tasks, is_unfinished)
            + keep_a_few(&mut jobs, is_unfinished)
            + keep_a_few(&mut flows, |flow| flow.members().any(is_unfinished));
        let flows = flows.iter().map(|flow| FlowProgress {
            flow: flow.name.clone(),
            status: flow.status,
            done: flow.members().filter(|member| member.status == Status::Done).count(),
            members: flow.members().count(),
        });
        Ok(Centre {
            cards: in_work.iter().map(|row| Card::read(store, &row.story)).collect::<Result<_>>()?,
            latest: latest.into_iter().take(LATEST_STORIES).map(|row| Record::of(row, project)).collect(),
            counts: snapshot.stories.counts(),
            jobs,
            tasks,
            flows: flows.collect(),
            work_left_out,
            pause: Pauses { project, store }.current()?,
            warnings: snapshot
                .mistake
                .iter()
                .cloned()
                .chain(alert::undelivered(project, store)?.map(|stuck| stuck.to_string()))
                .collect(),
        })
    }
}

fn in_work(Workshop { project, store, .. }: &Workshop) -> Result<Vec<StoryRow>> {
    let mut rows = store.latest_stories(Some(Standing::Open), MOST_CANDIDATES)?;
    rows.extend(store.latest_stories(Some(Standing::AwaitingCi), MOST_CANDIDATES)?);
    rows.retain(|row| is_being_built(&project.state_dir, &row.story));
    Ok(rows)
}

/// Returns how many it left out.
fn keep_a_few<T>(oldest_first: &mut Vec<T>, is_unfinished: impl Fn(&T) -> bool) -> usize {
    oldest_first.reverse();
    oldest_first.sort_by_key(|work| !is_unfinished(work));
    oldest_first.drain(MOST_OF_A_KIND.min(oldest_first.len())..).count()
}
