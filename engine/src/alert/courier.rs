//! Delivering the queue, in order, and trying again after a failure.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foreman_config::Project;
use jiff::Timestamp;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::queue::Failure;
use super::route::{Route, Way};
use super::secrets::without_secrets;
use super::slack::Posted;
use super::wire::{LONGEST_WAIT, Setback};
use super::{Alert, Queued};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::process::spawn_detached;
use crate::programs;
use crate::store::Store;
use crate::time::{self, pause};
use crate::words::count;

const LONGEST_BACKOFF: Duration = Duration::from_mins(1);
/// After this many failures, the alerts behind one are tried too: a command may choke on just that text.
const TRIES_IN_ORDER: u32 = 3;

/// Each way has a courier of its own, so that one that is down holds up no other.
fn courier_lock(state_dir: &Path, way: &str) -> PathBuf {
    state_dir.join(format!("locks/courier-{way}"))
}

fn has_courier(state_dir: &Path, way: &str) -> bool {
    matches!(Lock::try_take(&courier_lock(state_dir, way)), Ok(None))
}

/// Starts a process that delivers the queue, unless `way` has one. If that fails, the queue just waits.
pub(super) fn summon(root: &Path, state_dir: &Path, way: Option<&str>) {
    if !way.is_some_and(|way| has_courier(state_dir, way))
        && let Ok(mut command) = programs::foreman_in(root, state_dir)
    {
        command.args(["alert", "deliver"]);
        let _ = spawn_detached(command, &state_dir.join("logs/alerts.log"));
    }
}

/// Has any alerts that wait tried again.
pub(crate) fn nudge(project: &Project, store: &Store) -> Result<()> {
    let mut expired = store.queued_alerts()?.into_iter().filter(|(_, queued)| queued.has_expired());
    expired.try_for_each(|(id, _)| store.drop_alert(id))?;
    if let Some(courier) = Courier::of(project, store)
        && !courier.deliverable()?.is_empty()
    {
        courier.summon();
    }
    Ok(())
}

/// Delivers until the queue is empty, or has been failing for `notify.retryMinutes`.
pub async fn deliver(project: &Project, store: &Store, cancel: &CancellationToken) -> Result<()> {
    let Some(courier) = Courier::of(project, store) else { return Ok(()) };
    // An alert queued while the lock was held summoned nobody, so the queue is read once more without it.
    // The write lock waits out a summoner whose transaction, with its alert, is still open.
    while !store.atomically(|| courier.deliverable())?.is_empty() {
        let Some(_only_one) =
            Lock::try_take(&courier_lock(&project.state_dir, &courier.route.way_fingerprint()))?
        else {
            break;
        };
        let (mut backoff, mut failing_since) = (Duration::from_secs(1), Instant::now());
        while let Some(Halt { wait, delivered_any }) = courier.pass(cancel).await? {
            if delivered_any {
                (backoff, failing_since) = (Duration::from_secs(1), Instant::now());
            }
            if failing_since.elapsed() >= project.config.notify.retry_minutes.duration() {
                return Ok(());
            }
            pause(wait.unwrap_or(backoff), cancel).await?;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
            if !Store::exists(&project.state_dir) {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// One try at the queue, by this process.
pub(crate) async fn deliver_once(project: &Project, store: &Store, cancel: &CancellationToken) -> Result<()> {
    let Some(courier) = Courier::of(project, store) else { return Ok(()) };
    if !courier.deliverable()?.is_empty() && courier.pass(cancel).await?.is_some() {
        courier.summon();
    }
    Ok(())
}

/// Sends one alert now, and returns what took it. Alerts that were refused then get another try.
pub async fn send_test(project: &Project, store: &Store) -> Result<&'static str> {
    let nothing = "no way to alert is set up; set FOREMAN_ALERT_WEBHOOK, or SLACK_BOT_TOKEN and \
                   FOREMAN_ALERT_TARGET, or notify.command";
    let route =
        Route::of(&project.config.notify).map_err(Error::Usage)?.ok_or(Error::Usage(nothing.into()))?;
    let courier = Courier { project, store, route };
    let alert = Alert::news("test", format!("🔔 This is a test of Foreman's alerts · {}", project.name()));
    if let Err(setback) = courier.send(&alert, None).await? {
        return Err(Error::Failed(courier.route.describe(&setback)));
    }
    store.drop_note(&courier.note("gone"))?;
    let adopt = |(id, queued): (i64, Queued)| store.update_alert(id, &queued.adopted_by(&courier.route));
    store.queued_alerts()?.into_iter().try_for_each(adopt)?;
    nudge(project, store).map(|()| courier.route.name())
}

#[derive(Debug, Serialize)]
pub struct Undelivered {
    pub count: usize,
    pub cause: String,
}

impl std::fmt::Display for Undelivered {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} not delivered: {}; try `foreman alert test`", count(self.count, "alert"), self.cause)
    }
}

/// The alerts that are stuck, if any are.
pub fn undelivered(project: &Project, store: &Store) -> Result<Option<Undelivered>> {
    let queue = store.queued_alerts()?;
    let failure = queue.iter().rev().find_map(|(_, queued)| Some(queued.failure.as_ref()?.cause.clone()));
    let has_no_route = !queue.is_empty() && Courier::of(project, store).is_none();
    let cause = failure.or_else(|| has_no_route.then(|| "this environment has no way to alert".into()));
    Ok(cause.map(|cause| Undelivered { count: queue.len(), cause }))
}

struct Courier<'a> {
    project: &'a Project,
    store: &'a Store,
    route: Route,
}

