//! Foreman's own programs, which are installed side by side.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Programs {
    pub foreman: PathBuf,
    pub guard: PathBuf,
    pub confine: PathBuf,
}

impl Programs {
    /// The programs beside the running one. No agent starts unless its guards are there.
    pub fn find() -> Result<Self> {
        // Kept, since the path of a running program is lost when an upgrade replaces the file.
        static OWN: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
            std::env::current_exe().and_then(std::fs::canonicalize).map_err(|error| error.to_string())
        });
        let own = OWN
            .as_ref()
            .map_err(|error| Error::Failed(format!("cannot find Foreman's own program: {error}")))?;
        let beside = |name: &str| {
            let path = own.with_file_name(name);
            which::which(&path).map_err(|_| {
                Error::Usage(format!(
                    "{} is missing, so agents would run unguarded; install Foreman again",
                    path.display()
                ))
            })
        };
        Ok(Self {
            foreman: beside("foreman")?,
            guard: beside("foreman-guard")?,
            confine: beside("foreman-confine")?,
        })
    }
}
