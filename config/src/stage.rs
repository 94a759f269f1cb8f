//! The file that tells the hooks and the server which stage they serve.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Config, Project, RoleKind, WORKER, paths};

/// The environment variable that holds the file's path.
pub const STAGE_VARIABLE: &str = "FOREMAN_STAGE";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stage {
    pub story: String,
    /// The config's name for the role, such as `developer` or `security`.
    pub role: String,
    pub worktree: PathBuf,
    pub main_checkout: PathBuf,
    pub state_dir: PathBuf,
    pub base_commit: String,
    /// The config as it stood when the story started.
    pub config: Config,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read the stage file {path} that {STAGE_VARIABLE} names: {cause}")]
pub struct StageError {
    path: PathBuf,
    cause: io::Error,
}

impl Stage {
    /// The stage that this process runs in, if any.
    pub fn from_env() -> Result<Option<Self>, StageError> {
        paths::env_path(STAGE_VARIABLE).map(|path| Self::read(&path)).transpose()
    }

    /// For commands that run in a worktree outside any story. They get a builder's rights.
    pub fn without_story(project: &Project, worktree: &Path, base_commit: &str) -> Self {
        Self {
            story: String::new(),
            role: project.config.roles.builders.keys().next().cloned().unwrap_or_default(),
            worktree: worktree.into(),
            main_checkout: project.root.clone(),
            state_dir: project.state_dir.clone(),
            base_commit: base_commit.into(),
            config: project.config.clone(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, StageError> {
        std::fs::read(path)
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(|cause| StageError { path: path.into(), cause })
    }

    /// A role that the config does not know gets a reviewer's rights, which are the fewest.
    pub fn kind(&self) -> RoleKind {
        let unlisted = if self.role == WORKER { RoleKind::Builder } else { RoleKind::Reviewer };
        self.config.roles.get(&self.role).map_or(unlisted, |role| role.kind)
    }
}
