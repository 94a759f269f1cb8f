//! Environment variables that must not reach agents' commands, checks or logs.

use std::ffi::OsStr;

const SECRETS: [&str; 9] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_AWS_API_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "FOREMAN_ALERT_WEBHOOK",
    "SLACK_BOT_TOKEN",
];

pub fn is_secret(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| {
        let names_a_secret = ["_TOKEN", "_API_KEY", "_PASSPHRASE"].iter().any(|end| name.ends_with(end));
        SECRETS.contains(&name) || name.starts_with("CLAUDE_") && names_a_secret
    })
}
