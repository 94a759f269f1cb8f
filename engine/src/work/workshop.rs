//! A project's records, opened for one command, and the work that they list.

use std::path::Path;

use foreman_config::{Project, Stage};
use tokio_util::sync::CancellationToken;

use super::{Detail, Flow, Kind, Ledger, Status, View, Work, sweep};
use crate::error::{Error, Result};
use crate::store::{Among, Store};
use crate::{alert, monitor};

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

/// The record of a `run` or `build` in this process, which ends when this is dropped.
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
}
