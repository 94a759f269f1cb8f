//! Starting a run in the background, and stopping one, from another process.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use super::{Order, RUN};
use crate::error::{Error, Result};
use crate::files;
use crate::pipeline::{Ownership, is_being_built};
use crate::process::{Identity, spawn_detached};
use crate::programs::foreman_in;
use crate::store::{Among, Store};
use crate::work::{Kind, Work, Workshop};

pub(super) const LABEL: &str = "foreman run";
/// The note that names a run that is to start no more stories.
const STOP: &str = "run-to-stop";

fn busy() -> Error {
    Error::Busy("a run is under way here; see `foreman status`, or end it with `foreman stop`".into())
}

pub(super) fn claim(workshop: &Workshop) -> Result<Ownership> {
    Ownership::take(&workshop.project.state_dir, RUN)
        .map_err(|error| if matches!(error, Error::Busy(_)) { busy() } else { error })
}

pub fn is_under_way(state_dir: &Path) -> bool {
    is_being_built(state_dir, RUN)
}

pub(super) fn is_asked_to_stop(store: &Store) -> Result<bool> {
    Ok(store.note(STOP)?.is_some_and(|run: Identity| Some(run) == Identity::own()))
}

/// Every `run` and `build` that is at work.
fn at_work(store: &Store) -> Result<Vec<Work>> {
    let mut current = store.work(Among::Current)?;
    current
        .retain(|work| work.kind() == Kind::Stories && work.status.is_live() && !work.has_lost_supervisor());
    Ok(current)
}

#[derive(Debug, Serialize)]
pub struct Detached {
    pub pid: u32,
    pub log: PathBuf,
}

impl std::fmt::Display for Detached {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "The run has started, and goes on by itself. Its log is {}.", self.log.display())
    }
}

/// Returns once the run is under way, so that a refusal at its start reaches the caller.
pub async fn detach(workshop: &Workshop, order: Order) -> Result<Detached> {
    let (root, state_dir) = (&workshop.project.root, &workshop.project.state_dir);
    if is_under_way(state_dir) {
        return Err(busy());
    }
    if order.until.is_none() {
        super::terms::require_time_left(&workshop.store)?;
    }
    let mut command = foreman_in(root, state_dir)?;
    command.arg("run").args(order.most.map(|most| most.to_string()));
    command.args(order.workers.map(|workers| format!("--workers={}", workers.0)));
    command.args(order.until.map(|until| format!("--until={until}")));
    let log = state_dir.join("logs/run.log");
    files::write(&log, "")?;
    let (mut run, started) = (spawn_detached(command, &log)?, Instant::now());
    let (pid, identity) = (run.id().unwrap_or_default(), Identity::of_child(&run));
    while run.try_wait().is_ok_and(|exit| exit.is_none())
        && !at_work(&workshop.store)?.iter().any(|work| work.supervisor == identity)
    {
        workshop.wait_a_little(started, None).await?;
    }
    let printed = std::fs::read_to_string(&log).unwrap_or_default();
    printed
        .strip_prefix("error: ")
        .map_or(Ok(Detached { pid, log }), |error| Err(Error::Usage(error.trim_end().into())))
}

#[derive(Debug, Serialize)]
pub struct Stopped {
    /// The commands that were told to.
    pub stopped: Vec<String>,
    pub now: bool,
}

impl std::fmt::Display for Stopped {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.stopped.is_empty(), self.now) {
            (true, _) => f.write_str("No run is under way."),
            (false, false) => {
                f.write_str("The run finishes the stories that are at work, and starts no more.")
            }
            (false, true) => write!(
                f,
                "Stopped, with the work saved: {}. The same command resumes it.",
                self.stopped.join(", ")
            ),
        }
    }
}

/// `now` also ends the stages that are running, of single builds too, and waits until they have gone.
pub async fn stop(workshop: &Workshop, now: bool) -> Result<Stopped> {
    let mut running = at_work(&workshop.store)?;
    running.retain(|work| now || work.label == LABEL);
    let processes: Vec<_> = running.iter().filter_map(|work| work.supervisor).collect();
    for process in &processes {
        if now { process.ask_to_end() } else { workshop.store.set_note(STOP, process)? }
    }
    let started = Instant::now();
    while now && processes.iter().any(Identity::is_alive) {
        workshop.wait_a_little(started, None).await?;
    }
    Ok(Stopped { stopped: running.into_iter().map(|work| work.label).collect(), now })
}
