//! Laying files from another commit over the worktree for a while.

use std::fs;
use std::path::PathBuf;

use super::Worktree;
use crate::error::{IoContext, Result};
use crate::files;
use crate::git::nul_separated;

/// A builder's uncommitted work, saved as a commit that no branch points at.
///
/// It has an index of its own, so the builder's stays as it was. While other files lie over the work,
/// a note names that commit, so that whoever comes next can bring the work back.
pub struct Draft {
    pub commit: String,
    worktree: Worktree,
}

impl Worktree {
    /// Makes these paths as they are in `commit`, which removes those that it lacks.
    pub async fn lay(&self, commit: &str, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let restore = [
            "--literal-pathspecs",
            "restore",
            "--staged",
            "--worktree",
            "--no-recurse-submodules",
            "--source",
            commit,
        ];
        let paths = nul_separated(paths);
        self.git
            .call(&restore)
            .args(["--pathspec-from-file=-", "--pathspec-file-nul"])
            .stdin(&paths)
            .text()
            .await
            .map(drop)
    }

    /// Names the draft that other files lie over.
    pub(super) fn cover_note(&self) -> PathBuf {
        self.slot.notes.join("covered")
    }

    fn draft_index(&self) -> PathBuf {
        self.slot.notes.join("draft.index")
    }

    fn with_draft_index(&self) -> Self {
        Self { git: self.git.with_index(self.draft_index()), ..self.clone() }
    }

    pub async fn draft(&self, parent: &str) -> Result<Draft> {
        let (index, copy) = (self.git.git_dir().join("index"), self.draft_index());
        files::remove(&copy.with_added_extension("lock"))?;
        // Git tells an edit made just after the index was written by the index's own time.
        let copy_with_time = || {
            fs::copy(&index, &copy)?;
            fs::File::options().write(true).open(&copy)?.set_modified(fs::metadata(&index)?.modified()?)
        };
        copy_with_time().while_trying("copy", &index)?;
        let worktree = self.with_draft_index();
        let commit = worktree.snapshot(parent, "A draft").await?.unwrap_or_else(|| parent.into());
        Ok(Draft { commit, worktree })
    }

    /// Brings back a draft that other files still lie over, if there is one.
    pub async fn recover_draft(&self) -> Result<()> {
        self.mend_pointer()?;
        let note = self.cover_note();
        let Ok(commit) = fs::read_to_string(&note) else { return Ok(()) };
        files::remove(&self.draft_index().with_added_extension("lock"))?;
        let draft = self.with_draft_index();
        draft.git.run(&["read-tree", "--reset", "-u", "--no-recurse-submodules", &commit]).await?;
        // A repository of its own is in no draft, so it would be lost.
        let mut strays = draft.git.untracked().await?;
        strays.retain(|path| !draft.dir().join(path).is_dir());
        draft.remove_strays(&strays)?;
        files::remove(&note)
    }
}

impl Draft {
    /// From here until [`Worktree::recover_draft`], whatever happens to the files is undone by it.
    pub fn cover(&self) -> Result<&Worktree> {
        files::write(&self.worktree.cover_note(), &self.commit)?;
        Ok(&self.worktree)
    }
}
