//! Stories: Markdown files that say what to build and when it is done.

mod backlog;
mod criteria;
mod folder;
mod graph;
mod id;
mod markdown;
mod marking;
mod mentions;
mod parse;
mod problems;
mod progress;
mod queue;
mod records;
mod sources;
mod sprint;
mod status;
mod status_line;
mod style;
mod upstream;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::short_hash;
use crate::words::id_from;
use progress::Trackers;
use sources::Sources;
use style::Style;

pub use backlog::{Backlog, Listed};
pub use id::slug;
pub use queue::{Claim, Queue};
pub use status::Status;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Story {
    pub id: String,
    pub title: String,
    pub status: Status,
    /// As written. A [`Backlog`] puts the id of the story that each one means in its place.
    pub depends_on: Vec<String>,
    pub order: Option<f64>,
    pub criteria: Vec<String>,
    /// From the project's root, if it lies inside. A story given as a sentence has none.
    pub file: Option<PathBuf>,
    /// All that follows the front matter, or the story's section of a file of several.
    pub text: String,
    /// What its file says is in the way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocker: Option<String>,
    #[serde(default)]
    pub source: Source,
}

/// How a story is kept in its files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    style: Style,
    /// The `sprint-status.yaml` that lists it.
    sprint_file: Option<PathBuf>,
    is_only_in_sprint: bool,
}

/// What cannot be taken as a story.
#[derive(Debug, Clone)]
struct Unreadable {
    /// If it got as far as having one.
    id: Option<String>,
    /// The file and the cause.
    problem: String,
}

impl From<String> for Unreadable {
    fn from(problem: String) -> Self {
        Self { id: None, problem }
    }
}

impl Story {
    /// The one story in a file. The error names the file and the cause.
    pub fn read(root: &Path, path: &Path) -> Result<Self, String> {
        let file = path.strip_prefix(root).unwrap_or(path);
        the_only(folder::read_file(file, &mut Trackers::new(&Sources::in_checkout(root), &[])), file)
    }

    /// The one story in a text, without what other files say of its status.
    pub fn parse(text: &str, file: &Path) -> Result<Self, String> {
        the_only(parse::stories_in(text, file), file).map(|parsed| parsed.story)
    }

    /// The story as its files have it now.
    pub fn reread(&self, root: &Path) -> Result<Self, String> {
        let Some(file) = &self.file else { return Ok(self.clone()) };
        let sources = Sources::in_checkout(root);
        let mut trackers = Trackers::new(&sources, self.source.sprint_file.as_slice());
        let is_this = |id: &str| id::key(id) == id::key(&self.id);
        let found = folder::read_file(file, &mut trackers).into_iter().find(|found| match found {
            Ok(story) => is_this(&story.id),
            Err(unreadable) => unreadable.id.as_deref().is_none_or(is_this),
        });
        let gone = || format!("{} no longer holds the story {}; put it back", file.display(), self.id);
        found.ok_or_else(gone)?.map_err(|unreadable| unreadable.problem)
    }

    /// Where its text and its status are.
    pub fn own_files(&self) -> Vec<PathBuf> {
        let mut files = self.status_files();
        files.extend(self.file.clone().filter(|file| !files.contains(file)));
        files
    }

    /// The same sentence gives the same id, so that running it again resumes it.
    pub fn from_sentence(sentence: &str) -> Self {
        let title = one_line(sentence);
        let id = id_from(&title, 4, &short_hash(&title)[..6]);
        Self { id, title: title.chars().take(72).collect(), text: sentence.trim().into(), ..Self::default() }
    }

    /// Whether the two ask for the same work, however far each says that it has got.
    pub fn asks_the_same(&self, other: &Self) -> bool {
        self.title == other.title
            && (self.text == other.text || without_progress(&self.text) == without_progress(&other.text))
    }
}

/// A story's lines, less its status and the ticks in its checkboxes.
fn without_progress(text: &str) -> Vec<String> {
    let status = status_line::find(&markdown::blocks(text), true);
    let status = status.map(|line| markdown::range_in(text, line.word).start);
    let is_asked = |line: &&str| {
        !line.trim().is_empty() && status.is_none_or(|at| !markdown::range_in(text, line).contains(&at))
    };
    text.lines().filter(is_asked).map(markdown::unticked).collect()
}

fn the_only<T>(found: Vec<Result<T, Unreadable>>, file: &Path) -> Result<T, String> {
    let [only] = <[_; 1]>::try_from(found).map_err(|found| {
        format!("{} holds {} stories; give the id of one of them", file.display(), found.len())
    })?;
    only.map_err(|unreadable| unreadable.problem)
}

fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}
