//! Where a task works, and how its result is kept.
//!
//! In a repository that is a worktree of its own, which it keeps while it is blocked so that the
//! paths in its conversation hold.

use std::path::{Path, PathBuf};

use foreman_config::Project;
use foreman_config::paths::UserDirs;

use super::{Branch, Task};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Lock};
use crate::git::{self, Git};
use crate::words::truncated;
use crate::work::Work;
use crate::worktree::{Slot, Worktree};

const DISPOSABLE: [&str; 3] = ["node_modules", ".venv", "__pycache__"];

/// The folder, and in a repository the branch, which starts at the user's HEAD.
pub(super) async fn choose(
    project: &Project,
    user: &UserDirs,
    cwd: &Path,
    id: &str,
) -> Result<(PathBuf, Option<Branch>)> {
    let own = Slot::for_task(user, id)?.dir;
    if !project.is_repository() {
        // A worker may write anywhere in its folder, so that must not be one such as the home folder.
        let holds_too_much = [&user.home, &user.state, &user.claude, &project.state_dir]
            .iter()
            .any(|kept| kept.canonicalize().as_ref().unwrap_or(kept).starts_with(cwd));
        let is_foremans = cwd.starts_with(&user.state) || cwd.starts_with(&project.state_dir);
        return Ok((if holds_too_much || is_foremans { own } else { cwd.into() }, None));
    }
    let git = Git::new(&project.root);
    let (base, ()) = tokio::try_join!(git.commit_of("HEAD"), git.require_identity())?;
    let base = base
        .ok_or_else(|| Error::Usage("the repository has no commit to start from; make a first one".into()))?;
    Ok((own, Some(Branch { name: format!("task/{}", &id[..8]), base })))
}

pub(super) struct Place<'a> {
    pub worktree: Worktree,
    branch: Option<&'a Branch>,
    _lock: Lock,
}

impl<'a> Place<'a> {
    /// `None` if another process has it.
    pub fn take(project: &Project, work: &Work, task: &'a Task) -> Result<Option<Self>> {
        let slot = Slot { dir: task.folder.clone(), ..Slot::for_task(&crate::user_dirs()?, &work.id)? };
        let Some(_lock) = Lock::try_take(&slot.notes.join("lock"))? else { return Ok(None) };
        let main = if task.branch.is_some() { &work.root } else { &task.folder };
        Ok(Some(Self {
            worktree: Worktree::new(slot, main, &project.config),
            branch: task.branch.as_ref(),
            _lock,
        }))
    }

    /// Returns the commit that is checked out. The owner may have added to the branch meanwhile.
    pub async fn enter(&self) -> Result<String> {
        let worktree = &self.worktree;
        worktree.slot.prepare()?;
        let Some(Branch { name, base }) = self.branch else {
            return files::private_dir(worktree.dir()).map(|()| String::new());
        };
        // If committing failed when it asked its question, the work is still only here.
        worktree.save_on_branch("Unfinished work").await?;
        let tip = worktree.main.commit_of(&format!("refs/heads/{name}")).await?.unwrap_or(base.clone());
        if worktree.exists() {
            worktree.reset(name, &tip).await?;
        } else {
            worktree.check_out(Some(name), &tip).await?;
        }
        Ok(tip)
    }

    /// Commits what is there to the branch, and says where the work is.
    pub async fn save(&self, message: &str) -> Result<String> {
        let worktree = &self.worktree;
        worktree.slot.scope().end_all().await;
        let Some(branch) = self.branch else {
            return Ok(format!("It worked in {}.", worktree.dir().display()));
        };
        worktree.save_on_branch(message).await?;
        Ok(format!("Its work is on the branch {}.", branch.name))
    }

    /// Only once the work is saved. Returns `whereabouts` as they then are.
    pub async fn clear(self, mut whereabouts: String) -> Result<String> {
        let worktree = &self.worktree;
        if let Some(Branch { name, base }) = self.branch {
            let if_unmoved = ["update-ref", "-d", &format!("refs/heads/{name}"), base];
            if worktree.main.checkout_of(name).await?.is_none()
                && worktree.main.ask(&if_unmoved).await?.is_some()
            {
                whereabouts = "It committed nothing.".into();
            }
            whereabouts.extend(self.keep_ignored().await?);
            worktree.discard()?;
        }
        worktree.slot.let_go()?;
        files::remove(&worktree.slot.notes).map(|()| whereabouts)
    }

    /// A report or a build that the task was for may be something that git ignores.
    async fn keep_ignored(&self) -> Result<Option<String>> {
        let (dir, kept) = (self.worktree.dir(), self.worktree.dir().with_extension("ignored"));
        let mut ignored = if self.worktree.exists() { self.worktree.leftovers().await? } else { Vec::new() };
        ignored.retain(|path| !DISPOSABLE.iter().any(|name| path.ends_with(name)));
        for path in ignored.iter().map(|path| path.components().as_path()) {
            files::private_dir(kept.join(path).parent().unwrap_or(&kept))?;
            std::fs::rename(dir.join(path), kept.join(path)).while_trying("move", path)?;
        }
        let names = truncated(&git::names(&ignored).join(", "), 200);
        Ok((!ignored.is_empty())
            .then(|| format!(" What git ignores ({names}) is kept in {}.", kept.display())))
    }
}

/// For a task that no supervisor will go on with. Says where its work is.
pub(crate) async fn salvage(project: &Project, work: &Work, task: &Task) -> Result<String> {
    let Some(place) = Place::take(project, work, task)? else { return Ok(String::new()) };
    let whereabouts = place.save(&format!("Unfinished work on: {}", work.label)).await?;
    place.clear(whereabouts).await
}
