//! Taking a shipped story off the base again, by a commit that reverts it.

use std::collections::HashMap;
use std::path::Path;

use foreman_config::{Project, ShipStep};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{GitHub, commit, land, take_turn};
use crate::error::{Error, Result};
use crate::git::{self, Git};
use crate::pipeline::{Event, Journal, Ownership, State, find_story};
use crate::receipt::{latest_commit, stories_on, undo_trailer};
use crate::store::Store;
use crate::story::{Backlog, Status, Story, slug};
use crate::words::short;
use crate::work::Workshop;
use crate::worktree::{Start, Worktree};

#[derive(Debug, Serialize)]
pub struct Undone {
    pub story: String,
    pub reverted: String,
    pub commit: String,
    /// Where stories ship by pull request, so does their undoing.
    pub pull_request: Option<String>,
    /// The stories that depend on it, directly or not, and those of them that are done.
    pub dependents: Vec<String>,
    pub shipped_dependents: Vec<String>,
}

pub async fn undo(cwd: &Path, wanted: &str, cancel: &CancellationToken) -> Result<Undone> {
    let Workshop { project, store, .. } = &Workshop::in_repository(cwd, cancel)?;
    let (config, main, backlog) =
        (&project.config, &Git::new(&project.root), Backlog::read(project, store).await?);
    let story = &find_story(project, store, &backlog, cwd, wanted)?;
    let id = &story.id;
    let _owner = Ownership::take(&project.state_dir, id)?;
    let _turn = take_turn(&project.state_dir, cancel, || ()).await?;
    notice_merges(project, store).await?;
    let state = State::load(store, id)?;
    let base =
        if state.has_started() { state.setup.base_branch.clone() } else { main.base_branch(config).await? };
    let tip = main.base_tip(config, &base).await?;

    let reverted = match state.ship_commit.filter(|_| state.is_shipped) {
        Some(commit) if main.is_ancestor(&commit, &tip).await? => Some(commit),
        _ if stories_on(main, config, &base).await?.contains(&id.to_lowercase()) => {
            latest_commit(main, &[&tip], id).await?.map(|(commit, _)| commit)
        }
        _ => None,
    };
    let reverted = reverted.ok_or_else(|| Error::Usage(format!("{base} has no commit of {id} to undo")))?;
    let dependents: Vec<_> = backlog.dependents(id).iter().map(|story| story.id.clone()).collect();
    let shipped_dependents: Vec<_> = dependents.iter().filter(|id| backlog.is_done(id)).cloned().collect();
    let blame_dependents = |error| match shipped_dependents.join(", ") {
        none if none.is_empty() => error,
        ids => Error::Failed(format!("{error}. These depend on it, and may have to be undone first: {ids}")),
    };
    let (commit, pull_request) = match pending(store)?.into_iter().find(|open| open.story.id == *id) {
        Some(open) => (open.commit, Some(open.url)),
        None => {
            let commit =
                make_revert(project, story, &reverted, &tip, cancel).await.map_err(blame_dependents)?;
            let pull_request = ship_revert(project, store, story, &base, &reverted, &commit).await?;
            (commit, pull_request)
        }
    };
    Ok(Undone { story: id.clone(), reverted, commit, pull_request, dependents, shipped_dependents })
}

/// Puts `commit` on the base as a story would get there. Returns its pull request, if it needs one.
async fn ship_revert(
    project: &Project,
    store: &Store,
    story: &Story,
    base: &str,
    reverted: &str,
    commit: &str,
) -> Result<Option<String>> {
    let (config, main, id) = (&project.config, &Git::new(&project.root), &story.id);
    if !config.ship.has(ShipStep::Pr) {
        land(main, config, base, commit).await?;
        return settle(project, store, story, base, commit).await.map(|()| None);
    }
    let branch = format!("{}undo-{}-{}", config.branch_prefix, slug(id), short(commit));
    land::push(main, config, &branch, commit, Some("")).await?;
    let title = format!("Undo {id}: {}", story.title);
    let body = format!("This reverts {reverted}.\n\n{}\n", undo_trailer(id));
    let (number, url) = GitHub(main).open(config, base, &branch, &title, &body).await?;
    let new =
        Pending { story: story.clone(), base: base.into(), commit: commit.into(), number, url: url.clone() };
    change_pending(store, |all| all.push(new)).map(|()| Some(url))
}

/// An undo whose pull request is open.
#[derive(Clone, Serialize, Deserialize)]
struct Pending {
    story: Story,
    base: String,
    commit: String,
    number: u64,
    url: String,
}

