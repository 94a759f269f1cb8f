//! The tools by which a team shapes its agents: `traits` and `settings`.

use foreman_engine::{settings, traits};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Server, guard, needed};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraitsCall {
    action: TraitsAction,
    /// A role in the config, or "all"
    role: String,
    /// The rule to add
    text: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum TraitsAction {
    Show,
    Add,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SettingsCall {
    action: SettingsAction,
    /// Dotted, as in roles.reviewers.security.model
    key: Option<String>,
    /// For set. Empty unsets a model or engine
    #[schemars(with = "Option<String>")]
    value: Option<Value>,
    /// For list, such as "models"
    group: Option<String>,
    /// The team's config file, not the user's own settings
    #[serde(default)]
    team: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum SettingsAction {
    List,
    Get,
    Set,
    Reset,
}

#[tool_router(router = shaping_tools, vis = "pub(crate)")]
impl Server {
    /// Show or add to the standing rules in a Foreman agent's brief.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    async fn traits(&self, Parameters(call): Parameters<TraitsCall>) -> Result<String, String> {
        guard("traits", &call)?;
        match call.action {
            TraitsAction::Show => self.reply(traits::show(&self.project_dir, &call.role)),
            TraitsAction::Add => {
                self.reply(traits::add(&self.project_dir, &call.role, needed("text", &call.text)?))
            }
        }
    }

    /// Read or change Foreman's settings. A change applies from the next story.
    #[tool(annotations(
        read_only_hint = false,
        destructive_hint = true,
        idempotent_hint = true,
        open_world_hint = false
    ))]
    async fn settings(&self, Parameters(call): Parameters<SettingsCall>) -> Result<String, String> {
        guard("settings", &call)?;
        let (project, team) = (&self.project_dir, call.team);
        match call.action {
            SettingsAction::List => self
                .reply(settings::list(project, call.group.as_deref(), team).map(|all| settings::table(&all))),
            SettingsAction::Get => self.reply(settings::get(project, needed("key", &call.key)?, team)),
            SettingsAction::Set => {
                let value = needed("value", &call.value)?;
                let typed = value.as_str().map_or_else(|| value.to_string(), String::from);
                self.reply(settings::set(project, needed("key", &call.key)?, &typed, team))
            }
            SettingsAction::Reset => self.reply(settings::reset(project, needed("key", &call.key)?, team)),
        }
    }
}
