//! What Claude Code sent, read in terms of Foreman's briefs.

use axum::http::HeaderMap;
use serde_json::Value;

const BRIEF_START: &str = "# Foreman brief: ";

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub path: String,
    pub api_key: String,
    pub body: Value,
    /// The latest brief in the conversation. This and the next three are empty if there is none.
    pub brief: String,
    pub story: String,
    pub role: String,
    pub round: u32,
    /// How many replies the model has given since that brief.
    pub turn: usize,
    /// The tool results since that brief, oldest first.
    pub results: Vec<String>,
}

impl Request {
    pub(crate) fn new(path: &str, headers: &HeaderMap, body: Value) -> Self {
        let api_key = headers.get("x-api-key").and_then(|key| key.to_str().ok()).unwrap_or_default();
        let mut request = Self { path: path.into(), api_key: api_key.into(), ..Self::default() };
        for message in items(&body["messages"]) {
            request.turn += usize::from(message["role"] == "assistant");
            for block in items(&message["content"]) {
                if block["type"] == "tool_result" {
                    request.results.push(text(&block["content"]));
                } else if message["role"] == "user" && text(block).starts_with(BRIEF_START) {
                    (request.brief, request.turn, request.results) = (text(block), 0, Vec::new());
                }
            }
        }
        let first_line = request.brief.lines().next().and_then(|line| line.strip_prefix(BRIEF_START));
        if let [round, role, story] = first_line.unwrap_or_default().rsplitn(3, ", ").collect::<Vec<_>>()[..]
        {
            request.round = round.trim_start_matches("round ").parse().unwrap_or(0);
            (request.story, request.role) = (story.into(), role.into());
        }
        Self { body, ..request }
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    pub fn system(&self) -> String {
        text(&self.body["system"])
    }

    pub fn tools(&self) -> Vec<&str> {
        items(&self.body["tools"]).iter().filter_map(|tool| tool["name"].as_str()).collect()
    }
}

/// The API takes a list of blocks or a bare string in the same places.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn text(value: &Value) -> String {
    let texts = items(value).iter().filter_map(|block| block.as_str().or(block["text"].as_str()));
    texts.collect::<Vec<_>>().join("\n")
}
