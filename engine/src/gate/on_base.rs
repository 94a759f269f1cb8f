//! Red before green: each proof runs on the base, with only the story's test files laid over it.
//!
//! This happens in the story's own worktree. A bare tree has no dependencies, so there every proof
//! would be red for the wrong reason.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use foreman_config::PathMatcher;
use serde::{Deserialize, Serialize};

use super::Gate;
use crate::checks::{CheckResult, CheckStatus, Shell};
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

impl Gate<'_> {
    /// By command. It leaves the base's files in `tree`, for the caller to put the build back.
    pub(super) async fn run_proofs_on_base(
        &self,
        tree: &Worktree,
        changes: &[FileChange],
    ) -> Result<HashMap<String, BaseRun>> {
        self.lay_base(tree, changes).await?;
        self.run_proofs_there(changes).await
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

    pub(super) async fn run_proofs_there(&self, changes: &[FileChange]) -> Result<HashMap<String, BaseRun>> {
        let globs = PathMatcher::new(&self.state.setup.config.tests);
        let tests: Vec<_> = paths(changes).into_iter().filter(|path| globs.matches(path)).collect();
        let sources = || changes.iter().filter(|change| !globs.matches(&change.path));
        let inline: Vec<_> = sources()
            .filter(|change| changes_inline_tests(change))
            .map(|change| change.path.as_str())
            .collect();
        let added: Vec<_> =
            sources().filter(|change| change.before.is_none()).map(|change| change.path.as_str()).collect();

        let shell = Shell { logs: self.shell.logs.join("base"), ..self.shell.clone() };
        let mut runs = HashMap::new();
        for criterion in self.state.criteria() {
            let Some(command) = criterion.proof.filter(|command| !runs.contains_key(command)) else {
                continue;
            };
            let result = self.run_proof(&shell, criterion.id, &command).await?;
            runs.insert(command, classify(result, &globs, &tests, &inline, &added));
        }
        Ok(runs)
    }
}

fn paths(changes: &[FileChange]) -> Vec<&str> {
    changes
        .iter()
        .flat_map(|change| change.renamed_from.iter().chain([&change.path]))
        .map(String::as_str)
        .collect()
}

/// `inline` is the source files whose own tests changed, and so are not on the base. `added` is the new ones.
fn classify(
    run: CheckResult,
    globs: &PathMatcher,
    tests: &[&str],
    inline: &[&str],
    added: &[&str],
) -> BaseRun {
    let words: Vec<_> = run.run.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c))).collect();
    let stem = |path: &&str| Path::new(path).file_prefix().and_then(|stem| stem.to_str()).map(String::from);
    let names_a_test_file =
        run.run.split([' ', ':', '\'', '"']).any(|word| word.contains('.') && globs.matches(word))
            || (run.run.contains("--test")
                && tests.iter().filter_map(stem).any(|stem| words.contains(&stem.as_str())));
    let ran_without_its_tests =
        inline.iter().any(|path| run.run.contains(path)) || run.passed() || run.no_test_ran;
    // A test that ran, and missed the very script that it tests, is red.
    let misses_the_change = added.iter().any(|path| run.digest.contains(path) && !run.run.contains(path));
    let reason = if run.status == CheckStatus::TimedOut {
        Some("it timed out")
    } else if !inline.is_empty() && ran_without_its_tests && !names_a_test_file {
        Some("its tests live inside the source files")
    } else if run.could_not_start && !misses_the_change {
        Some("it could not start")
    } else {
        run.no_test_ran.then_some("no test ran")
    };
    let result = match (reason, run.passed()) {
        (Some(_), _) => OnBase::NotShown,
        (None, true) => OnBase::Green,
        (None, false) => OnBase::Red,
    };
    BaseRun { result, reason: reason.map(String::from), log: run.log, digest: run.digest }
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
