//! Deciding whether what an engine printed is a verdict.

use foreman_config::parse_jsonc;
use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use super::{findings, quota};
use crate::agent::Usage;
use crate::agent::answers::{Finding, Review, schema};
use crate::process::End;

const LONGEST_REASON: usize = 400;
pub const OVER_TIME: &str = "it ran over time; raise the engine's `minutes`";

/// An engine's output, in terms that all engines share.
#[derive(Debug, Default)]
pub struct Said {
    /// The CLI's own parse of the answer.
    pub structured: Option<Value>,
    /// The model's last message.
    pub text: String,
    /// Why the turn does not count, whatever the answer and the exit code.
    pub failure: Option<String>,
    /// The CLI's errors. Never the model's words, since a review can discuss quotas.
    pub errors: String,
    pub usage: Usage,
}

#[derive(Debug, PartialEq)]
pub enum NoVerdict {
    OutOfQuota(String),
    Other(String),
}

impl Said {
    pub fn verdict(&self, end: End) -> Result<Review, NoVerdict> {
        let verdict = match (end, &self.failure) {
            (End::TimedOut, _) => Err(OVER_TIME.into()),
            (End::Dismissed, _) => Err("it is not signed in; run it once in a terminal and sign in".into()),
            (_, Some(failure)) => Err(failure.clone()),
            (End::Exited(0), None) => self.structured.as_ref().map_or_else(|| find_in(&self.text), validate),
            (End::Exited(code), None) => Err(format!("it ended with code {code}")),
            (End::Cancelled, None) => Err("it was stopped".into()),
        };
        verdict.map_err(|why| match (quota::notice_in(&self.errors), self.errors.trim().lines().next()) {
            (Some(notice), _) => NoVerdict::OutOfQuota(brief(notice)),
            (None, Some(error)) => NoVerdict::Other(brief(&format!("{why}: {error}"))),
            (None, None) => NoVerdict::Other(brief(&why)),
        })
    }
}

/// A program's words as one line of a message.
pub fn brief(text: &str) -> String {
    crate::words::truncated(text, LONGEST_REASON)
}

/// The outermost JSON objects in a text, whatever lies between them.
pub fn objects_in(mut text: &str) -> impl Iterator<Item = Value> {
    std::iter::from_fn(move || {
        loop {
            text = &text[text.find('{')?..];
            let mut values = serde_json::Deserializer::from_str(text).into_iter();
            if let Some(Ok(object)) = values.next() {
                text = &text[values.byte_offset()..];
                return Some(object);
            }
            text = &text[1..];
        }
    })
}

/// The failure of an engine whose output lacks the event that ends a turn.
pub fn unfinished(stdout: &str) -> String {
    match objects_in(stdout).next() {
        _ if stdout.trim().is_empty() => "it printed nothing",
        None => "it printed no JSON",
        Some(_) => "it printed no result",
    }
    .into()
}

/// The last verdict counts, except that an approval, which may be a quotation, never outweighs a send-back.
fn find_in(text: &str) -> Result<Review, String> {
    let is_verdict = |object: &Value| object.get("approved").or(object.get("findings")).is_some();
    // Where a text has only one object, a trailing comma or a comment leaves no doubt of what it says.
    let braces = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
    let only = braces.and_then(|braces| parse_jsonc(braces).ok());
    let objects = only.map_or_else(|| objects_in(text).collect(), |only| vec![only]);
    let mut verdicts: Vec<_> = objects.iter().filter(|object| is_verdict(object)).map(validate).collect();
    let is_sent_back =
        |verdict: &Result<Review, String>| verdict.as_ref().is_ok_and(|review| !review.approved);
    // Nor does it outweigh a verdict that cannot be read, which may have been one.
    let weightiest = verdicts.iter().rposition(is_sent_back).or(verdicts.iter().position(Result::is_err));
    match weightiest {
        Some(position) => verdicts.swap_remove(position),
        None if !verdicts.is_empty() && text.matches("\"approved\"").count() > verdicts.len() => {
            Err("it gave a verdict that is not valid JSON".into())
        }
        None => verdicts.pop().unwrap_or_else(|| Err("it gave no verdict".into())),
    }
}

fn validate(answer: &Value) -> Result<Review, String> {
    let wrong_shape = |cause: String| format!("its verdict has the wrong shape: {cause}");
    let review = Review {
        approved: answer["approved"]
            .as_bool()
            .ok_or_else(|| wrong_shape("`approved` is not true or false".into()))?,
        findings: findings::read_list(&answer["findings"]).map_err(wrong_shape)?,
        checked: answer["checked"].as_str().unwrap_or_default().into(),
    };
    // This is how a model says that it could not review. With no finding, it would pass as approval.
    if !review.approved && review.findings.is_empty() {
        return Err(format!("it neither approved nor gave a finding. {}", review.checked));
    }
    Ok(Review { approved: !review.findings.iter().any(Finding::stops), ..review })
}

/// The verdict's schema with every property required and no other allowed, as strict providers demand.
pub fn strict_schema() -> String {
    let mut tighten = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("default");
        if let Some(properties) = schema.get("properties").and_then(Value::as_object) {
            let names = json!(properties.keys().collect::<Vec<_>>());
            schema.insert("required".into(), names);
            schema.insert("additionalProperties".into(), json!(false));
        }
    });
    let mut strict: Schema = serde_json::from_str(&schema::<Review>()).unwrap_or_default();
    tighten.transform(&mut strict);
    strict.as_value().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_approval_never_stands_in_for_a_verdict_that_cannot_be_read() {
        let approval = r#"{"approved": true, "findings": []}"#;
        assert!(find_in(&format!("Here: {approval}")).is_ok_and(|review| review.approved));
        for broken in [
            r#"{"approved": false, "findings": [{"severity": "critical"}]}"#,
            r#"{"approved": false, "findings": [{"sev"#,
        ] {
            assert!(find_in(&format!("{broken} A clean one is {approval}")).is_err(), "{broken}");
            assert!(find_in(&format!("A clean one is {approval}. Mine: {broken}")).is_err(), "{broken}");
        }
    }
}
