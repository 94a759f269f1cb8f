//! A supervisor's hold on its own record, which outlasts a full disk and a deleted state folder.

use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Ledger, Work};
use crate::alert::Alert;
use crate::error::{Error, Result};
use crate::store::{Among, Store};
use crate::time::pause;

/// A disk that fills up at night is cleared in the morning.
const TIME_TO_MEND: Duration = Duration::from_hours(24);

pub(crate) struct Keeper<'a> {
    state_dir: &'a Path,
    latest: Mutex<Work>,
}

impl<'a> Keeper<'a> {
    pub fn new(state_dir: &'a Path, work: Work) -> Self {
        Self { state_dir, latest: Mutex::new(work) }
    }

    pub fn latest(&self) -> Work {
        self.latest.lock().clone()
    }

    /// Opens the store anew each time, and puts the record back if it is gone, as after `git clean -x`.
    pub fn change(&self, change: impl FnOnce(&mut Work) -> Option<Alert>) -> Result<()> {
        let latest = self.latest();
        // A project that has been deleted is not to come back as an empty folder.
        if !latest.root.exists() && !self.state_dir.exists() {
            return Err(Error::Usage(format!("{} has been deleted", latest.root.display())));
        }
        let ledger = Ledger { state_dir: self.state_dir, store: &Store::open(self.state_dir)? };
        if ledger.store.work(Among::Id(&latest.id))?.is_empty() {
            ledger.save(&latest)?;
        }
        *self.latest.lock() = ledger.change(&latest.id, |work| Ok(change(work)))?.0;
        Ok(())
    }

    /// An end that cannot be recorded is told at once, and recorded when that becomes possible.
    pub async fn conclude(&self, end: impl Fn(&mut Work) -> Alert, cancel: &CancellationToken) -> Result<()> {
        let Err(cause) = self.change(|work| Some(end(work))) else { return Ok(()) };
        let mut ended = self.latest();
        let mut alert = end(&mut ended);
        if let Some(audience) = &ended.audience {
            alert.text += &format!("\nThis could not be recorded: {cause}");
            audience.send_unqueued(&ended.root, self.state_dir, alert).await;
        }
        let started = Instant::now();
        loop {
            let recorded = self.change(|work| {
                work.clone_from(&ended);
                None
            });
            if !matches!(recorded, Err(Error::Failed(_))) || started.elapsed() > TIME_TO_MEND {
                return recorded;
            }
            pause((started.elapsed() / 8).clamp(Duration::from_millis(250), Duration::from_mins(1)), cancel)
                .await?;
        }
    }
}
