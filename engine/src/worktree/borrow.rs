//! A worktree for a piece of work that is no story.

use foreman_config::Project;
use tokio_util::sync::CancellationToken;

use super::{Slot, Worktree};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// With the install and build caches that the slot already has.
    Warm,
    Fresh,
}

impl Worktree {
    /// Checks `commit` out in a free slot for `work`, and frees the slot however that ends.
    pub async fn borrow<T, Work: Future<Output = Result<T>>>(
        project: &Project,
        commit: &str,
        start: Start,
        cancel: &CancellationToken,
        work: impl FnOnce(Self) -> Work,
    ) -> Result<T> {
        let (slot, _lock) = Slot::claim(&crate::user_dirs()?, &project.root, None, cancel).await?;
        let worktree = Self::new(slot, &project.root, &project.config);
        let done = async {
            worktree.slot.prepare()?;
            if start == Start::Fresh {
                worktree.discard()?;
            }
            worktree.check_out(None, commit).await?;
            work(worktree.clone()).await
        };
        let done = done.await;
        worktree.release().and(done)
    }
}
