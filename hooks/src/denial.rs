//! The guard's only answer.

use std::fmt;

use serde::{Serialize, Serializer};

/// How the text of every denial starts.
pub const DENIAL_PREFIX: &str = "Foreman guard (";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Checks,
    Search,
    Protected,
    Keys,
    Stop,
    Git,
    ReadOnly,
    Production,
    Destroy,
    /// The guard could not judge the call.
    Unreadable,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Checks => "checks",
            Self::Search => "search",
            Self::Protected => "protected",
            Self::Keys => "keys",
            Self::Stop => "stop",
            Self::Git => "git",
            Self::ReadOnly => "read-only",
            Self::Production => "production",
            Self::Destroy => "destroy",
            Self::Unreadable => "unreadable",
        }
    }

    pub(crate) fn denial(self, reason: impl ToString) -> Denial {
        Denial { rule: self, reason: reason.to_string() }
    }

    pub(crate) fn deny(self, reason: impl ToString) -> Verdict {
        Err(self.denial(reason))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.name())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{DENIAL_PREFIX}{rule}): {reason}")]
pub struct Denial {
    pub rule: Rule,
    /// Why, and what to do instead.
    pub reason: String,
}

pub(crate) type Verdict = Result<(), Denial>;
