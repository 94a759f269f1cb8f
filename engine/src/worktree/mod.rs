//! A story's own checkout, outside the project.

mod commit;
mod env;
mod install;
mod merge;
mod slot;

use std::path::{Path, PathBuf};

use foreman_config::{Config, STAGE_VARIABLE, Stage};
use serde_json::json;

use crate::checks::Shell;
use crate::error::{Error, Result};
use crate::files;
use crate::git::{Git, Status};
use crate::process::Env;
use crate::programs::Programs;

pub use slot::Slot;

/// Ignored folders that hold only what a build tool can tell to be stale.
const BUILD_CACHES: [&str; 8] = [
    "target/",
    ".gradle/",
    ".turbo/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".pytest_cache/",
    ".zig-cache/",
    ".nx/",
];

pub struct Worktree {
    pub slot: Slot,
    pub git: Git,
    pub main: Git,
    pub config: Config,
}

/// What was out of place in a worktree.
#[derive(Debug, Default)]
pub struct Disturbance {
    pub changed: Vec<PathBuf>,
    pub strays: Vec<PathBuf>,
}

impl Worktree {
    pub fn new(slot: Slot, main_checkout: &Path, config: &Config) -> Self {
        Self {
            git: Git::in_scope(&slot.dir, slot.scope()),
            main: Git::new(main_checkout),
            slot,
            config: config.clone(),
        }
    }

    pub fn dir(&self) -> &Path {
        &self.slot.dir
    }

    /// Whether the folder is a worktree that its repository still knows.
    pub fn exists(&self) -> bool {
        self.dir().join(".git").is_file() && self.git.git_dir().join("HEAD").exists()
    }

    /// Gives a story this worktree, with nothing of the last one's but its install and build caches.
    pub async fn check_out(&self, branch: &str, commit: &str) -> Result<()> {
        if let Some(other) = self.main.checkout_of(branch).await?.filter(|other| other != self.dir()) {
            let other = other.display();
            return Err(Error::Usage(format!(
                "the story's branch {branch} is checked out in {other}; switch away from it there"
            )));
        }
        if self.exists() {
            self.reset(branch, commit).await?;
            let own = self
                .provided()
                .into_iter()
                .map(|path| format!("/{}", escape_pattern(&path.to_string_lossy())));
            let keep = BUILD_CACHES
                .map(String::from)
                .into_iter()
                .chain(own)
                .map(|pattern| format!("--exclude={pattern}"));
            // A folder that has a cache's name but is not ignored escapes the first, and is a stray.
            let clean = self.git.call(&["clean", "-ffdxq"]).args(keep).text();
            let (_, untracked) = tokio::try_join!(clean, self.git.untracked())?;
            self.remove_files(&self.without_provided(&untracked))?;
        } else {
            self.discard()?;
            let add = self.main.call(&[
                "worktree",
                "add",
                "--quiet",
                "--force",
                "--force",
                "--detach",
                "--no-checkout",
            ]);
            add.args([self.dir().as_os_str(), commit.as_ref()]).text().await?;
            self.reset(branch, commit).await?;
        }
        self.copy_env_files().await
    }

    /// Removes the folder. Its branch holds the work.
    pub fn discard(&self) -> Result<()> {
        if self.exists() {
            files::remove(&self.git.git_dir())?;
        }
        self.forget_install()?;
        files::remove(self.dir())
    }

    /// Clears the locks of a git command that died with the last Foreman. Only this slot's owner runs git here.
    pub fn clear_stale_locks(&self) -> Result<()> {
        ["index.lock", "HEAD.lock"].iter().try_for_each(|lock| files::remove(&self.git.git_dir().join(lock)))
    }

    /// Moves the branch and every tracked file to `commit`.
    pub async fn reset(&self, branch: &str, commit: &str) -> Result<()> {
        let checkout =
            ["-c", "checkout.workers=0", "checkout", "--quiet", "--force", "--no-recurse-submodules"];
        self.git
            .call(&checkout)
            .args(["--ignore-other-worktrees", "--no-track", "-B", branch, commit])
            .text()
            .await
            .map(drop)
    }

