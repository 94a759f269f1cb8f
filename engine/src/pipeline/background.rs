//! Building a story in a process of its own, which outlives the conversation that asked for it.

use std::fs;
use std::time::{Duration, Instant};

use foreman_config::Project;

use super::owner::{is_being_built, owner};
use super::{Outcome, State, Summary, find_story};
use crate::decision::{self, SHELVE};
use crate::error::{Error, Result};
use crate::files;
use crate::process::{Identity, spawn_detached};
use crate::programs::foreman_in;
use crate::story::{Backlog, slug};
use crate::time::pause;
use crate::work::Workshop;

const POLL: Duration = Duration::from_millis(200);

/// A project's stories, for a caller that does not build them itself.
pub struct Background<'a> {
    pub workshop: &'a Workshop,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl Background<'_> {
    async fn id_of(&self, wanted: &str) -> Result<String> {
        let Workshop { project, store, .. } = self.workshop;
        let backlog = Backlog::read(project, store).await?;
        Ok(find_story(project, store, &backlog, &project.root, wanted)?.id)
    }

    /// Starts or resumes a story, unless it is running, and follows it for up to `patience`.
    pub async fn start(&self, wanted: &str, patience: Duration) -> Result<Summary> {
        let id = self.id_of(wanted).await?;
        let Project { root, state_dir, .. } = &self.workshop.project;
        if is_being_built(state_dir, &id) {
            return self.follow(&id, patience, || false).await;
        }
        let log = state_dir.join("logs").join(slug(&id)).join("build.log");
        files::write(&log, "")?;
        let mut command = foreman_in(root, state_dir)?;
        command.args(["build", "--json", "--", wanted]);
        let mut build = spawn_detached(command, &log)?;
        // However impatient the caller, a refusal at the start must reach it.
        while build.try_wait().is_ok_and(|exit| exit.is_none())
            && !fs::metadata(&log).is_ok_and(|log| log.len() > 0)
        {
            pause(POLL / 10, &self.workshop.cancel).await?;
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
        let [own, run] =
            [&*id, crate::run::RUN].map(|subject| owner(&self.workshop.project.state_dir, subject));
        if own.is_some() && own == run {
            return Err(Error::Usage(format!(
                "{id} is a part of the run; stop the run, or retire the story"
            )));
        }
        own.iter().for_each(Identity::ask_to_end);
        self.follow(&id, Duration::from_secs(30), || false).await
    }

    /// Answers an open decision. A story then goes on, unless that shelved it.
    pub async fn answer(
        &self,
        item: &str,
        option: &str,
        note: Option<String>,
        patience: Duration,
    ) -> Result<String> {
        let (decision, option) = decision::answer(self.workshop, item, option, note).await?;
        let (story, state_dir) = (&decision.story, &self.workshop.project.state_dir);
        if option == SHELVE || !State::load(&self.workshop.store, story)?.has_started() {
            return Ok(format!("{}: {option}", decision.id));
        }
        if crate::run::is_under_way(state_dir) {
            return Ok(format!(
                "{}: {option}. The run takes {story} up with its next free worker.",
                decision.id
            ));
        }
        Ok(self.start(story, patience).await?.to_string())
    }

    async fn started(&self, wanted: &str) -> Result<String> {
        // An id spares reading the backlog.
        let known = State::load(&self.workshop.store, wanted)?;
        if known.has_started() {
            return Ok(known.setup.story.id);
        }
        let id = self.id_of(wanted).await?;
        let has_started = is_being_built(&self.workshop.project.state_dir, &id)
            || State::load(&self.workshop.store, &id)?.has_started();
        if has_started { Ok(id) } else { Err(Error::Usage(format!("{id} has not been started"))) }
    }

    async fn follow(
        &self,
        id: &str,
        patience: Duration,
        mut is_starting: impl FnMut() -> bool,
    ) -> Result<Summary> {
        let (started, mut told) = (Instant::now(), String::new());
        loop {
            let is_running = is_starting() || is_being_built(&self.workshop.project.state_dir, id);
            let state = State::load(&self.workshop.store, id)?;
            if !is_running {
                return Ok(Summary {
                    story: id.into(),
                    ..state.summary(decision::open_for(&self.workshop.store, id)?)
                });
            }
            let activity = state.activity();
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
            pause(POLL, &self.workshop.cancel).await?;
        }
    }
}
