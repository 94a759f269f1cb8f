//! Alerts. They are queued in the store with the fact that they report, and delivered by another
//! process, so that an outage loses none and holds up no work.

mod command;
mod courier;
mod discord;
mod queue;
mod route;
mod secrets;
mod slack;
mod unqueued;
mod wire;

use std::path::Path;

use foreman_config::Project;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::Store;

pub use courier::{Undelivered, deliver, send_test, undelivered};
pub(crate) use courier::{deliver_once, nudge};
pub(crate) use queue::Queued;
use route::Route;
pub use secrets::reclaim;
pub(crate) use secrets::{Masker, withhold};
pub use unqueued::send_now;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Alert {
    /// The id of the job, task or story.
    pub subject: String,
    /// A heartbeat replaces its subject's last one.
    pub is_heartbeat: bool,
    pub text: String,
}

impl Alert {
    pub fn news(subject: &str, text: String) -> Self {
        Self { subject: subject.into(), is_heartbeat: false, text }
    }

    pub fn heartbeat(subject: &str, text: String) -> Self {
        Self { is_heartbeat: true, ..Self::news(subject, text) }
    }
}

/// Who is to be told. Work keeps its own, since whoever notices its crash may have another environment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Audience {
    target: Option<String>,
    way: Option<String>,
    project: Option<String>,
}

impl Audience {
    /// `None` if no way to alert is set up.
    pub fn of(project: &Project) -> Option<Self> {
        let route = Route::of(&project.config.notify).ok()??;
        Some(Self {
            way: Some(route.way_fingerprint()),
            target: route.target,
            project: project.is_repository().then(|| project.name()),
        })
    }

    /// For news that whoever noticed it must be able to deliver.
    pub fn by_any_way(self) -> Self {
        Self { way: None, ..self }
    }

    fn worded(&self, mut alert: Alert) -> Alert {
        if let Some(project) = &self.project {
            let end = alert.text.find('\n').unwrap_or(alert.text.len());
            alert.text.insert_str(end, &format!(" · {project}"));
        }
        alert.text = secrets::without_secrets(&crate::output::plain(&alert.text));
        alert
    }

    pub fn queue(&self, store: &Store, alert: Alert) -> Result<()> {
        let Self { target, way, .. } = self.clone();
        store.queue_alert(&Queued {
            alert: self.worded(alert),
            target,
            way,
            at: Timestamp::now(),
            failure: None,
        })
    }

    /// Starts the delivery of what has been queued.
    pub fn summon(&self, root: &Path, state_dir: &Path) {
        courier::summon(root, state_dir, self.way.as_deref());
    }
}

/// Queues an alert, if a way to alert is set up, and has it delivered.
pub(crate) fn raise(project: &Project, store: &Store, alert: Alert) -> Result<()> {
    let Some(audience) = Audience::of(project) else { return Ok(()) };
    audience.queue(store, alert)?;
    audience.summon(&project.root, &project.state_dir);
    Ok(())
}

/// For news of a fault, which may be the store's own.
pub(crate) async fn raise_despite_faults(project: &Project, store: &Store, alert: Alert) {
    if raise(project, store, alert.clone()).is_err()
        && let Some(audience) = Audience::of(project)
    {
        audience.send_unqueued(&project.root, &project.state_dir, alert).await;
    }
}

/// Where alerts go, if anywhere. The error says how to finish a set-up that is only half made.
pub(crate) fn destination(project: &Project) -> Result<Option<&'static str>, String> {
    Ok(Route::of(&project.config.notify)?.map(|route| route.name()))
}

/// What is wrong with a set-up that is only half made.
pub fn setup_problem(project: &Project) -> Option<String> {
    destination(project).err().map(|problem| format!("no alerts will be sent: {problem}"))
}
