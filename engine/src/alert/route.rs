//! Where alerts go, from the environment and `notify`.

use std::path::Path;

use foreman_config::{Channel, Notify};
use serde_json::json;

use super::secrets::without_secrets;
use super::slack::Posted;
use super::wire::Setback;
use super::{command, discord, slack};
use crate::words::truncated;

pub(super) const WEBHOOK: &str = "FOREMAN_ALERT_WEBHOOK";
pub(super) const BOT_TOKEN: &str = "SLACK_BOT_TOKEN";

/// It holds a secret, so it has no `Debug`.
#[derive(Clone)]
pub(super) struct Route {
    pub way: Way,
    pub target: Option<String>,
}

#[derive(Clone)]
pub(super) enum Way {
    SlackWebhook(String),
    SlackBot { token: String, api: String },
    Discord(String),
    Command(Vec<String>),
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Route {
    /// `None` if nothing is set up. The error says what a half-made set-up lacks.
    pub fn of(notify: &Notify) -> Result<Option<Self>, String> {
        let configured = notify.target.as_ref().map(ToString::to_string);
        let target = variable("FOREMAN_ALERT_TARGET").or_else(|| variable("SLACK_TO")).or(configured);
        let (webhook, token) = (variable(WEBHOOK), variable(BOT_TOKEN).filter(|_| target.is_some()));
        let named = variable("FOREMAN_ALERT_CHANNEL").map(|name| {
            serde_json::from_value(json!(name.to_lowercase()))
                .map_err(|_| format!("FOREMAN_ALERT_CHANNEL is `{name}`; use slack, discord or command"))
        });
        let implied = match &webhook {
            Some(url) if url.contains("/api/webhooks/") || url.contains("discord.com/") => {
                Some(Channel::Discord)
            }
            _ if webhook.is_some() || token.is_some() => Some(Channel::Slack),
            _ => (!notify.command.is_empty()).then_some(Channel::Command),
        };
        let Some(channel) = named.transpose()?.or(notify.channel).or(implied) else { return Ok(None) };
        let words: Vec<_> = notify.command.iter().map(ToString::to_string).collect();
        let way = match (channel, token, webhook) {
            (Channel::Command, ..) if words.is_empty() => return Err("set notify.command".into()),
            // A channel with no secret of its own is the command's to reach.
            (Channel::Command, ..) | (_, None, None) if !words.is_empty() => {
                if puts_text_in_a_script(&words) {
                    return Err(
                        r#"notify.command has {message} in a shell script; use "$FOREMAN_ALERT_TEXT" there"#
                            .into(),
                    );
                }
                Way::Command(words)
            }
            (Channel::Slack, Some(token), _) => Way::SlackBot {
                token,
                api: variable("FOREMAN_SLACK_API").unwrap_or("https://slack.com/api".into()),
            },
            (_, _, Some(url)) if !url.starts_with("http://") && !url.starts_with("https://") => {
                return Err(format!("{WEBHOOK} must be an http or https URL"));
            }
            (Channel::Slack, _, Some(url)) => Way::SlackWebhook(url),
            (Channel::Discord, _, Some(url)) => Way::Discord(url),
            (Channel::Slack, ..) => {
                return Err(format!("set {WEBHOOK}, or {BOT_TOKEN} and FOREMAN_ALERT_TARGET"));
            }
            _ => return Err(format!("set {WEBHOOK}")),
        };
        Ok(Some(Self { way, target }))
    }

    /// Only a bot can edit `earlier`, or give back a message to edit later.
    pub async fn send(
        &self,
        root: &Path,
        target: Option<&str>,
        text: &str,
        earlier: Option<Posted>,
    ) -> Result<Option<Posted>, Setback> {
        let (target, text) = (target.or(self.target.as_deref()).unwrap_or_default(), &without_secrets(text));
        match &self.way {
            Way::SlackBot { token, api } => {
                return slack::Bot { api, token }.send(target, text, earlier).await;
            }
            Way::SlackWebhook(url) => slack::send_to_webhook(url, text).await?,
            Way::Discord(url) => discord::send(url, text).await?,
            Way::Command(words) => command::send(words, root, target, text).await?,
        }
        Ok(None)
    }

    pub fn describe(&self, setback: &Setback) -> String {
        let what = match setback {
            Setback::Outage(cause) => format!("failed: {cause}"),
            Setback::Refused(cause) | Setback::Gone(cause) => format!("refused: {cause}"),
            Setback::RateLimited(wait) => format!("asks for a pause of {} s", wait.as_secs_f64()),
        };
        truncated(&without_secrets(&format!("{} {what}", self.name())), 300)
    }

    /// Tells one way from another, and gives away nothing of either.
    pub fn way_fingerprint(&self) -> String {
        let own = match &self.way {
            Way::SlackWebhook(secret) | Way::Discord(secret) | Way::SlackBot { token: secret, .. } => secret,
            Way::Command(words) => &words.concat(),
        };
        crate::files::short_hash(format!("{} {own}", self.name()))
    }

    pub fn fingerprint(&self) -> String {
        format!("{} {}", self.way_fingerprint(), self.target.as_deref().unwrap_or_default())
    }

    pub fn name(&self) -> &'static str {
        match self.way {
            Way::SlackWebhook(_) => "the Slack webhook",
            Way::SlackBot { .. } => "the Slack bot",
            Way::Discord(_) => "the Discord webhook",
            Way::Command(_) => "notify.command",
        }
    }
}

/// As in `["sh", "-c", "echo {message}"]`, where a log's text would be run.
fn puts_text_in_a_script(words: &[String]) -> bool {
    let after_shell = words.iter().skip_while(|word| !word.ends_with("sh")).collect::<Vec<_>>();
    after_shell.array_windows().any(|[option, script]| {
        option.starts_with('-') && option.ends_with('c') && script.contains("{message}")
    })
}
