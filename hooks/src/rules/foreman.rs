//! Which of Foreman's own commands and tools an agent may use.

use foreman_config::RoleKind;
use serde_json::Value;

use crate::args::{Args, listed};
use crate::denial::{Rule, Verdict};
use crate::shell::wildcard::shown;

/// A command or a tool call, in the command line's terms.
pub(crate) struct Request<'a> {
    command: &'a str,
    action: &'a str,
    /// It asks for the checks' recorded results, so it runs nothing.
    recorded: bool,
}

impl<'a> Request<'a> {
    pub fn from_args(words: &'a [String]) -> Self {
        let args = Args::parse(words, "-C --project --group --role");
        // After the second operand, `--help` may be part of a trait's text or of a job's command.
        let asks_for_help = args.has("-h --help") && args.operands.len() <= 2;
        let command = if asks_for_help || args.operands.is_empty() { "help" } else { args.operand(0) };
        Self { command, action: args.operand(1), recorded: args.has("--recorded") }
    }

    pub fn from_tool(name: &'a str, input: &'a Value) -> Self {
        let command = if listed("review_start review_wait", name) { "review" } else { name };
        Self {
            command,
            action: input["action"].as_str().unwrap_or_default(),
            recorded: input["recorded"] == true,
        }
    }

    pub fn judge(&self, kind: RoleKind) -> Verdict {
        let Self { command, action, recorded } = *self;
        let is_allowed = match command {
            "checks" if kind == RoleKind::Architect && !recorded => {
                return Rule::Checks.deny(super::checks::ARCHITECT_READS_ONLY);
            }
            "traits" | "settings" if listed("add set reset", action) => {
                return Rule::Protected.deny(format!(
                    "only the owner changes Foreman's {command}. Say in your answer what should change"
                ));
            }
            "traits" | "settings" | "story" | "decide" => {
                action.is_empty() || listed("show list get schema", action)
            }
            "job" | "task" | "flow" => listed("list wait logs progress show status", action),
            "guard" => action == "explain",
            _ => listed(
                "checks progress review help stories show status workflow-args monitor report doctor completions",
                command,
            ),
        };
        if is_allowed {
            return Ok(());
        }
        Rule::Stop.deny(format!(
            "`{}` steers the run, which is the owner's part. You may use checks, progress, review and whatever \
             only reads. If you cannot go on, say why in your answer",
            shown(format!("foreman {command} {action}").trim_end())
        ))
    }
}
