//! What the model says, and its form on the wire.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Reply {
    content: Content,
    output_tokens: u64,
}

#[derive(Debug, Clone)]
enum Content {
    Text(String),
    Tool(String, Value),
    Error(StatusCode),
    UsageLimit { resets_at: u64 },
}

impl Reply {
    fn new(content: Content) -> Self {
        Self { content, output_tokens: 20 }
    }

    pub fn text(text: &str) -> Self {
        Self::new(Content::Text(text.into()))
    }

    pub fn tool(name: &str, input: Value) -> Self {
        Self::new(Content::Tool(name.into(), input))
    }

    pub fn bash(command: &str) -> Self {
        Self::tool("Bash", json!({"command": command}))
    }

    pub fn write(path: &str, content: &str) -> Self {
        Self::tool("Write", json!({"file_path": path, "content": content}))
    }

    /// A call of Foreman's `checks` tool.
    pub fn checks(arguments: Value) -> Self {
        Self::tool("mcp__plugin_foreman_foreman__checks", arguments)
    }

    /// The structured answer that ends a stage.
    pub fn answer(answer: Value) -> Self {
        Self::tool("StructuredOutput", answer)
    }

    pub fn error(status: u16) -> Self {
        Self::new(Content::Error(StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)))
    }

    /// `resets_at` is in seconds since 1970.
    pub fn usage_limit(resets_at: u64) -> Self {
        Self::new(Content::UsageLimit { resets_at })
    }

    /// Claims this many output tokens, from which Claude Code works out a cost.
    pub fn costing(self, output_tokens: u64) -> Self {
        Self { output_tokens, ..self }
    }

    pub(crate) fn into_response(self, model: &str, serial: usize) -> Response {
        let (block, delta, stop_reason) = match self.content {
            Content::Text(text) => {
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
            }
            Content::Tool(name, input) => (
                json!({"type": "tool_use", "id": format!("toolu_{serial:024}"), "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            ),
            Content::Error(status) => return error_response(status),
            Content::UsageLimit { resets_at } => {
                let headers = [
                    ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
                    ("anthropic-ratelimit-unified-representative-claim", "five_hour".into()),
                    ("anthropic-ratelimit-unified-reset", resets_at.to_string()),
                ];
                return (headers, error_response(StatusCode::TOO_MANY_REQUESTS)).into_response();
            }
        };
        let events = [
            json!({"type": "message_start", "message": {
                "id": format!("msg_{serial:024}"), "type": "message", "role": "assistant", "model": model,
                "content": [], "stop_reason": null, "usage": {"input_tokens": 100, "output_tokens": 1}}}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason},
                "usage": {"output_tokens": self.output_tokens}}),
            json!({"type": "message_stop"}),
        ];
        let frame = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
        };
        ([(header::CONTENT_TYPE, "text/event-stream")], events.iter().map(frame).collect::<String>())
            .into_response()
    }
}

fn error_response(status: StatusCode) -> Response {
    let kind = match status.as_u16() {
        400 => "invalid_request_error",
        401 => "authentication_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    (status, Json(json!({"type": "error", "error": {"type": kind, "message": "scripted error"}})))
        .into_response()
}
