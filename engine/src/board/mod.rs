//! What the dashboard shows. No view's cost grows with the project's history: each reads a page from
//! an index, or from the backlog that is kept in memory.

mod card;
mod centre;
mod diff;
mod dossier;
mod feed;
mod freshness;
mod listing;
mod page;
mod timeline;
mod waiting;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::error::Result;
use crate::work::Workshop;

pub use centre::{Centre, Headline};
pub use diff::{Change, FileDiff};
pub use dossier::Dossier;
pub use feed::Feed;
pub use freshness::Version;
pub use listing::{Listing, Show};
pub use page::Page;
pub use waiting::Waiting;

pub struct Board {
    root: PathBuf,
    snapshot: Mutex<Arc<Snapshot>>,
}

/// The config and the backlog as they were last read, and the store, which is always current.
struct Snapshot {
    workshop: Arc<Workshop>,
    stories: listing::Stories,
    /// What is wrong with the config, whose last good version this then is.
    mistake: Option<String>,
    serial: u64,
}

impl Board {
    /// A thread keeps it fresh until `cancel`.
    pub async fn open(cwd: &Path, cancel: &CancellationToken) -> Result<Arc<Self>> {
        let workshop = Arc::new(Workshop::in_repository(cwd, cancel)?);
        let seen = freshness::Seen::now(&workshop)?;
        let (root, stories) = (workshop.project.root.clone(), listing::Stories::read(&workshop).await);
        let snapshot = Mutex::new(Arc::new(Snapshot { workshop, stories, mistake: None, serial: 0 }));
        let board = Arc::new(Self { root, snapshot });
        board.clone().keep_fresh(seen)?;
        Ok(board)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub async fn diff(&self, change: Change, page: u32) -> Result<Page<FileDiff>> {
        diff::diff(&self.root, change, page).await
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.lock().clone()
    }

    fn workshop(&self) -> Arc<Workshop> {
        self.snapshot().workshop.clone()
    }
}
