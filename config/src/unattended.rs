//! The blocks for work that nobody watches: limits, jobs, tasks, the monitor and alerts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::values::{Minutes, OneOrMore, SessionModel, Text, Whole};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Limits {
    /// The first pause after an outage, or after a limit that names no reset. Each next one is twice as long.
    pub backoff_seconds: Whole<1, 600>,
    /// How long `build` sits through pauses. A run waits for as long as it takes.
    pub build_wait_seconds: Whole<0, 604_800>,
    /// A run ends once this many stories have failed one after another.
    pub failures_in_a_row: Whole<1, 1000>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { backoff_seconds: Whole(10), build_wait_seconds: Whole(30), failures_in_a_row: Whole(3) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Jobs {
    /// A job's time limit, unless `--minutes` gives one.
    pub minutes: Minutes,
    /// The time between alerts that a job is still running.
    pub heartbeat_minutes: Minutes,
}

impl Default for Jobs {
    fn default() -> Self {
        Self { minutes: Minutes(24.0 * 60.0), heartbeat_minutes: Minutes(5.0) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Tasks {
    /// A task's model, unless `--model` gives one.
    pub model: SessionModel,
    /// A task's time limit, unless `--minutes` gives one.
    pub minutes: Minutes,
    /// The least time between two alerts of a task's progress.
    pub progress_minutes: Minutes,
}

impl Default for Tasks {
    fn default() -> Self {
        Self { model: "sonnet".into(), minutes: Minutes(60.0), progress_minutes: Minutes(2.0) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Monitor {
    /// How long work may go without an update before an alert says so.
    pub stale_minutes: Minutes,
    /// How long the status file of finished work stays.
    pub keep_minutes: Minutes,
    /// How often the line that `foreman monitor --install` adds to the crontab runs.
    pub every_minutes: Whole<1, 59>,
}

impl Default for Monitor {
    fn default() -> Self {
        Self { stale_minutes: Minutes(10.0), keep_minutes: Minutes(60.0), every_minutes: Whole(2) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Notify {
    /// How alerts are sent.
    pub channel: Option<Channel>,
    /// The channel or user that gets them.
    pub target: Option<Text>,
    /// A list is a program and its arguments. One string is a shell script.
    pub command: OneOrMore<Text>,
    /// How long a failing delivery is tried, before it is left to the next command or monitor pass.
    pub retry_minutes: Minutes,
}

impl Default for Notify {
    fn default() -> Self {
        Self { channel: None, target: None, command: OneOrMore::default(), retry_minutes: Minutes(60.0) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum Channel {
    Slack,
    Discord,
    Command,
}
