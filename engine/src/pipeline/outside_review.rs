//! A reviewer's stage on an outside engine.

use foreman_config::Engine;

use super::driver::Driver;
use super::journal::Progress;
use super::{Ending, Event, State, brief};
use crate::agent::answers::Verdict;
use crate::agent::{Agent, Usage};
use crate::error::{Error, Result};
use crate::review::{self, Change, Reviewed, Run};

impl Driver<'_> {
    /// Returns whether the role's engine gave a verdict. If not, its own agent must.
    pub(super) async fn judge_on_engine(&self, state: &State, role: &str) -> Result<bool> {
        let engine = state.setup.config.roles.reviewer(role).and_then(|reviewer| reviewer.engine.as_ref());
        // An agent that took over and was cut short goes on, since its work so far is paid for.
        let has_fallen_back = state.sessions.get(role).is_some_and(|open| open.is_resumable());
        let Some(engine) = engine.filter(|_| !has_fallen_back) else { return Ok(false) };
        let end = |usage, ending| {
            let (role, round) = (role.into(), state.builds());
            self.journal.record(Event::StageEnded { role, round, usage, ending, refused_writes: Vec::new() })
        };
        let reason = match review::check_ready(engine.name, self.state_dir).await {
            Err(reason) => reason,
            Ok(()) => match self.run_engine(state, role, engine).await {
                Ok(Reviewed { review, usage }) => {
                    return end(usage, Ending::Judged(Verdict { review, ..Verdict::default() }))
                        .map(|()| true);
                }
                Err(stop @ Error::Stopped(_)) => {
                    end(Usage::default().by_engine(engine), Ending::Interrupted(stop.to_string()))?;
                    return Err(stop);
                }
                Err(error) => error.to_string(),
            },
        };
        let line = format!(
            "the {} engine was unavailable for the {role} reviewer ({reason}); running its own agent",
            engine.name.name()
        );
        self.journal.record(Event::FellBack { role: role.into(), engine: engine.name, line }).map(|()| false)
    }

    async fn run_engine(&self, state: &State, name: &str, engine: &Engine) -> Result<Reviewed> {
        let Self { journal, worktree, state_dir, cancel, .. } = self;
        let (setup, round) = (&state.setup, state.builds());
        let role = setup.config.roles.named(name).map_err(Error::Usage)?;
        let agent = setup.agents.get(name).cloned().unwrap_or(Agent::Missing(role.agent.into()));
        let head = || state.head.clone();
        let run = Run {
            engine,
            agent_prompt: &review::agent_prompt(&agent, role)?,
            change: &Change {
                source: worktree.git.clone(),
                base: state.base.clone(),
                head: head(),
                content: head(),
            },
            // The slot's temp folder is emptied on resume, and its scope is ended.
            scratch: &worktree.slot.temp().join(format!("review-{}", uuid::Uuid::new_v4().simple())),
            scope: &worktree.slot.scope(),
            log: &self.unused_log_path(state, &format!("{round}-{name}-{}", engine.name.name()), ".out"),
            state_dir,
            cancel,
        };
        let session = String::new();
        journal.record(Event::StageStarted {
            role: name.into(),
            round,
            session,
            worktree: worktree.dir().into(),
        })?;
        journal.tell(Progress::Model { role: name, model: &Usage::default().by_engine(engine).ran_on() });
        run.review(&brief::write(state, name, round, &run.copy())).await
    }
}
