//! The time that a report covers.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::run::RUN;
use crate::store::Store;

#[derive(Debug, Serialize)]
pub struct Window {
    pub since: Timestamp,
    pub covers: &'static str,
}

impl Window {
    pub(super) fn choose(store: &Store, typed: Option<&str>) -> Result<Self> {
        if let Some(typed) = typed {
            let unreadable = || {
                Error::Usage(format!(
                    "`{typed}` is not a time; give one such as 12h, 7d, 2027-01-31 or \"2027-01-31 18:00\""
                ))
            };
            return Ok(Self { since: parse(typed.trim()).ok_or_else(unreadable)?, covers: "the work" });
        }
        // A run that found nothing to do must not hide the one before it.
        Ok(match store.last_run_with_work(RUN)? {
            Some(run) => Self { since: run.at, covers: "the last run" },
            None => Self { since: Timestamp::now() - SignedDuration::from_hours(24), covers: "the last day" },
        })
    }
}

/// A span back from now, an exact moment, or a day or time on the user's clock.
fn parse(typed: &str) -> Option<Timestamp> {
    let span = || ZonedDateTime::now().checked_sub(typed.parse::<Span>().ok()?.abs()).ok();
    let local = || typed.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok();
    typed.parse().ok().or_else(|| span().or_else(local).map(|moment| moment.timestamp()))
}
