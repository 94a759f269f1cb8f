//! The shape of `foreman.config.json`, with its defaults. docs/config.md describes each key.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::pack::Pack;
use crate::roles::Roles;
use crate::ship::Ship;
use crate::unattended::{Jobs, Limits, Monitor, Notify, Tasks};
use crate::values::{Glob, InnerPath, Minutes, Name, OneOrMore, SessionModel, Text, Usd, Whole};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Config {
    #[serde(rename = "$schema")]
    schema: Option<String>,
    pub version: Whole<1, 1>,
    pub project: ProjectInfo,
    pub base_branch: Option<Name>,
    pub remote: Name,
    pub branch_prefix: String,
    pub state_dir: Text,
    pub stories: Stories,
    pub rounds: Whole<1, 10>,
    pub workers: Whole<1, 32>,
    pub slots: Option<Whole<1, 32>>,
    pub install: Option<Install>,
    pub env_file: OneOrMore<InnerPath>,
    pub checks: Vec<Check>,
    pub check_runs: CheckRuns,
    pub tests: OneOrMore<Glob>,
    pub roles: Roles,
    pub pack: Option<Pack>,
    pub salesforce: Salesforce,
    pub learning: Learning,
    pub session: Session,
    pub budget: Budget,
    pub ship: Ship,
    pub guards: Guards,
    pub notify: Notify,
    pub limits: Limits,
    pub jobs: Jobs,
    pub tasks: Tasks,
    pub monitor: Monitor,
}

impl Config {
    /// Without the keys that say nothing of how one story is built.
    pub fn bearing_on_a_story(&self) -> Self {
        let Self { workers, slots, notify, limits, jobs, tasks, monitor, .. } = Self::default();
        let budget = Budget { run_usd: None, ..self.budget };
        Self { workers, slots, notify, limits, jobs, tasks, monitor, budget, ..self.clone() }
    }

    /// `envFile`, as paths from the project's root.
    pub fn env_files(&self) -> Vec<PathBuf> {
        self.env_file.iter().map(|file| PathBuf::from(file.trim_start_matches("./"))).collect()
    }
}

const USUAL_TEST_PATHS: [&str; 6] = [
    "**/{test,tests,spec,specs,e2e,testdata,__tests__,__mocks__,__snapshots__}/**",
    "**/*.{test,spec}.*",
    "**/*_{test,tests,spec}.*",
    "**/test_*.py",
    "**/{conftest.py,tests.py,tests.rs,test.js,test.mjs,test.cjs,test.ts}",
    "**/*{Test,Tests}.{java,kt,cs,cls}",
];

impl Default for Config {
    fn default() -> Self {
        Self {
            schema: None,
            version: Whole(1),
            project: ProjectInfo::default(),
            base_branch: None,
            remote: "origin".into(),
            branch_prefix: "story/".into(),
            state_dir: crate::paths::STATE_DIR.into(),
            stories: Stories::default(),
            rounds: Whole(3),
            workers: Whole(1),
            slots: None,
            install: None,
            env_file: OneOrMore::default(),
            checks: Vec::new(),
            check_runs: CheckRuns::default(),
            tests: OneOrMore(USUAL_TEST_PATHS.map(Glob::from).into()),
            roles: Roles::default(),
            pack: None,
            salesforce: Salesforce::default(),
            learning: Learning::default(),
            session: Session::default(),
            budget: Budget::default(),
            ship: Ship::default(),
            guards: Guards::default(),
            notify: Notify::default(),
            limits: Limits::default(),
            jobs: Jobs::default(),
            tasks: Tasks::default(),
            monitor: Monitor::default(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct ProjectInfo {
    pub name: Option<Text>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct Stories {
    pub adapter: StoryAdapter,
    pub dir: Text,
}

impl Default for Stories {
    fn default() -> Self {
        Self { adapter: StoryAdapter::Markdown, dir: "stories".into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoryAdapter {
    Markdown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"run\": \"npm ci\"}")]
pub struct Install {
    pub run: Text,
    #[serde(default)]
    pub when: OneOrMore<Glob>,
    #[serde(default)]
    pub creates: OneOrMore<InnerPath>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"run\": \"npm test\"}")]
pub struct Check {
    pub run: Text,
    #[serde(default)]
    pub when: OneOrMore<Glob>,
    pub quick: Option<Text>,
    pub name: Option<Text>,
    pub minutes: Option<Minutes>,
    #[serde(default)]
    pub parallel: bool,
    #[serde(default)]
    pub inputs: OneOrMore<Glob>,
}

impl Check {
    pub const DEFAULT_MINUTES: Minutes = Minutes(20.0);

    pub fn runs_always(&self) -> bool {
        self.when.is_empty() || self.when.iter().any(|glob| glob.eq_ignore_ascii_case("always"))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct CheckRuns {
    pub max_parallel: Option<Whole<1, 256>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct Salesforce {
    pub agentforce: Option<Text>,
    pub omnistudio: Option<Text>,
    pub orgs: IndexMap<String, Org>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Org {
    pub org_id: Option<Text>,
    pub production: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Learning {
    pub apply: bool,
    pub auto: bool,
    pub model: SessionModel,
    pub calls_per_day: Whole<0, 100>,
    pub call_usd: Option<Usd>,
    pub minutes: Minutes,
}

impl Default for Learning {
    fn default() -> Self {
        Self {
            apply: true,
            auto: false,
            model: "haiku".into(),
            calls_per_day: Whole(3),
            call_usd: Some(Usd(0.25)),
            minutes: Minutes(2.0),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Session {
    pub model: Option<SessionModel>,
    pub user_settings: bool,
    pub minutes: Minutes,
    pub silent_minutes: Minutes,
    pub extra_tools: Vec<Text>,
    /// Servers by name, each written as in Claude Code's `.mcp.json`.
    pub mcp_servers: IndexMap<Name, Map<String, Value>>,
}

impl Default for Session {
    fn default() -> Self {
        Self {
            model: None,
            user_settings: false,
            minutes: Minutes(60.0),
            silent_minutes: Minutes(15.0),
            extra_tools: Vec::new(),
            mcp_servers: IndexMap::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Budget {
    pub story_usd: Option<Usd>,
    pub run_usd: Option<Usd>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { story_usd: Some(Usd(25.0)), run_usd: Some(Usd(150.0)) }
    }
}

/// More folders for the guards. Each may start with `~` or be relative to the main checkout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Guards {
    pub search_also: OneOrMore<PathBuf>,
    pub write_also: OneOrMore<PathBuf>,
}
