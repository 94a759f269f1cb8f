//! Committing what a builder leaves in the worktree.

use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::Worktree;
use crate::checks::Shell;
use crate::error::{Error, Result};
use crate::files;
use crate::git::{self, Status, nul_separated};

/// A formatting hook may need a second go at the files that it rewrote. A third means it never settles.
const HOOK_ATTEMPTS: usize = 3;

impl Worktree {
    /// Stages every change, and returns the paths that could not be: repositories of their own.
    async fn stage(&self, status: &Status) -> Result<Vec<PathBuf>> {
        let is_repository = |path: &PathBuf| path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let (repositories, new): (Vec<_>, Vec<_>) =
            self.without_provided(&status.untracked).into_iter().partition(is_repository);
        let paths = nul_separated(status.changed.iter().chain(&new));
        if !paths.is_empty() {
            self.git
                .call(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"])
                .stdin(&paths)
                .text()
                .await?;
        }
        Ok(repositories)
    }

    /// Everything in the worktree as a commit on `parent`, made without hooks or moving any branch.
    /// `None` if nothing differs from `parent`.
    pub async fn snapshot(&self, parent: &str, message: &str) -> Result<Option<String>> {
        self.stage(&self.git.status().await?).await?;
        let tree = self.git.run(&["write-tree"]).await?;
        if tree == self.git.tree_of(parent).await? {
            return Ok(None);
        }
        self.git.commit_tree(&tree, &[parent], message, false).await.map(Some)
    }

    /// Stages these files even if they lie among what `install` made, unless git ignores them.
    pub async fn stage_named(&self, named: &[PathBuf]) -> Result<()> {
        let (unprovided, env_files) = (self.without_provided(named), self.config.env_files());
        let mut provided = named.to_vec();
        provided.retain(|file| {
            !unprovided.contains(file) && !env_files.contains(file) && self.dir().join(file).is_file()
        });
        if !provided.is_empty() {
            let untracked = self.git.untracked().await?.into_iter().filter(|file| provided.contains(file));
            self.git
                .call(&["update-index", "--add", "-z", "--stdin"])
                .stdin(&nul_separated(untracked))
                .text()
                .await?;
        }
        Ok(())
    }

    /// Such a file is no part of a commit, and may be the user's only copy.
    pub fn is_behind_a_link(&self, file: &Path) -> bool {
        file.ancestors().skip(1).any(|folder| self.dir().join(folder).components().as_path().is_symlink())
    }

    /// Puts one file back as it is in `commit`, whatever the builder did to it.
    pub async fn restore(&self, commit: &str, file: &Path) -> Result<()> {
        if self.is_behind_a_link(file) {
            return Ok(());
        }
        let show =
            self.git.call(&["cat-file", "--filters"]).args([Path::new(&format!("{commit}:.")).join(file)]);
        let (original, path) = (show.output().await?, self.dir().join(file));
        if !original.succeeded() {
            return files::remove(&path);
        }
        if path.is_symlink() || std::fs::read(&path).is_ok_and(|now| now == original.stdout) {
            return Ok(());
        }
        files::write(&path, original.stdout)
    }

    /// Commits the worktree on `parent` with the user's hooks. The inner error is why that was refused;
    /// the work then stays staged, so that the hooks see all of it again next time.
    pub async fn commit(
        &self,
        branch: &str,
        parent: &str,
        message: &str,
        shell: Shell,
        cancel: &CancellationToken,
    ) -> Result<Result<String, String>> {
        let message_file = self.slot.notes.join("message");
        files::write(&message_file, message)?;
        // Hooks are the user's own, and need git's objects, which confinement keeps out of reach.
        let shell = shell.unconfined();
        let mut commit = vec!["git".into(), "-c".into(), "maintenance.auto=false".into()];
        let (hooks, mut status) = tokio::try_join!(self.hooks_of_main_checkout(), self.git.status())?;
        commit.extend(hooks.into_iter().flat_map(|path| ["-c".into(), path]));
        commit.extend(
            ["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "--file"]
                .map(String::from),
        );
        commit.push(message_file.to_string_lossy().into());

        let mut refusal = String::new();
        for _ in 0..HOOK_ATTEMPTS {
            if status.branch != branch || status.commit != parent {
                let branch = format!("refs/heads/{branch}");
                self.git.run(&["update-ref", &branch, parent]).await?;
                self.git.run(&["symbolic-ref", "HEAD", &branch]).await?;
            }
            let repositories = self.stage(&status).await?;
            if !repositories.is_empty() {
                let names = git::names(&repositories).join(", ");
                return Ok(Err(format!(
                    "{names} is a git repository of its own, so its files cannot be committed; remove its .git"
                )));
            }
            let result = shell.run_program("git commit", &commit, git::TIME_LIMIT, cancel).await?;
            status = self.git.status().await?;
            if result.passed() && status.changed.is_empty() {
                self.remove_strays(&status.untracked)?;
                return Ok(Ok(status.commit));
            }
            // No build can mend that, so it must cost no round.
            if result.digest.lines().any(is_a_hooks_missing_program) {
                return Err(Error::Usage(format!(
                    "a commit hook needs a program that the worktree lacks; have `install` provide it\n{}",
                    result.details()
                )));
            }
            let rewritten = self.git.call(&["diff", "--name-only", "-z"]).paths().await?;
            refusal = if result.passed() {
                format!("A commit hook keeps rewriting {}.", git::names(&status.changed).join(", "))
            } else {
                format!("A commit hook refused the build:\n{}", result.details())
            };
            if !result.passed() && rewritten.is_empty() {
                break;
            }
        }
        Ok(Err(refusal))
    }

    /// Hook managers keep their scripts in an ignored folder, which a new worktree lacks.
    async fn hooks_of_main_checkout(&self) -> Result<Option<String>> {
        let folder =
            self.git.call_as_user(&["config", "--type=path", "--default=", "core.hooksPath"]).text().await?;
        let missing_here = !folder.is_empty() && !self.dir().join(&folder).exists();
        Ok(missing_here.then(|| format!("core.hooksPath={}", self.main.dir.join(folder).display())))
    }
}

/// As the hook's shell, its `env`, git or the pre-commit framework reports it. A test that the hook runs is another matter.
fn is_a_hooks_missing_program(line: &str) -> bool {
    let speaker = line.split(':').next().unwrap_or_default();
    let is_a_hook = |name: &str| {
        ["/pre-commit", "/commit-msg", "/prepare-commit-msg"].iter().any(|hook| name.contains(hook))
    };
    let is_missing = line.ends_with("not found") || line.ends_with("No such file or directory");
    (is_missing
        && (is_a_hook(speaker) || speaker.ends_with("/env") || (speaker == "fatal" && is_a_hook(line))))
        || line.starts_with("`pre-commit` not found")
}
