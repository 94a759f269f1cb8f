//! Foreman's own programs, which are installed side by side.

use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};

#[derive(Debug, Clone)]
pub struct Programs {
    pub foreman: PathBuf,
    pub guard: PathBuf,
    pub confine: PathBuf,
}

impl Programs {
    /// The programs beside the running one. No agent starts unless its guards are there.
    pub fn find() -> Result<Self> {
        let own = std::env::current_exe()
            .and_then(std::fs::canonicalize)
            .while_trying("find", Path::new("foreman"))?;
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
