//! The project's checks: one implementation behind the command, the MCP tool and the gate.

mod report;
mod runner;
mod shell;
mod stage;

use std::path::Path;

use foreman_config::{Project, Stage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::git;
use crate::store::Store;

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
        Some(stage) => stage::run(&stage, caller, request, mode, cancel, progress).await,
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
    let shell = &Shell::plain(root, git::neutral_env(), state_dir.join("logs/checks"));
    let store = &Store::open(state_dir)?;
    let runner =
        Runner { shell, config, state_dir, store, records: true, judges_rewrites: false, cancel, progress };
    Ok(Report::new(runner.run(request.selection(None), mode).await?.results))
}
