//! The steps that code carries out alone.

use std::path::PathBuf;

use foreman_config::ShipStep;

use super::driver::{Driver, Progress};
use super::{Event, State};
use crate::checks::Shell;
use crate::decision::Question;
use crate::error::{Error, Result};
use crate::gate::Gate;
use crate::story::Story;
use crate::{git, ship};

impl Driver<'_> {
    /// Each run logs to a folder of its own, since events refer to the logs.
    fn shell(&self, state: &State, step: &str) -> Result<Shell> {
        let stage = state.stage(state.builder(), &self.worktree, self.state_dir);
        self.worktree.shell(&stage, self.unused_log_path(state, &format!("{}-{step}", state.builds()), ""))
    }

    pub(super) fn unused_log_path(&self, state: &State, name: &str, extension: &str) -> PathBuf {
        let logs = state.logs(self.state_dir);
        let mut paths = (2..).map(|attempt| logs.join(format!("{name}-{attempt}{extension}")));
        let first = logs.join(format!("{name}{extension}"));
        if first.exists() { paths.find(|path| !path.exists()).unwrap_or(first) } else { first }
    }

    fn gate_for<'a>(
        &'a self,
        state: &'a State,
        step: &str,
        progress: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Gate<'a>> {
        let Self { state_dir, worktree, cancel, journal, .. } = self;
        Ok(Gate {
            state,
            state_dir,
            worktree,
            shell: self.shell(state, step)?,
            store: journal.store,
            cancel,
            progress,
        })
    }

    fn tell(&self) -> impl Fn(&str) + Sync {
        let watch = self.journal.watch;
        move |what| watch(Progress::Doing { role: None, what })
    }

    pub(super) async fn check_base(&self, state: &State) -> Result<()> {
        let ran = self.gate_for(state, "base", &self.tell())?.check_base().await?;
        self.journal.record(Event::BaseChecked { results: ran.results, litter: git::names(&ran.litter) })
    }

    /// A resumed story may be in another worktree. If this fails, the gate will say so.
    pub(super) async fn install(&self, state: &State) -> Result<()> {
        let tell = self.tell();
        let gate = self.gate_for(state, "install", &tell)?;
        gate.install(&gate.shell).await.map(drop)
    }

    pub(super) async fn gate(&self, state: &State) -> Result<()> {
        let report = self.gate_for(state, "gate", &self.tell())?.judge().await?;
        self.journal.record(Event::GateRan { report })
    }

    pub(super) async fn commit(&self, state: &State) -> Result<()> {
        let (story, worktree) = (&state.setup.story, &self.worktree);
        // The story is the owner's. No agent's edit to it counts or ships.
        if let Some(file) = story.file.as_deref().filter(|file| file.is_relative() && !file.starts_with(".."))
        {
            worktree.restore(&state.base, file).await?;
        }
        let litter = state.litter.iter().filter(|file| !state.names(file)).map(PathBuf::from);
        worktree.remove_untracked(&litter.collect::<Vec<_>>()).await?;
        worktree.stage_named(&state.named_files().map(PathBuf::from).collect::<Vec<_>>()).await?;
        let mut messages =
            state.rounds.iter().rev().flat_map(|round| &round.build).map(|build| build.message.trim());
        let message = messages.find(|message| !message.is_empty()).unwrap_or(&story.title);
        let shell = self.shell(state, "commit")?;
        match worktree
            .commit(&state.setup.branch, &state.parent, &crate::output::plain(message), shell, self.cancel)
            .await?
        {
            Ok(commit) => {
                let files = git::names(&worktree.git.changed_between(&state.base, &commit).await?);
                self.journal.record(Event::Committed { commit, files })
            }
            Err(reason) => self.journal.record(Event::CommitRefused { reason }),
        }
    }

    pub(super) async fn check_tree(&self, state: &State) -> Result<()> {
        let found = self.worktree.put_back(&state.setup.branch, &state.head).await?;
        self.journal.record(Event::TreeChecked {
            changed: git::names(&found.changed),
            strays: git::names(&found.strays),
        })
    }

    /// Moves the story onto `tip`. A plan that nothing was built from yet is stale if its files changed there.
    pub(super) async fn merge_base(&self, state: &State, tip: &str) -> Result<()> {
        let worktree = &self.worktree;
        let mut plan_is_stale = false;
        if let Some(plan) = state.plan.as_ref().filter(|_| state.rounds.is_empty()) {
            let changed = worktree.git.changed_between(&state.base, tip).await?;
            plan_is_stale = changed.iter().any(|file| plan.files.iter().any(|named| file.starts_with(named)));
        }
        let (commit, conflicts) = if state.head == state.base {
            (tip.into(), Vec::new())
        } else {
            worktree.merge(&state.head, &state.base, tip).await?
        };
        let conflicts = git::names(&conflicts);
        self.journal.record(Event::BaseMerged {
            base: tip.into(),
            commit: commit.clone(),
            conflicts,
            plan_is_stale,
        })?;
        worktree.reset(&state.setup.branch, &commit).await
    }

    pub(super) async fn ship(&self, state: &State) -> Result<()> {
        let (config, main) = (&state.setup.config, &self.worktree.main);
        let base_branch = &state.setup.base_branch;
        let tip = main.base_tip(config, base_branch).await?;
        if tip != state.base {
            // The merge may have happened just before a crash, or the owner may have made it by hand.
            return match &state.ship_commit {
                Some(commit) if main.is_ancestor(commit, &tip).await? => self.finish(state, commit).await,
                _ => self.merge_base(state, &tip).await,
            };
        }
        let refused = |why: &str| self.journal.record(Event::Asked { question: Question::ship_refused(why) });
        let commit = match ship::make_commit(state, &self.worktree).await {
            Err(Error::Failed(why)) if !self.cancel.is_cancelled() => return refused(&why),
            other => other?,
        };
        self.journal.record(Event::Shipping { commit: commit.clone() })?;
        if config.ship.steps.is_empty() {
            return self.journal.record(Event::Built);
        }
        if config.ship.steps.iter().any(|step| *step != ShipStep::Merge) {
            return refused(super::pick_up::ONLY_LOCAL_SHIPPING);
        }
        match ship::land(main, base_branch, &commit).await {
            Ok(()) => self.finish(state, &commit).await,
            // The base moved in the last moment. The next step merges it in.
            Err(_) if main.base_tip(config, base_branch).await? != tip => Ok(()),
            Err(error) => refused(&error.to_string()),
        }
    }

    async fn finish(&self, state: &State, commit: &str) -> Result<()> {
        let (story, root) = (&state.setup.story, &self.worktree.main.dir);
        if story
            .file
            .iter()
            .flat_map(|file| Story::read(root, &root.join(file)))
            .any(|now| now.criteria != story.criteria)
        {
            let warning = "the story's criteria were edited after it started, and the edits were not built; give them a new story";
            (self.journal.watch)(Progress::Warning(warning));
        }
        if let Err(error) = ship::mark_in_place(state, &self.worktree.main, commit).await {
            (self.journal.watch)(Progress::Warning(&format!(
                "{error}; set the story's status to done yourself"
            )));
        }
        self.journal.record(Event::Shipped { commit: commit.into() })
    }
}
