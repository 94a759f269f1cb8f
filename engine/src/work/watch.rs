//! Listing, waiting for and stopping work that another process supervises.

use std::path::Path;
use std::time::{Duration, Instant};

use foreman_config::{Project, Stage};
use tokio_util::sync::CancellationToken;

use super::sweep::settle_crash;
use super::{Detail, Flow, Kind, Ledger, Status, View, Work, sweep};
use crate::error::{Error, Result};
use crate::store::{Among, Store};
use crate::time::pause;
use crate::{alert, monitor, task};

/// A supervisor needs this long at most to end processes that ignore the gentle signal.
const TIME_TO_STOP: Duration = Duration::from_secs(20);

/// What a wait returns on. With no `patience` it waits for as long as it takes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Until {
    pub progress: bool,
    pub patience: Option<Duration>,
}

/// A project's work, or the user's own outside a repository.
pub struct Workshop {
    pub project: Project,
    pub store: Store,
    pub(crate) cancel: CancellationToken,
    /// An agent's command cannot write to the state folder.
    pub(crate) is_read_only: bool,
}

/// What is unfinished, or finished lately, oldest first.
pub(crate) struct Current {
    pub tasks: Vec<View>,
    pub jobs: Vec<View>,
    pub flows: Vec<Flow>,
}

pub(crate) struct Presence<'a> {
    ledger: Ledger<'a>,
    work: Work,
}

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        // A panic is a crash, and is reported as one.
        if !std::thread::panicking() {
            let _ = self.ledger.save(&Work { status: Status::Done, is_history: true, ..self.work.clone() });
        }
    }
}

impl Workshop {
    /// `cancel` ends a wait, never the work.
    pub fn open(cwd: &Path, cancel: &CancellationToken) -> Result<Self> {
        let (project, store) = crate::open_records(cwd)?;
        Ok(Self { project, store, cancel: cancel.clone(), is_read_only: Stage::from_env()?.is_some() })
    }

    /// For work that has begun. A mistake in the config is returned beside it, and stops nothing.
    pub fn open_despite_faults(cwd: &Path, cancel: &CancellationToken) -> Result<(Self, Option<Error>)> {
        if Stage::from_env()?.is_some() {
            return Ok((Self::open(cwd, cancel)?, None));
        }
        let (project, fault) = crate::project_despite_faults(cwd);
        let store = Store::open(&project.state_dir)?;
        Ok((Self { project, store, cancel: cancel.clone(), is_read_only: false }, fault))
    }

    pub(crate) fn in_repository(cwd: &Path, cancel: &CancellationToken) -> Result<Self> {
        let project = crate::open_project(cwd)?;
        Ok(Self {
            store: Store::open(&project.state_dir)?,
            project,
            cancel: cancel.clone(),
            is_read_only: false,
        })
    }

