//! Reading a checkout's files beside its index, without starting git.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gix_hash::ObjectId;
use gix_index::entry::Mode;
use rustix::fs::{AtFlags, FileType};

use super::{Entry, Stamp};
use crate::error::{Error, IoContext, Result};
use crate::git::{Git, as_path};

/// A larger file is known by its stamp: that can miss a reuse, but never make a wrong one.
const MOST_BYTES_HASHED: u64 = 32 << 20;
/// Below this many files, a thread costs more than it saves.
const FILES_PER_THREAD: usize = 4000;

pub(super) struct Reader {
    root: PathBuf,
    folder: File,
    index: PathBuf,
    hash: gix_hash::Kind,
}

impl Reader {
    pub(super) fn open(git: &Git) -> Result<Self> {
        let config = fs::read_to_string(git.common_dir().join("config")).unwrap_or_default();
        let sha256 = config.lines().any(|line| line.contains("objectformat") && line.contains("sha256"));
        let hash = if sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
        let folder = File::open(&git.dir).while_trying("open", &git.dir)?;
        Ok(Self { root: git.dir.clone(), folder, index: git.git_dir().join("index"), hash })
    }

    pub(super) fn tracked(&self) -> Result<Vec<Entry>> {
        let index = gix_index::File::at_or_default(&self.index, self.hash, true, Default::default())
            .map_err(|error| Error::Failed(format!("cannot read {}: {error}", self.index.display())))?;
        let written = (index.timestamp().unix_seconds(), index.timestamp().nanoseconds());
        let read = |staged: &gix_index::Entry| {
            let path = as_path(staged.path(&index));
            let stamp = self.stamp(&path);
            // A file changed in the same tick that the index was written may have changed again.
            let as_staged = stamp.is_some_and(|stamp| match stamp.kind() {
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
                stamp.is_some_and(|stamp| stamp.kind() == FileType::RegularFile && stamp.mode & 0o100 != 0);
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

    pub(super) fn untracked(&self, path: PathBuf) -> Entry {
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
        let blob = match stamp.map(|stamp| (stamp, stamp.kind())) {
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
pub(super) fn behind_link(link: &Path) -> blake3::Hash {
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
