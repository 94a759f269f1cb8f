//! Reading the events that `claude -p --output-format stream-json` prints.

use std::collections::HashMap;
use std::time::Duration;

use foreman_config::{Engine, EngineName};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::process::Flow;

const SERVER: &str = "plugin:foreman:foreman";
/// A longer line is some tool's output, never an answer, and is skipped.
const LONGEST_LINE: usize = 8 << 20;
/// Claude Code may print its result and never exit.
const TIME_TO_EXIT: Duration = Duration::from_secs(2);

/// A longer wait is one that the API has asked for.
const LONGEST_RETRY_DELAY: Duration = Duration::from_mins(1);

/// Something that an agent is doing, for whoever is watching.
#[derive(Debug, Clone, PartialEq)]
pub enum Activity {
    Model(String),
    Doing(String),
    Denied(Denial),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub tool: String,
    /// The command, path or address.
    pub target: String,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The models that really answered, in order of first use.
    pub models: Vec<String>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// This run alone.
    pub cost_usd: f64,
    /// Claude Code's running total, which takes in the earlier runs of a resumed session.
    pub session_cost_usd: f64,
    pub seconds: f64,
    /// The outside engine that ran the stage in Claude's place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<EngineName>,
}

impl Usage {
    pub(crate) fn by_engine(self, engine: &Engine) -> Self {
        Self { engine: Some(engine.name), models: vec![engine.model.to_string()], ..self }
    }

    /// With those read from and written to the cache.
    pub(crate) fn tokens_in(&self) -> u64 {
        self.input_tokens + self.cache_read_tokens + self.cache_write_tokens
    }

    /// The models as people read them. An engine's is written as in the settings, `engine:model`.
    pub fn ran_on(&self) -> String {
        let engine = self.engine.map(|engine| format!("{}:", engine.name())).unwrap_or_default();
        engine + &self.models.join(", ")
    }
}

#[derive(Debug, Default)]
pub struct Transcript {
    most_retries: u64,
    line: Vec<u8>,
    skipping: bool,
    /// The tool and target of each call that has no result yet, by id.
    calls: HashMap<String, (String, String)>,
    models: Vec<String>,
    pub started: bool,
    /// The status of Foreman's server, if it is anything but connected.
    pub server_trouble: Option<String>,
    /// The API's last error, as Claude Code classed it. Never taken from anything that an agent wrote.
    pub api_error: Option<String>,
    /// When the usage limit ends, if the API has said.
    pub limit_resets: Option<Timestamp>,
    /// Files that Claude Code's own permissions would not let the agent write.
    pub refused_writes: Vec<String>,
    /// Whether a hook blocked a call without giving one of the guard's reasons.
    pub hook_failed: bool,
    pub result: Option<Value>,
}

impl Transcript {
    pub fn allowing(most_retries: u64) -> Self {
        Self { most_retries, ..Self::default() }
    }

