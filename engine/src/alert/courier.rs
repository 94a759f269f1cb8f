//! Delivering the queue, in order, and trying again after a failure.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foreman_config::Project;
use jiff::Timestamp;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::route::Route;
use super::slack::Posted;
use super::wire::Undone;
use super::{Alert, Failure, Queued};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::process::spawn_detached;
use crate::programs;
use crate::store::Store;
use crate::time::pause;
use crate::words::count;

const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// The note of when a rate limit ends, and that of the route that must not be used again.
const NOT_BEFORE: &str = "alerts-not-before";
const GONE: &str = "alert-route-gone";

fn courier_lock(state_dir: &Path) -> PathBuf {
    state_dir.join("locks/courier")
}

/// Starts a process that delivers the queue, unless there is one. If that fails, the queue just waits.
pub(crate) fn summon(root: &Path, state_dir: &Path) {
    if matches!(Lock::try_take(&courier_lock(state_dir)), Ok(Some(_)))
        && let Ok(mut command) = programs::foreman_in(root, state_dir)
    {
        command.args(["alert", "deliver"]);
        let _ = spawn_detached(command, &state_dir.join("logs/alerts.log"));
    }
}

/// Has any alerts that wait tried again.
pub(crate) fn nudge(project: &Project, store: &Store) -> Result<()> {
    if let Some(courier) = Courier::of(project, store)
        && !courier.deliverable()?.is_empty()
    {
        summon(&project.root, &project.state_dir);
    }
    Ok(())
}

/// Delivers until the queue is empty, or has been failing for `notify.retryMinutes`.
pub async fn deliver(project: &Project, store: &Store, cancel: &CancellationToken) -> Result<()> {
    let Some(courier) = Courier::of(project, store) else { return Ok(()) };
    // An alert queued while the lock was held summoned nobody, so the queue is read once more without it.
    while !courier.deliverable()?.is_empty() {
        let Some(_only_one) = Lock::try_take(&courier_lock(&project.state_dir))? else { break };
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
        summon(&project.root, &project.state_dir);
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
    if let Err(undone) = courier.send(&alert, None).await? {
        return Err(Error::Failed(courier.route.describe(&undone)));
    }
    store.drop_note(GONE)?;
    let queue = store.queued_alerts()?;
    queue
        .iter()
        .try_for_each(|(id, queued)| store.update_alert(*id, &Queued { failure: None, ..queued.clone() }))?;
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

    fn deliverable(&self) -> Result<Vec<(i64, Queued)>> {
        let (route, mut queue) = (Some(self.route.fingerprint()), self.store.queued_alerts()?);
        let is_gone = self.store.note(GONE)? == route;
        let was_refused =
            |queued: &Queued| queued.failure.as_ref().is_some_and(|failure| failure.refused_by == route);
        queue.retain(|(_, queued)| !is_gone && !was_refused(queued));
        Ok(queue)
    }

    async fn pass(&self, cancel: &CancellationToken) -> Result<Option<Halt>> {
        let store = self.store;
        let _turn = Lock::take_any(&[self.project.state_dir.join("locks/alerts")], cancel, || ()).await?;
        let limited =
            store.note::<Timestamp>(NOT_BEFORE)?.map(|until| until.duration_since(Timestamp::now()));
        if let Some(wait) = limited.filter(|wait| wait.is_positive() && wait.as_hours() <= 1) {
            return Ok(Some(Halt { wait: Some(wait.unsigned_abs()), delivered_any: false }));
        }
        let mut delivered_any = false;
        for (id, queued) in self.deliverable()? {
            let Err(undone) = self.send(&queued.alert, queued.target.as_deref()).await? else {
                store.drop_alert(id)?;
                delivered_any = true;
                continue;
            };
            let is_final = matches!(undone, Undone::Refused(_) | Undone::Gone(_));
            let failure = Failure {
                cause: self.route.describe(&undone),
                refused_by: is_final.then(|| self.route.fingerprint()),
            };
            store.update_alert(id, &Queued { failure: Some(failure), ..queued })?;
            match undone {
                Undone::Refused(_) => {}
                Undone::Gone(_) => return store.set_note(GONE, &self.route.fingerprint()).map(|()| None),
                Undone::Outage(_) => return Ok(Some(Halt { wait: None, delivered_any })),
                Undone::RateLimited(wait) => {
                    store.set_note(NOT_BEFORE, &(Timestamp::now() + wait))?;
                    return Ok(Some(Halt { wait: Some(wait), delivered_any }));
                }
            }
        }
        Ok(None)
    }

    /// Remembers which message a subject's heartbeats edit.
    async fn send(&self, alert: &Alert, target: Option<&str>) -> Result<Result<(), Undone>> {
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
