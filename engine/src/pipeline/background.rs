//! Building a story in a process of its own, which outlives the conversation that asked for it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foreman_config::Project;
use tokio_util::sync::CancellationToken;

use super::{Outcome, State, Step, Summary, next};
use crate::decision::{self, SHELVE};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::process::{Command, Identity, spawn_detached};
use crate::programs::Programs;
use crate::store::Store;
use crate::story::{Backlog, Status, slug};

const POLL: Duration = Duration::from_millis(200);

/// Names the process that is building a story.
pub(super) fn owner_file(state_dir: &Path, story: &str) -> PathBuf {
    state_dir.join(format!("locks/story-{}.owner", slug(story)))
}

fn owner(state_dir: &Path, story: &str) -> Option<Identity> {
    Identity::parse(&fs::read_to_string(owner_file(state_dir, story)).ok()?).filter(Identity::is_alive)
}

pub fn is_being_built(state_dir: &Path, story: &str) -> bool {
    owner(state_dir, story).is_some()
}

/// A project's stories, for a caller that does not build them itself.
pub struct Background<'a> {
    project: Project,
    store: Store,
    /// Ends the waiting, never the story.
    cancel: &'a CancellationToken,
    progress: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Background<'a> {
    pub fn open(
        cwd: &Path,
        cancel: &'a CancellationToken,
        progress: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Self> {
        let (project, store) = crate::open_records(cwd)?;
        Ok(Self { project, store, cancel, progress })
    }

    async fn id_of(&self, wanted: &str) -> Result<String> {
        let backlog = Backlog::read(&self.project, &self.store).await?;
        Ok(super::pick_up::find_story(&self.project, &self.store, &backlog, &self.project.root, wanted)?.id)
    }

    /// Starts or resumes a story, unless it is running, and follows it for up to `patience`.
    pub async fn start(&self, wanted: &str, patience: Duration) -> Result<Summary> {
        let id = self.id_of(wanted).await?;
        let Project { root, state_dir, .. } = &self.project;
        if is_being_built(state_dir, &id) {
            return self.follow(&id, patience, || false).await;
        }
        let log = state_dir.join("logs").join(slug(&id)).join("build.log");
        files::write(&log, "")?;
        let mut command = Command::new(Programs::find()?.foreman);
        command.current_dir(root).args(["build", "--json", "--", wanted]);
        let output = File::options().append(true).open(&log).while_trying("open", &log)?;
        let mut build = spawn_detached(command, output).while_trying("start a build that logs to", &log)?;
        // However impatient the caller, a refusal at the start must reach it.
        while build.try_wait().is_ok_and(|exit| exit.is_none())
            && !fs::metadata(&log).is_ok_and(|log| log.len() > 0)
        {
            self.pause(POLL / 10).await?;
        }
        let mut summary = self
            .follow(&id, patience.max(POLL), || build.try_wait().is_ok_and(|exit| exit.is_none()))
            .await?;

        let printed = fs::read_to_string(&log).unwrap_or_default();
        let result: serde_json::Value =
            printed.lines().last().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
        if let Some(error) = result["error"].as_str() {
            return Err(Error::Usage(error.into()));
        }
        // A story that waits on another has no events to tell that from.
        if result["outcome"] == "blocked" && summary.decision.is_none() {
            (summary.outcome, summary.reason) =
                (Outcome::Blocked, result["reason"].as_str().map(String::from));
        }
        summary.warnings = printed
            .lines()
            .filter_map(|line| line.strip_prefix("! warning"))
            .map(|text| text.trim().into())
            .collect();
        Ok(summary)
    }

    pub async fn wait(&self, wanted: &str, patience: Duration) -> Result<Summary> {
        self.follow(&self.started(wanted).await?, patience, || false).await
    }

    /// Stops it as Ctrl-C would, with its work saved.
    pub async fn stop(&self, wanted: &str) -> Result<Summary> {
        let id = self.started(wanted).await?;
        owner(&self.project.state_dir, &id).iter().for_each(Identity::ask_to_end);
        self.follow(&id, Duration::from_secs(30), || false).await
    }

    /// Answers a story's open decision, and goes on with the story unless that shelves it.
    pub async fn answer(
        &self,
        item: &str,
        option: &str,
        note: Option<String>,
        patience: Duration,
    ) -> Result<Summary> {
        let (decision, option) = decision::answer(&self.store, item, option, note)?;
        if option == SHELVE {
            self.wait(&decision.story, Duration::ZERO).await
        } else {
            self.start(&decision.story, patience).await
        }
    }

    /// What waits on the owner, what is running, and the stories that are not done.
    pub async fn overview(&self) -> Result<String> {
        const MOST_LISTED: usize = 40;
        let backlog = Backlog::read(&self.project, &self.store).await?;
        let mut lines: Vec<_> = decision::list(&self.store)?
            .iter()
            .map(|decision| format!("Waiting on the owner: {decision}"))
            .collect();
        for id in self
            .store
            .stories_with("started")?
            .into_iter()
            .filter(|id| is_being_built(&self.project.state_dir, id))
        {
            lines.push(format!("Running: {id}, {}", activity(&State::load(&self.store, &id)?)));
        }
        let (closed, open): (Vec<_>, Vec<_>) = backlog
            .list()
            .into_iter()
            .partition(|story| matches!(story.status, Status::Done | Status::Retired));
        lines.extend(
            open.iter()
                .take(MOST_LISTED)
                .map(|story| format!("{} ({}): {}", story.id, story.standing(), story.title)),
        );
        lines.push(format!("{} open, {} done or retired.", open.len(), closed.len()));
        lines
            .extend(backlog.problems().iter().take(MOST_LISTED).map(|problem| format!("warning: {problem}")));
        Ok(lines.join("\n"))
    }

    async fn started(&self, wanted: &str) -> Result<String> {
        let id = self.id_of(wanted).await?;
        let has_started =
            is_being_built(&self.project.state_dir, &id) || State::load(&self.store, &id)?.has_started();
        if has_started { Ok(id) } else { Err(Error::Usage(format!("{id} has not been started"))) }
    }

    async fn pause(&self, time: Duration) -> Result<()> {
        self.cancel.run_until_cancelled(tokio::time::sleep(time)).await.ok_or_else(Error::cancelled)
    }

    async fn follow(
        &self,
        id: &str,
        patience: Duration,
        mut is_starting: impl FnMut() -> bool,
    ) -> Result<Summary> {
        let (started, mut told) = (Instant::now(), String::new());
        loop {
            let is_running = is_starting() || is_being_built(&self.project.state_dir, id);
            let state = State::load(&self.store, id)?;
            if !is_running {
                return Ok(Summary {
                    story: id.into(),
                    ..state.summary(decision::open_for(&self.store, id)?)
                });
            }
            let activity = activity(&state);
            if started.elapsed() >= patience {
                return Ok(Summary {
                    story: id.into(),
                    outcome: Outcome::Running,
                    reason: Some(activity),
                    findings: Vec::new(),
                    ..state.summary(None)
                });
            }
            if activity != told {
                (self.progress)(&format!("{id}: {activity}"));
                told = activity;
            }
            self.pause(POLL).await?;
        }
    }
}

fn activity(state: &State) -> String {
    let mut at_work: Vec<_> = state
        .sessions
        .iter()
        .filter_map(|(role, session)| Some(format!("{role} (round {})", session.running?)))
        .collect();
    at_work.sort();
    let doing = match next(state) {
        _ if !at_work.is_empty() => format!("at work: {}", at_work.join(", ")),
        Step::CheckBase => "checking the base".into(),
        Step::Commit | Step::Gate => format!("in the gate (round {})", state.builds()),
        Step::Ship => "shipping".into(),
        _ => "between stages".into(),
    };
    format!("{doing}, ${:.2} spent", state.cost_usd)
}
