//! Slack, by incoming webhook or by bot token.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wire::{Setback, post, shortened};

/// An edit is refused above 4,000.
const MOST_CHARACTERS: usize = 3800;
const PASSING_ERRORS: [&str; 4] = ["internal_error", "fatal_error", "service_unavailable", "request_timeout"];

/// A message that can be edited. `channel` is the one that Slack gave back, never a user's id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Posted {
    channel: String,
    ts: String,
}

/// Escaping disarms `<!channel>`, and `parse` a bare `@channel`.
fn message(text: &str) -> Value {
    let escaped_size = |c| if matches!(c, '&' | '<' | '>') { "&amp;".len() } else { char::len_utf16(c) };
    let text = shortened(text, MOST_CHARACTERS, escaped_size);
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({"text": text, "parse": "none", "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}

pub(super) async fn send_to_webhook(url: &str, text: &str) -> Result<(), Setback> {
    let answer = post(url.into(), None, message(text)).await?;
    serde_json::from_str(&answer).map_or(Ok(()), |answer| accepted(answer).map(drop))
}

pub(super) struct Bot<'a> {
    pub api: &'a str,
    pub token: &'a str,
}

impl Bot<'_> {
    /// Edits `earlier`, or posts anew if there is none or it can no longer be edited.
    pub async fn send(
        &self,
        target: &str,
        text: &str,
        earlier: Option<Posted>,
    ) -> Result<Option<Posted>, Setback> {
        let mut body = message(text);
        if let Some(earlier) = earlier {
            let mut edit = body.clone();
            (edit["channel"], edit["ts"]) = (json!(earlier.channel), json!(earlier.ts));
            match self.call("chat.update", edit).await {
                Err(Setback::Refused(_)) => {}
                other => return other.map(|_| Some(earlier)),
            }
        }
        body["channel"] = json!(target.trim_start_matches("user:").trim_start_matches("channel:"));
        Ok(serde_json::from_value(self.call("chat.postMessage", body).await?).ok())
    }

    async fn call(&self, method: &str, body: Value) -> Result<Value, Setback> {
        let url = format!("{}/{method}", self.api.trim_end_matches('/'));
        let answer = post(url, Some(self.token.into()), body).await?;
        accepted(
            serde_json::from_str(&answer)
                .map_err(|_| Setback::Outage("the answer was not Slack's".into()))?,
        )
    }
}

/// Slack reports most failures with status 200.
fn accepted(answer: Value) -> Result<Value, Setback> {
    match answer["error"].as_str().unwrap_or("no reason given") {
        _ if answer["ok"] != false => Ok(answer),
        "ratelimited" => Err(Setback::RateLimited(Duration::from_secs(1))),
        error if PASSING_ERRORS.contains(&error) => Err(Setback::Outage(error.into())),
        error => Err(Setback::Refused(error.into())),
    }
}
