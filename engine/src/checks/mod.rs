//! The project's checks: one implementation behind the command, the MCP tool and the gate.

mod report;
mod runner;
mod shell;

use std::path::Path;

use foreman_config::{Project, RoleKind, Stage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::gate::Gate;
use crate::git::{self, Git};
use crate::pipeline::State;
use crate::process::{Env, Scope};
use crate::store::Store;
use crate::worktree::{Slot, Worktree};

pub use report::{CheckResult, CheckStatus, Report};
pub(crate) use runner::{Mode, Ran, Runner, Selection};
pub(crate) use shell::Shell;

// With nothing set, the "always" checks run.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// Also those whose files the branch changes
    pub changed: bool,
    /// Every check
    pub all: bool,
    /// Use the quick commands
    pub quick: bool,
    /// Skip those already passed on this content
    pub reuse: bool,
    /// Only show results recorded for this tree
    pub recorded: bool,
}

impl Request {
    fn mode(self) -> Result<Mode> {
        if self.changed && self.all {
            return Err(Error::Usage("`changed` and `all` exclude each other; give one".into()));
        }
        match (self.recorded, self.quick, self.reuse) {
            (true, true, _) => {
                Err(Error::Usage("quick runs are never recorded; leave out `quick` or `recorded`".into()))
            }
            (true, false, _) => Ok(Mode::Recorded),
            (false, true, _) => Ok(Mode::Quick),
            (false, false, true) => Ok(Mode::Reuse),
            (false, false, false) => Ok(Mode::Fresh),
        }
    }

    fn selection(self, base: Option<&str>) -> Selection<'_> {
        match (self.all, self.changed) {
            (true, _) => Selection::All,
            (false, true) => Selection::ChangedSince(base),
            (false, false) => Selection::Always,
        }
    }
}

/// Who asks, which matters only inside a stage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Caller {
    Server,
    /// An agent controls its shell's environment, so nothing run from there is recorded.
    CommandLine,
}

/// Runs the checks of the stage that this process serves, else of the project that holds `cwd`.
pub async fn run(
    cwd: &Path,
    caller: Caller,
    request: Request,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Report> {
    let mode = request.mode()?;
    match Stage::from_env()? {
        Some(stage) => in_stage(&stage, caller, request, mode, cancel, progress).await,
        None => in_project(&crate::open_project(cwd)?, request, mode, cancel, progress).await,
    }
}

async fn in_project(
    project: &Project,
    request: Request,
    mode: Mode,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Report> {
    let Project { root, state_dir, config } = project;
    let git = Git::new(root);
    let mut env = Env::default().without_secrets();
    git::REPOSITORY_VARIABLES.iter().for_each(|name| env.unset(name));
    let shell =
        &Shell { git, env, scope: Scope::default(), confine: None, logs: state_dir.join("logs/checks") };
    let store = &Store::open(state_dir)?;
    let runner =
        Runner { shell, config, state_dir, store, records: true, judges_rewrites: false, cancel, progress };
    Ok(Report::new(runner.run(request.selection(None), mode).await?.results))
}

async fn in_stage(
    stage: &Stage,
    caller: Caller,
    request: Request,
    mode: Mode,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Report> {
    let Stage { config, state_dir, .. } = stage;
    let records = caller == Caller::Server;
    let store = &if records { Store::open(state_dir) } else { Store::open_read_only(state_dir) }?;
    if !stage.worktree.join(".git").exists() {
        return Err(Error::Usage(
            "checks need a git repository; run the command yourself, and filter its output".into(),
        ));
    }
    let state = State::load(store, &stage.story)?;
    if matches!(stage.kind(), RoleKind::Tester | RoleKind::Reviewer)
        && let Some(gate) = state.rounds.last().and_then(|round| round.current_gate())
    {
        let mut report = Report::new(
            gate.results().into_iter().map(|result| CheckResult { reused: true, ..result }).collect(),
        );
        report.notes.push(format!(
            "Foreman ran these itself, fresh, on the commit that you judge ({}).",
            gate.commit
        ));
        return Ok(report);
    }

    let worktree = Worktree::new(Slot::at(&stage.worktree), &stage.main_checkout, config);
    if caller == Caller::Server {
        worktree.recover_draft().await?;
    }
    let shell = &match caller {
        Caller::Server => worktree.shell(
            stage,
            state_dir.join("logs").join(crate::story::slug(&stage.story)).join(format!(
                "{}-{}",
                state.builds() + 1,
                stage.role
            )),
        )?,
        Caller::CommandLine => {
            let logs = std::env::temp_dir().join("foreman-checks");
            Shell {
                git: Git::new(&stage.worktree),
                env: Env::default(),
                scope: Scope::default(),
                confine: None,
                logs,
            }
        }
    };
    let runner =
        Runner { shell, config, state_dir, store, records, judges_rewrites: false, cancel, progress };
    let ran = runner.run(request.selection(Some(&stage.base_commit)), mode).await?;
    let mut report = Report::new(ran.results);
    let mut litter = worktree.without_provided(&ran.litter);
    // A new snapshot is a part of its test.
    litter.retain(|file| {
        file.to_str().is_none_or(|file| !state.names(file) && !crate::signs::is_snapshot(file))
    });
    if !litter.is_empty() {
        worktree.remove_files(&litter)?;
        let shown = git::names(&litter[..litter.len().min(20)]).join(", ");
        report
            .notes
            .push(format!("Removed what the checks left behind, so that it is not committed: {shown}"));
    }
    if stage.kind() == RoleKind::Builder && state.has_started() && mode != Mode::Recorded {
        match caller {
            Caller::Server => {
                let gate = Gate {
                    state: &state,
                    state_dir,
                    worktree: &worktree,
                    shell: shell.clone(),
                    store,
                    cancel,
                    progress,
                };
                gate.preview(&mut report).await?;
            }
            Caller::CommandLine => report
                .notes
                .push("The `checks` tool also runs the story's proofs and shows the gate's flags.".into()),
        }
    }
    Ok(report)
}
