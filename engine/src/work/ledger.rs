//! Changing a record of work, with its status file and its alert, all or nothing.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Kind, Status, Work};
use crate::alert::Alert;
use crate::error::{Error, Result};
use crate::files;
use crate::process::{Command, Identity, spawn_detached};
use crate::store::{Among, Store};
use crate::time::pause;

#[derive(Clone, Copy)]
pub(crate) struct Ledger<'a> {
    pub state_dir: &'a Path,
    pub store: &'a Store,
}

impl Ledger<'_> {
    pub fn save(self, work: &Work) -> Result<()> {
        self.store.atomically(|| {
            self.store.save_work(work)?;
            match work.status_file(self.state_dir) {
                Some(file) if work.is_history => files::remove(&file),
                Some(file) => files::write(&file, format!("{:#}\n", json!(work.view(self.state_dir)))),
                None => Ok(()),
            }
        })
    }

    pub fn get(self, id: &str) -> Result<Work> {
        let gone = || Error::Failed(format!("the record of {id} is gone from {}", self.state_dir.display()));
        self.store.work(Among::Id(id))?.pop().ok_or_else(gone)
    }

    /// By its id, the start of its id, or its label. Of several with one label, the live one, else the latest.
    pub fn find(self, kind: Kind, name: &str) -> Result<Work> {
        let (mut found, noun) = (self.store.work(Among::Called(kind, name))?, kind.name());
        found.retain(|_| !name.is_empty());
        if found.iter().any(|work| work.id == name) {
            found.retain(|work| work.id == name);
        } else if found.iter().any(|work| !work.is_finished() && work.label == name) {
            found.retain(|work| !work.is_finished() && work.label == name);
        }
        if found.len() > 1 && found.iter().any(|work| work.label != name || !work.is_finished()) {
            return Err(Error::Usage(format!("`{name}` fits {} {noun}s; give a whole id", found.len())));
        }
        found.pop().ok_or_else(|| {
            Error::Usage(format!("there is no {noun} `{name}` here; list them to see their ids"))
        })
    }

    /// `change` sees the record as it is now, so of two processes that notice one thing only the first alerts.
    /// Returns the record and the alert's text.
    pub fn change(
        self,
        id: &str,
        change: impl FnOnce(&mut Work) -> Result<Option<Alert>>,
    ) -> Result<(Work, Option<String>)> {
        let (work, told) = self.store.atomically(|| {
            let mut work = self.get(id)?;
            let alert = change(&mut work)?;
            let told = alert.as_ref().map(|alert| alert.text.clone());
            self.save(&work)?;
            if let (Some(audience), Some(alert)) = (&work.audience, alert) {
                audience.queue(self.store, alert)?;
            }
            Ok((work, told))
        })?;
        if let (Some(_), Some(audience)) = (&told, &work.audience) {
            audience.summon(&work.root, self.state_dir);
        }
        Ok((work, told))
    }

    /// For a supervisor that has just started.
    pub fn take_over(self, id: &str) -> Result<Work> {
        let taken = self.change(id, |work| {
            if work.status != Status::Starting {
                return Err(Error::Usage(format!("{id} is {} already", work.status.name())));
            }
            work.supervisor = Identity::own();
            Ok(None)
        });
        Ok(taken?.0)
    }

    /// Starts the supervisor of saved work, and waits until that is running or has failed to.
    pub async fn hand_over(self, id: &str, supervisor: Result<Command>) -> Result<Work> {
        let log = self.state_dir.join("logs/supervisors.log");
        let why = match supervisor.and_then(|command| spawn_detached(command, &log)) {
            Ok(mut child) => {
                let started = Instant::now();
                loop {
                    let has_exited = !matches!(child.try_wait(), Ok(None));
                    let work = self.get(id)?;
                    if work.status != Status::Starting {
                        return Ok(work);
                    }
                    if has_exited {
                        break format!("its supervisor did not start; see {}", log.display());
                    }
                    let step =
                        (started.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(100));
                    pause(step, &CancellationToken::new()).await?;
                }
            }
            Err(error) => error.to_string(),
        };
        Ok(self.change(id, |work| Ok(Some(work.end(Err(why), ""))))?.0)
    }

    /// Raises a silence that has grown too long, and returns what it said.
    pub fn raise_silence(self, work: &Work) -> Result<Option<String>> {
        if work.unreported_silence(self.state_dir).is_none() {
            return Ok(None);
        }
        Ok(self.change(&work.id, |work| Ok(work.report_silence(self.state_dir)))?.1)
    }
}
