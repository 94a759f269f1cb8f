//! The `ship` block: how a story reaches the base.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::values::{Minutes, Text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Ship {
    /// What is done with a story that has passed. An empty list leaves it on its branch.
    pub steps: Vec<ShipStep>,
    /// Hosts that testers, reviewers and proofs may not reach. Unset: those of `smoke.urls` and the linked Supabase project.
    pub production_hosts: Option<Vec<Text>>,
    /// The `smoke` step.
    pub smoke: Smoke,
    /// The `ci` step.
    pub ci: Ci,
    /// Pull requests.
    pub pr: PullRequest,
}

impl Ship {
    pub fn has(&self, step: ShipStep) -> bool {
        self.steps.contains(&step)
    }

    /// Whether stories go to the remote, which makes the remote's branch their base.
    pub fn pushes(&self) -> bool {
        self.has(ShipStep::Push) || self.has(ShipStep::Pr)
    }
}

impl Default for Ship {
    fn default() -> Self {
        Self {
            steps: vec![ShipStep::Merge],
            production_hosts: None,
            smoke: Smoke::default(),
            ci: Ci::default(),
            pr: PullRequest::default(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum ShipStep {
    Push,
    Pr,
    Ci,
    Merge,
    Smoke,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Smoke {
    /// Addresses that must answer once the story is merged.
    pub urls: Vec<Text>,
    /// The time that a deploy takes. Until then the old version would answer.
    pub after_minutes: Option<Minutes>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Ci {
    /// How long to wait for a pull request's checks.
    pub minutes: Minutes,
    /// How long checks may take to appear.
    pub grace_minutes: Minutes,
}

impl Default for Ci {
    fn default() -> Self {
        Self { minutes: Minutes(60.0), grace_minutes: Minutes(2.0) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct PullRequest {
    /// Open them as drafts.
    pub draft: bool,
    /// How they are merged.
    pub method: MergeMethod,
}

/// Both leave a story as one commit on the base.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum MergeMethod {
    #[default]
    Squash,
    Rebase,
}
