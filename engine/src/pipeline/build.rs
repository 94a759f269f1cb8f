//! Taking one story as far as it can go.

use std::path::Path;

use foreman_config::Project;
use foreman_config::text::read_text;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::journal::{Journal, Progress, Watch};
use super::owner::Ownership;
use super::pick_up::PickUp;
use super::shift::{Seat, Shift};
use super::{Outcome, Setup, State, Summary, Wait};
use crate::agent::Outage;
use crate::agent::answers::Finding;
use crate::error::{Error, Result};
use crate::git::Git;
use crate::limits::Pauses;
use crate::store::Store;
use crate::story::{Backlog, Status, Story};
use crate::words::truncated;
use crate::work::Workshop;
use crate::{decision, ship};

/// What `foreman build` was asked for.
pub struct Order<'a> {
    /// An id, a file or a sentence.
    pub story: &'a str,
    /// Start with a fix round on these findings.
    pub fix: Option<Vec<Finding>>,
    /// Read the story, config and traits again, though the story has started.
    pub reload: bool,
}

impl<'a> Order<'a> {
    pub(crate) fn plain(story: &'a str) -> Self {
        Self { story, fix: None, reload: false }
    }
}

/// Reads a list of findings, or any object that has one under `findings`.
pub fn read_findings(file: &Path) -> Result<Vec<Finding>> {
    let wrong = |cause: String| {
        let shape =
            r#"[{"severity": "major", "rule": "", "where": "file:line", "observed": "…", "fix": ""}]"#;
        Error::Usage(format!("{}: {cause}; findings look like {shape}", file.display()))
    };
    let json = foreman_config::parse_jsonc(&read_text(file)?).map_err(wrong)?;
    let findings =
        crate::review::findings::read_list(json.get("findings").unwrap_or(&json)).map_err(wrong)?;
    if findings.is_empty() { Err(wrong("it holds no finding".into())) } else { Ok(findings) }
}

/// A story given as a sentence, or whose file the checked-out branch lacks, is found in the store.
pub(crate) fn find_story(
    project: &Project,
    store: &Store,
    backlog: &Backlog,
    cwd: &Path,
    wanted: &str,
) -> Result<Story> {
    backlog.find(project, cwd, wanted).or_else(|error| {
        Ok(Some(State::load(store, wanted)?).filter(State::has_started).ok_or(error)?.setup.story)
    })
}

pub async fn build(
    cwd: &Path,
    order: Order<'_>,
    cancel: &CancellationToken,
    watch: Watch<'_>,
) -> Result<Summary> {
    let workshop = &Workshop::in_repository(cwd, cancel)?;
    let Workshop { project, store, .. } = workshop;
    if project.config.ship.pushes() {
        // A teammate may have closed or changed the story there.
        let git = Git::new(&project.root);
        git.base_tip(&project.config, &git.base_branch(&project.config).await?).await?;
    }
    let backlog = Backlog::read(project, store).await?;
    let story = find_story(project, store, &backlog, cwd, order.story)?;
    let ownership = Ownership::take(&project.state_dir, &story.id)?;
    if backlog.is_reopened(&story.id) {
        let journal = Journal::open(project, store, &story.id, &|_| ())?;
        let Setup { config, base_branch, .. } = journal.state().setup;
        ship::forget(&journal, &Git::new(&project.root).base_tip(&config, &base_branch).await?).await?;
    }
    if let Some(summary) = refuse(project, &State::load(store, &story.id)?, &story, &backlog, &order)? {
        return Ok(summary);
    }
    drop(backlog);
    let _presence = workshop.attend(&format!("foreman build {}", story.id)).await?;
    let errand = Errand { project, store, shift: &Shift::attended(project), cancel, watch };
    errand.carry(ownership, story, order, None).await
}

/// What a story is built with, by `build` or by a run.
pub(crate) struct Errand<'a> {
    pub project: &'a Project,
    pub store: &'a Store,
    pub shift: &'a Shift,
    pub cancel: &'a CancellationToken,
    pub watch: Watch<'a>,
}

impl Errand<'_> {
    /// While CI runs, the story gives up its worktree and its seat.
    pub async fn carry(
        &self,
        _owner: Ownership,
        story: Story,
        mut order: Order<'_>,
        mut seat: Option<Seat>,
    ) -> Result<Summary> {
        let Self { project, store, shift, cancel, watch } = *self;
        let (user, journal) = (&crate::user_dirs()?, &Journal::open(project, store, &story.id, watch)?);
        let pick_up = PickUp { project, user, journal, shift, cancel };
        let ended = loop {
            let waited = match pick_up.run(story.clone(), order, &mut seat).await {
                // It keeps its seat, or every other story would meet the outage too.
                Err(Error::Outage(why)) if shift.is_run() => {
                    let pauses = Pauses { project, store };
                    if pauses.current()?.is_none() {
                        pauses.begin(
                            &Outage { reason: truncated(&why, 300), resets: None },
                            Timestamp::now(),
                        )?;
                    }
                    shift.admit(journal, Some(0.0), 1, cancel).await.map(drop)
                }
                Ok(()) if journal.state().awaiting == Some(Wait::Ci) => {
                    seat = None;
                    journal.tell(Progress::Doing { role: None, what: "waiting for CI" });
                    shift.while_open(cancel, ship::wait_for_ci(journal)).await
                }
                ended => break ended,
            };
            if waited.is_err() {
                break waited;
            }
            order = Order::plain(&story.id);
        };
        store.end_doing(&story.id, None)?;
        match ended {
            Err(Error::Stopped(_)) if journal.state().has_started() => {}
            other => other?,
        }
        let state = journal.state();
        let subject = if state.awaiting == Some(Wait::Smoke) { ship::SHIPPING } else { &story.id };
        Ok(state.summary(decision::open_for(store, subject)?))
    }
}

/// Why the story is not to be started, if it is not.
fn refuse(
    project: &Project,
    state: &State,
    story: &Story,
    backlog: &Backlog,
    order: &Order,
) -> Result<Option<Summary>> {
    let id = &story.id;
    if let Some(other) = state.setup.story.file.as_ref().filter(|other| story.file.as_ref() != Some(other))
        && backlog.get(id).is_none_or(|listed| listed.file != story.file)
        && state.setup.story.reread(&project.root).is_ok()
    {
        return Err(Error::Usage(format!(
            "the id {id} is taken by {}; give this story an `id` of its own",
            other.display()
        )));
    }
    if state.is_shipped && order.fix.is_some() {
        return Err(Error::Usage(format!(
            "{id} is on the base already; write a new story for these findings"
        )));
    }
    match story.status {
        Status::Retired if !state.is_shipped => {
            return Err(Error::Usage(format!("{id} is retired; set its status to todo to build it")));
        }
        Status::Done if !state.has_started() || state.is_undone => {
            return Err(Error::Usage(format!("{id} is done already; set its status to todo to build it")));
        }
        _ => {}
    }
    let describe =
        |id: &str| if backlog.has(id) { id.to_owned() } else { format!("{id} (no story has that id)") };
    let unmet: Vec<_> = backlog.unmet(story).into_iter().map(describe).collect();
    Ok(((!state.has_started() || state.is_undone) && !unmet.is_empty()).then(|| {
        let reason = format!("It depends on {}, which must be done and on the base first.", unmet.join(", "));
        Summary { story: id.clone(), outcome: Outcome::Blocked, reason: Some(reason), ..state.summary(None) }
    }))
}
