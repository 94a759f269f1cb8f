//! The process that runs a task's worker until it ends or asks, and alerts on its way.

use std::time::{Duration, Instant};

use foreman_config::{Minutes, Project, Stage, WORKER};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::brief::{self, Report};
use super::place::Place;
use crate::agent::answers::schema;
use crate::agent::{self, Claude, Crew, Outcome, Session};
use crate::checks::Shell;
use crate::decision::Question;
use crate::error::{Error, Result};
use crate::limits::Pauses;
use crate::pipeline::Event;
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
    let place = loop {
        // The supervisor that asked the question may not quite have exited.
        match Place::take(project, &work, &task)? {
            Some(place) => break place,
            None => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    };
    let report = tokio::select! {
        report = run(workshop, id, &place) => report,
        never = keep_watch(ledger, id, project.config.tasks.progress_minutes.duration()) => never,
    };
    let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let (summary, question, mut error) = match report {
        Ok(Report { summary, question, error }) => (Some(summary), filled(question), filled(error)),
        Err(error) => (None, None, Some(error.to_string())),
    };
    let subject = if question.is_some() || error.is_some() { "Unfinished work on: " } else { "" };
    let message = format!("{subject}{}\n\n{}", work.label, summary.as_deref().unwrap_or_default());
    let whereabouts = match place.save(crate::output::plain(&message).trim()).await {
        Ok(whereabouts) if question.is_some() => whereabouts,
        Ok(whereabouts) => {
            place.clear(whereabouts.clone()).await.unwrap_or_else(|error| format!("{whereabouts} {error}"))
        }
        Err(cause) => {
            error.get_or_insert(format!("its work could not be committed: {cause}"));
            format!("Its work is in {}.", task.folder.display())
        }
    };
    let ended = ledger.change(id, |work| {
        let more = format!("{}\n{whereabouts}", summary.as_deref().unwrap_or_default());
        (work.task()?.summary, work.task()?.whereabouts) = (summary, Some(whereabouts.clone()));
        if let Some(question) = question {
            workshop
                .store
                .append(id, &Event::Asked { question: Question::from_worker(&work.label, &question) })?;
            (work.status, work.updated) = (Status::Blocked, Timestamp::now());
            let asks = format!("is waiting on you\n{question}\nAnswer with: foreman task answer {id} \"…\"");
            work.task()?.question = Some(question);
            return Ok(Some(work.alert("❓", &asks)));
        }
        if error.is_none() {
            work.task()?.percent = 100;
        }
        Ok(Some(work.end(error.map_or(Ok(""), Err), more.trim())))
    });
    let Err(cause) = ended else { return Ok(()) };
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
            None => Session { id: uuid::Uuid::new_v4().to_string(), resumed_at_usd: None },
        };
        let budget_usd = project.config.budget.story_usd.map(|cap| cap.0 - task.cost_usd);
        let turn = agent::Task { stage: &stage, worktree, brief, schema, session, budget_usd, log };
        let (began, finished) = (Timestamp::now(), crew.run(turn, cancel, |_| ()).await?);
        ledger.change(id, |work| {
            let task = work.task()?;
            task.cost_usd += finished.usage.cost_usd;
            task.session_cost_usd = finished.usage.session_cost_usd;
            task.session =
                Some(session.id.clone()).filter(|_| !matches!(finished.outcome, Outcome::SessionGone));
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
