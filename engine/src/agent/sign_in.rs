//! The user's Claude Code: where it is, and how it is signed in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foreman_config::paths::{UserDirs, env_path};
use foreman_config::text::read_optional;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::process::{Command, Launch, Output};

const CARRIED_KEYS: [&str; 7] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "model",
];

/// Variables that say who pays, how the API is reached, and what may be sent elsewhere.
const CARRIED_VARIABLE_PARTS: [&str; 16] = [
    "ANTHROPIC_",
    "CLAUDE_CODE_USE_",
    "AUTH",
    "API_KEY_HELPER",
    "CLAUDE_CODE_CLIENT_",
    "AWS_",
    "GOOGLE_",
    "GCLOUD_",
    "CLOUD_ML_",
    "VERTEX_",
    "AZURE_",
    "PROXY",
    "CERT",
    "DISABLE_",
    "API_TIMEOUT",
    "CLAUDE_CODE_MAX_",
];

/// In the order that Claude Code prefers them. `apiKeyHelper` is a setting; the rest are variables.
const SIGN_INS: [(&str, &str); 7] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_VERTEX", "Google Vertex AI"),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"),
    ("ANTHROPIC_AUTH_TOKEN", "the token in ANTHROPIC_AUTH_TOKEN"),
    ("ANTHROPIC_API_KEY", "the API key in ANTHROPIC_API_KEY"),
    ("apiKeyHelper", "the API key from apiKeyHelper"),
    ("CLAUDE_CODE_OAUTH_TOKEN", "the subscription token in CLAUDE_CODE_OAUTH_TOKEN"),
];

pub const HOW_TO_SIGN_IN: &str = "run `claude auth login`, or set ANTHROPIC_API_KEY";

#[derive(Debug, Clone)]
pub struct Claude {
    pub program: PathBuf,
    /// The user's settings that a stage needs even when it leaves the rest out.
    pub carried: Map<String, Value>,
    pub carried_env: Map<String, Value>,
}

impl Claude {
    pub fn program() -> Result<PathBuf> {
        let named = env_path("FOREMAN_CLAUDE").unwrap_or("claude".into());
        which::which(&named).ok().and_then(|found| std::path::absolute(found).ok()).ok_or_else(|| {
            Error::Usage(format!(
                "cannot find Claude Code (`{}`); install it with `npm install -g @anthropic-ai/claude-code`, \
                 or set FOREMAN_CLAUDE to its path",
                named.display()
            ))
        })
    }

    /// Runs one of Claude Code's own subcommands, none of which asks a model.
    pub(crate) async fn ask(arguments: &[&str], dir: &Path) -> Result<Output> {
        let program = Self::program()?;
        let mut command = Command::new(&program);
        command.args(arguments).current_dir(dir);
        let output = Launch::tool(command, &[], Duration::from_secs(30)).capture().await;
        output.map_err(|error| Error::Usage(format!("cannot run {}: {error}", program.display())))
    }

    pub fn find(user: &UserDirs, root: &Path) -> Result<Self> {
        let mut claude = Self { program: Self::program()?, carried: Map::new(), carried_env: Map::new() };
        for file in [user.claude.join("settings.json"), root.join(".claude/settings.local.json")] {
            let Some(text) = read_optional(&file)?.filter(|text| !text.trim().is_empty()) else { continue };
            // Claude Code would skip the file in silence, and some other sign-in might pay.
            let settings: Value = serde_json::from_str(&text).map_err(|error| {
                Error::Usage(format!("{} is not valid JSON: {error}; correct it", file.display()))
            })?;
            let keys = CARRIED_KEYS.iter().filter(|key| settings[**key].is_string());
            claude.carried.extend(keys.map(|key| (key.to_string(), settings[*key].clone())));
            for (name, value) in settings["env"].as_object().into_iter().flatten() {
                if CARRIED_VARIABLE_PARTS.iter().any(|part| name.to_uppercase().contains(part)) {
                    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
                    claude.carried_env.insert(name.clone(), text.into());
                }
            }
        }
        Ok(claude)
    }

    /// One that is switched off counts as unset.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.written_setting(name).filter(|value| !matches!(&**value, "" | "0" | "false"))
    }

    pub(super) fn written_setting(&self, name: &str) -> Option<String> {
        let carried = self.carried_env.get(name).or(self.carried.get(name)).and_then(Value::as_str);
        carried.map(String::from).or_else(|| std::env::var(name).ok())
    }

    /// Which sign-in pays. Claude Code is asked only when no key is in sight, since that takes a while.
    pub async fn sign_in(&self, root: &Path) -> Result<String> {
        if let Some((_, described)) = SIGN_INS.iter().find(|(name, _)| self.setting(name).is_some()) {
            return Ok(described.to_string());
        }
        let output = Self::ask(&["auth", "status"], root).await?;
        let program = self.program.display();
        let status: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        match status["loggedIn"].as_bool() {
            Some(true) => {
                let details =
                    ["authMethod", "subscriptionType", "email"].iter().filter_map(|key| status[key].as_str());
                Ok(format!("your Claude Code sign-in ({})", details.collect::<Vec<_>>().join(", ")))
            }
            Some(false) => Err(Error::Usage(format!("Claude Code is not signed in; {HOW_TO_SIGN_IN}"))),

            None => Err(Error::Usage(format!(
                "`{program} auth status` gave no answer; update Claude Code. {}",
                output.stderr
            ))),
        }
    }
}
