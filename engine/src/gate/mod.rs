//! The gate: all that code can find wrong with a build, before any tokens are spent on judging it.

mod commit;
mod proofs;

use std::path::Path;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::agent::answers::Finding;
use crate::checks::{CheckResult, Mode, Ran, Runner, Selection, Shell};
use crate::error::Result;
use crate::git;
use crate::pipeline::State;
use crate::store::Store;
use crate::worktree::Worktree;

pub use proofs::Proof;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GateReport {
    pub commit: String,
    pub checks: Vec<CheckResult>,
    pub proofs: Vec<Proof>,
    pub findings: Vec<Finding>,
    /// Failing checks that the story did not break.
    pub failing_on_base: Vec<CheckResult>,
}

impl GateReport {
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
    }

    /// The checks, then the proofs, each named for its criterion.
    pub fn results(&self) -> Vec<CheckResult> {
        self.checks.iter().cloned().chain(self.proofs.iter().map(Proof::named_result)).collect()
    }
}

pub struct Gate<'a> {
    pub state: &'a State,
    pub state_dir: &'a Path,
    pub worktree: &'a Worktree,
    pub shell: Shell,
    pub store: &'a Store,
    pub cancel: &'a CancellationToken,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl Gate<'_> {
    /// Installs and runs the "always" checks on the base, where a recorded pass counts.
    pub async fn check_base(&self) -> Result<Ran> {
        self.on_base(&self.shell, Selection::Always, Mode::Reuse).await
    }

    /// Judges the story's latest commit.
    pub async fn judge(&self) -> Result<GateReport> {
        let State { head, base, setup, .. } = self.state;
        let mut report = GateReport { commit: head.clone(), ..GateReport::default() };
        report.findings = self.faults_in_commit().await?;
        if !report.passed() {
            return Ok(report);
        }
        self.worktree.copy_env_files().await?;
        let install = self.install(&self.shell).await?;
        if install.as_ref().is_none_or(CheckResult::passed) {
            report.checks =
                self.runner(&self.shell).run(Selection::ChangedSince(base), Mode::Fresh).await?.results;
            report.proofs = self.run_proofs(&report.checks).await?;
        }
        report.checks.extend(install.filter(|install| !install.passed()));
        let disturbance = self.worktree.put_back(&setup.branch, head).await?;

        let failed: Vec<_> = report.checks.iter().filter(|check| !check.passed()).collect();
        report.findings.extend(failed.iter().map(|check| {
            let rule = format!("the check `{}` must pass", check.run);
            Finding::blocker(&rule, "", &check.details(), "Fix the cause, without weakening the check.")
        }));
        report.findings.extend(report.proofs.iter().filter_map(|proof| proof.finding(&failed)));
        if report.passed() && !disturbance.changed.is_empty() {
            let files = git::names(&disturbance.changed).join(", ");
            let fix = "Commit those files as the proof wants them, or have it write to the temp folder.";
            report.findings.push(Finding::blocker(
                "a proof must leave the tree alone",
                &files,
                "A proof rewrote tracked files.",
                fix,
            ));
        }

        // A check that is also a proof is meant to fail on the base.
        let suspects = failed
            .iter()
            .map(|check| check.run.clone())
            .filter(|run| !report.proofs.iter().any(|p| p.result.run == *run));
        let suspects: Vec<_> = suspects.collect();
        if !suspects.is_empty() && !self.state.builds_on_red {
            let shell = Shell { logs: self.shell.logs.join("base"), ..self.shell.clone() };
            let on_base = self.on_base(&shell, Selection::Only(&suspects), Mode::Fresh).await?.results;
            report.failing_on_base = on_base.into_iter().filter(|check| !check.passed()).collect();
        }
        Ok(report)
    }

    async fn on_base(&self, shell: &Shell, selection: Selection<'_>, mode: Mode) -> Result<Ran> {
        let State { head, base, setup, .. } = self.state;
        if head != base {
            self.worktree.visit(base).await?;
        }
        let install = self.install(shell).await?;
        let ran = match install.clone().filter(|install| !install.passed()) {
            Some(failure) => Ran { results: vec![failure], litter: Vec::new() },
            None => self.runner(shell).run(selection, mode).await?,
        };
        let untouched = head == base
            && install.is_none()
            && ran.litter.is_empty()
            && ran.results.iter().all(CheckResult::passed);
        if !untouched {
            self.worktree.put_back(&setup.branch, head).await?;
        }
        if head != base && install.is_some() {
            self.install(&self.shell).await?;
        }
        Ok(ran)
    }

    async fn install(&self, shell: &Shell) -> Result<Option<CheckResult>> {
        self.worktree.config.install.iter().for_each(|install| (self.progress)(&install.run));
        // Until a builder has touched the tree, the command runs only the owner's own code.
        let is_owners = self.state.head == self.state.base;
        let shell = Shell { confine: shell.confine.clone().filter(|_| !is_owners), ..shell.clone() };
        self.worktree.install(&shell, self.cancel).await
    }

    fn runner<'a>(&'a self, shell: &'a Shell) -> Runner<'a> {
        Runner {
            shell,
            config: &self.state.setup.config,
            state_dir: self.state_dir,
            store: self.store,
            records: true,
            judges_rewrites: true,
            cancel: self.cancel,
            progress: self.progress,
        }
    }
}
