//! The PreToolUse hook: an event on stdin, and a denial or silence on stdout.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use foreman_config::{PLUGIN_PREFIX, Project, STAGE_VARIABLE, Stage, paths};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::denial::{Rule, Verdict};
use crate::{Guard, failsafe};

pub(crate) const MAX_EVENT_BYTES: usize = 16 << 20;
const MOST_BYTES_DRAINED: u64 = 1 << 30;

#[derive(Deserialize)]
struct Event {
    agent_type: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
}

/// Judges the event on stdin, and returns the exit code.
pub fn run() -> u8 {
    let in_stage = paths::env_path(STAGE_VARIABLE).is_some();
    if in_stage {
        failsafe::arm();
    }
    let mut bytes = Vec::with_capacity(4096);
    let read = io::stdin().lock().take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut bytes);
    if bytes.len() > MAX_EVENT_BYTES {
        // Claude Code takes a closed pipe for a failed hook.
        let _ = io::copy(&mut io::stdin().lock().take(MOST_BYTES_DRAINED), &mut io::sink());
    }
    if !in_stage {
        if !names_foreman_agent(&bytes) {
            return 0;
        }
        failsafe::arm();
    }
    let verdict = match read {
        Err(cause) => Rule::Unreadable.deny(format!("cannot read the tool call: {cause}. Try it again")),
        Ok(size) if size > MAX_EVENT_BYTES => {
            Rule::Unreadable.deny("the tool call is over the limit of 16 MiB. Split it into smaller calls")
        }
        Ok(_) => judge(&bytes),
    };
    let Err(denial) = verdict else { return 0 };
    let answer = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": denial.to_string(),
    }});
    if io::stdout().write_all(format!("{answer}\n").as_bytes()).is_ok() {
        return 0;
    }
    eprintln!("{denial}");
    failsafe::BLOCK
}

/// Works on an event that is cut short or malformed too. Inside a JSON string the quotes would be
/// escaped, so a command's text cannot match.
fn names_foreman_agent(event: &[u8]) -> bool {
    String::from_utf8_lossy(event).split("\"agent_type\"").skip(1).any(|after| {
        let value = after.trim_start().strip_prefix(':').and_then(|rest| rest.trim_start().strip_prefix('"'));
        value.is_some_and(|value| value.starts_with(PLUGIN_PREFIX))
    })
}

fn judge(event: &[u8]) -> Verdict {
    let event: Event = serde_json::from_slice(event).map_err(|cause| {
        Rule::Unreadable.denial(format!("the tool call is not a valid hook event ({cause}). Try it again"))
    })?;
    let stage = Stage::from_env()
        .map_err(|cause| Rule::Unreadable.denial(format!("{cause}. Stop, and report this as a blocker")))?;
    let judge_with = |guard: Guard| {
        let cwd = guard.root.join(event.cwd.as_deref().unwrap_or(guard.root));
        guard.tool(&event.tool_name, &event.tool_input, &cwd)
    };
    if let Some(stage) = stage {
        return judge_with(Guard::for_stage(&stage));
    }
    let Some(role) = event.agent_type.as_deref().and_then(|agent| agent.strip_prefix(PLUGIN_PREFIX)) else {
        return Ok(());
    };
    let start = paths::env_path("CLAUDE_PROJECT_DIR").or(event.cwd.clone()).ok_or_else(|| {
        Rule::Unreadable.denial("the tool call names no folder. Set CLAUDE_PROJECT_DIR to the project")
    })?;
    let project = Project::find(&start).map_err(|cause| {
        Rule::Unreadable.denial(format!("the project's config is broken. Ask the user to fix it:\n{cause}"))
    })?;
    judge_with(Guard::for_project(&project, role))
}
