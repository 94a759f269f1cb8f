//! What the end of a turn means. Nothing here touches the world.

use jiff::Timestamp;
use serde_json::Value;

use super::Turn;
use super::sign_in::HOW_TO_SIGN_IN;
use super::stream::Transcript;
use crate::error::Error;
use crate::output::plain;
use crate::process::End;

#[derive(Debug)]
pub enum Outcome {
    Answered(Value),
    /// It ran, and gave no answer.
    Silent(String),
    OverBudget,
    /// The session to resume no longer exists, so nothing ran.
    SessionGone,
    /// A usage limit or an outage.
    Unavailable(Outage),
    /// It was ended for printing nothing for too long.
    Stalled(String),
    /// Cut short through no fault of the agent's.
    Interrupted(Error),
}

#[derive(Debug)]
pub struct Outage {
    pub reason: String,
    pub resets: Option<Timestamp>,
}

/// Neither the exit code nor `subtype` tells success. Only an answer in a result that is no error does.
pub(super) fn answer_in(result: &Value) -> Option<Value> {
    let answer = &result["structured_output"];
    (result["is_error"] == false && answer.is_object()).then(|| answer.clone())
}

pub(super) fn is_over_budget(result: &Value) -> bool {
    result["terminal_reason"] == "budget_exhausted"
}

pub(super) fn sign_in_refused() -> String {
    format!("Claude Code's sign-in was refused; {HOW_TO_SIGN_IN}")
}

pub(super) fn conclude(turn: &Turn, transcript: &Transcript, end: End, stderr: &str) -> Outcome {
    let result = transcript.result.as_ref().unwrap_or(&Value::Null);
    let log = turn.log.display();
    let usage_error = |message: String| Outcome::Interrupted(Error::Usage(message));
    if let Some(status) = &transcript.server_trouble {
        return usage_error(format!(
            "Foreman's MCP server is {status} in Claude Code, so the stage was stopped; see {log}"
        ));
    }
    if let Some(answer) = answer_in(result) {
        return Outcome::Answered(answer);
    }
    if end == End::Cancelled {
        return Outcome::Interrupted(Error::cancelled());
    }
    if is_over_budget(result) {
        return Outcome::OverBudget;
    }
    if !transcript.started {
        if turn.session.resumed_at_usd.is_some() && result["is_error"] == true {
            return Outcome::SessionGone;
        }
        let cause = if stderr.is_empty() { "it printed none of Claude Code's events" } else { stderr };
        return usage_error(format!(
            "Claude Code did not start the {} stage: {cause} (see {log}); try `foreman doctor`",
            turn.stage.role
        ));
    }
    let said =
        result["result"].as_str().filter(|_| result["is_error"] == true).map(plain).unwrap_or_default();
    let unavailable = |what: &str| {
        Outcome::Unavailable(Outage {
            reason: format!("{what}. {said}").trim_end().into(),
            resets: transcript.limit_resets,
        })
    };
    let refused_request = matches!(result["api_error_status"].as_u64(), Some(400 | 413));
    match transcript.api_error.as_deref() {
        Some("authentication_failed") => usage_error(sign_in_refused()),
        Some("billing_error" | "model_not_found") => {
            usage_error(format!("Claude's API refused the stage: {said}"))
        }
        // The conversation itself is at fault, so the same request would fail again.
        Some("invalid_request" | "max_output_tokens") => Outcome::Silent(said),
        Some(_) if refused_request => Outcome::Silent(said),
        Some("rate_limit") => unavailable("Claude's usage limit is reached"),
        Some(_) => unavailable("Claude's API is not answering"),
        None => Outcome::Silent(match (end, result["subtype"].as_str()) {
            (End::TimedOut, _) => {
                let limit = turn.stage.config.session.minutes.duration();
                format!("it ran past its limit of {} s (session.minutes)", limit.as_secs_f64())
            }
            (_, Some("error_max_structured_output_retries")) => {
                "its answers never had the right shape".into()
            }
            (End::Exited(code), None) => {
                format!("Claude Code ended with code {code} and no result; see {log}")
            }
            _ => "it ended without an answer".into(),
        }),
    }
}
