//! The SubagentStart hook: gives an agent that is called by hand the checks and traits of its role.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use foreman_config::{PLUGIN_PREFIX, Project, Role, RoleKind, paths};
use serde::Deserialize;
use serde_json::json;

use crate::hook::MAX_EVENT_BYTES;

const BY_HAND: &str = "You were called by hand, not by Foreman's pipeline. Your task is the prompt, and you work in the \
user's own checkout. There is no answer schema, so give the same things in prose. Nothing commits for you.";

#[derive(Deserialize)]
struct Event {
    agent_type: String,
    cwd: PathBuf,
}

/// It never fails: an agent with no brief can still work, and the guard still holds it.
pub fn run() {
    let mut event = Vec::new();
    let _ = io::stdin().take(MAX_EVENT_BYTES as u64).read_to_end(&mut event);
    let Ok(Event { agent_type, cwd }) = serde_json::from_slice(&event) else { return };
    if !agent_type.starts_with(PLUGIN_PREFIX) || agent_type == "foreman:review-relay" {
        return;
    }
    let closing =
        closing(&agent_type, paths::env_path("CLAUDE_PROJECT_DIR").unwrap_or(cwd)).unwrap_or_else(|cause| {
            format!("Foreman could not read your checks and traits. Tell the user why: {cause}")
        });
    let context = format!("{BY_HAND}\n\n{closing}");
    let answer =
        json!({"hookSpecificOutput": {"hookEventName": "SubagentStart", "additionalContext": context}});
    let _ = writeln!(io::stdout(), "{answer}");
}

fn closing(agent: &str, start: PathBuf) -> Result<String, Box<dyn std::error::Error>> {
    let project = Project::find(&start)?;
    // An agent that no role uses still gets what applies to all of them.
    let kind = if agent.ends_with("reviewer") { RoleKind::Reviewer } else { RoleKind::Builder };
    let role =
        project.config.roles.all().find(|role| role.agent == agent).unwrap_or(Role { kind, ..Role::EVERY });
    Ok(project.closing(role)?)
}
