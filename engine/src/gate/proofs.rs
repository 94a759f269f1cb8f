//! Proofs: the commands that show each criterion to hold.

use foreman_config::{ARCHITECT, Check, Stage};
use foreman_hooks::Guard;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{BaseRun, Gate};
use crate::agent::answers::Finding;
use crate::checks::{CheckResult, Shell};
use crate::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub criterion: u32,
    pub result: CheckResult,
    pub on_base: Option<BaseRun>,
}

impl Proof {
    pub fn named_result(&self) -> CheckResult {
        let on_base = self.on_base.as_ref().map(|run| format!(" ({run})")).unwrap_or_default();
        CheckResult {
            name: Some(format!("proof of criterion {}{on_base}", self.criterion)),
            ..self.result.clone()
        }
    }

    /// `None` if it passed, or if it is one of the checks already reported as failing.
    pub(super) fn finding(&self, failed_checks: &[&CheckResult]) -> Option<Finding> {
        let Self { criterion, result, .. } = self;
        let is_news = !result.passed() && !failed_checks.iter().any(|check| check.run == result.run);
        let rule = format!("the proof of criterion {criterion}, `{}`, must pass", result.run);
        let fix = "Make the criterion hold. If the proof does not fit the tests that you wrote, replace it under `proofs`.";
        is_news.then(|| Finding::blocker(&rule, "", &result.details(), fix))
    }
}

/// A pass in which no test ran has proved nothing.
pub fn require_a_test(mut result: CheckResult) -> CheckResult {
    if result.passed() && result.no_test_ran {
        result.fail("The test runner reports that no test ran.");
    }
    result
}

impl Gate<'_> {
    /// Runs each distinct proof once. One that is also among `checks` takes that check's result.
    pub(super) async fn run_proofs(&self, checks: &[CheckResult]) -> Result<Vec<Proof>> {
        let mut proofs: Vec<Proof> = Vec::new();
        for criterion in self.state.criteria() {
            let Some(command) = criterion.proof else { continue };
            let known =
                proofs.iter().map(|proof| &proof.result).chain(checks).find(|result| result.run == command);
            let result = match known {
                Some(result) => result.clone(),
                None => self.run_proof(&self.shell, criterion.id, &command).await?,
            };
            proofs.push(Proof { criterion: criterion.id, result: require_a_test(result), on_base: None });
        }
        Ok(proofs)
    }

    pub(super) async fn run_proof(
        &self,
        shell: &Shell,
        criterion: u32,
        command: &str,
    ) -> Result<CheckResult> {
        let author = if self.state.replaced_proofs.contains_key(&criterion) {
            self.state.builder()
        } else {
            ARCHITECT
        };
        run_guarded(
            shell,
            &self.state.stage(author, self.worktree, self.state_dir),
            command,
            self.cancel,
            self.progress,
        )
        .await
    }
}

/// A proof comes from a model, so it passes the guard first, with the rights of `author`'s role.
pub async fn run_guarded(
    shell: &Shell,
    author: &Stage,
    command: &str,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<CheckResult> {
    if let Err(denial) = Guard::for_stage(author).proof(command) {
        let mut result = CheckResult { could_not_start: true, ..CheckResult::not_run(command) };
        result.fail(&denial.to_string());
        return Ok(result);
    }
    progress(command);
    // A proof is a part of some check, so it gets the longest time that any check has.
    let longest = author.config.checks.iter().map(Check::time_limit).max_by(|a, b| a.0.total_cmp(&b.0));
    shell.run(command, longest.unwrap_or(Check::DEFAULT_MINUTES), cancel).await
}