    /// Puts this process on record as building stories, so that its crash is noticed.
    pub(crate) async fn attend(&self, label: &str) -> Result<Presence<'_>> {
        self.catch_up().await?;
        let work = Work::new(&self.project, uuid::Uuid::new_v4().to_string(), label, None, Detail::Stories);
        let work = Work { status: Status::Running, ..work };
        self.begin(&work).map(|()| Presence { ledger: self.ledger(), work })
    }

    pub(crate) fn ledger(&self) -> Ledger<'_> {
        Ledger { state_dir: &self.project.state_dir, store: &self.store }
    }

    pub(crate) fn view(&self, work: &Work) -> View {
        work.view(&self.project.state_dir)
    }

    pub(crate) fn begin(&self, work: &Work) -> Result<()> {
        monitor::register(&self.project)?;
        self.ledger().save(work)
    }

    /// Notices crashes, and sends on any alerts that wait, so that no list shows dead work as running.
    pub(crate) async fn catch_up(&self) -> Result<()> {
        if !self.is_read_only {
            sweep(&self.project, &self.store).await?;
            alert::nudge(&self.project, &self.store)?;
        }
        Ok(())
    }

    pub async fn list(&self, kind: Kind) -> Result<Vec<View>> {
        self.catch_up().await?;
        Ok(self.store.work(Among::Kind(kind))?.iter().map(|work| self.view(work)).collect())
    }

    pub(crate) fn current(&self) -> Result<Current> {
        let current: Vec<_> = self.store.work(Among::Current)?.iter().map(|work| self.view(work)).collect();
        let flows: indexmap::IndexSet<_> =
            current.iter().filter_map(|work| Some(work.flow.as_ref()?.to_ascii_lowercase())).collect();
        let of_kind = |kind| current.iter().filter(|work| work.kind == kind).cloned().collect();
        Ok(Current {
            tasks: of_kind(Kind::Task),
            jobs: of_kind(Kind::Job),
            flows: flows.iter().map(|name| self.flow(name)).collect::<Result<_>>()?,
        })
    }

    pub async fn flows(&self) -> Result<Vec<Flow>> {
        self.catch_up().await?;
        Ok(Flow::of(&self.store.work(Among::AnyFlow)?, &self.project.state_dir))
    }

    pub(crate) fn flow(&self, name: &str) -> Result<Flow> {
        let flow = Flow::of(&self.store.work(Among::Flow(name))?, &self.project.state_dir).pop();
        flow.ok_or_else(|| {
            Error::Usage(format!("there is no flow `{name}` here; list them to see their names"))
        })
    }

    pub(crate) async fn fresh(&self, id: &str) -> Result<Work> {
        let work = self.ledger().get(id)?;
        if self.is_read_only || !work.has_lost_supervisor() {
            return Ok(work);
        }
        settle_crash(&self.project, self.ledger(), id).await?;
        self.ledger().get(id)
    }

    /// Returns at the end, or on a task's question.
    pub async fn wait(&self, kind: Kind, name: &str, until: Until) -> Result<View> {
        let first = self.ledger().find(kind, name)?;
        Ok(self.view(&self.wait_for(&first, until).await?))
    }

    async fn wait_for(&self, first: &Work, until: Until) -> Result<Work> {
        let started = Instant::now();
        loop {
            let work = self.fresh(&first.id).await?;
            let has_news = !work.status.is_live() || (until.progress && work.progress() != first.progress());
            if has_news || !self.wait_a_little(started, until.patience).await? {
                return Ok(work);
            }
        }
    }

    /// Returns once nothing in the flow runs any more, or one of its tasks has a question.
    pub async fn wait_for_flow(&self, name: &str, until: Until) -> Result<Flow> {
        let progress = |flow: &Flow| {
            flow.members().map(|member| (member.status, member.doing.clone())).collect::<Vec<_>>()
        };
        let (started, first) = (Instant::now(), progress(&self.flow(name)?));
        loop {
            for member in self.flow(name)?.members().filter(|member| member.status.is_live()) {
                self.fresh(&member.id).await?;
            }
            let flow = self.flow(name)?;
            let has_news = flow.members().any(|member| member.status == Status::Blocked)
                || (until.progress && progress(&flow) != first)
                || !flow.members().any(|member| member.status.is_live());
            if has_news || !self.wait_a_little(started, until.patience).await? {
                return Ok(flow);
            }
        }
    }

    /// Returns whether there was any patience left.
    pub(crate) async fn wait_a_little(&self, started: Instant, patience: Option<Duration>) -> Result<bool> {
        let waited = started.elapsed();
        if patience.is_some_and(|patience| waited >= patience) {
            return Ok(false);
        }
        let step = (waited / 8).clamp(Duration::from_millis(2), Duration::from_millis(250));
        pause(step, &self.cancel).await.map(|()| true)
    }

    /// Returns once nothing of it is left running.
    pub async fn stop(&self, kind: Kind, name: &str) -> Result<View> {
        let work = self.fresh(&self.ledger().find(kind, name)?.id).await?;
        let work = match work.status {
            Status::Blocked => task::give_up(self, &work.id).await?,
            _ => self.stop_supervisor(work).await?,
        };
        Ok(self.view(&work))
    }

    pub(crate) async fn stop_supervisor(&self, mut work: Work) -> Result<Work> {
        // Until a supervisor has taken over, the process on record is the one that asked for the work.
        let started = Instant::now();
        while work.status == Status::Starting && self.wait_a_little(started, Some(TIME_TO_STOP)).await? {
            work = self.fresh(&work.id).await?;
        }
        let Some(supervisor) = work.supervisor.filter(|_| work.status == Status::Running) else {
            return Ok(work);
        };
        let until = Until { progress: false, patience: Some(TIME_TO_STOP) };
        supervisor.ask_to_end();
        let work = self.wait_for(&work, until).await?;
        if work.status.is_live() {
            supervisor.kill();
        }
        self.wait_for(&work, until).await
    }
}
