//! The record of which engines are out of quota, and until when.

use std::fmt;
use std::path::Path;

use foreman_config::EngineName;
use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::Result;
use crate::files::{self, Lock};

pub(super) const FILE: &str = "down.json";
const WHEN_UNTOLD: SignedDuration = SignedDuration::from_hours(1);
const NOTICES: [&str; 8] = [
    "quota reached",
    "quota exceeded",
    "out of quota",
    "exhausted your capacity",
    "credits balance is too low",
    "out of credits",
    "hit your usage limit",
    "hit your spend cap",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Down {
    pub engine: EngineName,
    pub until: Timestamp,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    latest: Down,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    others: Vec<Down>,
}

impl fmt::Display for Down {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the {} engine is out of quota until {}", self.engine.name(), self.until)
    }
}

/// The engine's record, if its quota has not reset yet.
pub fn down(state_dir: &Path, engine: EngineName) -> Option<Down> {
    all_down(state_dir).find(|down| down.engine == engine)
}

/// A record that cannot be read counts as none: the next review finds out again.
fn all_down(state_dir: &Path) -> impl Iterator<Item = Down> {
    let bytes = std::fs::read(super::folder(state_dir).join(FILE)).unwrap_or_default();
    let record = serde_json::from_slice::<Record>(&bytes).into_iter();
    let all = record.flat_map(|record| [record.latest].into_iter().chain(record.others));
    all.filter(|down| down.until > Timestamp::now())
}

pub(super) fn record(state_dir: &Path, engine: EngineName, notice: String) -> Result<Down> {
    let folder = super::folder(state_dir);
    files::private_dir(&folder)?;
    let _lock = Lock::wait_for(&folder)?;
    let latest = Down { engine, until: reset_time(&notice, &ZonedDateTime::now()), reason: notice };
    let others = all_down(state_dir).filter(|down| down.engine != engine).collect();
    let record = Record { latest, others };
    files::write(&folder.join(FILE), json!(record).to_string()).map(|()| record.latest)
}

/// The line of a CLI's errors that says that its quota is used up.
pub(super) fn notice_in(errors: &str) -> Option<&str> {
    errors.lines().find(|line| {
        let line = line.to_lowercase();
        NOTICES.iter().any(|notice| line.contains(notice))
    })
}

pub(super) fn reset_time(notice: &str, now: &ZonedDateTime) -> Timestamp {
    let notice = notice.to_lowercase();
    let after = |lead: &str| Some(notice.split_once(lead)?.1.split(['.', '"', ')']).next()?.trim());
    let start = Timestamp::from_second(now.timestamp().as_second()).unwrap_or_default();
    let wait = after("resets in ").or(after("reset after ")).and_then(duration).or_else(|| {
        let wait = start.duration_until(clock_time(after("try again at ")?, now)?);
        // The clock time leaves out its seconds, so it may have passed already.
        Some(wait.max(SignedDuration::from_mins(1)))
    });
    let until = wait.and_then(|wait| start.checked_add(wait).ok());
    until.unwrap_or_else(|| start.checked_add(WHEN_UNTOLD).unwrap_or(start))
}

/// Such as `2h26m13s` or `1d 4h`.
fn duration(text: &str) -> Option<SignedDuration> {
    text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
}

/// Local time, such as `3:45 pm` for today or `jan 3rd, 2027 9:05 am`.
fn clock_time(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let local = match text.split_once(", ") {
        Some((day, rest)) => {
            let text = format!("{} {rest}", day.trim_end_matches(char::is_alphabetic));
            DateTime::strptime("%b %d %Y %I:%M %p", text).ok()?
        }
        None => now.date().to_datetime(Time::strptime("%I:%M %p", text).ok()?),
    };
    now.time_zone().to_timestamp(local).ok()
}
