//! All of a project's stories, and finding the one that the user means.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use foreman_config::Project;
use serde::Serialize;

use super::folder::{self, Contents};
use super::graph::{self, Edges};
use super::id::{Index, key};
use super::progress::TASKS_FILE;
use super::records::Records;
use super::sources::Sources;
use super::{Claim, Status, Story, Style, Unreadable, mentions, upstream};
use crate::error::{Error, Result};
use crate::store::Store;

/// Everything else here knows a story by its position in `stories`.
pub struct Backlog {
    pub(super) stories: Vec<Story>,
    /// As the files say, but done for the stories that Foreman has put on the base.
    pub(super) statuses: Vec<Status>,
    /// What each story waits for: its dependencies, and the stories with which its blocker starts.
    pub(super) needs: Vec<Vec<Need>>,
    pub(super) index: Index,
    /// Each id that several files have, by its first story.
    pub(super) repeats: BTreeMap<usize, Repeat>,
    pub(super) unreadable: Vec<Unreadable>,
    /// The keys of the ids in `unreadable`.
    pub(super) unreadable_ids: HashSet<String>,
    records: Records,
}

#[derive(Clone)]
pub(super) enum Need {
    Story(usize),
    Missing(String),
}

pub(super) struct Repeat {
    /// The readable ones.
    pub positions: Vec<usize>,
    pub are_all_done: bool,
}

#[derive(Debug, Serialize)]
pub struct Listed<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub status: Status,
    pub depends_on: &'a [String],
    pub criteria: &'a [String],
    pub file: Option<&'a Path>,
    pub ready: bool,
}

impl Listed<'_> {
    pub fn standing(&self) -> &'static str {
        if self.ready { "ready" } else { self.status.name() }
    }
}

impl Backlog {
    pub async fn read(project: &Project, store: &Store) -> Result<Self> {
        let mut records = Records::read(store)?;
        let mut contents = upstream::read(project).await?;
        records.check(project, store, &mut contents.stories).await?;
        Ok(Self::new(contents, records))
    }

    /// The stories under `folder` as their files have them, whatever Foreman has shipped.
    pub fn in_folder(root: &Path, folder: &Path) -> Result<Self> {
        Ok(Self::new(folder::read(&Sources::in_checkout(root), folder)?, Records::default()))
    }

    pub fn of(stories: Vec<Story>) -> Self {
        Self::new(Contents { stories, unreadable: Vec::new() }, Records::default())
    }

    fn new(Contents { mut stories, unreadable }: Contents, records: Records) -> Self {
        // BMAD writes a story out from its epic into a file of its own, which then takes over.
        let is_in_epic = |story: &Story| story.source.style == Style::BmadEpic;
        let unreadable_ids: HashSet<_> = unreadable.iter().filter_map(|u| u.id.as_deref()).map(key).collect();
        if stories.iter().any(is_in_epic) {
            let own_files = stories.iter().filter(|story| !is_in_epic(story)).map(|story| key(&story.id));
            let taken: HashSet<_> = own_files.chain(unreadable_ids.iter().cloned()).collect();
            stories.retain(|story| !(is_in_epic(story) && taken.contains(&key(&story.id))));
        }
        let mut backlog = Self {
            statuses: stories.iter().map(|story| records.status_of(story)).collect(),
            index: Index::of(&stories),
            needs: Vec::with_capacity(stories.len()),
            repeats: BTreeMap::new(),
            stories,
            unreadable,
            unreadable_ids,
            records,
        };
        for position in 0..backlog.stories.len() {
            backlog.note_repeat(position);
            backlog.resolve_needs(position);
        }
        backlog
    }

    fn note_repeat(&mut self, position: usize) {
        let first = self.index.firsts[position];
        let has_unreadable_twin =
            !self.unreadable_ids.is_empty() && self.unreadable_ids.contains(&key(&self.stories[first].id));
        if first != position || has_unreadable_twin {
            let are_all_done = !has_unreadable_twin && self.statuses[first] == Status::Done;
            let repeat = self.repeats.entry(first).or_insert(Repeat { positions: vec![first], are_all_done });
            repeat.positions.extend((first != position).then_some(position));
            repeat.are_all_done &= self.statuses[position] == Status::Done;
        }
    }

    fn resolve_needs(&mut self, position: usize) {
        let mut depends_on = std::mem::take(&mut self.stories[position].depends_on);
        let mut needs = Vec::with_capacity(depends_on.len());
        let mut seen = HashSet::new();
        let may_repeat = depends_on.len() > 1;
        depends_on.retain_mut(|id| {
            let need = self.need(id);
            if let Need::Story(needed) = need {
                id.clone_from(&self.stories[needed].id);
            }
            let is_new = !may_repeat || seen.insert(key(id));
            needs.extend(is_new.then_some(need));
            is_new
        });
        needs.extend(self.blocking(position).into_iter().map(Need::Story));
        self.stories[position].depends_on = depends_on;
        self.needs.push(needs);
    }

    pub(super) fn need(&self, id: &str) -> Need {
        self.position(id).map_or_else(|| Need::Missing(id.into()), Need::Story)
    }

