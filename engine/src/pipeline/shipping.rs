//! The ship step. Each time it runs it looks at how things stand outside and does the next thing, so it
//! can be repeated after a crash at any point.

use foreman_config::ShipStep;

use super::driver::Driver;
use super::journal::Progress;
use super::{Event, State, Wait};
use crate::decision::Question;
use crate::error::{Error, Result};
use crate::receipt::Receipt;
use crate::ship::{self, GitHub, PullRequest, Readiness};
use crate::time::since;

impl Driver<'_> {
    pub(super) async fn ship(&self, state: &State) -> Result<()> {
        match self.ship_further(state).await {
            Err(Error::Failed(_) | Error::Outage(_)) if self.cancel.is_cancelled() => Err(Error::cancelled()),
            Err(outage @ Error::Outage(_)) if self.shift.is_run() => Err(outage),
            Err(Error::Failed(why) | Error::Outage(why)) => {
                self.ask(state, Question::ship_refused(&why)).await
            }
            other => other,
        }
    }

    async fn ship_further(&self, state: &State) -> Result<()> {
        let Self { journal, worktree, .. } = self;
        let (config, base_branch, main) = (&state.setup.config, &state.setup.base_branch, &worktree.main);
        let pull_request = GitHub(main).pull_request_of(state).await?;
        if let Some(pull_request) = &pull_request
            && !self.may_go_on(state, pull_request).await?
        {
            return Ok(());
        }
        let tip = main.base_tip(config, base_branch).await?;
        // The merge may have happened just before a crash, or the owner may have made it by hand.
        if let Some(commit) = state.ship_commit.as_ref().filter(|_| tip != state.base)
            && main.is_ancestor(commit, &tip).await?
        {
            return ship::finish(journal, commit, Some(self.cancel)).await;
        }
        self.require_wanted(state).await?;
        if ship::is_halted(journal.store)? && !config.ship.steps.is_empty() {
            return journal.record(Event::Awaiting { what: Wait::Smoke });
        }
        if tip != state.base {
            return self.merge_base(state, &tip).await;
        }

        let commit = &ship::make_commit(state, worktree).await?;
        if state.ship_commit.as_ref() != Some(commit) {
            journal.record(Event::Shipping { commit: commit.clone() })?;
        }
        let is_new = config.ship.pushes() && state.pushed.as_ref() != Some(commit);
        if is_new {
            self.require_no_stop()?;
            ship::push_branch(main, state, commit).await?;
            journal.record(Event::Pushed { commit: commit.clone() })?;
        }
        self.require_no_stop()?;
        let landed = match pull_request {
            None if config.ship.has(ShipStep::Pr) => return self.open_pull_request(commit).await,
            Some(pull_request) if is_new => return self.renew_description(&pull_request).await,
            Some(pull_request) => self.merge_pull_request(state, &pull_request, commit).await,
            None if !config.ship.has(ShipStep::Merge) => return journal.record(Event::Built),
            None => ship::land(main, config, base_branch, commit).await.map(|()| Some(commit.clone())),
        };
        match landed {
            Ok(Some(commit)) => ship::finish(journal, &commit, Some(self.cancel)).await,
            Ok(None) => journal.record(Event::Awaiting { what: Wait::Approval }),
            // The base moved in the last moment. The next step merges it in.
            Err(_) if main.base_tip(config, base_branch).await? != tip => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Acts on what has become of the pull request. Returns whether there is more to do now.
    async fn may_go_on(&self, state: &State, pull_request: &PullRequest) -> Result<bool> {
        let journal = self.journal;
        if state.pull_request.is_none() {
            journal.record(Event::PullRequestOpened {
                number: pull_request.number,
                url: pull_request.url.clone(),
            })?;
        }
        let event = match ship::readiness(journal, pull_request)? {
            Readiness::Ready => return Ok(true),
            Readiness::Merged(commit) => {
                return ship::finish(journal, &commit, Some(self.cancel)).await.map(|()| false);
            }
            Readiness::Refused(why) => return Err(Error::Failed(why)),
            Readiness::Pending => Event::Awaiting { what: Wait::Ci },
            Readiness::NeedsApproval => Event::Awaiting { what: Wait::Approval },
            Readiness::Failed(checks) => {
                Event::CiFailed { findings: GitHub(&self.worktree.main).findings(&checks).await }
            }
        };
        journal.record(event).map(|()| false)
    }

    fn description(&self) -> Result<String> {
        let started = self.journal.store.last_event(self.journal.story, "started")?;
        let seconds = started.map_or(0.0, |started| since(started.at).as_secs_f64());
        Ok(Receipt::of(&self.journal.state(), seconds).as_description())
    }

    async fn open_pull_request(&self, commit: &str) -> Result<()> {
        let (state, main) = (&self.journal.state(), &self.worktree.main);
        let title = main.run(&["show", "--no-patch", "--no-show-signature", "--format=%s", commit]).await?;
        let (setup, body) = (&state.setup, self.description()?);
        let (number, url) =
            GitHub(main).open(&setup.config, &setup.base_branch, &setup.branch, &title, &body).await?;
        self.journal.record(Event::PullRequestOpened { number, url })
    }

    async fn renew_description(&self, pull_request: &PullRequest) -> Result<()> {
        let body = self.description()?;
        if let Err(error) = GitHub(&self.worktree.main).describe(pull_request.number, &body).await {
            self.journal.tell(Progress::Warning(&format!(
                "the pull request shows an earlier round's receipt: {error}"
            )));
        }
        Ok(())
    }

    /// The commit on the base. `None` if a person or a merge queue must act first.
    async fn merge_pull_request(
        &self,
        state: &State,
        before: &PullRequest,
        commit: &str,
    ) -> Result<Option<String>> {
        let github = GitHub(&self.worktree.main);
        let merged = github.merge(before.number, state.setup.config.ship.pr.method, commit).await;
        let after = github.view(&before.number.to_string()).await?;
        match (after.as_ref().and_then(PullRequest::merged_as), merged) {
            (None, Err(error)) if !after.is_some_and(|after| after.is_held_by_rules()) => Err(error),
            (commit, _) => Ok(commit),
        }
    }
}
