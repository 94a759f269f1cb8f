//! One Foreman owns a story at a time.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::process::Identity;
use crate::story::slug;

/// Names the owner, so that others can tell without touching the lock.
fn owner_file(state_dir: &Path, story: &str) -> PathBuf {
    state_dir.join(format!("locks/story-{}.owner", slug(story)))
}

pub(super) fn owner(state_dir: &Path, story: &str) -> Option<Identity> {
    Identity::parse(&std::fs::read_to_string(owner_file(state_dir, story)).ok()?).filter(Identity::is_alive)
}

pub fn is_being_built(state_dir: &Path, story: &str) -> bool {
    owner(state_dir, story).is_some()
}

pub(crate) struct Ownership {
    file: PathBuf,
    _lock: Lock,
}

impl Ownership {
    pub fn take(state_dir: &Path, story: &str) -> Result<Self> {
        let busy = || Error::Busy(format!("another Foreman is building {story}"));
        let _lock =
            Lock::try_take(&state_dir.join(format!("locks/story-{}", slug(story))))?.ok_or_else(busy)?;
        let file = owner_file(state_dir, story);
        files::write(&file, Identity::own().map(String::from).unwrap_or_default())?;
        Ok(Self { file, _lock })
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        let _ = files::remove(&self.file);
    }
}
