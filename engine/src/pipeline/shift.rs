//! What the stories of one command share: its workers, its money and its time.

use std::sync::Arc;
use std::time::Duration;

use foreman_config::Project;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::journal::{Journal, Progress};
use crate::error::{Error, Result, Stop};
use crate::limits::Pauses;
use crate::{run, time};

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// A worker's place. A story needs one for its agents, and none for shipping.
pub(crate) type Seat = OwnedSemaphorePermit;

pub(crate) struct Shift {
    seats: Arc<Semaphore>,
    pub workers: usize,
    mode: Mode,
    /// What the stages that are running may yet spend.
    promised_usd: Mutex<Vec<f64>>,
    /// Cancelled when no more stories are to start. Nothing then sits through a pause.
    pub closing: CancellationToken,
}

enum Mode {
    /// Someone asked for this story just now, so it tries despite an earlier pause, and waits only so long.
    Attended { since: Timestamp, patience: Duration },
    Run {
        until: Option<Timestamp>,
        /// As it was at the start, whichever branch the user switches to meanwhile.
        base_branch: String,
    },
}

/// Leave for one stage to run, and to spend this much.
pub(super) struct Grant<'a> {
    pub usd: Option<f64>,
    shift: &'a Shift,
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        let mut promised = self.shift.promised_usd.lock();
        promised.iter().position(|usd| Some(*usd) == self.usd).map(|own| promised.swap_remove(own));
    }
}

impl Shift {
    pub fn attended(project: &Project) -> Self {
        let patience = Duration::from_secs(project.config.limits.build_wait_seconds.0.into());
        Self::new(1, Mode::Attended { since: Timestamp::now(), patience })
    }

    pub fn for_run(workers: usize, until: Option<Timestamp>, base_branch: String) -> Self {
        Self::new(workers, Mode::Run { until, base_branch })
    }

    fn new(workers: usize, mode: Mode) -> Self {
        let seats = Arc::new(Semaphore::new(workers));
        Self { seats, workers, mode, promised_usd: Mutex::default(), closing: CancellationToken::new() }
    }

    pub fn is_run(&self) -> bool {
        matches!(self.mode, Mode::Run { .. })
    }

    pub(super) fn base_branch(&self) -> Option<&str> {
        if let Mode::Run { base_branch, .. } = &self.mode { Some(base_branch) } else { None }
    }

    pub fn is_over(&self) -> bool {
        matches!(self.mode, Mode::Run { until: Some(until), .. } if until <= Timestamp::now())
    }

    pub async fn seat(&self) -> Result<Seat> {
        self.seats.clone().acquire_owned().await.map_err(|_| Error::cancelled())
    }

    fn require_open(&self) -> Result<()> {
        if self.is_over() { Err(Error::Stopped(Stop::Deadline)) } else { Ok(()) }
    }

    /// Gives `wait` up at the deadline, or when cancelled.
    pub(super) async fn while_open(
        &self,
        cancel: &CancellationToken,
        wait: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let close = async {
            loop {
                self.require_open()?;
                time::pause(LOOK_EVERY, cancel).await?;
            }
        };
        tokio::select! {
            result = wait => result,
            result = close => result,
        }
    }

    /// Waits until a stage may start. `wanted_usd` is what its story allows, and `together` how many start with it.
    pub(super) async fn admit(
        &self,
        journal: &Journal<'_>,
        wanted_usd: Option<f64>,
        together: usize,
        cancel: &CancellationToken,
    ) -> Result<Grant<'_>> {
        let mut told = None;
        loop {
            self.require_open()?;
            let pause = Pauses { project: journal.project, store: journal.store }.current()?;
            let pause = pause
                .filter(|pause| !matches!(self.mode, Mode::Attended { since, .. } if pause.since < since));
            if let Some(pause) = pause {
                let is_too_long =
                    matches!(self.mode, Mode::Attended { patience, .. } if pause.in_all > patience);
                if is_too_long || self.closing.is_cancelled() {
                    return Err(Error::Stopped(Stop::Paused(pause.reason)));
                }
                if told.replace(pause.until) != Some(pause.until) {
                    journal.tell(Progress::Warning(&pause.to_string()));
                }
            } else if let Some(grant) = self.promise(journal, wanted_usd, together)? {
                return Ok(grant);
            }
            time::pause(LOOK_EVERY, cancel).await?;
        }
    }

    /// `None` while all that is left of the run's budget is promised to other stages.
    fn promise(
        &self,
        journal: &Journal,
        wanted_usd: Option<f64>,
        together: usize,
    ) -> Result<Option<Grant<'_>>> {
        let left = if self.is_run() { run::budget_left(journal.project, journal.store)? } else { None };
        let Some(left) = left else { return Ok(Some(Grant { usd: wanted_usd, shift: self })) };
        if left <= 0.0 {
            return Err(Error::Stopped(Stop::RunBudget));
        }
        let mut promised = self.promised_usd.lock();
        let free = left - promised.iter().sum::<f64>();
        if free <= 0.0 {
            return Ok(None);
        }
        let usd = (free / (self.workers * together) as f64).min(wanted_usd.unwrap_or(f64::MAX));
        promised.push(usd);
        Ok(Some(Grant { usd: Some(usd), shift: self }))
    }
}
