//! The shape of `foreman.config.json`, with its defaults. A field's comment is its description in the schema.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::pack::Pack;
use crate::roles::Roles;
use crate::ship::Ship;
use crate::unattended::{Jobs, Limits, Monitor, Notify, Tasks};
use crate::values::{Glob, InnerPath, Minutes, Name, OneOrMore, SessionModel, Text, Usd, Whole};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Config {
    /// Where an editor finds this schema. Foreman ignores it.
    #[serde(rename = "$schema")]
    schema: Option<String>,
    /// The version of this file's format.
    pub version: Whole<1, 1>,
    /// About the project.
    pub project: ProjectInfo,
    /// The branch that stories start from and are merged into. Unset: the remote's HEAD, else the current branch.
    pub base_branch: Option<Name>,
    /// The git remote that stories are pushed to.
    pub remote: Name,
    /// What comes before a story's id in the name of its branch.
    pub branch_prefix: String,
    /// The folder for Foreman's records. FOREMAN_STATE_DIR overrides it.
    pub state_dir: Text,
    /// Where the stories are.
    pub stories: Stories,
    /// The most builds for one story, the first included.
    pub rounds: Whole<1, 10>,
    /// How many stories a run builds at once.
    pub workers: Whole<1, 32>,
    /// How many worktrees are kept warm. Unset: as many as `workers`.
    pub slots: Option<Whole<1, 32>>,
    /// How a worktree gets its dependencies.
    pub install: Option<Install>,
    /// Ignored files to copy into each worktree. Agents can reach whatever they point to.
    pub env_file: OneOrMore<InnerPath>,
    /// The commands that must pass before a story ships.
    pub checks: Vec<Check>,
    /// Limits on running the checks.
    pub check_runs: CheckRuns,
    /// Globs that name the test files.
    pub tests: OneOrMore<Glob>,
    /// Who designs, builds, tests and reviews.
    pub roles: Roles,
    /// A platform's builders, traits and checks, laid under this file.
    pub pack: Option<Pack>,
    /// Settings for the Salesforce pack.
    pub salesforce: Salesforce,
    /// Turning findings that recur into rules.
    pub learning: Learning,
    /// What each stage's Claude Code runs with.
    pub session: Session,
    /// Caps on spending, by Claude Code's own cost figure.
    pub budget: Budget,
    /// How a story that has passed reaches the base.
    pub ship: Ship,
    /// More folders for the guards. Each may start with `~` or be relative to the main checkout.
    pub guards: Guards,
    /// Where alerts go. The environment overrides this, and alone holds secrets.
    pub notify: Notify,
    /// What happens after outages, usage limits and failures.
    pub limits: Limits,
    /// Long shell commands under supervision.
    pub jobs: Jobs,
    /// Claude workers in the background.
    pub tasks: Tasks,
    /// Noticing work that has crashed or gone silent.
    pub monitor: Monitor,
}

impl Config {
    /// Without the keys that say nothing of how one story is built.
    pub fn bearing_on_a_story(&self) -> Self {
        let Self { workers, slots, notify, limits, jobs, tasks, monitor, .. } = Self::default();
        let budget = Budget { run_usd: None, ..self.budget };
        Self { workers, slots, notify, limits, jobs, tasks, monitor, budget, ..self.clone() }
    }

