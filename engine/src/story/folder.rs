//! Finding the story files under a folder, and reading them on several threads.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, panic, thread};

use walkdir::{DirEntry, WalkDir};

use super::progress::Trackers;
use super::sources::Sources;
use super::style::{is_numbered, spec_folder};
use super::{Story, Unreadable, id, parse, sprint};
use crate::error::{Error, Result};

const MOST_STORIES: usize = 50_000;
const MOST_THREADS: usize = 8;
const FEWEST_FILES_A_THREAD: usize = 200;

// The files and folders that each tool keeps beside its stories.
const SPEC_KIT_PAPERS: [&str; 7] =
    ["plan.md", "tasks.md", "research.md", "data-model.md", "quickstart.md", "checklists", "contracts"];
const BACKLOG_MD_PAPERS: [&str; 4] = ["archive", "decisions", "docs", "milestones"];
const BMAD_PAPERS: [&str; 5] =
    ["prd.md", "architecture.md", "deferred-work.md", "ux-design", "product-brief"];

#[derive(Default)]
pub struct Contents {
    pub stories: Vec<Story>,
    pub unreadable: Vec<Unreadable>,
}

pub fn read(sources: &Sources, folder: &Path) -> Result<Contents> {
    let too_many = || {
        Error::Usage(format!(
            "{} holds more than the limit of 50,000 stories; archive some",
            folder.display()
        ))
    };
    let walk = Walk::of(sources, folder).ok_or_else(too_many)?;
    // One file of epics can hold thousands, so the reading stops as soon as they are too many.
    let counted = AtomicUsize::new(0);
    let read_all = |files: &[PathBuf]| {
        let mut trackers = Trackers::new(sources, &walk.sprint_files);
        let mut contents = Contents { stories: Vec::with_capacity(files.len()), unreadable: Vec::new() };
        let all = files.iter().flat_map(|file| read_file(file, &mut trackers));
        for found in all.take_while(|_| counted.fetch_add(1, Ordering::Relaxed) < MOST_STORIES) {
            match found {
                Ok(story) => contents.stories.push(story),
                Err(unreadable) => contents.unreadable.push(unreadable),
            }
        }
        contents
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut shares = walk.files.chunks(walk.files.len().div_ceil(threads).max(FEWEST_FILES_A_THREAD));
    let mut contents = thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|files| scope.spawn(|| read_all(files))).collect();
        let mut contents = read_all(own);
        for other in others {
            let other = other.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
            contents.stories.extend(other.stories);
            contents.unreadable.extend(other.unreadable);
        }
        contents
    });
    contents.unreadable.extend(walk.unreadable);
    if counted.into_inner() > MOST_STORIES { Err(too_many()) } else { Ok(contents) }
}

/// `file` is from the project's root.
pub fn read_file(file: &Path, trackers: &mut Trackers) -> Vec<Result<Story, Unreadable>> {
    if file.to_str().is_none() {
        return vec![Err(format!("{}: its name is not UTF-8; rename it", file.display()).into())];
    }
    match trackers.sources.read(file) {
        Ok(text) => parse::stories_in(&text, file)
            .into_iter()
            .map(|parsed| trackers.complete(parsed?, file))
            .collect(),
        Err(error) => vec![Err(error.to_string().into())],
    }
}

/// All paths are from the project's root.
#[derive(Default)]
struct Walk {
    files: Vec<PathBuf>,
    sprint_files: Vec<PathBuf>,
    unreadable: Vec<Unreadable>,
    spec_folders: HashSet<PathBuf>,
    backlog_md_folders: HashSet<PathBuf>,
    bmad_folders: HashSet<PathBuf>,
}

impl Walk {
    /// `None` if there are too many files.
    fn of(Sources { root, newer }: &Sources, folder: &Path) -> Option<Self> {
        let mut walk = Self::default();
        let from_root = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let is_visible = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.file_name());
        for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_visible) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let file = from_root(entry.path());
                    if !newer.contains_key(&file) {
                        walk.add(file, root);
                    }
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(folder);
                    let problem = |cause| format!("{}: {cause}", from_root(path).display()).into();
                    walk.unreadable.extend(cause_of(&error, path).map(problem));
                }
            }
            // A spec comes with several papers, which are only told apart once all are known.
            if walk.files.len() > MOST_STORIES + walk.spec_folders.len() * SPEC_KIT_PAPERS.len() * 2 {
                return None;
            }
        }
        let is_listed = |file: &Path| {
            root.join(file).strip_prefix(folder).is_ok_and(|inside| !inside.iter().any(is_hidden))
        };
        for (file, _) in newer.iter().filter(|(file, text)| text.is_some() && is_listed(file)) {
            walk.add(file.clone(), root);
        }
        let mut files = std::mem::take(&mut walk.files);
        if [&walk.spec_folders, &walk.backlog_md_folders, &walk.bmad_folders].iter().any(|f| !f.is_empty()) {
            files.retain(|file| !walk.is_paper(file));
        }
        files.sort_by_cached_key(|file| id::natural_order(file.as_os_str().as_encoded_bytes()));
        walk.sprint_files.sort();
        walk.unreadable.sort_by(|a, b| a.problem.cmp(&b.problem));
        Some(Self { files, ..walk })
    }

    fn add(&mut self, file: PathBuf, root: &Path) {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let folder = || file.parent().unwrap_or(&file).to_owned();
        match &*name {
            "spec.md" => self.spec_folders.insert(folder()),
            "epics.md" | sprint::FILE_NAME => self.bmad_folders.insert(folder()),
            "config.yml" if root.join(folder()).join("tasks").is_dir() => {
                self.backlog_md_folders.insert(folder())
            }
            _ => false,
        };
        if name == sprint::FILE_NAME {
            self.sprint_files.push(file);
        } else if name
            .strip_suffix(".md")
            .or(name.strip_suffix(".markdown"))
            .is_some_and(|stem| stem != "readme")
        {
            self.files.push(file);
        }
    }

    /// Whether a tool keeps this file beside its stories without its being one.
    fn is_paper(&self, file: &Path) -> bool {
        file.ancestors().any(|path| {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
            let name = name.to_string_lossy().to_lowercase();
            let is_feature = || spec_folder(&folder.join("spec.md")).is_some_and(is_numbered);
            let is_bmad_paper = || {
                BMAD_PAPERS.iter().any(|paper| name.starts_with(paper))
                    || (name.starts_with("epic-") && name.contains("-retro"))
            };
            (self.spec_folders.contains(folder)
                && !file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("spec.md"))
                && (SPEC_KIT_PAPERS.contains(&&*name) || is_feature()))
                || (self.backlog_md_folders.contains(folder) && BACKLOG_MD_PAPERS.contains(&&*name))
                || (self.bmad_folders.contains(folder) && is_bmad_paper())
        })
    }
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// `None` for what is no problem: a project with no stories folder yet, or an editor's lock link.
fn cause_of(error: &walkdir::Error, path: &Path) -> Option<String> {
    if error.depth() > 0 && path.file_name().is_some_and(is_hidden) {
        return None;
    }
    match error.io_error() {
        None => Some("it links to a folder above itself; remove the link".into()),
        Some(error) if error.kind() == io::ErrorKind::NotFound => {
            path.is_symlink().then(|| "it links to nothing; repair or remove the link".into())
        }
        Some(error) => Some(format!("it cannot be read: {error}")),
    }
}
