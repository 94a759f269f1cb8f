//! The steps that an agent carries out.

use std::path::Path;

use foreman_config::{ARCHITECT, TESTER};
use foreman_hooks::Guard;
use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::Value;

use super::driver::Driver;
use super::journal::Progress;
use super::next::budget_left;
use super::{Ending, Event, State, Step, brief, next};
use crate::agent::answers::{Build, Plan, Review, Verdict, schema};
use crate::agent::{Activity, Outcome, Session, Turn};
use crate::error::Result;
use crate::limits::Pauses;
use crate::{files, story};

type Reading = serde_json::Result<Ending>;

impl Driver<'_> {
    pub(super) async fn design(&self, state: &State) -> Result<()> {
        let read = |answer| -> Reading {
            let mut plan: Plan = serde_json::from_value(answer)?;
            self.make_relative(&mut plan.files);
            Ok(Ending::Designed { objections: self.objections(state, &plan), plan: plan.into() })
        };
        self.run_stage(state, ARCHITECT, 1, &schema::<Plan>(), read).await?;
        let state = self.journal.state();
        let Some(plan) = &state.plan else { return Ok(()) };
        let file = self.state_dir.join("plans").join(story::slug(&state.setup.story.id) + ".md");
        files::write(&file, brief::plan_file(&state, plan))
    }

    /// What code can tell is wrong with a plan.
    fn objections(&self, state: &State, plan: &Plan) -> Vec<String> {
        if !plan.buildable {
            return Vec::new();
        }
        let own = &state.setup.story.criteria;
        let left_out =
            own.iter().zip(1..).filter(|(_, id)| !plan.criteria.iter().any(|criterion| criterion.id == *id));
        let mut objections: Vec<_> =
            left_out.map(|(text, id)| format!("It leaves out criterion {id}: {text}")).collect();
        if own.is_empty() && plan.criteria.is_empty() {
            objections.push("The story has no criteria, and the plan adds none.".into());
        }
        let builders = &state.setup.config.roles.builders;
        if builders.len() > 1 && !builders.contains_key(&plan.builder) {
            objections.push(format!("`{}` is not one of the builders.", plan.builder));
        }
        let stage = state.stage(ARCHITECT, &self.worktree, self.state_dir);
        let guard = Guard::for_stage(&stage);
        objections.extend(plan.criteria.iter().filter_map(|criterion| {
            let denial = guard.proof(criterion.proof.as_deref()?).err()?;
            Some(format!("The proof of criterion {} may not run. {denial}", criterion.id))
        }));
        objections
    }

    pub(super) async fn build(&self, state: &State) -> Result<()> {
        let read = |answer| -> Reading {
            let mut build: Build = serde_json::from_value(answer)?;
            self.make_relative(&mut build.files);
            Ok(Ending::Built(build))
        };
        self.run_stage(state, state.builder(), state.builds() + 1, &schema::<Build>(), read).await?;
        // The stage may have ended in the middle of a `checks` call.
        self.worktree.recover_draft().await
    }

    /// One that is cut short does not stop the others, whose verdicts are kept.
    pub(super) async fn judge(&self, state: &State, roles: &[String]) -> Result<()> {
        let stages = roles.iter().map(async |role| {
            if self.judge_on_engine(state, role).await? {
                return Ok(());
            }
            let schema = if role == TESTER { schema::<Verdict>() } else { schema::<Review>() };
            self.run_stage(state, role, state.builds(), &schema, |answer| {
                serde_json::from_value(answer).map(Ending::Judged)
            })
            .await
        });
        join_all(stages).await.into_iter().collect()
    }

    /// Models name files by absolute path as often as not.
    fn make_relative(&self, files: &mut Vec<String>) {
        for file in files.iter_mut() {
            let path = Path::new(file.trim());
            let path = path.strip_prefix(self.worktree.dir()).or(path.strip_prefix(".")).unwrap_or(path);
            *file = path.to_string_lossy().into();
        }
        files.retain(|file| !file.is_empty());
    }

    async fn run_stage(
        &self,
        state: &State,
        role: &str,
        round: u32,
        schema: &str,
        read: impl Fn(Value) -> Reading,
    ) -> Result<()> {
        let (journal, worktree) = (self.journal, &self.worktree);
        let stage = &state.stage(role, worktree, self.state_dir);
        let brief = &brief::write(state, role, round, worktree.dir());
        // Stages that run side by side share what is left.
        let together = if let Step::Judge(roles) = next(state) { roles.len() } else { 1 };
        let share_usd = budget_left(state).map(|left| left / together as f64);
        let grant = self.shift.admit(journal, share_usd, together, self.cancel).await?;
        let (budget_usd, began) = (grant.usd, Timestamp::now());
        // A conversation from another worktree is full of paths that no longer hold.
        let mut open =
            state.sessions.get(role).filter(|open| open.is_resumable() && open.worktree == worktree.dir());
        let finished = loop {
            let session = &match open.take() {
                Some(open) => Session { id: open.id.clone(), resumed_at_usd: Some(open.cost_usd) },
                None => Session::fresh(),
            };
            let started = Event::StageStarted {
                role: role.into(),
                round,
                session: session.id.clone(),
                worktree: worktree.dir().into(),
            };
            journal.record(started)?;
            let log = &self.unused_log_path(state, &format!("{round}-{role}"), ".jsonl");
            let turn = Turn { stage, worktree, brief, schema, session, budget_usd, log };
            let watch = |activity| match activity {
                Activity::Model(model) => journal.tell(Progress::Model { role, model: &model }),
                Activity::Doing(what) => journal.tell(Progress::Doing { role: Some(role), what: &what }),
                // If the store has failed, recording the stage's end will say so.
                Activity::Denied(denial) => drop(journal.record(Event::Denied { role: role.into(), denial })),
            };
            let finished = self.crew.run(turn, self.cancel, watch).await?;
            if !matches!(finished.outcome, Outcome::SessionGone) {
                break finished;
            }
        };
        let pauses = Pauses { project: journal.project, store: journal.store };
        let (ending, result) = match finished.outcome {
            Outcome::Answered(answer) => (
                read(answer).unwrap_or_else(|error| {
                    Ending::Silent(format!("its answer had the wrong shape: {error}"))
                }),
                pauses.end(began),
            ),
            Outcome::Unavailable(outage) => {
                (Ending::Interrupted(outage.reason.clone()), pauses.begin(&outage, began))
            }
            Outcome::Stalled(why) => (Ending::Stalled(why), Ok(())),
            Outcome::Silent(why) => (Ending::Silent(why), Ok(())),
            Outcome::OverBudget => (Ending::OverBudget, Ok(())),
            Outcome::Interrupted(error) => (Ending::Interrupted(error.to_string()), Err(error)),
            Outcome::SessionGone => (Ending::Interrupted("its session was gone".into()), Ok(())),
        };
        let (usage, refused_writes) = (finished.usage, finished.refused_writes);
        journal.record(Event::StageEnded { role: role.into(), round, usage, ending, refused_writes })?;
        result
    }
}
