//! A stage: one `claude -p` process that takes a brief and gives a typed answer.

pub mod answers;
mod definition;
mod lost_cost;
mod one_off;
pub(crate) mod plugin;
mod settings;
mod sign_in;
mod stream;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foreman_config::paths::UserDirs;
use foreman_config::{Config, Role, Stage, WORKER};
use indexmap::IndexMap;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::output::{CappedLog, plain};
use crate::process::{Command, End, Flow, Kind, Launch, Stream};
use crate::programs::Programs;
use crate::worktree::Worktree;

pub use definition::Agent;
pub use lost_cost::unreported_usage;
pub(crate) use one_off::OneOff;
pub use settings::is_protected;
pub use sign_in::Claude;
use stream::Transcript;
pub use stream::{Activity, Denial, Usage};

/// All that one story's stages share.
pub struct Crew {
    pub claude: Claude,
    plugin: PathBuf,
    private: PathBuf,
    /// By role. A builder whose agent is missing has the error instead, for when it is picked.
    definitions: IndexMap<String, Result<definition::Definition, String>>,
}

#[derive(Debug, Clone)]
pub struct Session {
    pub id: String,
    /// The session's cost so far, if this run continues it.
    pub resumed_at_usd: Option<f64>,
}

pub struct Task<'a> {
    pub stage: &'a Stage,
    pub worktree: &'a Worktree,
    pub brief: &'a str,
    pub schema: &'a str,
    pub session: &'a Session,
    pub budget_usd: Option<f64>,
    pub log: &'a Path,
}

#[derive(Debug)]
pub enum Outcome {
    Answered(Value),
    /// It ran, and gave no answer.
    Silent(String),
    OverBudget,
    /// The session to resume no longer exists, so nothing ran.
    SessionGone,
    /// A usage limit or an outage.
    Unavailable(Outage),
    /// It was ended for printing nothing for too long.
    Stalled(String),
    /// Cut short through no fault of the agent's.
    Interrupted(Error),
}

#[derive(Debug)]
pub struct Outage {
    pub reason: String,
    pub resets: Option<Timestamp>,
}

pub struct Finished {
    pub outcome: Outcome,
    pub usage: Usage,
    /// Files in the worktree that Claude Code would not let the agent write.
    pub refused_writes: Vec<String>,
}

/// The model that Foreman asks for. With none, Claude Code uses the user's default.
pub fn model_for<'a>(role: Role, config: &'a Config) -> Option<&'a str> {
    role.model.map(|model| model.name()).or(config.session.model.as_deref())
}

impl Crew {
    pub fn assemble(
        claude: Claude,
        user: &UserDirs,
        config: &Config,
        agents: &IndexMap<String, Agent>,
    ) -> Result<Self> {
        let agent_of =
            |role: Role| agents.get(role.name).cloned().unwrap_or(Agent::Missing(role.agent.into()));
        Self::of(claude, user, config, config.roles.all().map(|role| (role, agent_of(role))))
    }

    pub fn for_worker(claude: Claude, user: &UserDirs, config: &Config) -> Result<Self> {
        let agent = Agent::Pack {
            name: WORKER.into(),
            text: plugin::embedded("tasks/worker.md").unwrap_or_default(),
        };
        Self::of(claude, user, config, [(Role::WORKER, agent)].into_iter())
    }

    fn of<'a>(
        claude: Claude,
        user: &UserDirs,
        config: &Config,
        agents: impl Iterator<Item = (Role<'a>, Agent)>,
    ) -> Result<Self> {
        let servers = config.session.mcp_servers.keys().map(|server| format!("mcp__{server}__*"));
        let extra_tools: Vec<_> =
            config.session.extra_tools.iter().map(|tool| tool.to_string()).chain(servers).collect();
        let mut definitions = IndexMap::new();
        for (role, agent) in agents {
            let definition = match agent.define(role, &extra_tools) {
                Err(error) if role.kind != foreman_config::RoleKind::Builder => return Err(error),
                other => other.map_err(|error| error.to_string()),
            };
            definitions.insert(role.name.to_owned(), definition);
        }
        let files = definitions.values().flatten().filter_map(|definition| definition.file.clone());
        let plugin = plugin::unpack_for_stages(&user.state.join("plugins"), &Programs::find()?, files)?;
        Ok(Self { claude, plugin, private: user.private(), definitions })
    }