    pub fn feed(&mut self, bytes: &[u8], watch: &mut impl FnMut(Activity)) -> Flow {
        let mut flow = Flow::Continue;
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.skipping |= self.line.len() + piece.len() > LONGEST_LINE;
            if !self.skipping {
                self.line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                if !std::mem::take(&mut self.skipping)
                    && let Ok(event) = serde_json::from_slice(&line)
                    && let Some(wait) = self.read(event, watch)
                {
                    flow = Flow::EndIn(wait);
                }
            }
        }
        flow
    }

    /// Returns how long the process may go on, once it has no reason to.
    fn read(&mut self, event: Value, watch: &mut impl FnMut(Activity)) -> Option<Duration> {
        match (text(&event["type"]), text(&event["subtype"])) {
            ("system", "init") => {
                self.started = true;
                watch(Activity::Model(text(&event["model"]).into()));
                let server = items(&event["mcp_servers"]).find(|server| server["name"] == SERVER);
                let status = server.map_or("missing", |server| text(&server["status"]));
                self.server_trouble = (status != "connected").then(|| status.into());
                return self.server_trouble.as_ref().map(|_| Duration::ZERO);
            }
            ("system", "api_retry") => {
                let error = text(&event["error"]);
                watch(Activity::Doing(format!("waiting to try the API again ({error})")));
                self.api_error = Some(error.into());
                let delay = Duration::from_millis(event["retry_delay_ms"].as_u64().unwrap_or(0));
                let asked = Timestamp::now().checked_add(delay).ok().filter(|_| delay > LONGEST_RETRY_DELAY);
                self.limit_resets =
                    moment(&event["usage_limit"]["resets_at"]).or(asked).or(self.limit_resets);
                // One retry lets Claude Code refresh a token. More would take minutes and change nothing.
                let most = if error == "authentication_failed" { 1 } else { self.most_retries };
                // Its watchdog would wait for ever, while the stage's time runs and no other stage knows.
                return (self.limit_resets.is_some() || event["attempt"].as_u64() > Some(most))
                    .then_some(Duration::ZERO);
            }
            ("system", "permission_denied") => {
                let call = self.calls.get(text(&event["tool_use_id"]));
                if let Some((tool, target)) = call.filter(|_| event["decision_reason_type"] != "hook") {
                    self.refused_writes
                        .extend(matches!(&**tool, "Write" | "Edit" | "NotebookEdit").then(|| target.clone()));
                    let reason = "Claude Code does not permit this in an unattended run".into();
                    watch(Activity::Denied(Denial { tool: tool.clone(), target: target.clone(), reason }));
                }
            }
            ("rate_limit_event", _) => {
                let limit = &event["rate_limit_info"];
                self.limit_resets = moment(&limit["resetsAt"]).filter(|_| limit["status"] == "rejected");
            }
            ("assistant", _) => self.read_reply(&event, watch),
            ("user", _) => self.read_tool_results(&event, watch),
            ("result", _) => {
                self.result = Some(event);
                return Some(TIME_TO_EXIT);
            }
            _ => {}
        }
        None
    }

    fn read_reply(&mut self, event: &Value, watch: &mut impl FnMut(Activity)) {
        self.api_error = event["error"].as_str().map(String::from);
        let model = text(&event["message"]["model"]);
        if !matches!(model, "" | "<synthetic>") && !self.models.iter().any(|known| known == model) {
            self.models.push(model.into());
            watch(Activity::Model(model.into()));
        }
        for call in items(&event["message"]["content"]).filter(|block| block["type"] == "tool_use") {
            let tool = text(&call["name"]).rsplit("__").next().unwrap_or_default();
            let keys = ["command", "file_path", "notebook_path", "pattern", "url"];
            let target = keys.iter().find_map(|key| call["input"][key].as_str()).unwrap_or_default();
            let target = &target[..target.floor_char_boundary(1000)];
            watch(Activity::Doing(if tool == "StructuredOutput" {
                "reporting".into()
            } else {
                format!("{tool} {target}")
            }));
            self.calls.insert(text(&call["id"]).into(), (tool.into(), target.into()));
        }
    }

    fn read_tool_results(&mut self, event: &Value, watch: &mut impl FnMut(Activity)) {
        for result in items(&event["message"]["content"]) {
            let Some((tool, target)) = self.calls.remove(text(&result["tool_use_id"])) else { continue };
            let content = text(&result["content"]);
            let reason = if result["is_error"] != true {
                None
            } else if content.starts_with("PreToolUse:") {
                let from_guard = content.find(foreman_hooks::DENIAL_PREFIX).map(|start| &content[start..]);
                self.hook_failed |= from_guard.is_none();
                from_guard.or(Some(content))
            } else {
                foreman_hooks::confine::refusal_hint(content).filter(|_| tool == "Bash")
            };
            if let Some(reason) = reason {
                watch(Activity::Denied(Denial { tool, target, reason: reason.trim().into() }));
            }
        }
    }

    pub fn usage(&self, cost_before: f64, elapsed: Duration) -> Usage {
        let usage = usage_in(self.result.as_ref().unwrap_or(&Value::Null), cost_before);
        Usage { models: self.models.clone(), seconds: elapsed.as_millis() as f64 / 1000.0, ..usage }
    }
}

/// `cost_before` is the session's total after its last run.
pub fn usage_in(result: &Value, cost_before: f64) -> Usage {
    let by_model =
        || result["model_usage_since_last_result"].as_object().into_iter().flat_map(|models| models.values());
    let tokens = |key: &str| by_model().filter_map(|usage| usage[key].as_u64()).sum();
    let this_run: f64 = by_model().filter_map(|usage| usage["costUSD"].as_f64()).sum();
    let session_cost_usd = result["total_cost_usd"].as_f64().unwrap_or(cost_before);
    Usage {
        input_tokens: tokens("inputTokens"),
        output_tokens: tokens("outputTokens"),
        cache_read_tokens: tokens("cacheReadInputTokens"),
        cache_write_tokens: tokens("cacheCreationInputTokens"),
        // The difference also covers a run that was killed before it could report.
        cost_usd: (session_cost_usd - cost_before).max(this_run).max(0.0),
        session_cost_usd,
        ..Usage::default()
    }
}

fn moment(value: &Value) -> Option<Timestamp> {
    value.as_i64().map_or_else(|| text(value).parse().ok(), |seconds| Timestamp::from_second(seconds).ok())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
