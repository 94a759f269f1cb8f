//! Who and what a story would be built with, for scripts that drive agents themselves.

use std::path::Path;

use foreman_config::{Role, RoleKind};
use serde_json::{Map, Value, json};

use super::State;
use crate::agent::model_for;
use crate::error::Result;
use crate::review::{minutes, quota};
use crate::story::Backlog;

/// The story's roles, models, engines and checks, and a warning for each engine that is left out.
pub async fn workflow_args(cwd: &Path, wanted: &str) -> Result<(Value, Vec<String>)> {
    let (project, store) = &crate::open_records(cwd)?;
    let backlog = Backlog::read(project, store).await?;
    let story = super::find_story(project, store, &backlog, cwd, wanted)?;
    let state = State::load(store, &story.id)?;
    let config = if state.starts_anew() || state.is_shipped { &project.config } else { &state.setup.config };

    let (mut roles, mut builders, mut reviewers, mut warnings) =
        (Map::new(), Map::new(), Vec::new(), Vec::new());
    for role @ Role { name, agent, kind, .. } in config.roles.all() {
        let mut resolved = json!({"name": name, "agent": agent, "model": model_for(role, config)});
        if let Some(engine) = config.roles.reviewer(name).and_then(|reviewer| reviewer.engine.as_ref()) {
            match quota::down(&project.state_dir, engine.name) {
                Some(down) => warnings.push(format!("{down}, so the {name} reviewer runs its own agent")),
                None => {
                    resolved["engine"] =
                        json!({"name": engine.name, "model": engine.model, "minutes": minutes(engine)});
                }
            }
        }
        match kind {
            RoleKind::Reviewer => reviewers.push(resolved),
            RoleKind::Builder => drop(builders.insert(name.into(), resolved)),
            RoleKind::Architect | RoleKind::Tester => drop(roles.insert(name.into(), resolved)),
        }
    }
    roles.extend([("builders".into(), builders.into()), ("reviewers".into(), reviewers.into())]);
    let args = json!({"story": story.id, "title": story.title, "rounds": config.rounds, "roles": roles, "checks": config.checks});
    Ok((args, warnings))
}
