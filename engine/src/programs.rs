//! Foreman's own programs, which are installed side by side.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::process::Command;

pub const SUPERVISOR: &str = "foreman-supervisor";

#[derive(Debug, Clone)]
pub struct Programs {
    pub foreman: PathBuf,
    pub guard: PathBuf,
    pub confine: PathBuf,
}

impl Programs {
    /// No agent starts unless its guards are there.
    pub fn find() -> Result<Self> {
        let guarding = |name| find(name, ", so agents would run unguarded");
        Ok(Self {
            foreman: guarding("foreman")?,
            guard: guarding("foreman-guard")?,
            confine: guarding("foreman-confine")?,
        })
    }
}

pub fn beside_own(name: &str) -> Result<PathBuf> {
    find(name, "")
}

/// Another `foreman`, on the same project as this one. The project's folder may be gone.
pub fn foreman_in(root: &Path, state_dir: &Path) -> Result<Command> {
    let mut command = Command::new(beside_own("foreman")?);
    command.current_dir(if root.exists() { root } else { state_dir }).env("FOREMAN_STATE_DIR", state_dir);
    Ok(command)
}

fn find(name: &str, consequence: &str) -> Result<PathBuf> {
    // Kept, since the path of a running program is lost when an upgrade replaces the file.
    static OWN: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
        std::env::current_exe().and_then(std::fs::canonicalize).map_err(|error| error.to_string())
    });
    let own =
        OWN.as_ref().map_err(|error| Error::Failed(format!("cannot find Foreman's own program: {error}")))?;
    let path = own.with_file_name(name);
    which::which(&path).map_err(|_| {
        Error::Usage(format!("{} is missing{consequence}; install Foreman again", path.display()))
    })
}
