//! What is in a checkout right now: every file that git does not ignore, and its content.
//!
//! `git status` compares times to the second, so it misses a same-size edit whose mtime was put back.
//! The index holds nanosecond ctimes, which nothing can put back, so this compares those itself and
//! reads only the files whose stamps have moved.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foreman_config::{Glob, PathMatcher};
use gix_hash::ObjectId;
use gix_index::entry::Mode;
use rustix::fs::{AtFlags, FileType};

use super::{Git, as_path};
use crate::error::{Error, IoContext, Result};

/// A larger file is known by its stamp: that can miss a reuse, but never make a wrong one.
const MOST_BYTES_HASHED: u64 = 32 << 20;
/// Below this many files, a thread costs more than it saves.
const FILES_PER_THREAD: usize = 4000;

#[derive(Debug, Clone, Copy, PartialEq)]
struct Stamp {
    mode: u32,
    size: u64,
    inode: u64,
    changed: (i64, u32),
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

        let is_folder = |entry: &Entry| entry.stamp.is_some_and(|stamp| kind(stamp) == FileType::Directory);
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
            let size = if kind(stamp) == FileType::Directory { 0 } else { stamp.size };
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
                .is_some_and(|stamp| kind(stamp) == FileType::Symlink)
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

#[allow(clippy::unnecessary_cast, reason = "these fields' types differ between systems")]
fn kind(stamp: Stamp) -> FileType {
    FileType::from_raw_mode(stamp.mode as rustix::fs::RawMode)
}

struct Reader {
    root: PathBuf,
    folder: File,
    index: PathBuf,
    hash: gix_hash::Kind,
}

impl Reader {
    fn open(git: &Git) -> Result<Self> {
        let config = fs::read_to_string(git.common_dir().join("config")).unwrap_or_default();
        let sha256 = config.lines().any(|line| line.contains("objectformat") && line.contains("sha256"));
        let hash = if sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
        let folder = File::open(&git.dir).while_trying("open", &git.dir)?;
        Ok(Self { root: git.dir.clone(), folder, index: git.git_dir().join("index"), hash })
    }

    fn tracked(&self) -> Result<Vec<Entry>> {
        let index = gix_index::File::at_or_default(&self.index, self.hash, true, Default::default())
            .map_err(|error| Error::Failed(format!("cannot read {}: {error}", self.index.display())))?;
        let written = (index.timestamp().unix_seconds(), index.timestamp().nanoseconds());
        let read = |staged: &gix_index::Entry| {
            let path = as_path(staged.path(&index));
            let stamp = self.stamp(&path);
            // A file changed in the same tick that the index was written may have changed again.
            let as_staged = stamp.is_some_and(|stamp| match kind(stamp) {
                FileType::Directory => staged.mode == Mode::COMMIT,
                FileType::RegularFile => {
                    stamp.changed == (staged.stat.ctime.secs.into(), staged.stat.ctime.nsecs)
                        && stamp.changed < written
                        && stamp.size == u64::from(staged.stat.size)
                        && !staged.flags.contains(gix_index::entry::Flags::INTENT_TO_ADD)
                }
                _ => false,
            });
            let (blob, content) = if as_staged { (staged.id, staged.id) } else { self.content(&path, stamp) };
            let executable =
                stamp.is_some_and(|stamp| kind(stamp) == FileType::RegularFile && stamp.mode & 0o100 != 0);
            let unstaged = blob != staged.id || executable != (staged.mode == Mode::FILE_EXECUTABLE);
            Entry { path, stamp, content, tracked: true, unstaged }
        };
        let staged = index.entries();
        if staged.len() <= FILES_PER_THREAD {
            return Ok(staged.iter().map(read).collect());
        }
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(std::thread::scope(|scope| {
            let shares = staged.chunks(staged.len().div_ceil(threads).max(FILES_PER_THREAD));
            let workers: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().map(read).collect::<Vec<_>>())).collect();
            let mut entries = Vec::with_capacity(staged.len());
            for worker in workers {
                entries.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            entries
        }))
    }

    fn untracked(&self, path: PathBuf) -> Entry {
        let stamp = self.stamp(&path);
        Entry { content: self.content(&path, stamp).1, path, stamp, tracked: false, unstaged: true }
    }

    #[allow(clippy::unnecessary_cast, reason = "these fields' types differ between systems")]
    fn stamp(&self, path: &Path) -> Option<Stamp> {
        let stat = rustix::fs::statat(&self.folder, path, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let changed = (stat.st_ctime as i64, stat.st_ctime_nsec as u32);
        Some(Stamp {
            mode: stat.st_mode as u32,
            size: stat.st_size as u64,
            inode: stat.st_ino as u64,
            changed,
        })
    }

    /// The id that git would give the path, and one that also covers what a link leads to.
    fn content(&self, path: &Path, stamp: Option<Stamp>) -> (ObjectId, ObjectId) {
        let full = self.root.join(path);
        let blob = match stamp.map(|stamp| (stamp, kind(stamp))) {
            None | Some((_, FileType::Directory)) => self.hash.null(),
            Some((_, FileType::Symlink)) => {
                let target = fs::read_link(&full).unwrap_or_default();
                let link = self.blob_id(target.as_os_str().as_encoded_bytes());
                return (link, self.blob_id(format!("{link} {}", behind_link(&full)).as_bytes()));
            }
            Some((stamp, kind)) => {
                let small = kind == FileType::RegularFile && stamp.size <= MOST_BYTES_HASHED;
                let bytes = small.then(|| fs::read(&full).ok()).flatten();
                self.blob_id(&bytes.unwrap_or_else(|| format!("{stamp:?}").into()))
            }
        };
        (blob, blob)
    }

    fn blob_id(&self, bytes: &[u8]) -> ObjectId {
        gix_object::compute_hash(self.hash, gix_object::Kind::Blob, bytes).unwrap_or(self.hash.null())
    }
}

/// A check reads through a link, so the files behind it count, wherever they are.
fn behind_link(link: &Path) -> blake3::Hash {
    const MOST_FILES: usize = 10_000;
    let mut hasher = blake3::Hasher::new();
    let is_small_file =
        fs::metadata(link).is_ok_and(|found| found.is_file() && found.len() <= MOST_BYTES_HASHED);
    if is_small_file && File::open(link).and_then(|file| hasher.update_reader(file).map(drop)).is_ok() {
        return hasher.finalize();
    }
    for (count, found) in
        walkdir::WalkDir::new(link).follow_links(true).sort_by_file_name().into_iter().flatten().enumerate()
    {
        if count == MOST_FILES {
            // Too many to vouch for, so this scan equals no other.
            hasher.update(uuid::Uuid::new_v4().as_bytes());
            break;
        }
        if let Ok(file) = fs::metadata(found.path())
            && file.is_file()
        {
            hasher.update(
                format!("{:?}", (found.file_name(), file.ino(), file.ctime(), file.ctime_nsec())).as_bytes(),
            );
        }
    }
    hasher.finalize()
}
