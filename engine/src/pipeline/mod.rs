//! A story's way from its file to a commit.
//!
//! Events fold into a [`State`], [`next`] maps that to a [`Step`], and the driver carries the step
//! out and records what happened.

mod background;
mod brief;
mod build;
mod driver;
mod event;
mod fold;
mod journal;
mod next;
mod outside_review;
mod owner;
mod pick_up;
mod round;
mod setup;
mod shift;
mod shipping;
mod stages;
mod state;
mod steps;
mod summary;
mod telling;
mod wanted;
mod workflow_args;

use std::path::{Path, PathBuf};

use foreman_config::Stage;

use crate::error::Result;
use crate::store::Store;
use crate::worktree::Worktree;

pub use background::Background;
pub(crate) use build::{Errand, find_story};
pub use build::{Order, build, read_findings};
pub use event::{Ending, Event, Raised, Wait};
pub(crate) use journal::Journal;
pub use journal::Progress;
pub use next::{Step, next};
pub(crate) use owner::Ownership;
pub use owner::is_being_built;
pub use round::{Judgement, Round};
pub use setup::Setup;
pub(crate) use shift::{Seat, Shift};
pub use state::{StageRecord, State};
pub use summary::{Outcome, Standing, Summary};
pub use telling::{Tone, describe, result_of};

pub use workflow_args::workflow_args;

impl State {
    pub fn load(store: &Store, story: &str) -> Result<Self> {
        Ok(Self::fold(store.events(story)?.iter().map(|logged| &logged.event)))
    }

    /// The folder for this story's logs.
    pub(crate) fn logs(&self, state_dir: &Path) -> PathBuf {
        state_dir.join("logs").join(crate::story::slug(&self.setup.story.id))
    }

    pub(crate) fn stage(&self, role: &str, worktree: &Worktree, state_dir: &Path) -> Stage {
        Stage {
            story: self.setup.story.id.clone(),
            role: role.into(),
            worktree: worktree.dir().into(),
            main_checkout: worktree.main.dir.clone(),
            state_dir: state_dir.into(),
            base_commit: self.base.clone(),
            config: self.setup.config.clone(),
        }
    }
}
