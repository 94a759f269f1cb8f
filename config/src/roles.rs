//! The `roles` block: who designs, builds, tests and reviews.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::values::{Model, Name, OneOrMore, Text, Whole};

pub const ARCHITECT: &str = "architect";
pub const TESTER: &str = "tester";
/// The role of a background task.
pub const WORKER: &str = "worker";
/// The prefix of Foreman's own agents.
pub const PLUGIN_PREFIX: &str = "foreman:";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct Roles {
    /// Designs the story, and names a proof for each criterion.
    pub architect: Lead,
    /// The builders that the architect chooses from, by name. This replaces the default set.
    #[schemars(with = "BTreeMap<String, Builder>")]
    pub builders: IndexMap<String, Builder>,
    /// Gathers evidence for each criterion.
    pub tester: Lead,
    /// They review side by side once the tester approves. This replaces the default set.
    pub reviewers: Vec<Reviewer>,
}

/// The architect or the tester.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct Lead {
    /// `foreman:<name>`, or an agent in .claude/agents/. Unset: Foreman's own.
    pub agent: Option<Name>,
    /// Rules for its brief, or files of rules.
    pub traits: OneOrMore<Text>,
    /// Unset: `session.model`.
    pub model: Option<Model>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Builder {
    /// `foreman:<name>`, or an agent in .claude/agents/. Unset: Foreman's own.
    pub agent: Option<Name>,
    /// Rules for its brief, or files of rules.
    pub traits: OneOrMore<Text>,
    /// Unset: `session.model`.
    pub model: Option<Model>,
    /// What it is for. The architect chooses by this line.
    #[serde(rename = "use")]
    pub use_for: Text,
    /// Ask for the full checks before it hands over, not the quick ones.
    pub full_checks: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with a `name` and an `agent`")]
pub struct Reviewer {
    /// Lower-case letters, digits and hyphens.
    pub name: String,
    /// `foreman:<name>`, or an agent in .claude/agents/. Unset: Foreman's own.
    pub agent: Option<Name>,
    /// Rules for its brief, or files of rules.
    #[serde(default)]
    pub traits: OneOrMore<Text>,
    /// Unset: `session.model`.
    pub model: Option<Model>,
    /// Replaces the one line of instruction in its brief.
    pub prompt: Option<Text>,
    /// Another maker's CLI to review with. The agent runs if that gives no verdict.
    pub engine: Option<Engine>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with a `name` and a `model`")]
pub struct Engine {
    /// The CLI, which must be on PATH and signed in.
    pub name: EngineName,
    /// One of that CLI's models.
    pub model: Text,
    /// The time limit of a review. Unset: 20.
    pub minutes: Option<Whole<1, 180>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum EngineName {
    Antigravity,
    Codex,
}

impl EngineName {
    pub fn name(self) -> &'static str {
        match self {
            Self::Antigravity => "antigravity",
            Self::Codex => "codex",
        }
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            agent: None,
            traits: OneOrMore::default(),
            model: None,
            use_for: "everything".into(),
            full_checks: false,
        }
    }
}

impl Default for Roles {
    fn default() -> Self {
        let reviewer = |name: &str| Reviewer {
            name: name.into(),
            agent: None,
            traits: OneOrMore::default(),
            model: None,
            prompt: None,
            engine: None,
        };
        Self {
            architect: Lead::default(),
            builders: IndexMap::from([("developer".into(), Builder::default())]),
            tester: Lead::default(),
            reviewers: vec![reviewer("compliance"), reviewer("security")],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RoleKind {
    Architect,
    Builder,
    Tester,
    Reviewer,
}

impl RoleKind {
    /// Whether it gives a verdict on a build.
    pub fn judges(self) -> bool {
        matches!(self, Self::Tester | Self::Reviewer)
    }
}

/// What every kind of role has in common, with its agent filled in.
#[derive(Debug, Clone, Copy)]
pub struct Role<'a> {
    pub name: &'a str,
    pub kind: RoleKind,
    pub agent: &'a str,
    pub traits: &'a [Text],
    pub model: Option<Model>,
}

impl Role<'static> {
    /// Stands for every role where traits are concerned.
    pub const EVERY: Self =
        Self { name: "all", kind: RoleKind::Builder, agent: "", traits: &[], model: None };
    pub const WORKER: Self = Self { name: WORKER, ..Self::EVERY };
}

impl Roles {
    /// Every role, in the pipeline's order.
    pub fn all(&self) -> impl Iterator<Item = Role<'_>> {
        fn role<'a>(
            name: &'a str,
            kind: RoleKind,
            agent: &'a Option<Name>,
            traits: &'a [Text],
            model: Option<Model>,
        ) -> Role<'a> {
            let own_agent = match kind {
                RoleKind::Architect => "foreman:architect",
                RoleKind::Builder => "foreman:builder",
                RoleKind::Tester => "foreman:tester",
                RoleKind::Reviewer if name == "security" => "foreman:security-reviewer",
                RoleKind::Reviewer => "foreman:compliance-reviewer",
            };
            Role { name, kind, agent: agent.as_deref().unwrap_or(own_agent), traits, model }
        }
        let Self { architect, builders, tester, reviewers } = self;
        [role(ARCHITECT, RoleKind::Architect, &architect.agent, &architect.traits, architect.model)]
            .into_iter()
            .chain(
                builders.iter().map(|(name, b)| role(name, RoleKind::Builder, &b.agent, &b.traits, b.model)),
            )
            .chain([role(TESTER, RoleKind::Tester, &tester.agent, &tester.traits, tester.model)])
            .chain(reviewers.iter().map(|r| role(&r.name, RoleKind::Reviewer, &r.agent, &r.traits, r.model)))
    }

    pub fn get(&self, name: &str) -> Option<Role<'_>> {
        self.all().find(|role| role.name == name)
    }

    /// As [`get`](Self::get), for a name that a user typed. The error lists the roles.
    pub fn named(&self, name: &str) -> Result<Role<'_>, String> {
        self.get(name).ok_or_else(|| {
            let known: Vec<_> = self.all().map(|role| role.name).collect();
            format!("there is no role `{name}`; the roles are {}", known.join(", "))
        })
    }

    pub fn reviewer(&self, name: &str) -> Option<&Reviewer> {
        self.reviewers.iter().find(|reviewer| reviewer.name == name)
    }
}