/// A pass that stopped short. `wait` is what the service asked for.
struct Halt {
    wait: Option<Duration>,
    delivered_any: bool,
}

impl<'a> Courier<'a> {
    fn of(project: &'a Project, store: &'a Store) -> Option<Self> {
        Some(Self { project, store, route: Route::of(&project.config.notify).ok()?? })
    }

    fn summon(&self) {
        summon(&self.project.root, &self.project.state_dir, Some(&self.route.way_fingerprint()));
    }

    /// The key of a fact about this way: that it is `gone`, or when a rate limit ends.
    fn note(&self, fact: &str) -> String {
        format!("alerts {fact} {}", self.route.way_fingerprint())
    }

    fn deliverable(&self) -> Result<Vec<(i64, Queued)>> {
        let mut queue = self.store.queued_alerts()?;
        let is_trying = |way: &str| has_courier(&self.project.state_dir, way);
        queue.retain(|(_, queued)| queued.may_go_by(&self.route, is_trying));
        Ok(queue)
    }

    async fn pass(&self, cancel: &CancellationToken) -> Result<Option<Halt>> {
        let store = self.store;
        let _turn = Lock::take_any(&[self.project.state_dir.join("locks/alerts")], cancel, || ()).await?;
        let limited = store.note::<Timestamp>(&self.note("not-before"))?.map(time::until);
        if let Some(wait) = limited.filter(|wait| !wait.is_zero() && *wait <= LONGEST_WAIT) {
            return Ok(Some(Halt { wait: Some(wait), delivered_any: false }));
        }
        let (mut delivered_any, mut passed_over) = (false, Vec::new());
        for (id, queued) in self.deliverable()? {
            let sent = match store.note(&self.note("gone"))? {
                Some(cause) => Err(Setback::Gone(cause)),
                None => self.send(&queued.alert, queued.target_on(&self.route).as_deref()).await?,
            };
            let Err(setback) = sent else {
                store.drop_alert(id)?;
                delivered_any = true;
                for (id, queued, setback) in passed_over.drain(..) {
                    self.note_failure(id, &queued, &setback, true)?;
                }
                continue;
            };
            let is_final = matches!(setback, Setback::Refused(_) | Setback::Gone(_));
            let tries = self.note_failure(id, &queued, &setback, is_final)?;
            match setback {
                Setback::Refused(_) => {}
                Setback::Gone(cause) => store.set_note(&self.note("gone"), &without_secrets(&cause))?,
                Setback::Outage(_)
                    if tries >= TRIES_IN_ORDER && matches!(self.route.way, Way::Command(_)) =>
                {
                    passed_over.push((id, queued, setback));
                }
                Setback::Outage(_) => return Ok(Some(Halt { wait: None, delivered_any })),
                Setback::RateLimited(wait) => {
                    store.set_note(&self.note("not-before"), &(Timestamp::now() + wait))?;
                    return Ok(Some(Halt { wait: Some(wait), delivered_any }));
                }
            }
        }
        Ok((!passed_over.is_empty()).then_some(Halt { wait: None, delivered_any }))
    }

    /// Returns how often it has now failed.
    fn note_failure(&self, id: i64, queued: &Queued, setback: &Setback, is_final: bool) -> Result<u32> {
        let tries = queued.failure.as_ref().map_or(0, |failure| failure.tries) + 1;
        let refused_by = is_final.then(|| self.route.fingerprint());
        let failure = Some(Failure { cause: self.route.describe(setback), tries, refused_by });
        self.store.update_alert(id, &Queued { failure, ..queued.clone() }).map(|()| tries)
    }

    /// Remembers which message a subject's heartbeats edit.
    async fn send(&self, alert: &Alert, target: Option<&str>) -> Result<Result<(), Setback>> {
        let key = format!("heartbeat-message {}", alert.subject);
        let earlier = self.store.note::<Posted>(&key)?;
        let to_edit = earlier.clone().filter(|_| alert.is_heartbeat);
        let sent = self.route.send(&self.project.root, target, &alert.text, to_edit).await;
        match &sent {
            Ok(Some(posted)) if alert.is_heartbeat => self.store.set_note(&key, posted)?,
            Ok(_) if earlier.is_some() => self.store.drop_note(&key)?,
            _ => {}
        }
        Ok(sent.map(drop))
    }
}
