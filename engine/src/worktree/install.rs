//! Running the project's `install` command only when a worktree needs it.

use std::fs;
use std::path::PathBuf;

use foreman_config::{Check, Install, PathMatcher};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use walkdir::os::unix::MetadataExt;

use super::Worktree;
use crate::checks::{CheckResult, Shell};
use crate::error::Result;
use crate::files;
use crate::git::{self, as_path, records};

/// Where tools write inside an install in the ordinary course of a test run.
const SCRATCH_FOLDERS: [&str; 6] = [".cache", ".tmp", ".vite", ".vite-temp", ".vitest", "__pycache__"];

/// The last install in a worktree.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Installed {
    /// A hash of the command and its `when` files. Empty if it did not finish.
    key: String,
    /// The untracked files and whole folders that it made.
    roots: Vec<String>,
    /// Those of its files that git does not ignore.
    files: Vec<String>,
}

impl Worktree {
    fn install_note(&self) -> PathBuf {
        self.slot.notes.join("install.json")
    }

    fn installed(&self) -> Installed {
        serde_json::from_slice(&fs::read(self.install_note()).unwrap_or_default()).unwrap_or_default()
    }

    fn with_declared(&self, found: impl FnOnce(Installed) -> Vec<String>) -> Vec<PathBuf> {
        let Some(install) = &self.config.install else { return Vec::new() };
        let declared = install.creates.iter().map(|path| path.trim_start_matches("./").to_owned());
        declared.chain(found(self.installed())).map(PathBuf::from).collect()
    }

    pub(super) fn installed_roots(&self) -> Vec<PathBuf> {
        self.with_declared(|installed| installed.roots)
    }

    pub(super) fn installed_files(&self) -> Vec<PathBuf> {
        self.with_declared(|installed| installed.files)
    }

    pub(super) fn forget_install(&self) -> Result<()> {
        files::remove(&self.install_note())
    }

    /// Brings the install up to date with what is checked out. Returns its result if it had to run.
    pub async fn install(
        &self,
        shell: &Shell,
        cancel: &CancellationToken,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<Option<CheckResult>> {
        let Some(install) = &self.config.install else { return Ok(None) };
        let (key, was_edited) = tokio::try_join!(self.install_key(install), self.install_was_edited())?;
        let mut installed = if was_edited { Installed::default() } else { self.installed() };
        if installed.key == key && install.creates.iter().all(|path| self.dir().join(&**path).exists()) {
            return Ok(None);
        }
        progress(&install.run);
        // An installer does not mend an edited package. Nor can its own work be told from leftovers.
        let kept = if was_edited { Vec::new() } else { self.installed_roots() };
        self.clean_except(&[self.config.env_files(), kept].concat()).await?;
        installed.key.clear();
        files::write(&self.install_note(), json!(installed).to_string())?;

        let result = shell.run(&install.run, Check::DEFAULT_MINUTES, cancel).await?;
        let (roots, unignored) = tokio::try_join!(self.untracked_roots(), self.git.untracked())?;
        let installed = Installed {
            key: if result.passed() { key } else { String::new() },
            roots: git::names(&roots),
            files: git::names(&unignored),
        };
        files::write(&self.install_note(), json!(installed).to_string())?;
        // Such as a lock file that it reformats. That is no part of the story.
        self.git.run(&["checkout", "--quiet", "--force", "--no-recurse-submodules", "--", "."]).await?;
        Ok(Some(CheckResult { name: Some("install".into()), ..result }))
    }

    /// Whether a file of the install is newer than the note of it. Checks that passed on an edited
    /// package would prove nothing about the commit.
    async fn install_was_edited(&self) -> Result<bool> {
        let changed_at = |file: &walkdir::Metadata| (file.ctime(), file.ctime_nsec());
        let Ok(noted) = walkdir::metadata(&self.install_note()) else { return Ok(false) };
        let (installed, env_files) = (self.installed_roots(), self.config.env_files());
        let mut roots = self.untracked_roots().await?;
        roots.retain(|root| installed.iter().any(|own| root.starts_with(own)) && !self.is_build_cache(root));
        let counts = |entry: &walkdir::DirEntry| {
            !SCRATCH_FOLDERS.iter().any(|name| entry.file_name() == *name)
                && !env_files.iter().any(|file| entry.path().ends_with(file))
        };
        let entries = roots
            .iter()
            .flat_map(|root| walkdir::WalkDir::new(self.dir().join(root)).into_iter().filter_entry(counts));
        let mut files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
        Ok(files.any(|file| file.metadata().is_ok_and(|file| changed_at(&file) > changed_at(&noted))))
    }

    async fn install_key(&self, install: &Install) -> Result<String> {
        let mut inputs = install.run.as_bytes().to_vec();
        if !install.when.is_empty() {
            let when = PathMatcher::new(&install.when);
            let staged = self.git.call(&["ls-files", "--stage", "-z"]).bytes().await?;
            let is_input = |record: &&[u8]| {
                record.splitn(2, |byte| *byte == b'\t').last().is_some_and(|path| when.matches(as_path(path)))
            };
            inputs.extend(records(&staged).filter(is_input).flatten());
        }
        Ok(files::short_hash(inputs))
    }
}
