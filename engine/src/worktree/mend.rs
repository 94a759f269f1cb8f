//! Getting at the work in a worktree that its repository has lost touch with.

use std::path::Path;

use foreman_config::Config;

use super::{Slot, Worktree};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Lock};
use crate::git::Git;

impl Worktree {
    /// For after an agent's turn, when no git of the agent's runs any more.
    pub fn require_intact(&self) -> Result<()> {
        let lost = if self.dir().exists() { "is no longer known to git" } else { "has been deleted" };
        if !self.exists() {
            return Err(Error::Failed(format!(
                "{} {lost}; the same command goes on with what is left",
                self.dir().display()
            )));
        }
        self.clear_stale_locks()
    }

    /// For a folder whose entry in the repository has been pruned. Its files stay, as changes to `commit`.
    pub async fn rejoin(&self, branch: &str, commit: &str) -> Result<()> {
        let aside = self.dir().with_extension("aside");
        std::fs::rename(self.dir(), &aside).while_trying("move", self.dir())?;
        let created = self.create(commit).await;
        files::remove(self.dir())?;
        std::fs::rename(&aside, self.dir()).while_trying("move", &aside)?;
        created.and_then(|()| self.mend_pointer())?;
        self.git.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]).await?;
        self.git.run(&["reset", "--quiet", commit]).await.map(drop)
    }

    /// Saves the branch's work if a crashed Foreman left it in a slot from before the project was moved.
    pub async fn rescue_from_old_slot(root: &Path, config: &Config, branch: &str, own: &Slot) -> Result<()> {
        let main = Git::new(root);
        let other = main.checkout_of(branch).await?.filter(|dir| *dir != own.dir && dir.exists());
        let Some(slot) = other.map(|dir| Slot::at(&dir)).filter(|slot| slot.holder().is_some()) else {
            return Ok(());
        };
        let Some(_lock) = Lock::try_take(&slot.notes.join("lock"))? else { return Ok(()) };
        slot.scope().end_all().await;
        let old = Self::new(slot, root, config);
        main.call(&["worktree", "repair"]).args([old.dir()]).text().await?;
        files::remove(&old.pointer_copy())?;
        old.rescue().await?;
        old.discard()
    }
}
