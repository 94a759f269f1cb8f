//! The `ship` block: how a story reaches the base.

use serde::{Deserialize, Serialize};

use crate::values::{Minutes, Text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Ship {
    pub steps: Vec<ShipStep>,
    pub production_hosts: Option<Vec<Text>>,
    pub smoke: Smoke,
    pub ci: Ci,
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShipStep {
    Push,
    Pr,
    Ci,
    Merge,
    Smoke,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Smoke {
    pub urls: Vec<Text>,
    /// The time that a deploy takes. Until then the old version would answer.
    pub after_minutes: Option<Minutes>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Ci {
    pub minutes: Minutes,
    /// How long checks may take to appear.
    pub grace_minutes: Minutes,
}

impl Default for Ci {
    fn default() -> Self {
        Self { minutes: Minutes(60.0), grace_minutes: Minutes(2.0) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct PullRequest {
    pub draft: bool,
    pub method: MergeMethod,
}

/// Both leave a story as one commit on the base.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MergeMethod {
    #[default]
    Squash,
    Rebase,
}
