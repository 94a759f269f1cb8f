//! Keeping a worktree to its commit, plus what Foreman, `install` and build tools keep there.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Worktree;
use crate::error::Result;
use crate::files;
use crate::git::Status;

/// Folders that hold only what a build tool can tell to be stale.
const BUILD_CACHES: [&str; 7] =
    [".gradle", ".turbo", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".zig-cache", ".nx"];

/// What was out of place in a worktree.
#[derive(Debug, Default)]
pub struct Disturbance {
    pub changed: Vec<PathBuf>,
    pub strays: Vec<PathBuf>,
}

impl Worktree {
    /// Makes the tracked files `commit`'s again, removes strays, and says what was out of place.
    pub async fn put_back(&self, branch: &str, commit: &str) -> Result<Disturbance> {
        self.mend_pointer()?;
        let Status { commit: found, branch: on, mut changed, mut untracked } = self.git.status().await?;
        if !changed.is_empty() || found != commit || on != branch {
            self.reset(branch, commit).await?;
            // An edit to .gitignore would have hidden some files and exposed others.
            let fresh = self.git.status().await?;
            untracked = fresh.untracked;
            // Git finds some files changed as it checks them out, as when they break a line-end rule.
            changed.retain(|file| !fresh.changed.contains(file));
            if found != commit && on == branch {
                changed.extend(self.git.changed_between(commit, &found).await?);
            }
        }
        Ok(Disturbance { changed, strays: self.remove_strays(&untracked)? })
    }

    /// Removes every untracked file, ignored or not, but for the install, the `envFile` and build
    /// caches. What then runs here depends on the commit alone. Returns what it removed.
    pub async fn clean(&self) -> Result<Vec<PathBuf>> {
        self.clean_except(&self.provided_roots()).await
    }

    pub(super) async fn clean_except(&self, kept: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let removed = self.untracked_except(kept).await?;
        removed.iter().try_for_each(|path| files::remove(&self.dir().join(path.components().as_path())))?;
        Ok(removed)
    }

    /// What `clean` would remove.
    pub async fn leftovers(&self) -> Result<Vec<PathBuf>> {
        self.untracked_except(&self.provided_roots()).await
    }

    /// The `envFile`, and what `install` made.
    pub fn provided_roots(&self) -> Vec<PathBuf> {
        [self.config.env_files(), self.installed_roots()].concat()
    }

    async fn untracked_except(&self, kept: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let (mut pending, mut found) = (self.untracked_roots().await?, Vec::new());
        while let Some(path) = pending.pop() {
            if self.is_build_cache(&path) || kept.iter().any(|kept| path.starts_with(kept)) {
                continue;
            }
            if kept.iter().any(|kept| kept.starts_with(&path)) {
                let entries = fs::read_dir(self.dir().join(&path)).into_iter().flatten().flatten();
                pending.extend(entries.map(|entry| path.join(entry.file_name())));
            } else {
                found.push(path);
            }
        }
        found.sort();
        Ok(found)
    }

    /// The untracked folders that `install` did not make, build caches among them.
    pub async fn build_outputs(&self) -> Result<Vec<PathBuf>> {
        let (mut roots, installed) = (self.untracked_roots().await?, self.installed_roots());
        roots.retain(|root| self.dir().join(root).is_dir() && !installed.contains(root));
        Ok(roots)
    }

    pub async fn remove_install(&self) -> Result<()> {
        self.forget_install()?;
        self.clean_except(&self.config.env_files()).await.map(drop)
    }

    /// Every untracked file or whole folder, ignored or not.
    pub async fn untracked_roots(&self) -> Result<Vec<PathBuf>> {
        self.git.call(&["ls-files", "-z", "--others", "--directory"]).paths().await
    }

    pub(super) fn is_build_cache(&self, path: &Path) -> bool {
        // Deeper down, `target` is as likely to be a module that a careless rule ignores.
        let is_target = || path == Path::new("target") || self.dir().join(path).join("CACHEDIR.TAG").exists();
        BUILD_CACHES.iter().any(|name| path.ends_with(name)) || (path.ends_with("target") && is_target())
    }

    pub(super) fn remove_strays(&self, untracked: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let strays = self.without_provided(untracked);
        self.remove_files(&strays)?;
        Ok(strays)
    }

    /// Removes the `unwanted` among the files that git neither tracks nor ignores.
    pub async fn remove_untracked(&self, unwanted: impl Fn(&Path) -> bool) -> Result<()> {
        let mut untracked = self.git.untracked().await?;
        untracked.retain(|path| unwanted(path));
        self.remove_strays(&untracked).map(drop)
    }

    /// Removes untracked files, and the folders that this leaves empty.
    pub fn remove_files(&self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            files::remove(&self.dir().join(path))?;
            let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            let _ = folders.map(|folder| self.dir().join(folder)).try_for_each(fs::remove_dir);
        }
        Ok(())
    }

    /// Leaves out what Foreman or `install` put here, which is no part of a story even if git would take it.
    pub fn without_provided(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        if paths.is_empty() {
            return Vec::new();
        }
        let mut provided: HashSet<_> =
            self.config.env_files().into_iter().chain(self.installed_files()).collect();
        // A user who builds into a shared folder has had no reason to ignore this one.
        provided.extend(self.dir().join("target/.rustc_info.json").exists().then(|| "target".into()));
        paths.iter().filter(|path| !path.ancestors().any(|path| provided.contains(path))).cloned().collect()
    }
}