    /// The other stories with which a story's own blocker starts.
    pub(super) fn blocking(&self, position: usize) -> Vec<usize> {
        let Some(blocker) = &self.stories[position].blocker else { return Vec::new() };
        let ids = self.leading_ids(blocker);
        ids.iter().filter_map(|id| self.position(id)).filter(|other| *other != position).collect()
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.index.position(&self.stories, id)
    }

    /// The story that an id, a file or a sentence stands for. `cwd` is where a file's path starts.
    pub fn find(&self, project: &Project, cwd: &Path, wanted: &str) -> Result<Story> {
        if let Some(position) = self.position(wanted) {
            return self
                .repeated(position)
                .map_or(Ok(self.stories[position].clone()), |p| Err(Error::Usage(p)));
        }
        if let Some(file) = cwd.join(wanted).canonicalize().ok().filter(|file| file.is_file()) {
            let read = Story::read(&project.root, &file).map_err(Error::Usage)?;
            let listed = self.stories.iter().find(|story| story.file == read.file);
            return Ok(listed.cloned().unwrap_or(read));
        }
        let has_the_id = |unreadable: &&Unreadable| unreadable.id.as_deref().map(key) == Some(key(wanted));
        if let Some(unreadable) = self.unreadable.iter().find(has_the_id) {
            return Err(Error::Usage(unreadable.problem.clone()));
        }
        if wanted.split_whitespace().count() > 1 && !(wanted.ends_with(".md") && wanted.contains('/')) {
            return Ok(Story::from_sentence(wanted));
        }
        let mut message = format!(
            "there is no story `{wanted}` in {}; give a story's id, its file, or a sentence in quotes",
            project.stories_dir().display()
        );
        if !self.unreadable.is_empty() {
            message.push_str("\nThese files could not be read:");
            message.extend(self.unreadable.iter().take(10).map(|file| format!("\n  {}", file.problem)));
        }
        Err(Error::Usage(message))
    }

    /// The first, if several have the id. Its `status` is its file's: see [`Self::is_done`].
    pub fn get(&self, id: &str) -> Option<&Story> {
        Some(&self.stories[self.position(id)?])
    }

    pub fn has(&self, id: &str) -> bool {
        self.position(id).is_some()
    }

    /// Those that hold another story or bear on its status, some of them more than once.
    pub fn files_of_others(&self, id: &str) -> impl Iterator<Item = PathBuf> {
        self.stories.iter().filter(move |story| story.id != id).flat_map(|story| {
            let spec = story.file.as_ref().filter(|_| story.source.style == Style::SpecKit);
            story.own_files().into_iter().chain(spec.map(|spec| spec.with_file_name(TASKS_FILE)))
        })
    }

    pub fn cannot_read(&self, file: &Path) -> bool {
        self.unreadable.iter().any(|unreadable| unreadable.problem.contains(&*file.to_string_lossy()))
    }

    /// Whether it has shipped, and has since been reverted by hand, set back or rewritten.
    pub fn is_reopened(&self, id: &str) -> bool {
        self.records.is_reopened(id)
    }

    /// Whether its file says so, or Foreman has put it on the base.
    pub fn is_done(&self, id: &str) -> bool {
        self.position(id).is_some_and(|position| self.is_met(position))
    }

    pub(super) fn is_met(&self, first: usize) -> bool {
        self.repeats.get(&first).map_or(self.statuses[first] == Status::Done, |repeat| repeat.are_all_done)
    }

    /// The story's dependencies that are not done.
    pub fn unmet<'a>(&self, story: &'a Story) -> Vec<&'a str> {
        story.depends_on.iter().map(String::as_str).filter(|id| !self.is_done(id)).collect()
    }

    /// The stories that wait for this one or were built on it, the nearest first.
    pub fn dependents(&self, id: &str) -> Vec<&Story> {
        let Some(start) = self.position(id) else { return Vec::new() };
        let edges: Edges = self.needs.iter().map(|needs| known(needs).collect()).collect();
        let reached = graph::reach(&graph::reversed(&edges), start, &mut vec![false; edges.len()]);
        reached.into_iter().skip(1).map(|position| &self.stories[position]).collect()
    }

    /// The ids of the stories with which a text such as "S-2 and S-3 must land first" starts.
    pub fn leading_ids(&self, blocker: &str) -> Vec<String> {
        let mut ids = mentions::leading(blocker, |word| Some(self.get(word)?.id.clone()));
        let mut seen = HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        ids
    }

    pub fn list(&self) -> Vec<Listed<'_>> {
        let listed = self.stories.iter().enumerate().map(|(position, story)| Listed {
            id: &story.id,
            title: &story.title,
            status: self.statuses[position],
            depends_on: &story.depends_on,
            criteria: &story.criteria,
            file: story.file.as_deref(),
            ready: self.statuses[position].is_open()
                && known(&self.needs[position]).all(|needed| self.is_met(needed))
                && self.obstacle(position, &Claim::None).is_none(),
        });
        listed.collect()
    }
}

pub(super) fn known(needs: &[Need]) -> impl Iterator<Item = usize> {
    needs.iter().filter_map(|need| if let Need::Story(position) = need { Some(*position) } else { None })
}
