//! What is in a checkout right now: every file that git does not ignore, and its content.
//!
//! `git status` compares times to the second, so it misses a same-size edit whose mtime was put back.
//! The index holds nanosecond ctimes, which nothing can put back, so this compares those itself and
//! reads only the files whose stamps have moved.

mod reader;

use std::io;
use std::path::{Path, PathBuf};

use foreman_config::{Glob, PathMatcher};
use gix_hash::ObjectId;
use rustix::fs::FileType;

use self::reader::{Reader, behind_link};
use super::Git;
use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
struct Stamp {
    mode: u32,
    size: u64,
    inode: u64,
    changed: (i64, u32),
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "these fields' types differ between systems")]
    fn kind(self) -> FileType {
        FileType::from_raw_mode(self.mode as rustix::fs::RawMode)
    }
}

#[derive(Debug, PartialEq)]
struct Entry {
    path: PathBuf,
    /// `None` for a tracked file that is gone.
    stamp: Option<Stamp>,
    content: ObjectId,
    tracked: bool,
    /// Whether it differs from the index.
    unstaged: bool,
}

#[derive(Debug, PartialEq)]
pub struct Scan {
    entries: Vec<Entry>,
}

impl Scan {
    /// `also` names ignored files that count too.
    pub async fn of(git: &Git, also: &[PathBuf]) -> Result<Self> {
        Self::with(git, git.untracked(), also).await
    }

    /// Quicker, as it starts no process.
    pub async fn of_tracked(git: &Git) -> Result<Self> {
        Self::with(git, async { Ok(Vec::new()) }, &[]).await
    }

    async fn with(
        git: &Git,
        untracked: impl Future<Output = Result<Vec<PathBuf>>>,
        also: &[PathBuf],
    ) -> Result<Self> {
        let reader = Reader::open(git)?;
        let tracked = tokio::task::spawn_blocking(move || (reader.tracked(), reader));
        let (untracked, tracked) = tokio::join!(untracked, tracked);
        let (tracked, reader) =
            tracked.map_err(|error| Error::Failed(format!("the scan failed: {error}")))?;
        let mut entries = tracked?;
        let ignored = also.iter().map(|path| Entry { unstaged: false, ..reader.untracked(path.clone()) });
        entries.extend(ignored.chain(untracked?.into_iter().map(|path| reader.untracked(path))));

        let is_folder = |entry: &Entry| entry.stamp.is_some_and(|stamp| stamp.kind() == FileType::Directory);
        let repositories: Vec<_> =
            entries.iter().filter(|e| is_folder(e)).map(|e| (e.path.clone(), e.content)).collect();
        for (path, recorded_commit) in repositories {
            let inner = Git::new(&git.dir.join(&path));
            if inner.dir.join(".git").exists() {
                let moved = inner.commit_of("HEAD").await? != Some(recorded_commit.to_string());
                let files = Box::pin(Self::of(&inner, &[])).await?.entries.into_iter();
                entries.extend(files.map(|e| Entry {
                    path: path.join(e.path),
                    unstaged: e.unstaged || moved,
                    ..e
                }));
            }
        }
        entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(Self { entries })
    }

    /// The same for the same files with the same content and modes, whether committed or not.
    pub fn fingerprint(&self, counts: impl Fn(&Path) -> bool) -> blake3::Hash {
        let mut hasher = io::BufWriter::with_capacity(64 << 10, blake3::Hasher::new());
        for entry in self.entries.iter().filter(|entry| counts(&entry.path)) {
            let Some(stamp) = entry.stamp else { continue };
            let size = if stamp.kind() == FileType::Directory { 0 } else { stamp.size };
            let path = entry.path.as_os_str().as_encoded_bytes();
            for part in
                [path, b"\0", &stamp.mode.to_le_bytes(), &size.to_le_bytes(), entry.content.as_bytes()]
            {
                let _ = io::Write::write_all(&mut hasher, part);
            }
        }
        let _ = io::Write::flush(&mut hasher);
        hasher.get_ref().finalize()
    }

    /// As [`fingerprint`](Self::fingerprint), of a check's `inputs` and the paths in `also`.
    pub fn fingerprint_of_inputs(&self, root: &Path, inputs: &[Glob], also: &[PathBuf]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        let mut is_narrowed = true;
        for input in inputs {
            let matcher = PathMatcher::new(std::slice::from_ref(input));
            if !self.entries.iter().any(|entry| matcher.matches(&entry.path)) {
                // It is mistyped, or names what git ignores or what lies behind a link.
                let fixed: PathBuf = input
                    .split('/')
                    .take_while(|part| !part.contains(['*', '?', '[', '{']))
                    .filter(|part| !part.is_empty())
                    .collect();
                if !fixed.as_os_str().is_empty() {
                    hasher.update(behind_link(&root.join(fixed)).as_bytes());
                }
                is_narrowed = false;
            }
        }
        let inputs = PathMatcher::new(inputs);
        let is_link = |path: &Path| {
            self.find(path)
                .and_then(|entry| entry.stamp)
                .is_some_and(|stamp| stamp.kind() == FileType::Symlink)
        };
        let counts = |path: &Path| {
            !is_narrowed || inputs.matches(path) || also.iter().any(|file| file == path) || is_link(path)
        };
        hasher.update(self.fingerprint(counts).as_bytes()).finalize()
    }

    /// Files that are untracked, or differ from the index.
    pub fn unstaged(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|entry| entry.unstaged).map(|entry| entry.path.as_path())
    }

    /// The files inside a submodule. For any other path there are none.
    pub fn inside(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let prefix = folder.join("");
        let first = self.entries.partition_point(|entry| entry.path.as_os_str() < prefix.as_os_str());
        self.entries[first..]
            .iter()
            .map(|entry| entry.path.as_path())
            .take_while(move |path| path.starts_with(&prefix))
    }

    /// Tracked files whose content or mode is not what it was in `before`.
    pub fn rewritten_since(&self, before: &Self) -> Vec<PathBuf> {
        let look = |entry: &Entry| (entry.content, entry.stamp.map(|stamp| stamp.mode & 0o170_100));
        let differs =
            |old: &&Entry| old.tracked && self.find(&old.path).is_none_or(|new| look(new) != look(old));
        before.entries.iter().filter(differs).map(|entry| entry.path.clone()).collect()
    }

    pub fn created_since(&self, before: &Self) -> Vec<PathBuf> {
        let is_new = |entry: &&Entry| !entry.tracked && before.find(&entry.path).is_none();
        self.entries.iter().filter(is_new).map(|entry| entry.path.clone()).collect()
    }

    fn find(&self, path: &Path) -> Option<&Entry> {
        let position = self.entries.binary_search_by(|entry| entry.path.as_os_str().cmp(path.as_os_str()));
        position.ok().map(|position| &self.entries[position])
    }
}
