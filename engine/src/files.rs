//! Small file operations, with errors that name the path.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foreman_config::text::{MAX_FILE_BYTES, read_optional, rewrite};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, IoContext, Result};

/// Creates a folder, and any above it, that only the user can enter.
pub fn private_dir(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).while_trying("create", path)
}

/// Replaces a file whole, so that no reader sees half of it. A new file is private to the user.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    private_dir(folder)?;
    let replace = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content.as_ref())?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(path).map(drop).map_err(Into::into)
    };
    replace().while_trying("write", path)
}

/// Changes a file that people write, which may be new or behind a link. `change` gets its line ends as they are.
pub fn edit_text(path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    let path = &path.canonicalize().unwrap_or(path.into());
    // This refuses a file that is too large or is not text.
    let exists = read_optional(path)?.is_some();
    let old = if exists { fs::read(path).while_trying("read", path)? } else { Vec::new() };
    let new = rewrite(&old, change)?;
    if new == old {
        return Ok(());
    }
    if new.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::Usage(format!("{} would be over the limit of 1 MiB; shorten it", path.display())));
    }
    if !exists {
        // With the usual modes, as it may be shared.
        fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| File::create(path))
            .while_trying("create", path)?;
    }
    write(path, new)
}

/// Removes a file, link or folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed = fs::symlink_metadata(path)
        .and_then(|found| if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) });
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.while_trying("remove", path),
    }
}

/// A short, stable name for some bytes.
pub fn short_hash(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex()[..12].into()
}

/// An exclusive lock on a file or folder. The system frees it when the process ends, however it ends.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Blocks, so it is only for locks that are held for a moment.
    pub fn wait_for(path: &Path) -> Result<Self> {
        File::open(path)
            .and_then(|file| file.lock().map(|()| Self { _file: file }))
            .while_trying("lock", path)
    }

    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            private_dir(path.parent().unwrap_or(path))?;
            File::options().append(true).create(true).open(path).while_trying("create", path)?;
        }
        // Read-only, so that a confined process can take it too.
        let file = File::open(path).while_trying("open", path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).while_trying("lock", path),
        }
    }

    /// Takes whichever of `paths` comes free first. `waiting` is called once, if none is free at once.
    pub async fn take_any(
        paths: &[PathBuf],
        cancel: &CancellationToken,
        waiting: impl FnOnce(),
    ) -> Result<Self> {
        let mut waiting = Some(waiting);
        loop {
            if let Some(lock) = paths.iter().find_map(|path| Self::try_take(path).transpose()) {
                return lock;
            }
            if let Some(tell) = waiting.take() {
                tell();
            }
            crate::time::pause(Duration::from_millis(25), cancel).await?;
        }
    }
}
