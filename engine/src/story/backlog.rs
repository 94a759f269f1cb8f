//! All of a project's stories, and finding the one that the user means.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use foreman_config::Project;
use serde::Serialize;

use super::{Status, Story};
use crate::error::{Error, Result};
use crate::git::Git;
use crate::pipeline::Event;
use crate::receipt::stories_on;
use crate::store::Store;

const MOST_STORIES: usize = 50_000;

pub struct Backlog {
    stories: Vec<Story>,
    /// Positions in `stories`, by lower-case id.
    by_id: HashMap<String, Vec<usize>>,
    /// Lower-case ids of the stories that Foreman has put on the base.
    shipped: HashSet<String>,
    /// Files that could not be read as stories, and why.
    unreadable: Vec<String>,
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
        let folder = project.stories_dir();
        let is_story = |path: &PathBuf| {
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
                && !path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
        };
        let visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let entries =
            walkdir::WalkDir::new(&folder).follow_links(true).into_iter().filter_entry(visible).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        let mut files: Vec<_> = files.filter(is_story).take(MOST_STORIES + 1).collect();
        if files.len() > MOST_STORIES {
            let folder = folder.display();
            return Err(Error::Usage(format!(
                "{folder} holds more than the limit of 50,000 stories; archive some"
            )));
        }
        files.sort_unstable();

        let shipped = store.stories_with(Event::SHIPPED)?.iter().map(|id| id.to_lowercase()).collect();
        let mut backlog =
            Self { stories: Vec::new(), by_id: HashMap::new(), shipped, unreadable: Vec::new() };
        for file in files {
            match Story::read(&project.root, &file) {
                Ok(story) => {
                    backlog.by_id.entry(story.id.to_lowercase()).or_default().push(backlog.stories.len());
                    backlog.stories.push(story);
                }
                Err(problem) => backlog.unreadable.push(problem),
            }
        }
        // The file may lag behind, as on another branch, or the user may have reset the story away.
        if backlog.stories.iter().any(|story| story.status != backlog.status(story)) {
            let git = Git::new(&project.root);
            let on_base =
                stories_on(&git, &git.base_branch(&project.config).await.unwrap_or_default()).await?;
            backlog.shipped.retain(|id| on_base.contains(id));
        }
        Ok(backlog)
    }

    /// The story that an id, a file or a sentence stands for. `cwd` is where a file's path starts.
    pub fn find(&self, project: &Project, cwd: &Path, wanted: &str) -> Result<Story> {
        if let Some(positions) = self.by_id.get(&wanted.trim().to_lowercase()) {
            return self
                .repeated(positions)
                .map_or(Ok(self.stories[positions[0]].clone()), |p| Err(Error::Usage(p)));
        }
        if let Some(file) = cwd.join(wanted).canonicalize().ok().filter(|file| file.is_file()) {
            return Story::read(&project.root, &file).map_err(Error::Usage);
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
            message.extend(self.unreadable.iter().take(10).map(|problem| format!("\n  {problem}")));
        }
        Err(Error::Usage(message))
    }

    fn repeated(&self, positions: &[usize]) -> Option<String> {
        let files = positions.iter().filter_map(|position| self.stories[*position].file.as_ref());
        let files: Vec<_> = files.map(|file| file.display().to_string()).collect();
        let id = &self.stories[positions[0]].id;
        (files.len() > 1)
            .then(|| format!("{} have the same id, {id}; give each its own", files.join(" and ")))
    }

    pub fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(&id.to_lowercase())
    }

    fn status(&self, story: &Story) -> Status {
        if self.shipped.contains(&story.id.to_lowercase()) { Status::Done } else { story.status }
    }

    /// The story's dependencies that are not done.
    pub fn unmet<'a>(&self, story: &'a Story) -> Vec<&'a str> {
        let is_done = |id: &str| {
            let positions = self.by_id.get(&id.to_lowercase());
            positions.is_some_and(|positions| {
                positions.iter().all(|p| self.status(&self.stories[*p]) == Status::Done)
            })
        };
        story.depends_on.iter().map(String::as_str).filter(|id| !is_done(id)).collect()
    }

    pub fn list(&self) -> Vec<Listed<'_>> {
        let listed = self.stories.iter().map(|story| Listed {
            id: &story.id,
            title: &story.title,
            status: self.status(story),
            depends_on: &story.depends_on,
            criteria: &story.criteria,
            file: story.file.as_deref(),
            ready: self.status(story) == Status::Todo && self.unmet(story).is_empty(),
        });
        listed.collect()
    }

    pub fn problems(&self) -> Vec<String> {
        let mut repeats: Vec<_> =
            self.by_id.values().filter(|p| p.len() > 1).filter_map(|p| self.repeated(p)).collect();
        repeats.sort();
        let missing = self.stories.iter().flat_map(|story| {
            let unknown = story.depends_on.iter().filter(|id| !self.has(id));
            unknown.map(|id| format!("{} depends on {id}, but no story has that id", story.id))
        });
        self.unreadable.iter().cloned().chain(repeats).chain(missing).collect()
    }
}
