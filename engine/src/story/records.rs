//! Where a story's file and Foreman's records disagree about whether it is on the base.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use foreman_config::Project;
use foreman_config::text::{decode, normalised};

use super::{Status, Story};
use crate::error::Result;
use crate::git::{Git, base_refs};
use crate::pipeline::State;
use crate::ship::{being_undone, is_on_base};
use crate::store::Store;

/// Each story is known by its lower-case id.
#[derive(Default)]
pub(super) struct Records {
    shipped: HashSet<String>,
    unshipped: HashSet<String>,
    /// Shipped, and since then reverted by hand, set back or rewritten.
    reopened: HashSet<String>,
    /// With the pull request that reverts each.
    being_undone: HashMap<String, String>,
}

impl Records {
    /// To be read before the files, so that a story that ships meanwhile does not look reopened.
    pub fn read(store: &Store) -> Result<Self> {
        Ok(Self {
            shipped: store.shipped_ids()?.iter().map(|id| id.to_lowercase()).collect(),
            unshipped: store.unshipped_stories()?.iter().map(|row| row.story.to_lowercase()).collect(),
            reopened: HashSet::new(),
            being_undone: being_undone(store)?,
        })
    }

    /// Asks git about each story whose file says otherwise.
    pub async fn check(&mut self, project: &Project, store: &Store, stories: &mut [Story]) -> Result<()> {
        let git = &Git::new(&project.root);
        if self.shipped.is_empty() && self.unshipped.is_empty() {
            return Ok(());
        }
        for story in stories {
            let id = story.id.to_lowercase();
            if let Some(url) = self.being_undone.get(&id) {
                self.shipped.remove(&id);
                (story.status, story.blocker) = (Status::Blocked, Some(format!("its undo waits in {url}")));
            } else if story.status.is_open() && self.shipped.contains(&id) {
                let state = State::load(store, &id)?;
                if !is_on_base(git, &state).await? {
                    self.shipped.remove(&id);
                } else if !has_only_lost_its_mark(git, story, &state).await? {
                    self.shipped.remove(&id);
                    self.reopened.insert(id);
                }
            } else if story.status == Status::Done && self.unshipped.contains(&id) {
                // The word may be Foreman's own: on the story's branch, or from a merge that broke off.
                let state = State::load(store, &id)?;
                let [base, _] = base_refs(&state.setup.config, &state.setup.base_branch);
                let is_own_word =
                    !state.is_undone && says_done(git, story, state.ship_commit.as_deref()).await?;
                if is_own_word
                    && !says_done(git, story, Some(&base)).await?
                    && !is_on_base(git, &state).await?
                {
                    story.status = Status::Todo;
                }
            }
        }
        Ok(())
    }

    pub fn status_of(&self, story: &Story) -> Status {
        let has_shipped = !self.shipped.is_empty() && self.shipped.contains(&story.id.to_lowercase());
        if has_shipped { Status::Done } else { story.status }
    }

    pub fn is_reopened(&self, id: &str) -> bool {
        !self.reopened.is_empty() && self.reopened.contains(&id.to_lowercase())
    }
}

/// A `done` that was written in place goes with a stash, and leaves the story as the shipped commit has it.
async fn has_only_lost_its_mark(git: &Git, story: &Story, state: &State) -> Result<bool> {
    let (Some(commit), Some(file)) = (&state.ship_commit, &story.file) else { return Ok(false) };
    let copy = normalised(&decode(&copy_at(git, commit, file).await?));
    let is_as_committed = story.within(&copy, file).is_some_and(|then| then.story.asks_the_same(story));
    if !is_as_committed || says_done(git, story, Some(commit)).await? {
        return Ok(false);
    }
    let [base, _] = base_refs(&state.setup.config, &state.setup.base_branch);
    let (revert, since) = (format!("--grep=This reverts commit {commit}"), format!("{commit}..{base}"));
    Ok(git.run(&["rev-list", "--max-count=1", &revert, &since, "--"]).await?.is_empty())
}

async fn says_done(git: &Git, story: &Story, revision: Option<&str>) -> Result<bool> {
    let Some(revision) = revision else { return Ok(false) };
    for file in story.status_files() {
        if story.status_in(&file, &copy_at(git, revision, &file).await?) == Some(Status::Done) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Empty if the revision has no such file.
async fn copy_at(git: &Git, revision: &str, file: &Path) -> Result<Vec<u8>> {
    Ok(git.call(&["cat-file", "blob", &format!("{revision}:./{}", file.display())]).output().await?.stdout)
}
