//! Waiting for and stopping work that another process supervises.

use std::time::{Duration, Instant};

use super::sweep::settle_crash;
use super::{Flow, Kind, Status, View, Work, Workshop};
use crate::error::Result;
use crate::task;
use crate::time::pause;

/// A supervisor needs this long at most to end processes that ignore the gentle signal.
const TIME_TO_STOP: Duration = Duration::from_secs(20);

/// What a wait returns on. With no `patience` it waits for as long as it takes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Until {
    pub progress: bool,
    pub patience: Option<Duration>,
}

impl Workshop {
    /// The record, with any crash of its supervisor settled.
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

    async fn stop_supervisor(&self, mut work: Work) -> Result<Work> {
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
