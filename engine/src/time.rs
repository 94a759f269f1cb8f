//! Waiting, and telling how long ago something was.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

/// Sleeps, unless it is cancelled first.
pub async fn pause(time: Duration, cancel: &CancellationToken) -> Result<()> {
    cancel.run_until_cancelled(tokio::time::sleep(time)).await.ok_or_else(Error::cancelled)
}

/// Zero if `then` is still to come.
pub fn since(then: Timestamp) -> Duration {
    Timestamp::now().duration_since(then).try_into().unwrap_or_default()
}

/// Zero if `then` has passed.
pub fn until(then: Timestamp) -> Duration {
    then.duration_since(Timestamp::now()).try_into().unwrap_or_default()
}

/// As the user's clock shows it.
pub fn on_the_clock(moment: Timestamp) -> String {
    moment.to_zoned_datetime(TimeZone::system()).strftime("%a %H:%M:%S").to_string()
}

pub fn with_date(moment: Timestamp) -> String {
    moment.to_zoned_datetime(TimeZone::system()).strftime("%F %H:%M").to_string()
}

pub fn now_on_the_clock() -> String {
    on_the_clock(Timestamp::now())
}
