//! What the agents answer. The doc comments here become the schemas that the models read.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// False if any part of the story cannot be built now.
    pub buildable: bool,
    /// Why not.
    pub blocker: Option<String>,
    /// Only when the owner must choose between options.
    pub owner_question: Option<OwnerQuestion>,
    #[serde(default)]
    pub design: String,
    #[serde(default)]
    pub test_plan: String,
    /// A name from the brief's Builders list.
    #[serde(default)]
    pub builder: String,
    /// Every file to add, change or delete, from the project's root.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub resources: Vec<String>,
    #[serde(default)]
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    /// Its number in the story, from 1.
    pub id: u32,
    #[serde(default)]
    pub text: String,
    /// A shell command that passes only once this holds, or null where only observation will do.
    pub proof: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OwnerQuestion {
    /// One line.
    pub summary: String,
    #[serde(default)]
    pub options: Vec<Choice>,
    /// The label of the option that you would choose.
    #[serde(default)]
    pub recommendation: String,
    /// In plain words, for someone who has not read the code.
    #[serde(default)]
    pub explanation: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    pub label: String,
    /// What follows from choosing it.
    #[serde(default)]
    pub hint: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    pub summary: String,
    /// The commit message for the whole story.
    #[serde(default)]
    pub message: String,
    /// Every file that the story adds, changes or deletes, from the project's root.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub commands: Vec<CommandRun>,
    /// Only the proofs that you replace.
    #[serde(default)]
    pub proofs: Vec<ReplacedProof>,
    /// Findings that you hold to be wrong.
    #[serde(default)]
    pub disputes: Vec<Dispute>,
    /// Null, unless the story cannot be met: then why.
    pub blocked: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommandRun {
    pub run: String,
    pub passed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReplacedProof {
    /// The criterion's number.
    pub id: u32,
    pub proof: String,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dispute {
    pub finding: String,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub approved: bool,
    /// Any blocker or major sends the story back.
    pub findings: Vec<Finding>,
    /// What you ran and read.
    #[serde(default)]
    pub checked: String,
}

// A reviewer's answer is read as one of these too, with the last two lists empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    #[serde(flatten)]
    pub review: Review,
    /// One entry for every criterion.
    #[serde(default)]
    pub criteria: Vec<Observation>,
    /// The flags that you found harmless.
    #[serde(default)]
    pub accepted: Vec<Acceptance>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Observation {
    pub id: u32,
    pub met: bool,
    /// What you ran and what you saw.
    pub evidence: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Acceptance {
    /// Such as F1.
    pub flag: String,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    /// The rule or criterion that is broken.
    #[serde(default)]
    pub rule: String,
    /// file:line
    #[serde(default, rename = "where")]
    pub place: String,
    pub observed: String,
    #[serde(default)]
    pub fix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Blocker,
    Major,
    Minor,
}

impl Build {
    /// Models write an empty text for null as often as not.
    pub fn blocked_by(&self) -> Option<&str> {
        self.blocked.as_deref().filter(|why| !why.trim().is_empty())
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Blocker => "blocker",
            Self::Major => "major",
            Self::Minor => "minor",
        }
    }
}

impl Finding {
    pub fn blocker(rule: &str, place: &str, observed: &str, fix: &str) -> Self {
        Self {
            severity: Severity::Blocker,
            rule: rule.into(),
            place: place.into(),
            observed: observed.into(),
            fix: fix.into(),
        }
    }

    pub fn stops(&self) -> bool {
        self.severity != Severity::Minor
    }
}

/// The schema as Claude Code takes it: it refuses a 2020-12 `$schema`, and warns of `format`.
pub fn schema<T: JsonSchema>() -> String {
    let drop_format = RecursiveTransform(|schema: &mut schemars::Schema| drop(schema.remove("format")));
    let settings = SchemaSettings::draft07().with_transform(drop_format).with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    settings.into_generator().into_root_schema_for::<T>().as_value().to_string()
}
