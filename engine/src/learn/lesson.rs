//! A learned rule, with the findings that it came from. These are stored, so a released shape only gains fields.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::pipeline::Raised;
use crate::words::truncated;

/// One finding in one verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub story: String,
    pub at: Timestamp,
    /// The verdict's event, and the finding's position in it.
    pub source: (i64, usize),
    #[serde(flatten)]
    pub raised: Raised,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Form {
    Trait {
        role: String,
    },
    Skill {
        name: String,
    },
    /// The model saw no rule in the findings.
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Only after a crash. The next `learn` goes on from here.
    Worded,
    Proposed,
    Approved,
    /// In force, with nobody asked.
    Learned,
    Declined,
    Undone,
    Retired,
    Dropped,
}

impl Status {
    pub fn is_in_force(self) -> bool {
        matches!(self, Self::Approved | Self::Learned)
    }

    pub fn is_closed(self) -> bool {
        self.was_rejected() || self == Self::Dropped
    }

    pub fn was_rejected(self) -> bool {
        matches!(self, Self::Declined | Self::Undone | Self::Retired)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// `L-n`.
    pub id: String,
    pub status: Status,
    /// When it got that status.
    pub since: Timestamp,
    #[serde(flatten)]
    pub form: Form,
    pub text: String,
    /// Where it is written, while it is in force.
    pub file: Option<PathBuf>,
    /// One finding from each story.
    pub evidence: Vec<Sighting>,
    /// The findings that retired it.
    pub objections: Vec<Sighting>,
    /// An earlier rule from such findings was rejected, so only the owner can put this one in force.
    pub follows_rejection: bool,
}

impl Lesson {
    /// Whether it is in force under `learned/`, with its tag. An approved trait is the project's own instead.
    pub(super) fn is_tagged(&self) -> bool {
        self.status == Status::Learned
            || (self.status == Status::Approved && matches!(self.form, Form::Skill { .. }))
    }

    pub(super) fn what(&self) -> String {
        match &self.form {
            Form::Trait { role } => format!("a trait for {role}"),
            Form::Skill { name } => format!("the skill {name}"),
            Form::Nothing => "no rule".into(),
        }
    }
}

pub(super) fn one_line(raised: &Raised) -> String {
    let finding = &raised.finding;
    let parts = [(&finding.place, 80), (&finding.rule, 120), (&finding.observed, 300)];
    let parts = parts.iter().map(|(text, most)| truncated(text, *most)).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(": ")
}

impl fmt::Display for Sighting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Raised { role, finding } = &self.raised;
        write!(f, "{} [{}, {role}] {}", self.story, finding.severity.name(), one_line(&self.raised))
    }
}

impl fmt::Display for Lesson {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}: {}", self.id, self.status.name(), self.what())?;
        self.file.iter().try_for_each(|file| write!(f, ", in {}", file.display()))?;
        self.text.lines().try_for_each(|line| write!(f, "\n  {line}"))?;
        self.evidence.iter().try_for_each(|sighting| write!(f, "\n    from {sighting}"))?;
        self.objections.iter().try_for_each(|sighting| write!(f, "\n    against: {sighting}"))
    }
}
