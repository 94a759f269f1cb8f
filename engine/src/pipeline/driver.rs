//! The loop that carries out a story's steps, in a worktree that it holds meanwhile.

use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::journal::{Journal, Progress};
use super::shift::{Seat, Shift};
use super::{Event, State, Step, next};
use crate::agent::Crew;
use crate::error::{Error, Result};
use crate::files::{Lock, short_hash};
use crate::ship;
use crate::story::Status;
use crate::worktree::Worktree;

pub(super) struct Driver<'a> {
    pub journal: &'a Journal<'a>,
    pub state_dir: &'a Path,
    pub worktree: Worktree,
    pub crew: Crew,
    pub shift: &'a Shift,
    pub cancel: &'a CancellationToken,
    /// Its status in the backlog when it was picked up, if it was there.
    pub listed_as: Option<Status>,
}

/// What a story has to itself. These are always taken in this order, after its seat, so that no two stories wait on each other.
#[derive(Default)]
struct Held {
    resources: Vec<(String, Lock)>,
    shipping: Option<Lock>,
}

impl Driver<'_> {
    pub async fn drive(&self, seat: &mut Option<Seat>) -> Result<()> {
        let mut held = Held::default();
        loop {
            let state = &self.journal.state();
            let step = next(state);
            if step == Step::Rest {
                return Ok(());
            }
            self.require_no_stop()?;
            tracing::debug!(story = self.journal.story, ?step);
            self.journal.tell(Progress::Step(&step));
            self.hold(seat, &mut held, state, &step).await?;
            if step.spends() {
                self.require_wanted(state).await?;
            }
            if matches!(step, Step::Commit | Step::CheckTree) {
                self.worktree.require_intact()?;
            }
            match step {
                Step::CheckBase => self.check_base(state).await,
                Step::Design => self.design(state).await,
                Step::Build => self.build(state).await,
                Step::Commit => self.commit(state).await,
                Step::Gate => self.gate(state).await,
                Step::Judge(roles) => self.judge(state, &roles).await,
                Step::CheckTree => self.check_tree(state).await,
                Step::Ship => self.ship(state).await,
                Step::Ask(question) => self.ask(state, question).await,
                Step::Rest => Ok(()),
            }?;
        }
    }

    pub fn require_no_stop(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    async fn hold(&self, seat: &mut Option<Seat>, held: &mut Held, state: &State, step: &Step) -> Result<()> {
        // The turn to ship is kept through the gate on a merged base, so that the base stays where it is.
        if !matches!(step, Step::Ship | Step::Gate) {
            held.shipping = None;
        }
        if matches!(step, Step::Ask(_) | Step::CheckTree) {
            return Ok(());
        }
        let waiting = |what: &str| {
            self.journal.tell(Progress::Doing { role: None, what: &format!("waiting for {what}") })
        };
        let mut resources: Vec<_> = state
            .plan
            .iter()
            .flat_map(|plan| &plan.resources)
            .map(|name| name.trim().to_lowercase())
            .collect();
        resources.retain(|name| !name.is_empty());
        resources.sort();
        resources.dedup();
        if seat.is_none() && (step.spends() || !resources.is_empty()) {
            *seat = Some(
                self.cancel.run_until_cancelled(self.shift.seat()).await.ok_or_else(Error::cancelled)??,
            );
        }
        if !held.resources.iter().map(|(name, _)| name).eq(&resources) {
            held.resources.clear();
            for name in resources {
                let lock = [self.state_dir.join(format!("locks/resource-{}", short_hash(&name)))];
                let lock = Lock::take_any(&lock, self.cancel, || waiting(&name)).await?;
                held.resources.push((name, lock));
            }
        }
        if *step == Step::Ship && held.shipping.is_none() {
            held.shipping =
                Some(ship::take_turn(self.state_dir, self.cancel, || waiting("its turn to ship")).await?);
        }
        Ok(())
    }

    /// Puts the worktree in the state that the next step expects. `was_held` means that the last
    /// Foreman died here, so what is in it may be work that no commit has yet.
    pub async fn enter(&self, story: &str, was_held: bool) -> Result<()> {
        let (state, worktree) = (&self.journal.state(), &self.worktree);
        worktree.slot.hold_for(story)?;
        if was_held && !worktree.exists() && worktree.dir().exists() {
            worktree.rejoin(&state.setup.branch, &state.head).await?;
        }
        if !(was_held && worktree.exists()) {
            let checked_out = worktree.check_out(Some(&state.setup.branch), &state.head).await;
            return checked_out.or_else(|error| worktree.slot.let_go().and(Err(error)));
        }
        worktree.clear_stale_locks()?;
        self.secure_work().await?;
        let state = self.journal.state();
        worktree.put_back(&state.setup.branch, &state.head).await?;
        worktree.copy_env_files().await
    }

    /// Commits what a builder has left, or judges what a read-only agent has.
    async fn secure_work(&self) -> Result<()> {
        self.worktree.recover_draft().await?;
        let state = &self.journal.state();
        if state.unchecked_phase.is_some() {
            return self.check_tree(state).await;
        }
        let message = format!("Unfinished work on {}", state.setup.story.id);
        if state.has_loose_work
            && let Some(commit) = self.worktree.snapshot(&state.head, &message).await?
        {
            self.journal.record(Event::Parked { commit })?;
        }
        Ok(())
    }

    /// Frees the worktree for the next story, with this one's work safe on its branch.
    pub async fn leave(&self) -> Result<()> {
        self.worktree.slot.scope().end_all().await;
        self.worktree.require_intact()?;
        self.secure_work().await?;
        let State { setup, head, ship_commit, .. } = self.journal.state();
        self.worktree.leave(&setup.branch, ship_commit.as_ref().unwrap_or(&head), &head).await?;
        self.worktree.release()
    }
}
