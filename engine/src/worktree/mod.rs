//! A story's own checkout, outside the project.

mod borrow;
mod commit;
mod env;
mod install;
mod mend;
mod merge;
mod overlay;
mod slot;
mod submodules;
mod tidy;

use std::path::{Path, PathBuf};

use foreman_config::{Config, STAGE_VARIABLE, Stage};
use serde_json::json;

use crate::checks::Shell;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::git::{Git, Status};
use crate::process::Env;
use crate::programs::Programs;

pub use borrow::Start;
pub use slot::Slot;

#[derive(Clone)]
pub struct Worktree {
    pub slot: Slot,
    pub git: Git,
    pub main: Git,
    pub config: Config,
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

    /// The `.git` file as git wrote it.
    fn pointer_copy(&self) -> PathBuf {
        self.slot.notes.join("dot-git")
    }

    /// A command can replace the `.git` file, and git would then work on some other repository.
    pub fn mend_pointer(&self) -> Result<()> {
        let pointer = self.dir().join(".git");
        let Ok(own) = std::fs::read(self.pointer_copy()) else { return Ok(()) };
        if !self.dir().exists() || std::fs::read(&pointer).is_ok_and(|found| found == own) {
            return Ok(());
        }
        files::remove(&pointer)?;
        files::write(&pointer, own)
    }

    /// Whether the folder is a worktree that its repository still knows.
    pub fn exists(&self) -> bool {
        self.mend_pointer().is_ok()
            && self.dir().join(".git").is_file()
            && self.git.git_dir().join("HEAD").exists()
    }

    /// Gives a story this worktree, with nothing of the last one's but its install and build caches.
    pub async fn check_out(&self, branch: Option<&str>, commit: &str) -> Result<()> {
        let switch = async || match branch {
            Some(branch) => self.reset(branch, commit).await,
            None => self.visit(commit).await,
        };
        files::remove(&self.cover_note())?;
        if let Some(branch) = branch {
            self.main.require_free(branch, self.dir()).await?;
        }
        if self.exists() {
            self.clear_stale_locks()?;
            switch().await?;
            self.clean().await?;
            // A folder that has a cache's name but is not ignored would enter this story's commit.
            self.remove_strays(&self.git.untracked().await?)?;
        } else {
            self.create(commit).await?;
            switch().await?;
        }
        self.copy_env_files().await
    }

    /// Makes a new worktree, with no files in it yet.
    async fn create(&self, commit: &str) -> Result<()> {
        self.discard()?;
        let add = ["worktree", "add", "--quiet", "--force", "--force", "--detach", "--no-checkout"];
        let turn = self.main.take_turn().await?;
        self.main.call(&add).args([self.dir().as_os_str(), commit.as_ref()]).text().await?;
        drop(turn);
        let pointer = self.dir().join(".git");
        files::write(&self.pointer_copy(), std::fs::read(&pointer).while_trying("read", &pointer)?)
    }

    /// Commits whatever is here to the branch that is checked out, without hooks, and steps off that branch.
    pub async fn save_on_branch(&self, message: &str) -> Result<()> {
        if self.exists() {
            self.clear_stale_locks()?;
            self.recover_draft().await?;
            let Status { commit, branch, .. } = self.git.status().await?;
            if branch != "(detached)" {
                let tip = self.snapshot(&commit, message).await?.unwrap_or(commit);
                self.leave(&branch, &tip, &tip).await?;
            }
        }
        Ok(())
    }

    /// Saves and frees a slot, for when no record says what is in it.
    pub async fn rescue(&self) -> Result<()> {
        self.save_on_branch("Unfinished work").await?;
        self.slot.let_go()
    }

    /// Frees the slot, and keeps its worktree warm unless enough others are.
    pub fn release(&self) -> Result<()> {
        if self.slot.number > self.config.warm_slots() {
            self.discard()?;
        }
        self.slot.let_go()
    }

    /// Removes the worktree, so that its next use starts from nothing.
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
        self.mend_pointer()?;
        let checkout =
            ["-c", "checkout.workers=0", "checkout", "--quiet", "--force", "--no-recurse-submodules"];
        let onto = ["--ignore-other-worktrees", "--no-track", "-B", branch, commit];
        self.git.call(&checkout).args(onto).text().await.map_err(explain_name_clash)?;
        submodules::update(&self.git, &self.main.dir).await
    }

    /// Checks out another commit for a while. The branch stays, and `put_back` returns to it.
    pub async fn visit(&self, commit: &str) -> Result<()> {
        self.git
            .run(&["checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit])
            .await?;
        submodules::update(&self.git, &self.main.dir).await
    }

    /// Leaves the branch at `tip`, free for the user to check out, and keeps `rounds` from git's clean-up.
    pub async fn leave(&self, branch: &str, tip: &str, rounds: &str) -> Result<()> {
        let script = format!(
            "start\noption no-deref\nupdate HEAD {tip}\ncommit\n\
             start\nupdate refs/heads/{branch} {tip}\nupdate refs/foreman/{branch} {rounds}\ncommit\n"
        );
        self.git.call(&["update-ref", "--stdin"]).stdin(script.as_bytes()).text().await.map(drop)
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

/// Git cannot have both a branch `story` and a branch `story/1`.
fn explain_name_clash(error: Error) -> Error {
    let cause = error.to_string();
    if !(cause.contains("cannot lock ref") && cause.contains("exists;")) {
        return error;
    }
    Error::Usage(format!(
        "{cause}\nAnother branch's name is in the way; set another \"branchPrefix\" in the config"
    ))
}