    /// Checks out another commit for a while. The branch stays, and `put_back` returns to it.
    pub async fn visit(&self, commit: &str) -> Result<()> {
        self.git
            .run(&["checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit])
            .await
            .map(drop)
    }

    /// Leaves the branch at `tip`, free for the user to check out, and keeps `rounds` from git's clean-up.
    pub async fn leave(&self, branch: &str, tip: &str, rounds: &str) -> Result<()> {
        let script = format!(
            "start\noption no-deref\nupdate HEAD {tip}\ncommit\n\
             start\nupdate refs/heads/{branch} {tip}\nupdate refs/foreman/{branch} {rounds}\ncommit\n"
        );
        self.git.call(&["update-ref", "--stdin"]).stdin(script.as_bytes()).text().await.map(drop)
    }

    /// Makes the worktree `commit` again, and says what was out of place.
    pub async fn put_back(&self, branch: &str, commit: &str) -> Result<Disturbance> {
        let mut status = self.git.status().await?;
        if status.commit != commit && status.branch == branch {
            status.changed.extend(self.git.changed_between(commit, &status.commit).await?);
        }
        if !status.changed.is_empty() || status.commit != commit || status.branch != branch {
            self.reset(branch, commit).await?;
            // An edit to .gitignore would have hidden some files and exposed others.
            status.untracked = self.git.untracked().await?;
        }
        Ok(Disturbance { strays: self.remove_strays(&status)?, changed: status.changed })
    }

    fn remove_strays(&self, status: &Status) -> Result<Vec<PathBuf>> {
        let strays = self.without_provided(&status.untracked);
        self.remove_files(&strays)?;
        Ok(strays)
    }

    /// Removes those of `paths` that git does not track.
    pub async fn remove_untracked(&self, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let untracked: std::collections::HashSet<_> = self.git.untracked().await?.into_iter().collect();
        self.remove_files(
            &self
                .without_provided(paths)
                .into_iter()
                .filter(|path| untracked.contains(path))
                .collect::<Vec<_>>(),
        )
    }

    /// Removes untracked files, and the folders that this leaves empty.
    pub fn remove_files(&self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            files::remove(&self.dir().join(path))?;
            let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            let _ = folders.map(|folder| self.dir().join(folder)).try_for_each(std::fs::remove_dir);
        }
        Ok(())
    }

    /// Leaves out what Foreman or `install` put here, which is no part of any story, ignored or not.
    pub fn without_provided(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        if paths.is_empty() {
            return Vec::new();
        }
        let mut provided = self.provided();
        // A user who builds into a shared folder has had no reason to ignore this one.
        provided.extend(self.dir().join("target/.rustc_info.json").exists().then(|| "target".into()));
        paths.iter().filter(|path| !provided.iter().any(|own| path.starts_with(own))).cloned().collect()
    }

    fn provided(&self) -> Vec<PathBuf> {
        let env_files = self.config.env_file.iter().map(|file| PathBuf::from(file.trim_start_matches("./")));
        env_files.chain(self.installed_paths()).collect()
    }

    pub async fn copy_env_files(&self) -> Result<()> {
        for file in self.config.env_file.iter() {
            if !self.git.run(&["--literal-pathspecs", "ls-files", "--", file]).await?.is_empty() {
                return Err(Error::Usage(format!(
                    "envFile names {file}, which is committed and so already in each worktree; take it out of envFile"
                )));
            }
            let content = std::fs::read(self.main.dir.join(&**file)).map_err(|error| {
                Error::Usage(format!(
                    "cannot read the envFile {file}: {error}; create it, or take it out of envFile"
                ))
            })?;
            files::write(&self.dir().join(&**file), content)?;
        }
        Ok(())
    }

    pub fn env(&self) -> Env {
        env::for_worktree(&self.slot, &self.main.dir, &self.config)
    }

    /// Writes the file that `FOREMAN_STAGE` names, and returns the environment that goes with it.
    pub fn env_for(&self, stage: &Stage) -> Result<Env> {
        let path = self.slot.notes.join(format!("stage-{}.json", stage.role));
        files::write(&path, json!(stage).to_string())?;
        let mut env = self.env();
        env.set(STAGE_VARIABLE, path);
        Ok(env)
    }

    /// Runs commands here, confined as an agent's are.
    pub fn shell(&self, stage: &Stage, logs: PathBuf) -> Result<Shell> {
        let confine = Some(Programs::find()?.confine);
        Ok(Shell {
            git: self.git.clone(),
            env: self.env_for(stage)?.without_secrets(),
            scope: self.slot.scope(),
            confine,
            logs,
        })
    }
}

fn escape_pattern(path: &str) -> String {
    path.chars().flat_map(|c| "\\*?[".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
