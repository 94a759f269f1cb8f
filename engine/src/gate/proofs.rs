//! Proofs: the commands that show each criterion to hold.

use foreman_config::{ARCHITECT, Check};
use foreman_hooks::Guard;
use serde::{Deserialize, Serialize};

use super::Gate;
use crate::agent::answers::Finding;
use crate::checks::{CheckResult, Shell};
use crate::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub criterion: u32,
    pub result: CheckResult,
}

impl Proof {
    pub fn named_result(&self) -> CheckResult {
        CheckResult { name: Some(format!("proof of criterion {}", self.criterion)), ..self.result.clone() }
    }

    /// `None` if it passed, or if it is one of the checks already reported as failing.
    pub(super) fn finding(&self, failed_checks: &[&CheckResult]) -> Option<Finding> {
        let Self { criterion, result } = self;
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
            proofs.push(Proof { criterion: criterion.id, result: require_a_test(result) });
        }
        Ok(proofs)
    }

    /// A proof comes from a model, so it passes the guard with its author's rights first.
    async fn run_proof(&self, shell: &Shell, criterion: u32, command: &str) -> Result<CheckResult> {
        let author = if self.state.replaced_proofs.contains_key(&criterion) {
            self.state.builder()
        } else {
            ARCHITECT
        };
        let stage = self.state.stage(author, self.worktree, self.state_dir);
        if let Err(denial) = Guard::for_stage(&stage).proof(command) {
            let mut result = CheckResult { could_not_start: true, ..CheckResult::not_run(command) };
            result.fail(&denial.to_string());
            return Ok(result);
        }
        (self.progress)(command);
        let limits = self.state.setup.config.checks.iter().filter_map(|check| check.minutes);
        let longest = limits
            .fold(Check::DEFAULT_MINUTES, |longest, limit| if limit.0 > longest.0 { limit } else { longest });
        shell.run(command, longest, self.cancel).await
    }
}
