//! What the checks leave behind on the base. It is kept out of the story's commits, even when a builder
//! makes it again by hand.

use std::path::{Path, PathBuf};

use super::Gate;
use crate::error::Result;
use crate::pipeline::State;
use crate::signs::is_snapshot;

pub fn is_litter(state: &State, file: &Path) -> bool {
    state.litter.iter().any(|litter| file.starts_with(litter))
        && file.to_str().is_none_or(|file| !state.names(file))
}

impl Gate<'_> {
    /// A folder that git has nothing of stands for its files, whose names may differ from run to run.
    pub(super) async fn by_folder(&self, mut files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        if files.is_empty() {
            return Ok(files);
        }
        let roots = self.worktree.untracked_roots().await?;
        // The story's tests may add snapshots of their own.
        for file in files.iter_mut().filter(|file| !is_snapshot(&file.to_string_lossy())) {
            if let Some(root) = roots.iter().find(|root| file.starts_with(root)) {
                file.clone_from(root);
            }
        }
        files.dedup();
        Ok(files)
    }
}
