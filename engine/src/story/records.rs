//! Where a story's file and Foreman's records disagree about whether it is on the base.

use std::collections::HashSet;

use foreman_config::Project;

use super::{Status, Story};
use crate::error::Result;
use crate::git::{Git, base_refs};
use crate::pipeline::State;
use crate::ship::is_on_base;
use crate::store::Store;

/// Each story is known by its lower-case id.
#[derive(Default)]
pub(super) struct Records {
    shipped: HashSet<String>,
    unshipped: HashSet<String>,
    /// Shipped, and since then reverted by hand, set back or rewritten.
    reopened: HashSet<String>,
}

impl Records {
    /// To be read before the files, so that a story that ships meanwhile does not look reopened.
    pub fn read(store: &Store) -> Result<Self> {
        Ok(Self {
            shipped: store.shipped_ids()?.iter().map(|id| id.to_lowercase()).collect(),
            unshipped: store.unshipped_stories()?.iter().map(|row| row.story.to_lowercase()).collect(),
            reopened: HashSet::new(),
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
            if story.status.is_open() && self.shipped.contains(&id) {
                let state = State::load(store, &id)?;
                if !is_on_base(git, &state).await? {
                    self.shipped.remove(&id);
                } else if !story.asks_the_same(&state.setup.story)
                    || says_done(git, story, state.ship_commit.as_deref()).await?
                {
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

async fn says_done(git: &Git, story: &Story, revision: Option<&str>) -> Result<bool> {
    for (revision, file) in revision.into_iter().cycle().zip(story.status_files()) {
        let copy =
            git.call(&["cat-file", "blob", &format!("{revision}:./{}", file.display())]).output().await?;
        if story.status_in(&file, &copy.stdout) == Some(Status::Done) {
            return Ok(true);
        }
    }
    Ok(false)
}
