//! A story in work: how far it is, and what each of its agents is doing.

use std::collections::HashMap;

use foreman_config::{RoleKind, TESTER};
use jiff::Timestamp;
use serde::Serialize;

use crate::agent::Usage;
use crate::error::Result;
use crate::models::RanOn;
use crate::pipeline::{Event, State, Step, next, result_of};
use crate::store::{Doing, Logged, Store};

#[derive(Debug, Serialize)]
pub struct Card {
    pub story: String,
    pub title: String,
    pub round: u32,
    pub most_rounds: u32,
    pub cost_usd: f64,
    /// When it was last taken up.
    pub since: Timestamp,
    pub stages: [Stage; 7],
    pub stage: Stage,
    /// Those that have run or are running, in the pipeline's order.
    pub agents: Vec<Agent>,
    pub own_step: Option<Doing>,
}

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize)]
pub enum Stage {
    Base,
    Design,
    Build,
    Gate,
    Test,
    Review,
    Ship,
}

impl Stage {
    const ALL: [Self; 7] =
        [Self::Base, Self::Design, Self::Build, Self::Gate, Self::Test, Self::Review, Self::Ship];

    fn of(state: &State) -> Self {
        match (state.unchecked_phase, next(state)) {
            (Some(RoleKind::Architect), _) | (_, Step::Design) => Self::Design,
            (Some(RoleKind::Tester), _) => Self::Test,
            (_, Step::Judge(roles)) if roles == [TESTER] => Self::Test,
            (Some(_), _) | (_, Step::Judge(_)) => Self::Review,
            (_, Step::CheckBase) => Self::Base,
            (_, Step::Commit | Step::Gate) => Self::Gate,
            (_, Step::Build) => Self::Build,
            _ if state.is_approved() => Self::Ship,
            // It is about to ask the owner.
            _ if state.rounds.is_empty() => Self::Design,
            _ => Self::Build,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Agent {
    pub role: String,
    pub ran_on: Option<RanOn>,
    /// `None` unless it is at work.
    pub doing: Option<Doing>,
    pub last_result: String,
    /// Of its stages that have ended, as is the next.
    pub seconds: f64,
    pub cost_usd: f64,
}

impl Card {
    pub(super) fn read(store: &Store, story: &str) -> Result<Self> {
        let (mut state, mut since, mut results) = (State::default(), Timestamp::now(), HashMap::new());
        for Logged { at, event, .. } in store.events(story)? {
            state.apply(&event);
            match &event {
                Event::Started { .. } | Event::Resumed { .. } => since = at,
                Event::StageEnded { role, ending, .. } => {
                    results.insert(role.clone(), result_of(role, ending, &state).1);
                }
                _ => {}
            }
        }
        let doings = store.doings(story)?;
        let doing = |role: &str| doings.iter().find(|doing| doing.role == role).cloned();
        let roles = state.setup.config.roles.all();
        let agents =
            roles.filter_map(|role| agent(&state, role.name, doing(role.name), results.remove(role.name)));
        let stage = Stage::of(&state);
        Ok(Self {
            story: story.into(),
            title: state.setup.story.title.clone(),
            round: (state.builds() + u32::from(stage <= Stage::Build)).min(state.build_cap()),
            most_rounds: state.build_cap(),
            cost_usd: state.rounded_cost(),
            since,
            stages: Stage::ALL,
            stage,
            agents: agents.collect(),
            own_step: doing(""),
        })
    }
}

/// `None` for a role that has not begun.
fn agent(state: &State, role: &str, doing: Option<Doing>, last_result: Option<String>) -> Option<Agent> {
    let config = &state.setup.config;
    let ended = state.stages.iter().filter(|stage| stage.role == role).map(|stage| &stage.usage);
    let session = state.sessions.get(role).filter(|session| session.running.is_some());
    let (doing, usage) = match doing.zip(session) {
        Some((doing, session)) => {
            let engine = config.roles.reviewer(role).and_then(|reviewer| reviewer.engine.as_ref());
            let models = Vec::from_iter(Some(doing.model.clone()).filter(|model| !model.is_empty()));
            let usage = match engine.filter(|_| !session.is_resumable()) {
                Some(engine) => Usage::default().by_engine(engine),
                None => Usage { models, ..Usage::default() },
            };
            let action = doing.action.replace(&format!("{}/", session.worktree.display()), "");
            (Some(Doing { action, ..doing }), usage)
        }
        None => (None, ended.clone().next_back()?.clone()),
    };
    Some(Agent {
        role: role.into(),
        ran_on: RanOn::of(config, role, &usage),
        doing,
        last_result: last_result.unwrap_or_default(),
        seconds: ended.clone().map(|usage| usage.seconds).sum(),
        cost_usd: ended.map(|usage| usage.cost_usd).sum(),
    })
}
