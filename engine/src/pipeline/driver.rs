//! The loop that carries out a story's steps, in a worktree that it holds meanwhile.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use super::{Event, State, Step, next};
use crate::agent::Crew;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::worktree::Worktree;

/// What a front end may show while a story is built.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// Said once, before any tokens are spent.
    Starting {
        state: &'a State,
        sign_in: &'a str,
        models: &'a [(&'a str, String)],
    },
    Warning(&'a str),
    Step(&'a Step),
    /// An event, and the state that it led to.
    Recorded(&'a Event, &'a State),
    Model {
        role: &'a str,
        model: &'a str,
    },
    /// `role` is `None` for Foreman's own steps.
    Doing {
        role: Option<&'a str>,
        what: &'a str,
    },
}

pub type Watch<'a> = &'a (dyn Fn(Progress) + Sync);

/// A story's events, and the state that they fold into.
pub(super) struct Journal<'a> {
    pub story: &'a str,
    pub store: &'a Store,
    pub watch: Watch<'a>,
    state: Mutex<State>,
}

impl<'a> Journal<'a> {
    pub fn open(store: &'a Store, story: &'a str, watch: Watch<'a>) -> Result<Self> {
        Ok(Self { story, store, watch, state: Mutex::new(State::load(store, story)?) })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn state(&self) -> State {
        self.lock().clone()
    }

    pub fn record(&self, event: Event) -> Result<()> {
        self.store.append(self.story, &event)?;
        let mut state = self.lock();
        state.apply(&event);
        (self.watch)(Progress::Recorded(&event, &state));
        Ok(())
    }
}

pub(super) struct Driver<'a> {
    pub journal: &'a Journal<'a>,
    pub state_dir: &'a Path,
    pub worktree: Worktree,
    pub crew: Crew,
    pub cancel: &'a CancellationToken,
}

impl Driver<'_> {
    pub async fn drive(&self) -> Result<()> {
        loop {
            let state = &self.journal.state();
            let step = next(state);
            if step == Step::Rest {
                return Ok(());
            }
            if self.cancel.is_cancelled() {
                return Err(Error::cancelled());
            }
            tracing::debug!(story = self.journal.story, ?step);
            (self.journal.watch)(Progress::Step(&step));
            match step {
                Step::CheckBase => self.check_base(state).await,
                Step::Design => self.design(state).await,
                Step::Build => self.build(state).await,
                Step::Commit => self.commit(state).await,
                Step::Gate => self.gate(state).await,
                Step::Judge(roles) => self.judge(state, &roles).await,
                Step::CheckTree => self.check_tree(state).await,
                Step::Ship => self.ship(state).await,
                Step::Ask(question) => self.journal.record(Event::Asked { question }),
                Step::Rest => Ok(()),
            }?;
        }
    }

    /// Puts the worktree in the state that the next step expects. `was_held` means that the last
    /// Foreman died here, so what is in it may be work that no commit has yet.
    pub async fn enter(&self, story: &str, was_held: bool) -> Result<()> {
        let (state, worktree) = (&self.journal.state(), &self.worktree);
        worktree.slot.hold_for(story)?;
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
        self.secure_work().await?;
        let State { setup, head, ship_commit, .. } = self.journal.state();
        self.worktree.leave(&setup.branch, ship_commit.as_ref().unwrap_or(&head), &head).await?;
        self.worktree.release()
    }
}