const PENDING: &str = "pending-undos";

fn pending(store: &Store) -> Result<Vec<Pending>> {
    Ok(store.note(PENDING)?.unwrap_or_default())
}

/// The address of each open undo's pull request, by its story's lower-case id.
pub(crate) fn being_undone(store: &Store) -> Result<HashMap<String, String>> {
    Ok(pending(store)?.into_iter().map(|open| (open.story.id.to_lowercase(), open.url)).collect())
}

fn change_pending(store: &Store, change: impl FnOnce(&mut Vec<Pending>)) -> Result<()> {
    store.atomically(|| {
        let mut all = pending(store)?;
        change(&mut all);
        store.set_note(PENDING, &all)
    })
}

pub(super) async fn notice_merges(project: &Project, store: &Store) -> Result<()> {
    for Pending { story, base, commit, number, .. } in pending(store)? {
        match GitHub(&Git::new(&project.root)).view(&number.to_string()).await? {
            Some(found) if found.is_open() => continue,
            Some(found) if found.merged_as().is_some() => {
                settle(project, store, &story, &base, &commit).await?
            }
            _ => {}
        }
        change_pending(store, |all| all.retain(|open| open.number != number))?;
    }
    Ok(())
}

/// Once `commit`, which reverts the story, has reached the base.
async fn settle(project: &Project, store: &Store, story: &Story, base: &str, commit: &str) -> Result<()> {
    let (main, journal) = (&Git::new(&project.root), Journal::open(project, store, &story.id, &|_| ())?);
    main.base_tip(&project.config, base).await?;
    commit::mark_in_place(story, main, [&format!("{commit}^"), commit], Status::Todo).await?;
    forget(&journal, commit).await
}

/// Has a shipped story's next build start afresh, since `commit` has taken it back.
pub(crate) async fn forget(journal: &Journal<'_>, commit: &str) -> Result<()> {
    let (state, main) = (journal.state(), Git::new(&journal.project.root));
    if let Some(shipped) = state.offered.last() {
        journal.record(Event::Undone { commit: commit.into() })?;
        // Otherwise building it again would take up the very work that was undone. Its rounds stay under refs/foreman/.
        main.ask(&["update-ref", "-d", &format!("refs/heads/{}", state.setup.branch), shipped]).await?;
    }
    Ok(())
}

/// Made in a worktree, so that a conflict leaves nothing in the user's checkout.
async fn make_revert(
    project: &Project,
    story: &Story,
    commit: &str,
    tip: &str,
    cancel: &CancellationToken,
) -> Result<String> {
    Worktree::borrow(project, tip, Start::Warm, cancel, |Worktree { git, .. }| async move {
        let reverted = git
            .call(&["-c", "rerere.enabled=false", "revert", "--no-commit", "--mainline=1", commit])
            .output()
            .await?;
        let conflicts = git.call(&["diff", "--name-only", "-z", "--diff-filter=U"]).paths().await?;
        let tree = git.run(&["write-tree"]).await;
        git.run(&["reset", "--quiet", "--hard"]).await?;
        if !reverted.succeeded() {
            let cause = if conflicts.is_empty() {
                reverted.stderr
            } else {
                format!("later commits changed {}", git::names(&conflicts).join(", "))
            };
            return Err(Error::Failed(format!(
                "cannot undo {}: {cause}; revert {} by hand",
                story.id,
                short(commit)
            )));
        }
        let message = format!(
            "Undo {}: {}\n\nThis reverts commit {commit}.\n\n{}\n",
            story.id,
            story.title,
            undo_trailer(&story.id)
        );
        git.commit_tree(&tree?, &[tip], &message, git.signs_commits().await?).await
    })
    .await
}

impl std::fmt::Display for Undone {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { story, reverted, commit, .. } = self;
        match &self.pull_request {
            Some(url) => writeln!(f, "Merge {url} to revert {story} ({}).", short(reverted))?,
            None => writeln!(f, "{story} is undone: {} reverts {}.", short(commit), short(reverted))?,
        }
        if !self.dependents.is_empty() {
            let named = |id: &String| {
                if self.shipped_dependents.contains(id) { format!("{id} (shipped)") } else { id.clone() }
            };
            writeln!(
                f,
                "These depend on it: {}.",
                self.dependents.iter().map(named).collect::<Vec<_>>().join(", ")
            )?;
        }
        write!(f, "No checks were run. A run leaves it alone until you build it by name.")
    }
}
