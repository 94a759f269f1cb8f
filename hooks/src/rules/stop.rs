//! No agent ends the run: no killing by name, and no signal to Foreman, Claude Code or every process.

use std::fs;

use crate::args::{Args, listed};
use crate::denial::{Rule, Verdict};
use crate::shell::Call;
use crate::shell::wildcard::PROCESS;

const GUARDED: [&str; 2] = ["claude", "foreman"];

pub(crate) fn judge(call: &Call) -> Verdict {
    let what = match call.program.as_str() {
        "pkill" | "killall" | "killall5" if !Args::parse(&call.args, "").has("--help --version") => {
            "killing by name can end Foreman, Claude Code or another story's processes"
        }
        "shutdown" | "reboot" | "poweroff" | "halt" => "this would end every process",
        "kill" if targets(&call.args).iter().any(|target| is_guarded(target)) => {
            "this signal would reach Foreman or Claude Code"
        }
        _ => return Ok(()),
    };
    Rule::Stop
        .deny(format!("{what}. End a job that you started by its own id, as in `server & pid=$!; kill $pid`"))
}

/// The first option is the signal, so a later `-1` is a target.
fn targets(args: &[String]) -> &[String] {
    match args {
        [option, ..] if listed("-l -L -0", option) => &[],
        [option, signal, ..] if listed("-s -n", option) && signal == "0" => &[],
        [option, _, targets @ ..] if listed("-s -n --signal", option) => targets,
        [option, targets @ ..] if option.starts_with('-') => targets,
        targets => targets,
    }
}

fn is_guarded(target: &str) -> bool {
    if let Some((_, patterns)) = target.split_once(PROCESS) {
        return patterns.split('|').any(|pattern| {
            // A worktree's path has Foreman's name in it, so only the last part counts.
            let name = pattern.rsplit('/').next().unwrap_or_default().to_lowercase();
            let name = name.replace(['[', ']', '^', '$', '*', '.', '(', ')'], "");
            GUARDED.iter().any(|guarded| guarded.starts_with(&name) || name.contains(guarded))
        });
    }
    let Ok(id) = target.trim_start_matches('-').parse::<u32>() else { return false };
    let is_named = |name: String| GUARDED.iter().any(|guarded| name.starts_with(guarded));
    id == 1
        || std::env::var("CLAUDE_PID").is_ok_and(|claude| claude == id.to_string())
        || fs::read_to_string(format!("/proc/{id}/comm")).is_ok_and(is_named)
}
