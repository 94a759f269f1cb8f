//! One question to a model, outside any story: no tools, and no settings but the user's sign-in.

use std::path::Path;
use std::time::Duration;

use foreman_config::paths::UserDirs;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::outcome::{answer_in, is_over_budget, sign_in_refused};
use super::{Claude, settings, stream};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::process::{Command, End, Env, Kind, Launch, Output, Scope};
use crate::words::truncated;

/// Enough to be reminded of the answer's shape a few times.
const MOST_TURNS: &str = "4";

pub struct OneOff<'a> {
    pub system_prompt: &'a str,
    pub brief: &'a str,
    pub schema: &'a str,
    pub model: &'a str,
    pub budget_usd: Option<f64>,
    pub limit: Duration,
    /// The config's keys for those two limits, to name when one is hit.
    pub limit_keys: (&'a str, &'a str),
}

impl OneOff<'_> {
    /// Returns the answer, and its cost in dollars.
    pub async fn ask(
        &self,
        claude: &Claude,
        user: &UserDirs,
        root: &Path,
        cancel: &CancellationToken,
    ) -> Result<(Value, f64)> {
        let mut env = Env::default();
        settings::pin_common_variables(&mut env, claude);
        let mut own_settings = settings::with_sign_in(claude, &env);
        own_settings.insert("disableAllHooks".into(), true.into());
        // One name for each project, so that the next call replaces what a killed one left.
        let path = user
            .private()
            .join(format!("{}-one-off.json", files::short_hash(root.as_os_str().as_encoded_bytes())));
        let settings_file = tempfile::TempPath::try_from_path(&path).while_trying("use", &path)?;
        files::write(&settings_file, Value::from(own_settings).to_string())?;

        let mut command = Command::new(&claude.program);
        env.apply(&mut command);
        command
            .current_dir(root)
            .args(["-p", "--output-format", "json", "--permission-mode", "dontAsk"])
            .args(["--tools", "", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"])
            .args(["--system-prompt", self.system_prompt, "--json-schema", self.schema])
            .args(["--model", self.model, "--max-turns", MOST_TURNS])
            .args(["--no-session-persistence", "--settings"])
            .arg(&path);
        if let Some(budget) = self.budget_usd {
            command.args(["--max-budget-usd", &budget.to_string()]);
        }
        let (stdin, scope) = (self.brief.as_bytes(), &Scope::default());
        let launch = Launch { command, kind: Kind::Agent, stdin, limit: self.limit, scope, cancel };
        let output = launch.capture().await.while_trying("run", &claude.program)?;
        let result: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Ok((self.conclude(&result, &output)?, stream::usage_in(&result, 0.0).cost_usd))
    }

    fn conclude(&self, result: &Value, output: &Output) -> Result<Value> {
        if let Some(answer) = answer_in(result) {
            return Ok(answer);
        }
        let (cost_key, time_key) = self.limit_keys;
        let why = match output.end {
            End::Cancelled => return Err(Error::cancelled()),
            _ if result["api_error_status"] == 401 => sign_in_refused(),
            End::TimedOut => {
                format!("it ran past its limit of {} s; raise {time_key}", self.limit.as_secs_f64())
            }
            _ if is_over_budget(result) => {
                format!("it spent its budget; raise {cost_key}")
            }
            end if result.is_null() => format!("Claude Code {end}: {}", truncated(&output.stderr, 500)),
            _ => format!(
                "{}; try again later",
                truncated(result["result"].as_str().unwrap_or("it had no valid one"), 300)
            ),
        };
        Err(Error::Failed(format!("the model gave no answer: {why}")))
    }
}
