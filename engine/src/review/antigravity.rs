//! The Antigravity CLI, `agy`. Its exit code 0 means only that the turn ended.

use std::path::Path;
use std::time::Duration;

use foreman_config::Engine;
use serde_json::{Value, json};

use super::answer::{OVER_TIME, Said, objects_in, unfinished};
use super::{Cli, minutes};
use crate::agent::Usage;
use crate::process::Command;

pub struct Antigravity;

impl Cli for Antigravity {
    fn program(&self) -> &'static str {
        "agy"
    }

    fn tool_advice(&self) -> &'static str {
        "Use your tools for reading and searching files. Run no shell command: it would be denied, \
         and that voids the review."
    }

    /// An argument cannot hold more than 128 KiB, so the prompt goes to stdin as a stream of one turn.
    fn prepare(&self, command: &mut Command, engine: &Engine, schema: &Path, prompt: String) -> String {
        command
            .args(["-p", "", "--input-format", "stream-json", "--output-format", "stream-json"])
            .args(["--mode", "plan", "--model", &engine.model])
            .args(["--print-timeout", &format!("{}m", minutes(engine)), "--json-schema"])
            .arg(schema)
            .env("AGY_CLI_DISABLE_AUTO_UPDATE", "true");
        format!("{}\n", json!({"event": "user", "message": {"content": prompt}}))
    }

    /// It has a timeout of its own, which it sometimes ignores.
    fn overtime(&self) -> Duration {
        Duration::from_secs(15)
    }

    fn waits_for_sign_in(&self, stderr: &[u8]) -> bool {
        memchr::memmem::find(stderr, b"Please visit the URL to log in").is_some()
    }

    fn read(&self, stdout: &str, stderr: &str) -> Said {
        let envelopes = objects_in(stdout).filter_map(|mut object| match object["event"].as_str() {
            Some("result") => Some(object["result"].take()),
            Some(_) => None,
            None => object.get("status").is_some().then_some(object),
        });
        let Some(envelope) = envelopes.last() else {
            return Said { failure: Some(unfinished(stdout)), errors: stderr.into(), ..Said::default() };
        };
        let tokens = |key: &str| envelope["usage"][key].as_u64().unwrap_or(0);
        Said {
            structured: envelope.get("structured_output").filter(|answer| !answer.is_null()).cloned(),
            text: envelope["response"].as_str().unwrap_or_default().into(),
            failure: failure(&envelope, stderr),
            errors: format!("{}\n{stderr}", envelope["error"].as_str().unwrap_or_default()),
            usage: Usage {
                input_tokens: tokens("input_tokens"),
                output_tokens: tokens("output_tokens"),
                cache_read_tokens: tokens("cache_read_tokens"),
                ..Usage::default()
            },
        }
    }
}

fn failure(envelope: &Value, stderr: &str) -> Option<String> {
    let text = |key: &str| envelope[key].as_str().filter(|text| !text.is_empty());
    if text("finished_reason") == Some("print_timeout") || stderr.contains("print timeout after") {
        return Some(OVER_TIME.into());
    }
    if text("status") != Some("SUCCESS") {
        return Some(format!("its status is {}", text("status").unwrap_or("missing")));
    }
    if let Some(denied) = envelope["denied_actions"].get(0) {
        return Some(format!("it was denied a tool ({})", denied["action"].as_str().unwrap_or("unnamed")));
    }
    if stderr.contains("auto-denied") {
        return Some("it was denied a tool".into());
    }
    let cut_short = text("finished_reason").or(text("error").map(|_| "error"));
    cut_short.map(|reason| format!("its turn was cut short ({reason})"))
}