    pub fn warm_slots(&self) -> u32 {
        self.slots.unwrap_or(self.workers).0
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct ProjectInfo {
    /// Shown in alerts. Unset: the folder's name.
    pub name: Option<Text>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct Stories {
    /// The kind of story files. Other tools' Markdown is read too.
    pub adapter: StoryAdapter,
    /// The folder that holds them, from the project's root.
    pub dir: Text,
}

impl Default for Stories {
    fn default() -> Self {
        Self { adapter: StoryAdapter::Markdown, dir: "stories".into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum StoryAdapter {
    Markdown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"run\": \"npm ci\"}")]
pub struct Install {
    /// A shell command, run in each new worktree.
    pub run: Text,
    /// Globs: it runs again when a matching file has changed.
    #[serde(default)]
    pub when: OneOrMore<Glob>,
    /// The paths that it makes. They are kept between stories, and it runs again if one is missing.
    #[serde(default)]
    pub creates: OneOrMore<InnerPath>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"run\": \"npm test\"}")]
pub struct Check {
    /// A command for bash, run from the project's root with `pipefail`.
    pub run: Text,
    /// "always", which is the default, or globs: it then applies when a matching file has changed.
    #[serde(default)]
    pub when: OneOrMore<Glob>,
    /// A faster command, for `foreman checks --quick`.
    pub quick: Option<Text>,
    /// Its name in reports. Unset: the command.
    pub name: Option<Text>,
    /// Its time limit. Unset: 20.
    pub minutes: Option<Minutes>,
    /// Neighbours in the list that have this run together.
    #[serde(default)]
    pub parallel: bool,
    /// Globs of all that its result depends on. Unset: the whole tree.
    #[serde(default)]
    pub inputs: OneOrMore<Glob>,
}

impl Check {
    pub const DEFAULT_MINUTES: Minutes = Minutes(20.0);

    pub fn time_limit(&self) -> Minutes {
        self.minutes.unwrap_or(Self::DEFAULT_MINUTES)
    }

    pub fn runs_always(&self) -> bool {
        self.when.is_empty() || self.when.iter().any(|glob| glob.trim().eq_ignore_ascii_case("always"))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct CheckRuns {
    /// Full runs of the checks at once, over all worktrees. Unset: half the cores.
    pub max_parallel: Option<Whole<1, 256>>,
}

impl CheckRuns {
    pub fn at_once(&self) -> u32 {
        let half_the_cores =
            || std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2) as u32);
        self.max_parallel.map_or_else(half_the_cores, |most| most.0)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct Salesforce {
    /// "off" drops the Agentforce builder.
    pub agentforce: Option<Text>,
    /// It changes nothing: OmniStudio work goes to the `developer` builder.
    pub omnistudio: Option<Text>,
    /// The orgs that agents may use, by alias.
    #[schemars(with = "BTreeMap<String, Org>")]
    pub orgs: IndexMap<String, Org>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Org {
    /// The id that the alias must stand for.
    pub org_id: Option<Text>,
    /// Agents may not change a production org.
    pub production: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Learning {
    /// Put learned traits and skills into the briefs.
    pub apply: bool,
    /// Put rules in force without asking, and learn at the end of each run.
    pub auto: bool,
    /// The model that words the rules.
    pub model: SessionModel,
    /// The most model calls in a day, failed ones included.
    pub calls_per_day: Whole<0, 100>,
    /// The cost at which a call is stopped. Null lifts it.
    pub call_usd: Option<Usd>,
    /// The time limit of a call.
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Session {
    /// The model of each role that sets none. Unset: your Claude Code default.
    pub model: Option<SessionModel>,
    /// Also load your own Claude Code settings, CLAUDE.md, agents and plugins.
    pub user_settings: bool,
    /// The time limit of a stage.
    pub minutes: Minutes,
    /// How long a stage may be silent before it is ended and tried once more.
    pub silent_minutes: Minutes,
    /// Tools or permission rules for every role.
    pub extra_tools: Vec<Text>,
    /// Servers by name, each written as in Claude Code's `.mcp.json`.
    #[schemars(with = "BTreeMap<String, Map<String, Value>>")]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Budget {
    /// The most dollars for one story. Null lifts the cap.
    pub story_usd: Option<Usd>,
    /// The most dollars for one run. Null lifts the cap.
    pub run_usd: Option<Usd>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { story_usd: Some(Usd(25.0)), run_usd: Some(Usd(150.0)) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Guards {
    /// Folders that agents may search too.
    pub search_also: OneOrMore<PathBuf>,
    /// Folders that agents may write in too.
    pub write_also: OneOrMore<PathBuf>,
}
