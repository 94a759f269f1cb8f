//! The commands and their arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::commands::{alert, dashboard, job, learn, monitor, report, review, run, task, work};

/// Reads an argument by the rules of the config key that it stands in for.
pub fn as_in_config<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(serde_json::from_str(text).unwrap_or_else(|_| text.into()))
}

#[derive(Debug, Parser)]
#[command(
    version,
    about,
    after_help = "Exit codes: 0 done, 1 failed or stopped, 2 wrong usage or config, 3 waiting on you, 75 still running"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON value on stdout, and nothing else there
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a config and an example story for this project. Nothing is overwritten
    Init {
        /// Ship stories by pull request
        #[arg(long)]
        pull_requests: bool,
    },
    /// Take one story to a merged commit. Run it again to resume
    Build(Build),
    /// Work through the backlog, unattended. Run it again to go on
    Run(run::Run),
    /// Have the run finish the stories at work, and start no more
    Stop {
        /// Stop every story at once, with its work saved
        #[arg(long)]
        now: bool,
    },
    /// Show what waits on you, and the stories, tasks, jobs and flows at work
    Status,
    /// Serve a live page on this machine: work, decisions, stories, the report and settings
    Dashboard(dashboard::Dashboard),
    /// Sum up the last run, riskiest first, with its cost and models
    Report(report::Report),
    /// List the stories
    Stories,
    /// Show a story's receipt: its proofs, checks, flags, verdicts and cost
    Show {
        /// The story's id
        story: String,
    },
    /// Run a story's proofs again, from the receipt in its commit
    Verify {
        /// The story's id
        story: String,
    },
    /// Revert a shipped story, and name those that depend on it
    Undo {
        /// The story's id
        story: String,
    },
    /// Run the project's checks
    Checks(Checks),
    /// Run and watch long shell commands
    #[command(subcommand)]
    Job(job::Job),
    /// Run and watch Claude workers in the background
    #[command(subcommand)]
    Task(task::Task),
    /// Watch the tasks and jobs that share a name
    #[command(subcommand)]
    Flow(work::Flow),
    /// Look once for work that has crashed or gone silent, and deliver alerts that wait
    Monitor(monitor::Monitor),
    /// Try the way that alerts reach you
    #[command(subcommand)]
    Alert(alert::Alert),
    /// See and answer what is waiting on you
    #[command(subcommand)]
    Decide(Decide),
    /// Add to or show the rules in a role's brief
    #[command(subcommand)]
    Traits(Traits),
    /// Turn findings that recur across stories into rules, and minor ones into follow-up stories
    Learn(learn::Learn),
    /// Read or change settings, for you or for the team
    Settings(Settings),
    /// Put the plugin into your Claude Code
    Install {
        /// Take it out again
        #[arg(long)]
        remove: bool,
    },
    /// Find what would get in a story's way. It spends no tokens
    Doctor {
        /// Also run `install` and every check in a fresh worktree
        #[arg(long)]
        deep: bool,
    },
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
    /// Start a review on a reviewer's outside engine, or wait for one
    Review(review::Review),
    /// Print a story's roles, models, engines and checks as JSON
    WorkflowArgs {
        /// The story's id
        story: String,
    },
    /// Ask the guard about a command
    #[command(subcommand)]
    Guard(Guard),
    /// Watch a story being built by a scripted model: no sign-in, no tokens
    Demo {
        /// Keep the temporary repository, to look around in
        #[arg(long)]
        keep: bool,
    },
    /// Serve Foreman's tools to Claude Code, on stdio
    Mcp,
}

#[derive(Debug, Args)]
pub struct Build {
    /// A story's id, its file, or a sentence in quotes
    pub story: String,
    /// Skip the architect and start here
    #[arg(long, requires = "findings")]
    pub start_at: Option<StartAt>,
    /// A JSON list of the findings to fix
    #[arg(long, value_name = "FILE", requires = "start_at")]
    pub findings: Option<PathBuf>,
    /// Take in changes to the story, config and traits made since the story started
    #[arg(long)]
    pub reload: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum StartAt {
    /// A fix round
    Fix,
}

#[derive(Debug, Args)]
pub struct Checks {
    /// Also the checks whose globs match a file changed since the branch left the base
    #[arg(long, conflicts_with = "all")]
    pub changed: bool,
    /// Every check, not only the "always" ones
    #[arg(long)]
    pub all: bool,
    /// Run each check's quick command, where it has one
    #[arg(long)]
    pub quick: bool,
    /// Skip checks that have already passed on this content
    #[arg(long)]
    pub reuse: bool,
    /// Run nothing, and show what is recorded for this tree
    #[arg(long)]
    pub recorded: bool,
}

#[derive(Debug, Subcommand)]
pub enum Decide {
    /// List the open decisions
    List,
    /// Answer one
    Answer {
        /// The decision's id, or its story's
        item: String,
        /// An option's label or number
        option: String,
        /// More to tell the agents
        #[arg(long, allow_hyphen_values = true)]
        note: Option<String>,
    },
}

#[derive(Debug, Subcommand)]
pub enum Guard {
    /// Show whether an agent may run a shell command, and by which rule not. Exits 1 if it is denied
    Explain {
        /// A role in the config. The default is the first builder
        #[arg(long)]
        role: Option<String>,
        /// The command, in quotes. It is not run
        command: String,
    },
}

#[derive(Debug, Subcommand)]
pub enum Traits {
    /// Append a rule to .claude/foreman/traits/<role>.md
    Add {
        /// A role in the config, or `all`
        role: String,
        /// The rule
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// The rest of it, if it is not in quotes
        more: Vec<String>,
    },
    /// Show a role's traits from every source
    Show {
        /// A role in the config, or `all`
        role: String,
    },
}

#[derive(Debug, Args)]
pub struct Settings {
    #[command(subcommand)]
    pub action: SettingsAction,
    /// Work on foreman.config.json, not your own settings
    #[arg(long, global = true)]
    pub team: bool,
}

#[derive(Debug, Subcommand)]
pub enum SettingsAction {
    /// Show each value and the layer that it came from
    List {
        /// `models`, `general`, or a section such as `session`
        #[arg(long)]
        group: Option<String>,
    },
    /// Print one value
    Get {
        /// Dotted, or a whole section such as `session`
        key: String,
    },
    /// Change one value
    Set {
        /// Dotted, as in roles.reviewers.security.model
        key: String,
        /// Text, JSON, or a list with commas. An empty one unsets a model or an engine
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Take a key out, so that the layer below applies
    Reset {
        /// Dotted, or a whole section such as `session`
        key: String,
    },
    /// Print the JSON Schema of foreman.config.json, for an editor
    Schema,
}
