//! One look over all current work: for crashes, silences, and status files that have had their time.

use foreman_config::Project;
use futures_util::future::join_all;
use jiff::Timestamp;

use super::{Detail, Ledger, Status, Work};
use crate::alert::Audience;
use crate::error::Result;
use crate::store::{Among, Store};
use crate::time::since;
use crate::worktree::Slot;
use crate::{files, task};

#[derive(Debug, Default)]
pub(crate) struct Swept {
    pub seen: usize,
    /// The text of each alert that was raised.
    pub noticed: Vec<String>,
    pub cleared: usize,
}

/// Any number of processes may sweep at once.
pub(crate) async fn sweep(project: &Project, store: &Store) -> Result<Swept> {
    let ledger = Ledger { state_dir: &project.state_dir, store };
    let current = store.work(Among::Current)?;
    let (crashed, others): (Vec<_>, Vec<_>) = current.iter().partition(|work| work.has_lost_supervisor());
    let mut swept = Swept { seen: current.len(), ..Swept::default() };
    for told in join_all(crashed.iter().map(|work| settle_crash(project, ledger, &work.id))).await {
        swept.noticed.extend(told?);
    }
    for work in &others {
        swept.noticed.extend(ledger.raise_silence(work)?);
    }
    let keep = project.config.monitor.keep_minutes.duration();
    let old: Vec<_> =
        others.into_iter().filter(|work| work.is_finished() && since(work.updated) >= keep).collect();
    swept.cleared = old.len();
    if !old.is_empty() {
        store.atomically(|| {
            old.into_iter().try_for_each(|work| ledger.save(&Work { is_history: true, ..work.clone() }))
        })?;
    }
    Ok(swept)
}

/// Ends what the supervisor left running, which nobody would limit or report any more, and saves its work.
pub(super) async fn settle_crash(project: &Project, ledger: Ledger<'_>, id: &str) -> Result<Option<String>> {
    // It may have ended in good order since it was read.
    let work = ledger.get(id)?;
    if !work.has_lost_supervisor() {
        return Ok(None);
    }
    let more = match &work.detail {
        Detail::Job(_) => {
            work.scope(ledger.state_dir).end_all().await;
            files::remove(&work.children(ledger.state_dir))?;
            crate::job::digest_of(&work.log(ledger.state_dir))
        }
        Detail::Task(task) => {
            task::salvage(project, &work, task).await.unwrap_or_else(|error| error.to_string())
        }
        Detail::Stories => {
            Slot::end_orphans(&crate::user_dirs()?, &work.root).await?;
            "Its work is kept. The same command resumes it.".into()
        }
    };
    let changed = ledger.change(id, |work| {
        if !work.has_lost_supervisor() {
            return Ok(None);
        }
        let why = "its supervisor died, or the machine restarted";
        (work.status, work.error, work.updated) = (Status::Crashed, Some(why.into()), Timestamp::now());
        work.audience = work.audience.take().or_else(|| Audience::of(project)).map(Audience::by_any_way);
        Ok(Some(work.alert("⚠️", &format!("crashed: {why}\n{more}"))))
    });
    Ok(changed?.1)
}
