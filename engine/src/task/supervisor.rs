//! The process that runs a task's worker until it ends or asks, and alerts on its way.

use std::time::{Duration, Instant};

use foreman_config::{Minutes, Project, Stage, WORKER};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::brief::{self, Report};
use super::ending::Ended;
use super::place::Place;
use crate::agent::answers::schema;
use crate::agent::{Claude, Crew, Outcome, Session, Turn};
use crate::checks::Shell;
use crate::error::{Error, Result};
use crate::limits::Pauses;
use crate::time::since;
use crate::words::duration;
use crate::work::{Keeper, Ledger, Status, Work, Workshop};

const LOOK_EVERY: Duration = Duration::from_millis(500);

pub async fn supervise(workshop: &Workshop, id: &str) -> Result<()> {
    let (project, ledger) = (&workshop.project, workshop.ledger());
    ledger.take_over(id)?;
    let (mut work, _) = ledger.change(id, |work| {
        work.status = Status::Running;
        Ok(None)
    })?;
    let task = work.task()?.clone();
    let busy = || Error::Busy(format!("another Foreman is at work in {}", task.folder.display()));
    let place = Place::take(project, &work, &task)?.ok_or_else(busy)?;
    let report = tokio::select! {
        report = run(workshop, id, &place) => report,
        never = keep_watch(ledger, id, project.config.tasks.progress_minutes.duration()) => never,
    };
    let mut ended = Ended::from(report);
    let whereabouts = ended.keep_work(place, &work.label).await;
    let Err(cause) = ledger.change(id, |work| ended.record(work, ledger.store, &whereabouts).map(Some))
    else {
        return Ok(());
    };
    let lost = |work: &mut Work| work.end(Err(cause.to_string()), &whereabouts);
    Keeper::new(&project.state_dir, work).conclude(lost, &workshop.cancel).await
}

async fn run(workshop: &Workshop, id: &str, place: &Place<'_>) -> Result<Report> {
    let (Workshop { project, store, cancel, .. }, ledger) = (workshop, workshop.ledger());
    let (worktree, user) = (&place.worktree, &crate::user_dirs()?);
    let task = ledger.get(id)?.task()?.clone();
    let deadline = Instant::now() + task.limit.duration();
    let out_of_time = || {
        Error::Failed(format!("ended at its time limit of {}", duration(task.limit.duration().as_secs_f64())))
    };
    let commit = place.enter().await?;
    let mut stage = Stage {
        story: id.into(),
        role: WORKER.into(),
        main_checkout: worktree.main.dir.clone(),
        ..Stage::without_story(
            project,
            worktree.dir(),
            task.branch.as_ref().map_or("", |branch| &branch.base),
        )
    };
    stage.config.session.model = Some(task.model.clone());
    if task.branch.is_some() {
        install(project, place, &stage, commit == stage.base_commit, cancel).await?;
    }
    let crew = Crew::for_worker(Claude::find(user, &project.root)?, user, &stage.config)?;
    let (brief, schema) = (&brief::write(project, id, &task)?, &schema::<Report>());
    let (pauses, mut has_stalled) = (Pauses { project, store }, false);
    for attempt in task.attempts.. {
        let time_left = || deadline.saturating_duration_since(Instant::now());
        tokio::time::timeout(time_left(), pauses.sit_out(cancel)).await.map_err(|_| out_of_time())??;
        stage.config.session.minutes = Minutes((time_left().as_secs_f64() / 60.0).max(f64::MIN_POSITIVE));
        let (mut work, _) = ledger.change(id, |work| {
            work.task()?.attempts = attempt;
            Ok(None)
        })?;
        let (log, task) = (&work.log(&project.state_dir), work.task()?);
        let session = &match task.session.clone() {
            Some(id) => Session { id, resumed_at_usd: Some(task.session_cost_usd) },
            None => Session::fresh(),
        };
        let budget_usd = project.config.budget.story_usd.map(|cap| cap.0 - task.cost_usd);
        let turn = Turn { stage: &stage, worktree, brief, schema, session, budget_usd, log };
        let (began, finished) = (Timestamp::now(), crew.run(turn, cancel, |_| ()).await?);
        ledger.change(id, |work| {
            let task = work.task()?;
            task.cost_usd += finished.usage.cost_usd;
            task.session_cost_usd = finished.usage.session_cost_usd;
            task.session = (!matches!(finished.outcome, Outcome::SessionGone)).then(|| session.id.clone());
            Ok(None)
        })?;
        if matches!(finished.outcome, Outcome::Answered(_)) {
            pauses.end(began)?;
        }
        let why = match finished.outcome {
            Outcome::Answered(answer) => {
                return serde_json::from_value(answer)
                    .map_err(|error| Error::Failed(format!("its answer had the wrong shape: {error}")));
            }
            Outcome::Interrupted(error) => return Err(error),
            _ if time_left().is_zero() => return Err(out_of_time()),
            Outcome::Unavailable(outage) => {
                pauses.begin(&outage, began)?;
                continue;
            }
            Outcome::Stalled(_) if !std::mem::replace(&mut has_stalled, true) => continue,
            Outcome::SessionGone => continue,
            Outcome::OverBudget => "it has spent its budget (budget.storyUsd)".into(),
            Outcome::Silent(why) | Outcome::Stalled(why) => why,
        };
        return Err(Error::Failed(why));
    }
    Err(out_of_time())
}

/// A failure is left for the worker to meet: mending the install may be its very task.
async fn install(
    project: &Project,
    place: &Place<'_>,
    stage: &Stage,
    is_owners_code: bool,
    cancel: &CancellationToken,
) -> Result<()> {
    let shell = place.worktree.shell(stage, project.state_dir.join("logs/tasks").join(&stage.story))?;
    let shell = Shell { confine: shell.confine.clone().filter(|_| !is_owners_code), ..shell };
    place.worktree.install(&shell, cancel, &|_| ()).await.map(drop)
}

/// Keeps the status file's time fresh while the worker is active, and alerts on progress and silence.
async fn keep_watch<T>(ledger: Ledger<'_>, id: &str, between_alerts: Duration) -> T {
    let mut told = ledger.get(id).map(|work| work.progress()).unwrap_or_default();
    let mut last_alert: Option<Instant> = None;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let Ok(work) = ledger.get(id) else { continue };
        let has_news = work.progress() != told && last_alert.is_none_or(|at| at.elapsed() >= between_alerts);
        let activity = work.last_activity(ledger.state_dir);
        if has_news || (activity > work.updated && since(work.updated) >= LOOK_EVERY) {
            let _ = ledger.change(id, |work: &mut Work| {
                work.updated = work.updated.max(activity);
                Ok(has_news.then(|| work.heartbeat()))
            });
        }
        if has_news {
            (told, last_alert) = (work.progress(), Some(Instant::now()));
        }
        let _ = ledger.raise_silence(&work);
    }
}
