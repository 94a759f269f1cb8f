//! A story's status, and the words that people and tools have for it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::front_matter::plain_key;

/// In order of weight: where two files disagree about a story, the later status holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Todo,
    /// Its author has not called it ready.
    Draft,
    InProgress,
    Blocked,
    Done,
    Retired,
}

impl Status {
    const ALL: [Self; 6] =
        [Self::Todo, Self::Draft, Self::InProgress, Self::Blocked, Self::Done, Self::Retired];

    pub fn name(self) -> &'static str {
        match self {
            Self::Todo => "todo",
            Self::Draft => "draft",
            Self::InProgress => "in-progress",
            Self::Blocked => "blocked",
            Self::Done => "done",
            Self::Retired => "retired",
        }
    }

    /// Whether there is still something to build.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Retired)
    }
}

impl FromStr for Status {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        Ok(match &*plain_key(written) {
            "todo" | "open" | "backlog" | "approved" | "ready" | "readyfordev" => Self::Todo,
            "readyfordevelopment" | "readyforimplementation" | "readyforplanning" => Self::Todo,
            "draft" | "drafted" => Self::Draft,
            "inprogress" | "review" | "inreview" | "readyforreview" | "readyfordone" => Self::InProgress,
            "blocked" | "onhold" => Self::Blocked,
            "done" | "closed" | "complete" | "completed" | "implemented" => Self::Done,
            "retired" | "wontdo" | "wontfix" | "notplanned" | "cancelled" | "canceled" => Self::Retired,
            _ => {
                let known = Self::ALL.map(Self::name).join(", ");
                return Err(format!("its status `{written}` is unknown; use one of {known}"));
            }
        })
    }
}
