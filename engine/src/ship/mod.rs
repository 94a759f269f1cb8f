//! Shipping: a story's one commit, how it reaches the base, and what follows.

mod commit;
mod github;
mod land;
mod pull_request;
mod smoke;
mod undo;

use std::path::Path;
use std::time::Duration;

use foreman_config::{Project, ShipStep};
use tokio_util::sync::CancellationToken;

use crate::decision::{self, Question};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::git::{Git, base_refs};
use crate::pipeline::{Event, Journal, Ownership, Progress, Standing, State};
use crate::receipt::stories_on;
use crate::store::Store;
use crate::story::{Backlog, Status};
use crate::time::since;

pub(crate) use commit::make_commit;
pub(crate) use github::GitHub;
pub(crate) use land::{land, push_branch};
pub(crate) use pull_request::{PullRequest, Readiness};
pub use undo::{Undone, undo};
pub(crate) use undo::{being_undone, forget};

/// The subject of a failed smoke test's decision.
pub(crate) const SHIPPING: &str = "(shipping)";

/// One story ships at a time, whichever Foreman has it.
pub(crate) async fn take_turn(
    state_dir: &Path,
    cancel: &CancellationToken,
    waiting: impl FnOnce(),
) -> Result<Lock> {
    Lock::take_any(&[state_dir.join("locks/shipping")], cancel, waiting).await
}

pub(crate) fn is_halted(store: &Store) -> Result<bool> {
    Ok(decision::open_for(store, SHIPPING)?.is_some())
}

/// Whether the base, as last fetched, still has a story that was shipped.
pub(crate) async fn is_on_base(git: &Git, state: &State) -> Result<bool> {
    let (setup, commit) = (&state.setup, state.ship_commit.as_deref().unwrap_or_default());
    let [base, _] = base_refs(&setup.config, &setup.base_branch);
    // A rebase keeps the trailers and not the commit; a squash may keep the commit and not the trailers.
    Ok(git.is_ancestor(commit, &base).await?
        || stories_on(git, &setup.config, &setup.base_branch).await?.contains(&setup.story.id.to_lowercase()))
}

/// For a story that has reached the base as `commit`. `just_now` is given if its deploy may be under way.
pub(crate) async fn finish(
    journal: &Journal<'_>,
    commit: &str,
    just_now: Option<&CancellationToken>,
) -> Result<()> {
    let (state, main) = (&journal.state(), &Git::new(&journal.project.root));
    let (story, config) = (&state.setup.story, &state.setup.config);
    if config.ship.pushes() {
        main.base_tip(config, &state.setup.base_branch).await?;
    }
    let is_edited =
        |backlog: Backlog| backlog.get(&story.id).is_some_and(|now| now.criteria != story.criteria);
    if story.file.is_some() && journal.backlog().await.is_ok_and(is_edited) {
        journal.tell(Progress::Warning(
            "the story's criteria were edited after it started, and the edits were not built; give them a new story",
        ));
    }
    let change = [&*state.base, state.offered.last().map_or(commit, String::as_str)];
    if let Err(error) = commit::mark_in_place(story, main, change, Status::Done).await {
        journal.tell(Progress::Warning(&format!("{error}; set the story's status to done yourself")));
    }
    let mut failures = Vec::new();
    if config.ship.has(ShipStep::Smoke) {
        journal.tell(Progress::Doing { role: None, what: "smoke test" });
        if let (Some(cancel), Some(deploy)) = (just_now, config.ship.smoke.after_minutes) {
            crate::time::pause(deploy.duration(), cancel).await?;
        }
        failures = smoke::failures(&config.ship.smoke).await?;
    }
    journal.store.atomically(|| {
        journal.record(Event::Shipped { commit: commit.into(), smoke_failures: failures.clone() })?;
        if failures.is_empty() {
            return Ok(());
        }
        decision::ask(
            journal.project,
            journal.store,
            SHIPPING,
            Question::smoke_failed(&story.id, &failures.join("\n")),
        )
    })
}

fn since_push(journal: &Journal) -> Result<Duration> {
    // An answer to CI's timing out gives it its time again.
    let last = |kind| Ok::<_, Error>(journal.store.last_event(journal.story, kind)?.map(|logged| logged.at));
    Ok(last("pushed")?.max(last("answered")?).map(since).unwrap_or_default())
}

pub(crate) fn readiness(journal: &Journal, pull_request: &PullRequest) -> Result<Readiness> {
    Ok(pull_request.readiness(&journal.state(), since_push(journal)?))
}

/// Returns when the ship step has something to do. GitHub may be out of reach for a while.
pub(crate) async fn wait_for_ci(journal: &Journal<'_>) -> Result<()> {
    let (state, main) = (&journal.state(), &Git::new(&journal.project.root));
    loop {
        let waited = since_push(journal)?;
        tokio::time::sleep((waited / 8).clamp(Duration::from_millis(500), Duration::from_secs(30))).await;
        match GitHub(main).pull_request_of(state).await {
            Ok(Some(found)) if matches!(readiness(journal, &found)?, Readiness::Pending) => {}
            Err(_) if waited < state.setup.config.ship.ci.minutes.duration() => {}
            _ => return Ok(()),
        }
    }
}

/// Records the stories that someone else has merged. Returns what kept it from finding out.
pub(crate) async fn notice_merges(project: &Project, store: &Store) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for row in store.unshipped_stories()? {
        if !matches!(row.standing, Standing::AwaitingCi | Standing::AwaitingApproval | Standing::Built) {
            continue;
        }
        let Ok(_owner) = Ownership::take(&project.state_dir, &row.story) else { continue };
        let journal = &Journal::open(project, store, &row.story, &|_| ())?;
        if let Err(error) = finish_if_merged(journal).await {
            problems.push(format!("cannot tell whether {} is merged: {error}", row.story));
        }
    }
    if let Err(error) = undo::notice_merges(project, store).await {
        problems.push(format!("cannot tell whether an undo is merged: {error}"));
    }
    Ok(problems)
}

async fn finish_if_merged(journal: &Journal<'_>) -> Result<()> {
    let (state, main) = (&journal.state(), &Git::new(&journal.project.root));
    let merged = match GitHub(main).pull_request_of(state).await? {
        Some(pull_request) => pull_request.merged_as(),
        None => {
            main.base_tip(&state.setup.config, &state.setup.base_branch).await?;
            let is_merged = is_on_base(main, state).await?;
            state.ship_commit.clone().filter(|_| is_merged)
        }
    };
    let Some(commit) = merged else { return Ok(()) };
    finish(journal, &commit, None).await
}