    pub async fn run(
        &self,
        task: Task<'_>,
        cancel: &CancellationToken,
        mut watch: impl FnMut(Activity),
    ) -> Result<Finished> {
        let Task { stage, worktree, .. } = task;
        let slot = files::short_hash(worktree.slot.notes.as_os_str().as_encoded_bytes());
        let private_file = |kind: &str| {
            let path = self.private.join(format!("{slot}-{}-{kind}.json", stage.role));
            tempfile::TempPath::try_from_path(&path).while_trying("use", &path)
        };
        let (settings, servers) = (private_file("settings")?, private_file("servers")?);
        let command = self.command(&task, &settings, &servers)?;

        files::private_dir(task.log.parent().unwrap_or(task.log))?;
        let mut log = CappedLog::create(task.log).while_trying("create", task.log)?;
        let (mut transcript, mut stderr, mut lost_guard) =
            (Transcript::allowing(settings::most_retries(&self.claude)), Vec::new(), None);
        let last_output = Mutex::new(Instant::now());
        let read = |stream, bytes: &[u8]| {
            *last_output.lock() = Instant::now();
            // The log is for people. Losing it is no reason to lose the agent's work.
            let _ = log.write(bytes);
            if stream == Stream::Out {
                let flow = transcript.feed(bytes, &mut watch);
                // With its guard gone, every call would be blocked and the agent would only spend.
                if std::mem::take(&mut transcript.hook_failed) && lost_guard.is_none() {
                    lost_guard = Programs::find().err();
                }
                return if lost_guard.is_some() { Flow::EndIn(Duration::ZERO) } else { flow };
            }
            stderr.extend(bytes.iter().take(2000_usize.saturating_sub(stderr.len())));
            Flow::Continue
        };
        let (limit, scope) = (stage.config.session.minutes.duration(), &worktree.slot.scope());
        let (patience, own_cancel) = (stage.config.session.silent_minutes.duration(), &cancel.child_token());
        let launch = Launch {
            command,
            kind: Kind::Agent,
            stdin: task.brief.as_bytes(),
            limit,
            scope,
            cancel: own_cancel,
        };
        let started = Instant::now();
        let end = tokio::select! {
            end = launch.run(read) => end.while_trying("run", &self.claude.program)?,
            never = cancel_on_silence(&last_output, patience, own_cancel) => never,
        };
        let has_stalled = end == End::Cancelled && !cancel.is_cancelled();
        let _ = log.finish();

        let inside = |file: &String| {
            Some(
                worktree
                    .dir()
                    .join(file)
                    .strip_prefix(worktree.dir())
                    .ok()
                    .filter(|path| !path.starts_with(".."))?
                    .to_string_lossy()
                    .into(),
            )
        };
        Ok(Finished {
            outcome: match lost_guard {
                Some(error) => Outcome::Interrupted(error),
                None if has_stalled => Outcome::Stalled(format!(
                    "it was silent for {} s (session.silentMinutes)",
                    patience.as_secs_f64()
                )),
                None => {
                    conclude(&task, &transcript, end, limit, &plain(String::from_utf8_lossy(&stderr).trim()))
                }
            },
            usage: transcript.usage(task.session.resumed_at_usd.unwrap_or(0.0), started.elapsed()),
            refused_writes: transcript.refused_writes.iter().filter_map(inside).collect(),
        })
    }

