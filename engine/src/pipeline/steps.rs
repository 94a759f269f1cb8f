//! The steps that code carries out alone.

use std::path::{Path, PathBuf};

use super::driver::Driver;
use super::journal::Progress;
use super::{Event, State};
use crate::checks::Shell;
use crate::decision::{self, Question};
use crate::error::{Error, Result, Stop};
use crate::gate::Gate;
use crate::git;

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
        |what| self.journal.tell(Progress::Doing { role: None, what })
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
        self.restore_stories(state).await?;
        if !state.litter.is_empty() {
            worktree.remove_untracked(|file| crate::gate::is_litter(state, file)).await?;
        }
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
            Err(reason) => {
                worktree.main.require_identity().await?;
                self.journal.record(Event::CommitRefused { reason })
            }
        }
    }

    /// Stories are the owner's. No agent's edit to this one ships, nor to another unless the plan names its file.
    async fn restore_stories(&self, state: &State) -> Result<()> {
        let is_inside = |file: &PathBuf| file.is_relative() && !file.starts_with("..");
        let (project, mut files) = (self.journal.project, state.setup.story.own_files());
        if let Ok(folder) = project.stories_dir().strip_prefix(&project.root) {
            let diff = [
                "--literal-pathspecs",
                "diff",
                "--name-only",
                "-z",
                "--no-renames",
                "--diff-filter=a",
                &state.base,
                "--",
            ];
            let mut touched =
                self.worktree.git.call(&diff).args([Path::new(".").join(folder)]).paths().await?;
            touched.retain(|file| {
                !state.plan.iter().flat_map(|plan| &plan.files).any(|named| file == Path::new(named))
            });
            if !touched.is_empty() {
                let backlog = self.journal.backlog().await?;
                files.extend(
                    backlog.files_of_others(&state.setup.story.id).filter(|file| touched.contains(file)),
                );
            }
        }
        for file in files.into_iter().filter(is_inside) {
            self.worktree.restore(&state.base, &file).await?;
        }
        Ok(())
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

    /// Asks the owner, unless the story only has to wait for others.
    pub(super) async fn ask(&self, state: &State, question: Question) -> Result<()> {
        let store = self.journal.store;
        let blocker = state.plan.as_ref().filter(|plan| !plan.buildable && plan.owner_question.is_none());
        if let Some(blocker) = blocker.and_then(|plan| plan.blocker.as_deref()) {
            let backlog = self.journal.backlog().await?;
            let mut after = backlog.leading_ids(blocker);
            after.retain(|id| !id.eq_ignore_ascii_case(self.journal.story));
            // One that shipped while the architect was at work counts too.
            let has_moved =
                self.worktree.main.base_tip(&state.setup.config, &state.setup.base_branch).await?
                    != state.base;
            if after.iter().any(|id| has_moved || !backlog.is_done(id)) {
                return self.journal.record(Event::Deferred { after });
            }
        }
        if self.shift.is_run()
            && let Some(asked) = decision::list(store)?.iter().find(|open| open.question.covers(&question))
        {
            return Err(Error::Stopped(Stop::SameTroubleAs(asked.story.clone())));
        }
        self.journal.record(Event::Asked { question })
    }
}
