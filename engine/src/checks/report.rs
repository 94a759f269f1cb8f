//! The results of a run of the checks, as data and as short text.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckStatus {
    Passed,
    Failed,
    TimedOut,
    #[default]
    NotRun,
}

impl CheckStatus {
    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "FAILED",
            Self::TimedOut => "TIMED OUT",
            Self::NotRun => "not run",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub run: String,
    pub name: Option<String>,
    pub status: CheckStatus,
    /// Whether this comes from a record rather than a run.
    pub reused: bool,
    pub seconds: f64,
    /// The failure, in at most 4 KB. Empty for a pass.
    pub digest: String,
    pub log: Option<PathBuf>,
    /// A test runner reported that it ran no test. Known only for a fresh run, as is the next.
    #[serde(skip)]
    pub no_test_ran: bool,
    #[serde(skip)]
    pub could_not_start: bool,
}

impl CheckResult {
    pub fn not_run(run: &str) -> Self {
        Self { run: run.into(), ..Self::default() }
    }

    pub fn passed(&self) -> bool {
        self.status == CheckStatus::Passed
    }

    /// Fails a result, whatever its exit code was.
    pub fn fail(&mut self, why: &str) {
        self.status = CheckStatus::Failed;
        let mut digest = format!("{why}\n{}", self.digest).trim_end().to_owned();
        digest.truncate(digest.floor_char_boundary(4096));
        self.digest = digest;
    }

    /// The digest and where to read more.
    pub fn details(&self) -> String {
        let log =
            self.log.as_ref().filter(|_| !self.passed()).map(|log| format!("\nFull log: {}", log.display()));
        format!("{}{}", self.digest, log.unwrap_or_default())
    }
}

impl fmt::Display for CheckResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let status = self.status.word();
        if self.status == CheckStatus::NotRun {
            return write!(f, "{status}: {} ({})", self.run, self.digest);
        }
        let name = self.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        write!(
            f,
            "{status}: {name}{} ({:.1} s{})",
            self.run,
            self.seconds,
            if self.reused { ", recorded" } else { "" }
        )?;
        if self.passed() { Ok(()) } else { write!(f, "\n{}", self.details()) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Report {
    pub passed: bool,
    pub checks: Vec<CheckResult>,
    /// Anything else that the caller should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Report {
    pub fn new(checks: Vec<CheckResult>) -> Self {
        let notes = checks.is_empty().then(|| "No check applies.".into()).into_iter().collect();
        Self { passed: checks.iter().all(CheckResult::passed), checks, notes }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> =
            self.checks.iter().map(CheckResult::to_string).chain(self.notes.iter().cloned()).collect();
        f.write_str(&lines.join("\n"))
    }
}
