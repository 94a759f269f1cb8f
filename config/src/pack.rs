//! Packs: settings and traits for one platform, kept as data under `plugin/packs/`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Config;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum Pack {
    Salesforce,
}

macro_rules! salesforce {
    ($file:literal) => {
        include_str!(concat!("../../plugin/packs/salesforce/", $file))
    };
}

impl Config {
    /// Drops what the pack brought and a setting turns off. A team's own builder of that name stays.
    pub(crate) fn drop_unwanted_builders(&mut self) {
        let agentforce = self.salesforce.agentforce.as_deref().unwrap_or_default();
        if agentforce.trim().eq_ignore_ascii_case("off") {
            self.roles
                .builders
                .retain(|_, builder| builder.agent.as_deref() != Some("foreman:salesforce-agentforce"));
        }
    }
}

impl Pack {
    /// Its folder under `plugin/packs/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Salesforce => "salesforce",
        }
    }

    /// The pack's layer of the config.
    pub(crate) fn config(self) -> &'static str {
        match self {
            Self::Salesforce => salesforce!("pack.json"),
        }
    }

    /// The pack's checks, as they are written in a config.
    pub fn checks(self) -> Vec<Value> {
        let layer: Value = serde_json::from_str(self.config()).unwrap_or_default();
        layer["checks"].as_array().cloned().unwrap_or_default()
    }

    /// The pack's traits for `all` or for one role.
    pub(crate) fn traits(self, role: &str) -> Option<&'static str> {
        match (self, role) {
            (Self::Salesforce, "all") => Some(salesforce!("traits/all.md")),
            (Self::Salesforce, "security") => Some(salesforce!("traits/security.md")),
            (Self::Salesforce, "tester") => Some(salesforce!("traits/tester.md")),
            (Self::Salesforce, _) => None,
        }
    }
}
