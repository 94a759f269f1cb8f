//! The agents of one story or task, and the command that starts each.

use std::path::{Path, PathBuf};

use foreman_config::paths::UserDirs;
use foreman_config::{Config, Role, RoleKind, WORKER};
use indexmap::IndexMap;
use serde_json::json;
use tempfile::TempPath;
use tokio_util::sync::CancellationToken;

use super::definition::Definition;
use super::{Activity, Agent, Claude, Finished, Turn, model_for, plugin, settings};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::process::Command;
use crate::programs::Programs;

/// All that one story's stages share.
pub struct Crew {
    pub claude: Claude,
    plugin: PathBuf,
    private: PathBuf,
    /// By role. A builder whose agent is missing has the error instead, for when it is picked.
    definitions: IndexMap<String, Result<Definition, String>>,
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
                Err(error) if role.kind != RoleKind::Builder => return Err(error),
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
        turn: Turn<'_>,
        cancel: &CancellationToken,
        watch: impl FnMut(Activity),
    ) -> Result<Finished> {
        let slot = files::short_hash(turn.worktree.slot.notes.as_os_str().as_encoded_bytes());
        // They may hold secrets, so they last only as long as the turn.
        let private_file = |kind: &str| {
            let path = self.private.join(format!("{slot}-{}-{kind}.json", turn.stage.role));
            TempPath::try_from_path(&path).while_trying("use", &path)
        };
        let (settings, servers) = (private_file("settings")?, private_file("servers")?);
        turn.run(&self.claude, self.command(&turn, &settings, &servers)?, cancel, watch).await
    }

    fn command(&self, turn: &Turn, settings_file: &Path, servers_file: &Path) -> Result<Command> {
        let Turn { stage, worktree, session, .. } = turn;
        let config = &stage.config;
        let unknown = || Error::Failed(format!("the config has no role `{}`", stage.role));
        let role = config.roles.get(&stage.role).unwrap_or(Role::WORKER);
        let definition = self.definitions.get(&stage.role).ok_or_else(unknown)?;
        let definition = definition.as_ref().map_err(|why| Error::Usage(why.clone()))?;
        let sources = if config.session.user_settings { "user,project" } else { "project" };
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
            .args(["--agent", &definition.full_name, "--json-schema", turn.schema])
            .args(["--allowedTools", settings::ALLOWED_TOOLS])
            .args(["--setting-sources", sources])
            .args([if session.resumed_at_usd.is_some() { "--resume" } else { "--session-id" }, &session.id])
            .args([Path::new("--plugin-dir"), &self.plugin, Path::new("--settings"), settings_file]);
        if let Some(model) = model_for(role, config) {
            command.args(["--model", model]);
        }
        if let Some(budget) = turn.budget_usd {
            command.args(["--max-budget-usd", &format!("{:.6}", budget.max(0.000_001))]);
        }
        if !config.session.mcp_servers.is_empty() {
            files::write(servers_file, json!({"mcpServers": config.session.mcp_servers}).to_string())?;
            command.arg("--mcp-config").arg(servers_file);
        }
        Ok(command)
    }
}