    fn command(&self, task: &Task, settings_file: &Path, servers_file: &Path) -> Result<Command> {
        let Task { stage, worktree, session, .. } = task;
        let config = &stage.config;
        let unknown = || Error::Failed(format!("the config has no role `{}`", stage.role));
        let role = config.roles.get(&stage.role).unwrap_or(Role::WORKER);
        let definition = self
            .definitions
            .get(&stage.role)
            .ok_or_else(unknown)?
            .as_ref()
            .map_err(|why| Error::Usage(why.clone()))?;
        let mut env = worktree.env_for(stage)?;
        settings::pin_variables(&mut env, &self.claude, &Programs::find()?.confine, &worktree.slot.temp());
        let settings =
            settings::for_stage(&self.claude, stage, &env, &definition.tools, &worktree.slot.temp());
        files::write(settings_file, settings.to_string())?;

        let mut command = Command::new(&self.claude.program);
        env.apply(&mut command);
        command
            .current_dir(worktree.dir())
            .args(["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk"])
            .args(["--agent", &definition.full_name, "--json-schema", task.schema])
            .args(["--allowedTools", settings::ALLOWED_TOOLS])
            .args([
                "--setting-sources",
                if config.session.user_settings { "user,project" } else { "project" },
            ])
            .args([if session.resumed_at_usd.is_some() { "--resume" } else { "--session-id" }, &session.id])
            .args([
                "--plugin-dir".as_ref(),
                self.plugin.as_os_str(),
                "--settings".as_ref(),
                settings_file.as_os_str(),
            ]);
        if let Some(model) = model_for(role, config) {
            command.args(["--model", model]);
        }
        if let Some(budget) = task.budget_usd {
            command.args(["--max-budget-usd", &format!("{:.6}", budget.max(0.000_001))]);
        }
        if !config.session.mcp_servers.is_empty() {
            files::write(servers_file, json!({"mcpServers": config.session.mcp_servers}).to_string())?;
            command.arg("--mcp-config").arg(servers_file);
        }
        Ok(command)
    }
}

async fn cancel_on_silence<T>(
    last_output: &Mutex<Instant>,
    patience: Duration,
    cancel: &CancellationToken,
) -> T {
    loop {
        let deadline = *last_output.lock() + patience;
        if deadline <= Instant::now() {
            cancel.cancel();
            return std::future::pending().await;
        }
        tokio::time::sleep_until(deadline.into()).await;
    }
}

/// Neither the exit code nor `subtype` tells success. Only an answer in a result that is no error does.
fn conclude(task: &Task, transcript: &Transcript, end: End, limit: Duration, stderr: &str) -> Outcome {
    let result = transcript.result.as_ref().unwrap_or(&Value::Null);
    let log = task.log.display();
    let usage_error = |message: String| Outcome::Interrupted(Error::Usage(message));
    if let Some(status) = &transcript.server_trouble {
        return usage_error(format!(
            "Foreman's MCP server is {status} in Claude Code, so the stage was stopped; see {log}"
        ));
    }
    if result["is_error"] == false && result["structured_output"].is_object() {
        return Outcome::Answered(result["structured_output"].clone());
    }
    if end == End::Cancelled {
        return Outcome::Interrupted(Error::cancelled());
    }
    if result["terminal_reason"] == "budget_exhausted" {
        return Outcome::OverBudget;
    }
    if !transcript.started {
        if task.session.resumed_at_usd.is_some() && result["is_error"] == true {
            return Outcome::SessionGone;
        }
        let cause = if stderr.is_empty() { "it printed none of Claude Code's events" } else { stderr };
        return usage_error(format!(
            "Claude Code did not start the {} stage: {cause} (see {log}); try `foreman doctor`",
            task.stage.role
        ));
    }
    let said =
        result["result"].as_str().filter(|_| result["is_error"] == true).map(plain).unwrap_or_default();
    let unavailable = |what: &str| {
        Outcome::Unavailable(Outage {
            reason: format!("{what}. {said}").trim_end().into(),
            resets: transcript.limit_resets,
        })
    };
    let refused_request = matches!(result["api_error_status"].as_u64(), Some(400 | 413));
    match transcript.api_error.as_deref() {
        Some("authentication_failed") => {
            usage_error(format!("Claude Code's sign-in was refused; {}", sign_in::HOW_TO_SIGN_IN))
        }
        Some("billing_error" | "model_not_found") => {
            usage_error(format!("Claude's API refused the stage: {said}"))
        }
        // The conversation itself is at fault, so the same request would fail again.
        Some("invalid_request" | "max_output_tokens") => Outcome::Silent(said),
        Some(_) if refused_request => Outcome::Silent(said),
        Some("rate_limit") => unavailable("Claude's usage limit is reached"),
        Some(_) => unavailable("Claude's API is not answering"),
        None => Outcome::Silent(match (end, result["subtype"].as_str()) {
            (End::TimedOut, _) => {
                format!("it ran past its limit of {} s (session.minutes)", limit.as_secs_f64())
            }
            (_, Some("error_max_structured_output_retries")) => {
                "its answers never had the right shape".into()
            }
            (End::Exited(code), None) => {
                format!("Claude Code ended with code {code} and no result; see {log}")
            }
            _ => "it ended without an answer".into(),
        }),
    }
}
