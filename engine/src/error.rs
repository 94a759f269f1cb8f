//! The engine's errors. Each says what went wrong and, where there is one, the fix.

use std::io;
use std::path::Path;

use foreman_config::text::ReadError;
use foreman_config::{ConfigError, StageError};
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command, the config or the machine's set-up is wrong, and the user can put it right.
    #[error("{0}")]
    Usage(String),
    /// Another Foreman has what this one needs.
    #[error("{0}")]
    Busy(String),
    #[error("{0}")]
    Failed(String),
    /// The remote or GitHub gave no answer, and may later.
    #[error("{0}")]
    Outage(String),
    /// The work was cut short, and can go on later from where it was.
    #[error("{0}")]
    Stopped(Stop),
}

/// Why work was cut short. It is stored with a story's events.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[error("stopped on request")]
    Requested,
    #[error("the run's time was up")]
    Deadline,
    #[error("the run's budget was spent")]
    RunBudget,
    /// By a usage limit or an outage that it could not sit out.
    #[error("{0}")]
    Paused(String),
    /// The owner no longer wants the story.
    #[error("it was withdrawn: {why}. Its work stays on {branch}")]
    Withdrawn { why: String, branch: String },
    /// It would ask what this other story has asked.
    #[error("it has the same trouble as {0}, and waits for that decision")]
    SameTroubleAs(String),
    /// The config or the machine's set-up was at fault.
    #[error("{0}")]
    NeedsFix(String),
    #[error("{0}")]
    Fault(String),
}

impl From<&Error> for Stop {
    fn from(error: &Error) -> Self {
        match error {
            Error::Stopped(stop) => stop.clone(),
            Error::Usage(why) => Self::NeedsFix(why.clone()),
            other => Self::Fault(other.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn into_outage(self) -> Self {
        if let Self::Failed(why) = self { Self::Outage(why) } else { self }
    }

    pub(crate) fn cancelled() -> Self {
        Self::Stopped(Stop::Requested)
    }
}

macro_rules! usage_errors {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::Usage(error.to_string())
            }
        }
    )*};
}
usage_errors!(ConfigError, ReadError, StageError, foreman_hooks::Denial);

pub(crate) trait IoContext<T> {
    /// Names what was being done, as in "cannot `doing` `path`".
    fn while_trying(self, doing: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn while_trying(self, doing: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Failed(format!("cannot {doing} {}: {error}", path.display())))
    }
}
