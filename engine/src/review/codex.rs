//! OpenAI's Codex CLI, `codex`.

use std::path::Path;

use foreman_config::Engine;

use super::Cli;
use super::answer::{Said, objects_in, unfinished};
use crate::agent::Usage;
use crate::process::Command;

pub struct Codex;

impl Cli for Codex {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn tool_advice(&self) -> &'static str {
        "You may run commands that only read. Builds and tests cannot run here."
    }

    /// The user's config is kept, since it may name the provider. Their rules are not, since a rule can
    /// let a command out of the sandbox.
    fn prepare(&self, command: &mut Command, engine: &Engine, schema: &Path, prompt: String) -> String {
        command
            .args(["exec", "--sandbox", "read-only", "--ephemeral", "--ignore-rules", "--json"])
            .args(["--color", "never", "--model", &engine.model, "--output-schema"])
            .arg(schema)
            .arg("-");
        prompt
    }

    fn read(&self, stdout: &str, stderr: &str) -> Said {
        let mut said = Said { failure: Some(unfinished(stdout)), ..Said::default() };
        for event in objects_in(stdout) {
            let text = |path| event.pointer(path).and_then(|text| text.as_str()).unwrap_or_default();
            let tokens = |key: &str| event["usage"][key].as_u64().unwrap_or(0);
            match text("/type") {
                // Progress notes are forced into the schema too, so only the last message is the answer.
                "item.completed" if text("/item/type") == "agent_message" => {
                    said.text = text("/item/text").into()
                }
                "error" => said.errors = text("/message").into(),
                "turn.failed" => {
                    (said.failure, said.errors) =
                        (Some("its turn failed".into()), text("/error/message").into());
                }
                "turn.completed" => {
                    (said.failure, said.errors) = (None, String::new());
                    said.usage = Usage {
                        input_tokens: tokens("input_tokens").saturating_sub(tokens("cached_input_tokens")),
                        output_tokens: tokens("output_tokens"),
                        cache_read_tokens: tokens("cached_input_tokens"),
                        ..Usage::default()
                    };
                }
                _ => {}
            }
        }
        // It warns on stderr even when all is well.
        if said.failure.is_some() && said.errors.is_empty() {
            said.errors =
                stderr.lines().filter(|line| !line.starts_with("WARNING")).collect::<Vec<_>>().join("\n");
        }
        said
    }
}
