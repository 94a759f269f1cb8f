//! Pausing after a usage limit or an outage. The pause is in the store, so it holds for every story
//! and task of the project, and across a restart.

use std::time::Duration;

use foreman_config::Project;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::agent::Outage;
use crate::alert::{self, Alert};
use crate::error::Result;
use crate::store::Store;
use crate::time::{self, on_the_clock};

const NOTE: &str = "pause";
const LONGEST_BACKOFF: Duration = Duration::from_mins(15);
/// No limit lasts longer than a week, so a later reset is a wrong clock.
const LONGEST_PAUSE: Duration = Duration::from_hours(8 * 24);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pause {
    pub reason: String,
    pub since: Timestamp,
    pub until: Timestamp,
    /// How many came before it with no stage getting through.
    repeats: u32,
    /// The length of those and of this one together.
    pub(crate) in_all: Duration,
}

impl std::fmt::Display for Pause {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "paused until {}: {}", on_the_clock(self.until), self.reason)
    }
}

#[derive(Clone, Copy)]
pub struct Pauses<'a> {
    pub project: &'a Project,
    pub store: &'a Store,
}

impl Pauses<'_> {
    pub fn current(self) -> Result<Option<Pause>> {
        let is_on =
            |pause: &Pause| (Duration::from_nanos(1)..=LONGEST_PAUSE).contains(&time::until(pause.until));
        Ok(self.last()?.filter(is_on))
    }

    /// One that has not begun yet is from before the clock was put back.
    fn last(self) -> Result<Option<Pause>> {
        Ok(self.store.note::<Pause>(NOTE)?.filter(|pause| pause.since <= Timestamp::now()))
    }

    /// `stage_began` tells a new failure from one of a stage that ran beside the last.
    pub(crate) fn begin(self, outage: &Outage, stage_began: Timestamp) -> Result<()> {
        let now = Timestamp::now();
        let reset = outage.resets.filter(|reset| *reset > now && time::until(*reset) <= LONGEST_PAUSE);
        let last = self.last()?.filter(|last| time::since(last.until) < LONGEST_BACKOFF * 2);
        if last
            .as_ref()
            .is_some_and(|last| last.since >= stage_began && reset.is_none_or(|reset| reset <= last.until))
        {
            return Ok(());
        }
        let (repeats, before) = last.map_or((0, Duration::ZERO), |last| (last.repeats + 1, last.in_all));
        let first = Duration::from_secs(self.project.config.limits.backoff_seconds.0.into());
        let backoff = first.saturating_mul(2_u32.saturating_pow(repeats)).min(LONGEST_BACKOFF);
        let length = reset.map_or(backoff, |reset| reset.duration_since(now).unsigned_abs());
        let pause = Pause {
            reason: outage.reason.clone(),
            since: now,
            until: now + length,
            repeats,
            in_all: before + length,
        };
        self.store.set_note(NOTE, &pause)?;
        if repeats > 0 && reset.is_none() {
            return Ok(());
        }
        alert::raise(self.project, self.store, Alert::news(NOTE, format!("⏸️ Foreman is {pause}")))
    }

    /// For a stage that got through. One that began before the pause says nothing about it.
    pub(crate) fn end(self, stage_began: Timestamp) -> Result<()> {
        match self.store.note::<Pause>(NOTE)? {
            Some(pause) if pause.since < stage_began => self.store.drop_note(NOTE),
            _ => Ok(()),
        }
    }

    pub(crate) async fn sit_out(self, cancel: &CancellationToken) -> Result<()> {
        // In steps, since a sleep does not count the time that the machine was asleep.
        while let Some(pause) = self.current()? {
            time::pause(time::until(pause.until).min(Duration::from_secs(5)), cancel).await?;
        }
        Ok(())
    }
}
