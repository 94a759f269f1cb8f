//! Running the project's `install` command only when a worktree needs it.

use std::fs;
use std::path::PathBuf;

use foreman_config::{Check, Install, PathMatcher};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Worktree;
use crate::checks::{CheckResult, Shell};
use crate::error::Result;
use crate::files;
use crate::git::{self, as_path, records};

/// The last install in a worktree.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Installed {
    /// A hash of the command and its `when` files. Empty if it must run again.
    key: String,
    made: Vec<String>,
}

impl Worktree {
    fn installed(&self) -> Installed {
        let note = fs::read(self.slot.notes.join("install.json")).unwrap_or_default();
        serde_json::from_slice(&note).unwrap_or_default()
    }

    fn note_install(&self, installed: &Installed) -> Result<()> {
        files::write(&self.slot.notes.join("install.json"), json!(installed).to_string())
    }

    pub(super) fn installed_paths(&self) -> Vec<PathBuf> {
        let Some(install) = &self.config.install else { return Vec::new() };
        let declared = install.creates.iter().map(|path| path.trim_start_matches("./").to_owned());
        declared.chain(self.installed().made).map(PathBuf::from).collect()
    }

    pub(super) fn forget_install(&self) -> Result<()> {
        files::remove(&self.slot.notes.join("install.json"))
    }

    /// For when a builder may have installed something that no commit records.
    pub fn distrust_install(&self) -> Result<()> {
        self.note_install(&Installed { key: String::new(), ..self.installed() })
    }

    /// Brings the install up to date with what is checked out. Returns its result if it had to run.
    pub async fn install(&self, shell: &Shell, cancel: &CancellationToken) -> Result<Option<CheckResult>> {
        let Some(install) = &self.config.install else { return Ok(None) };
        let key = self.install_key(install).await?;
        let mut installed = self.installed();
        if installed.key == key && install.creates.iter().all(|path| self.dir().join(&**path).exists()) {
            return Ok(None);
        }
        self.distrust_install()?;
        let before = self.untracked_roots().await?;
        let result = shell.run(&install.run, Check::DEFAULT_MINUTES, cancel).await?;
        let made: Vec<_> =
            self.untracked_roots().await?.into_iter().filter(|path| !before.contains(path)).collect();
        installed.made.extend(git::names(&made));
        installed.made.sort();
        installed.made.dedup();
        installed.key = if result.passed() { key } else { String::new() };
        self.note_install(&installed)?;
        // Such as a lock file that it reformats. That is no part of the story.
        self.git.run(&["checkout", "--quiet", "--force", "--", "."]).await?;
        Ok(Some(CheckResult { name: Some("install".into()), ..result }))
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

    /// Every untracked file or whole folder, ignored or not.
    async fn untracked_roots(&self) -> Result<Vec<PathBuf>> {
        self.git.call(&["ls-files", "-z", "--others", "--directory"]).paths().await
    }
}
