//! The backlog, read once and then paged from memory. What Foreman has done to each story is looked up anew.

use std::collections::HashMap;

use foreman_config::Project;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Board, Page};
use crate::decision;
use crate::error::Result;
use crate::pipeline::{Standing, is_being_built};
use crate::store::StoryRow;
use crate::story::{Backlog, Claim, Status};
use crate::work::Workshop;

const STORIES_IN_A_PAGE: u32 = 50;
const MOST_PROBLEMS: usize = 5;

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Show {
    #[default]
    All,
    Open,
    Ready,
    Done,
}

#[derive(Debug, Serialize)]
pub struct Counts {
    pub all: usize,
    pub open: usize,
    pub ready: usize,
    pub done: usize,
}

#[derive(Debug, Serialize)]
pub struct Listing {
    #[serde(flatten)]
    pub page: Page<Listed>,
    pub counts: Counts,
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Listed {
    pub id: String,
    pub title: String,
    pub standing: &'static str,
    pub depends_on: Vec<Dependency>,
    pub record: Option<Record>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Dependency {
    pub id: String,
    pub is_met: bool,
}

/// What Foreman has done to a story.
#[derive(Debug, Clone, Serialize)]
pub struct Record {
    pub story: String,
    pub title: String,
    pub standing: &'static str,
    pub rounds: u32,
    pub cost_usd: f64,
    pub updated: Timestamp,
}

const RUNNING: &str = "running";

impl Record {
    pub(super) fn of(row: StoryRow, project: &Project) -> Self {
        let StoryRow { story, title, standing, rounds, cost_usd, updated, .. } = row;
        let is_running = standing == Standing::Open && is_being_built(&project.state_dir, &story);
        Self {
            story,
            title,
            standing: if is_running { RUNNING } else { standing.word() },
            rounds,
            cost_usd,
            updated,
        }
    }
}

pub(super) struct Entry {
    listed: Listed,
    pub status: Status,
    pub criteria: Vec<String>,
    /// Why no run would start it.
    pub obstacle: Option<String>,
    /// Its id and title in lower case.
    words: String,
    /// Foreman shipped it, and the base no longer has it.
    was_reset: bool,
}

impl Entry {
    fn new(id: &str, title: &str, standing: &'static str, status: Status) -> Self {
        let listed =
            Listed { id: id.into(), title: title.into(), standing, depends_on: Vec::new(), record: None };
        Self {
            listed,
            status,
            criteria: Vec::new(),
            obstacle: None,
            words: format!("{id} {title}").to_lowercase(),
            was_reset: false,
        }
    }

    /// A story that its owner has closed stays so, however far Foreman had got with it.
    pub fn listed(&self, Workshop { project, store, .. }: &Workshop) -> Result<Listed> {
        let record = store.story(&self.listed.id)?.map(|row| Record::of(row, project));
        let holds = |own: &&str| match *own == Standing::Shipped.word() {
            true => !self.was_reset,
            false => self.status.is_open() || *own == RUNNING,
        };
        let standing = record.as_ref().map(|record| record.standing).filter(holds);
        Ok(Listed { standing: standing.unwrap_or(self.listed.standing), record, ..self.listed.clone() })
    }
}

#[derive(Default)]
pub(super) struct Stories {
    /// The open ones in the backlog's order, then the closed ones from its end.
    entries: Vec<Entry>,
    /// By lower-case id.
    positions: HashMap<String, usize>,
    /// The positions for each [`Show`].
    shown: [Vec<usize>; 4],
    pub problems: Vec<String>,
}

impl Stories {
    /// A backlog that cannot be read is a problem to show, beside the other views.
    pub async fn read(workshop: &Workshop) -> Self {
        let read = Self::try_to_read(workshop).await;
        read.unwrap_or_else(|error| Self { problems: vec![error.to_string()], ..Self::default() })
    }

    async fn try_to_read(workshop: &Workshop) -> Result<Self> {
        let Workshop { project, store, .. } = workshop;
        let rows = store.stories_updated_since(Timestamp::UNIX_EPOCH)?;
        let backlog = Backlog::read(project, store).await?;
        decision::withdraw_moot(workshop, &backlog)?;
        let unreachable = backlog.queue(|_| Claim::None).unreachable.into_iter();
        let mut obstacles: HashMap<_, _> = unreachable.map(|(story, why)| (story.id.as_str(), why)).collect();
        let entries = backlog.list().into_iter().map(|story| {
            let mut entry = Entry::new(story.id, story.title, story.standing(), story.status);
            let dependency = |id: &String| Dependency { id: id.clone(), is_met: backlog.is_done(id) };
            entry.listed.depends_on = story.depends_on.iter().map(dependency).collect();
            Entry { criteria: story.criteria.into(), obstacle: obstacles.remove(story.id), ..entry }
        });
        // A story that was given as a sentence has no file.
        let unfiled = rows.iter().filter(|row| !backlog.has(&row.story)).map(|row| {
            let status = if row.standing == Standing::Shipped { Status::Done } else { Status::InProgress };
            Entry::new(&row.story, &row.title, status.name(), status)
        });
        let (mut entries, closed): (Vec<_>, Vec<_>) =
            entries.chain(unfiled).partition(|entry| entry.status.is_open());
        entries.extend(closed.into_iter().rev());

        let ids = entries
            .iter()
            .enumerate()
            .rev()
            .map(|(position, entry)| (entry.listed.id.to_lowercase(), position));
        let positions: HashMap<_, _> = ids.collect();
        let mut is_ready: Vec<_> = entries.iter().map(|entry| entry.listed.standing == "ready").collect();
        for row in &rows {
            let Some(&position) = positions.get(&row.story.to_lowercase()) else { continue };
            let entry = &mut entries[position];
            entry.was_reset = row.standing == Standing::Shipped && entry.status.is_open();
            is_ready[position] &= entry.was_reset;
        }
        let shown = [Show::All, Show::Open, Show::Ready, Show::Done].map(|show| {
            let is_shown = |position: &usize| match show {
                Show::All => true,
                Show::Open => entries[*position].status.is_open(),
                Show::Ready => is_ready[*position],
                Show::Done => entries[*position].status == Status::Done,
            };
            (0..entries.len()).filter(is_shown).collect()
        });
        let mut problems = backlog.problems();
        if problems.len() > MOST_PROBLEMS {
            let more = problems.drain(MOST_PROBLEMS..).count();
            problems.push(format!("and {more} more, which `foreman stories` lists"));
        }
        Ok(Self { entries, positions, shown, problems })
    }

    pub fn counts(&self) -> Counts {
        let [all, open, ready, done] = self.shown.each_ref().map(Vec::len);
        Counts { all, open, ready, done }
    }

    pub fn get(&self, id: &str) -> Option<&Entry> {
        Some(&self.entries[*self.positions.get(&id.to_lowercase())?])
    }
}

impl Board {
    /// `search` is a part of an id or a title.
    pub fn stories(&self, show: Show, search: &str, page: u32) -> Result<Listing> {
        let snapshot = self.snapshot();
        let Stories { entries, shown, problems, .. } = &snapshot.stories;
        let (shown, search) = (&shown[show as usize], search.trim().to_lowercase());
        let matches = |position: &usize| entries[*position].words.contains(&search);
        let found = (!search.is_empty()).then(|| shown.iter().copied().filter(matches).collect::<Vec<_>>());
        let listed = |position: &usize| entries[*position].listed(&snapshot.workshop);
        Ok(Listing {
            page: Page::of(found.as_ref().unwrap_or(shown), page, STORIES_IN_A_PAGE, listed)?,
            counts: snapshot.stories.counts(),
            problems: problems.clone(),
        })
    }
}
