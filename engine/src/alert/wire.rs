//! What the ways of alerting share: how a delivery fails, and posting JSON.

use std::time::Duration;

use serde_json::Value;

use crate::http;

pub(super) const LONGEST_WAIT: Duration = Duration::from_hours(1);

/// Why an alert was not delivered.
pub(super) enum Setback {
    /// Worth another try.
    Outage(String),
    RateLimited(Duration),
    /// The same request would be refused again.
    Refused(String),
    /// As a refusal, of every request: the address must not be used again.
    Gone(String),
}

/// The body of a successful answer.
pub(super) async fn post(url: String, token: Option<String>, body: Value) -> Result<String, Setback> {
    let sent = http::request(move |agent| {
        let mut request = agent.post(url).config().max_redirects(0).build();
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let mut answer = request.content_type("application/json; charset=utf-8").send(body.to_string())?;
        let wait =
            answer.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse::<f64>().ok());
        let text = answer.body_mut().with_config().limit(1 << 20).read_to_string().unwrap_or_default();
        Ok::<_, ureq::Error>((answer.status().as_u16(), wait, text))
    });
    let sent = sent.await.map_err(|error| Setback::Outage(error.to_string()))?;
    let (status, wait, text) = sent.map_err(|error| Setback::Outage(error.to_string()))?;
    let complaint = || format!("HTTP {status}: {text}");
    match status {
        200..300 => Ok(text),
        429 => {
            let in_body =
                serde_json::from_str::<Value>(&text).ok().and_then(|body| body["retry_after"].as_f64());
            let seconds =
                in_body.into_iter().chain(wait).reduce(f64::max).filter(|seconds| seconds.is_finite());
            Err(Setback::RateLimited(Duration::from_secs_f64(
                seconds.unwrap_or(1.0).clamp(0.1, LONGEST_WAIT.as_secs_f64()),
            )))
        }
        404 | 410 => Err(Setback::Gone(complaint())),
        408 | 500.. => Err(Setback::Outage(complaint())),
        _ => Err(Setback::Refused(complaint())),
    }
}

/// At most `most` by `size`, which says what a character counts for. The middle goes: an alert's
/// first line says what happened, and a log's last lines why.
pub(super) fn shortened(text: &str, most: usize, size: impl Fn(char) -> usize) -> String {
    const GAP: &str = "\n…\n";
    if text.chars().map(&size).sum::<usize>() <= most {
        return text.into();
    }
    let half = (most - GAP.len()) / 2;
    let fitting = |chars: &mut dyn Iterator<Item = char>| {
        let mut used = 0;
        let fits = |c: &char| {
            used += size(*c);
            used <= half
        };
        chars.take_while(fits).map(char::len_utf8).sum::<usize>()
    };
    let (start, end) = (fitting(&mut text.chars()), fitting(&mut text.chars().rev()));
    [&text[..start], GAP, &text[text.len() - end..]].concat()
}

/// Breaks up what a chat service would take for a mention, with a space of no width.
pub(super) fn without_mentions(text: &str) -> String {
    let marks = ["@everyone", "@channel", "@here", "<!", "<@"];
    marks
        .iter()
        .fold(text.into(), |text, mark| text.replace(mark, &[&mark[..1], "\u{200b}", &mark[1..]].concat()))
}
