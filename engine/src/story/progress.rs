//! What other files say of a story's status: BMAD's sprint file and spec-kit's `tasks.md`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::markdown::{Kind, blocks, checkbox};
use super::parse::Parsed;
use super::sources::Sources;
use super::sprint::{self, Sprint};
use super::{Status, Story, Style, Unreadable};
use crate::words::with_plain_spaces;

pub(super) const TASKS_FILE: &str = "tasks.md";
/// Where BMAD keeps the sprint file, from a story's folder or one above it.
const SPRINT_FOLDERS: [&str; 3] = ["", "implementation-artifacts", "sprint-artifacts"];

/// Reads each sprint file once. All paths are from the project's root.
pub struct Trackers<'a> {
    pub sources: &'a Sources<'a>,
    /// Sprint files that are known of, wherever they are.
    known: &'a [PathBuf],
    by_folder: HashMap<PathBuf, Option<PathBuf>>,
    sprints: HashMap<PathBuf, Result<Sprint, String>>,
}

impl<'a> Trackers<'a> {
    pub fn new(sources: &'a Sources, known: &'a [PathBuf]) -> Self {
        Self { sources, known, by_folder: HashMap::new(), sprints: HashMap::new() }
    }

    pub fn complete(&mut self, parsed: Parsed, file: &Path) -> Result<Story, Unreadable> {
        let Parsed { mut story, has_status, .. } = parsed;
        let completed = match story.source.style {
            Style::Bmad | Style::BmadEpic => self.add_sprint(&mut story, file, has_status),
            Style::SpecKit if story.status == Status::Todo => self.add_tasks(&mut story, file),
            _ => Ok(()),
        };
        match completed {
            Ok(()) => Ok(story),
            Err(problem) => Err(Unreadable { id: Some(story.id), problem }),
        }
    }

    fn add_sprint(&mut self, story: &mut Story, file: &Path, has_status: bool) -> Result<(), String> {
        let (sources, known, folder) = (self.sources, self.known, file.parent().unwrap_or(file));
        let nearest =
            self.by_folder.entry(folder.into()).or_insert_with(|| sprint_for(sources, folder, known));
        let Some(sprint_file) = nearest else { return Ok(()) };
        let read = || read_sprint(sources, sprint_file);
        let sprint = self.sprints.entry(sprint_file.clone()).or_insert_with(read).as_ref();
        let sprint = sprint.map_err(|cause| format!("the status of {} is unknown: {cause}", story.id))?;
        let Some(word) = sprint.word_for(&story.id) else { return Ok(()) };
        let unknown = |cause| format!("{}, story {}: {cause}", sprint_file.display(), story.id);
        story.status = story.status.max(word.parse().map_err(unknown)?);
        story.source.sprint_file = Some(sprint_file.clone());
        story.source.is_only_in_sprint = !has_status;
        Ok(())
    }

    fn add_tasks(&self, story: &mut Story, file: &Path) -> Result<(), String> {
        let file = &file.with_file_name(TASKS_FILE);
        let tasks = self.sources.has(file).then(|| self.sources.read(file)).transpose();
        let tasks = tasks.map_err(|error| error.to_string())?.unwrap_or_default();
        let items = blocks(&tasks).into_iter().filter(|block| block.kind == Kind::Item);
        let ticks: Vec<_> = items.filter_map(|item| Some(checkbox(item.text())?.0)).collect();
        if ticks.contains(&true) {
            story.status = if ticks.contains(&false) { Status::InProgress } else { Status::Done };
        }
        Ok(())
    }
}

fn read_sprint(sources: &Sources, path: &Path) -> Result<Sprint, String> {
    let text = sources.read(path).map_err(|error| error.to_string())?;
    // Taken at its word, it would have every finished story built again.
    if text.trim().is_empty() {
        return Err(format!("{} is empty; restore or remove it", path.display()));
    }
    Ok(Sprint::parse(with_plain_spaces(&text).into()))
}

fn sprint_for(sources: &Sources, folder: &Path, known: &[PathBuf]) -> Option<PathBuf> {
    let near = folder.ancestors().flat_map(|above| {
        let usual = SPRINT_FOLDERS.map(|inside| above.join(inside).join(sprint::FILE_NAME));
        usual.into_iter().chain(known.iter().filter(move |file| file.starts_with(above)).cloned())
    });
    near.into_iter().find(|file| sources.has(file))
}
