//! Red before green: each proof runs on the base, with only the story's test files laid over it.
//!
//! This happens in the story's own worktree. A bare tree has no dependencies, so there every proof
//! would be red for the wrong reason.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use foreman_config::PathMatcher;
use serde::{Deserialize, Serialize};

use super::{Gate, Proof};
use crate::checks::{CheckResult, CheckStatus};
use crate::error::Result;
use crate::signs::{FileChange, changes_inline_tests};
use crate::worktree::Worktree;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnBase {
    Red,
    /// It passes without the change, so it does not prove the change.
    Green,
    NotShown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BaseRun {
    pub result: OnBase,
    /// Why it was not shown.
    pub reason: Option<String>,
    pub log: Option<PathBuf>,
    /// Known only for a fresh run.
    #[serde(skip)]
    pub digest: String,
}

/// By the proof's command.
#[derive(Default)]
pub(super) struct BaseRuns(HashMap<String, BaseRun>);

impl BaseRuns {
    pub fn attach_to(&self, proofs: &mut [Proof]) {
        for proof in proofs {
            proof.on_base = self.0.get(&proof.result.run).cloned();
        }
    }
}

impl Gate<'_> {
    /// It leaves the base's files in `tree`, for the caller to put the build back.
    pub(super) async fn run_proofs_on_base(
        &self,
        tree: &Worktree,
        changes: &[FileChange],
    ) -> Result<BaseRuns> {
        self.lay_base(tree, changes).await?;
        self.run_proofs_on_laid_base(changes).await
    }

    pub(super) async fn lay_base(&self, tree: &Worktree, changes: &[FileChange]) -> Result<()> {
        let globs = PathMatcher::new(&self.state.setup.config.tests);
        // A name that is not UTF-8 did not survive as text, and git would refuse it.
        let sources = paths(changes)
            .into_iter()
            .filter(|path| !globs.matches(path) && !path.contains(char::REPLACEMENT_CHARACTER));
        let sources: Vec<_> = sources.map(PathBuf::from).collect();
        tree.lay(&self.state.base, &sources).await
    }

    pub(super) async fn run_proofs_on_laid_base(&self, changes: &[FileChange]) -> Result<BaseRuns> {
        let overlay = Overlay::of(changes, PathMatcher::new(&self.state.setup.config.tests));
        let shell = self.shell.logging_under("base");
        let mut runs = HashMap::new();
        for criterion in self.state.criteria() {
            let Some(command) = criterion.proof.filter(|command| !runs.contains_key(command)) else {
                continue;
            };
            let result = self.run_proof(&shell, criterion.id, &command).await?;
            runs.insert(command, overlay.classify(result));
        }
        Ok(BaseRuns(runs))
    }
}

fn paths(changes: &[FileChange]) -> Vec<&str> {
    changes
        .iter()
        .flat_map(|change| change.renamed_from.iter().chain([&change.path]))
        .map(String::as_str)
        .collect()
}

/// What of the story the base has, and lacks, while the proofs run there.
struct Overlay<'a> {
    test_globs: PathMatcher,
    test_files: Vec<&'a str>,
    /// Source files whose own tests changed. The base lacks those tests.
    with_inline_tests: Vec<&'a str>,
    new_sources: Vec<&'a str>,
}

impl<'a> Overlay<'a> {
    fn of(changes: &'a [FileChange], test_globs: PathMatcher) -> Self {
        let sources = |wanted: fn(&FileChange) -> bool| {
            let found = changes.iter().filter(|change| !test_globs.matches(&change.path) && wanted(change));
            found.map(|change| change.path.as_str()).collect()
        };
        Self {
            test_files: paths(changes).into_iter().filter(|path| test_globs.matches(path)).collect(),
            with_inline_tests: sources(changes_inline_tests),
            new_sources: sources(|change| change.before.is_none()),
            test_globs,
        }
    }

    fn classify(&self, run: CheckResult) -> BaseRun {
        let reason = self.why_not_shown(&run);
        let result = match (reason, run.passed()) {
            (Some(_), _) => OnBase::NotShown,
            (None, true) => OnBase::Green,
            (None, false) => OnBase::Red,
        };
        BaseRun { result, reason: reason.map(String::from), log: run.log, digest: run.digest }
    }

    fn why_not_shown(&self, result: &CheckResult) -> Option<&'static str> {
        let (command, inline) = (&result.run, &self.with_inline_tests);
        let ran_without_its_tests =
            inline.iter().any(|path| command.contains(path)) || result.passed() || result.no_test_ran;
        // A test that ran, and missed the very script that it tests, is red.
        let misses_the_change =
            self.new_sources.iter().any(|path| result.digest.contains(path) && !command.contains(path));
        if result.status == CheckStatus::TimedOut {
            Some("it timed out")
        } else if !inline.is_empty() && ran_without_its_tests && !self.names_a_test_file(command) {
            Some("its tests live inside the source files")
        } else if result.could_not_start && !misses_the_change {
            Some("it could not start")
        } else {
            result.no_test_ran.then_some("no test ran")
        }
    }

    /// By its path, or by its stem as in `cargo test --test slug`.
    fn names_a_test_file(&self, command: &str) -> bool {
        let is_test_path = |word: &str| word.contains('.') && self.test_globs.matches(word);
        let is_test_stem = |word: &str| {
            self.test_files.iter().any(|file| Path::new(file).file_prefix() == Some(word.as_ref()))
        };
        command.split([' ', ':', '\'', '"']).any(is_test_path)
            || command.contains("--test")
                && command.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c))).any(is_test_stem)
    }
}

impl std::fmt::Display for BaseRun {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.result {
            OnBase::Red => f.write_str("red on the base"),
            OnBase::Green => f.write_str("green on the base too"),
            OnBase::NotShown => {
                f.write_str("not shown on the base")?;
                self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
            }
        }
    }
}
