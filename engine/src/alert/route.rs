//! Where alerts go, from the environment and `notify`.

use std::path::Path;

use foreman_config::{Channel, Notify};
use serde_json::json;

use super::slack::Posted;
use super::wire::Undone;
use super::{command, discord, slack};
use crate::words::truncated;

const WEBHOOK: &str = "FOREMAN_ALERT_WEBHOOK";
const BOT_TOKEN: &str = "SLACK_BOT_TOKEN";
pub const SECRET_VARIABLES: [&str; 2] = [WEBHOOK, BOT_TOKEN];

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

fn variable(name: &str) -> Option<String> {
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
        let way = match (channel, token, webhook) {
            (Channel::Command, ..) if notify.command.is_empty() => return Err("set notify.command".into()),
            (Channel::Command, ..) => Way::Command(notify.command.iter().map(ToString::to_string).collect()),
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
            (Channel::Discord, ..) => return Err(format!("set {WEBHOOK}")),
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
    ) -> Result<Option<Posted>, Undone> {
        let target = target.or(self.target.as_deref()).unwrap_or_default();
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

    pub fn describe(&self, undone: &Undone) -> String {
        let what = match undone {
            Undone::Outage(cause) => format!("failed: {cause}"),
            Undone::Refused(cause) | Undone::Gone(cause) => format!("refused: {cause}"),
            Undone::RateLimited(wait) => format!("asks for a pause of {} s", wait.as_secs_f64()),
        };
        truncated(&without_secrets(&format!("{} {what}", self.name())), 300)
    }

    /// Tells one route from another, and gives away nothing of either.
    pub fn fingerprint(&self) -> String {
        let own = match &self.way {
            Way::SlackWebhook(secret) | Way::Discord(secret) | Way::SlackBot { token: secret, .. } => secret,
            Way::Command(words) => &words.concat(),
        };
        crate::files::short_hash(format!("{} {own} {:?}", self.name(), self.target))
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

/// A log or a server's complaint may quote one. Of a webhook, the path alone is enough to use it.
pub(super) fn without_secrets(text: &str) -> String {
    let names =
        std::env::vars_os().map(|(name, _)| name).filter(|name| foreman_hooks::secrets::is_secret(name));
    let values = names.filter_map(|name| variable(name.to_str()?));
    let path = variable(WEBHOOK).and_then(|url| Some(url.splitn(4, '/').nth(3)?.to_owned()));
    let secrets = values.chain(path).filter(|secret| secret.len() >= 8);
    secrets.fold(text.to_owned(), |text, secret| text.replace(&secret, "[secret]"))
}
