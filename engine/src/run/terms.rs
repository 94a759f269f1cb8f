//! A run's deadline and budget. They are events, so they hold until the run ends, over any restarts.

use foreman_config::Project;
use jiff::{Span, Timestamp, ZonedDateTime, civil};

use crate::decision;
use crate::error::{Error, Result};
use crate::pipeline::Event;
use crate::store::Store;
use crate::time::with_date;

/// The subject of a run's events.
pub const RUN: &str = "(run)";

#[derive(Debug, Clone, Copy)]
struct Terms {
    until: Option<Timestamp>,
    cost_before: f64,
}

/// `None` between runs.
fn current(store: &Store) -> Result<Option<Terms>> {
    let mut latest = Vec::new();
    for kind in ["run_started", "run_changed", "run_ended"] {
        latest.extend(store.last_event(RUN, kind)?);
    }
    Ok(match latest.into_iter().max_by_key(|logged| logged.id).map(|logged| logged.event) {
        Some(Event::RunStarted { until, cost_before } | Event::RunChanged { until, cost_before }) => {
            Some(Terms { until, cost_before })
        }
        _ => None,
    })
}

/// Starts a run, or goes on with the one that has not ended. Returns its deadline.
pub(super) fn begin(project: &Project, store: &Store, asked: Option<Timestamp>) -> Result<Option<Timestamp>> {
    let is_past = |terms: &Terms| terms.until.is_some_and(|until| until <= Timestamp::now());
    match current(store)? {
        // A restart after the deadline only ends the run, unless it names a new one.
        Some(terms) if asked.is_none() => return withdraw_if_raised(project, store).map(|()| terms.until),
        Some(terms) if !is_past(&terms) => {
            store.append(RUN, &Event::RunChanged { until: asked, cost_before: terms.cost_before })?
        }
        _ => store.append(RUN, &Event::RunStarted { until: asked, cost_before: store.spent_usd()? })?,
    };
    withdraw_if_raised(project, store).map(|()| asked)
}

fn withdraw_if_raised(project: &Project, store: &Store) -> Result<()> {
    if decision::open_for(store, RUN)?.is_some() && budget_left(project, store)?.is_none_or(|left| left > 0.0)
    {
        store.append(RUN, &Event::Withdrawn)?;
    }
    Ok(())
}

/// For a start that nobody watches, which would otherwise end at once without a word.
pub(super) fn require_time_left(store: &Store) -> Result<()> {
    let Some(until) =
        current(store)?.and_then(|terms| terms.until).filter(|until| *until <= Timestamp::now())
    else {
        return Ok(());
    };
    end(store)?;
    Err(Error::Usage(format!(
        "the last run's deadline, {}, has passed, which ends that run; start again for a new one",
        with_date(until)
    )))
}

pub(super) fn end(store: &Store) -> Result<()> {
    if decision::open_for(store, RUN)?.is_some() {
        store.append(RUN, &Event::Withdrawn)?;
    }
    store.append(RUN, &Event::RunEnded).map(drop)
}

pub(super) fn spent(store: &Store) -> Result<f64> {
    current(store)?.map_or(Ok(0.0), |terms| Ok(store.spent_usd()? - terms.cost_before))
}

pub(crate) fn budget_left(project: &Project, store: &Store) -> Result<Option<f64>> {
    project.config.budget.run_usd.map(|cap| Ok(cap.0 - spent(store)?)).transpose()
}

pub(crate) fn budget_answered(store: &Store, answered: &Event) -> Result<()> {
    store.append(RUN, answered)?;
    let until = current(store)?.and_then(|terms| terms.until).filter(|until| *until > Timestamp::now());
    store.append(RUN, &Event::RunChanged { until, cost_before: store.spent_usd()? }).map(drop)
}

/// The next time that the clock shows `07:00`, a length such as `8h`, or a date and time.
pub fn parse_until(text: &str) -> Result<Timestamp> {
    let (text, now) = (text.trim(), ZonedDateTime::now());
    let zone = now.time_zone();
    let on_clock = || {
        let formats = ["%H:%M", "%H:%M:%S", "%I%p", "%I:%M%p"];
        let time =
            formats.iter().find_map(|format| civil::Time::strptime(format, text.replace(' ', "")).ok())?;
        let days = [Some(now.date()), now.date().tomorrow().ok()].into_iter().flatten();
        days.filter_map(|day| day.to_datetime(time).to_zoned_datetime(zone.clone()).ok())
            .find(|then| *then > now)
    };
    let dated = || text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(zone.clone()).ok();
    let after = || now.checked_add(text.parse::<Span>().ok()?).ok();
    let until = text.parse().ok().or_else(|| Some(on_clock().or_else(dated).or_else(after)?.timestamp()));
    match until {
        Some(until) if until > now.timestamp() => Ok(until),
        Some(until) => {
            Err(Error::Usage(format!("{} has passed; give a time that is still to come", with_date(until))))
        }
        None => {
            Err(Error::Usage(format!("`{text}` is no time; write one such as 07:00, 8h or 2030-01-31T07:00")))
        }
    }
}
