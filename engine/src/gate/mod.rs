//! The gate: all that code can find wrong with a build, before any tokens are spent on judging it.

mod built_base;
mod commit;
mod flags;
mod litter;
mod on_base;
mod preview;
mod proofs;
mod report;

use std::path::Path;

use tokio_util::sync::CancellationToken;

use crate::checks::{CheckResult, Mode, Ran, Runner, Selection, Shell};
use crate::error::Result;
use crate::git;
use crate::pipeline::State;
use crate::signs::FileChange;
use crate::store::Store;
use crate::worktree::Worktree;

use on_base::BaseRuns;

pub use flags::Flag;
pub(crate) use litter::is_litter;
pub use on_base::{BaseRun, OnBase};
pub use proofs::Proof;
pub(crate) use proofs::{require_a_test, run_guarded};
pub use report::GateReport;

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
        self.run_checks_on_base(&self.shell, Selection::Always, Mode::Reuse).await
    }

    /// Judges the story's latest commit.
    pub async fn judge(&self) -> Result<GateReport> {
        let State { head, setup, .. } = self.state;
        let (tree, findings, changes) = tokio::try_join!(
            self.worktree.git.tree_of(head),
            self.faults_in_commit(head),
            self.changes(head)
        )?;
        let mut report = GateReport { commit: head.clone(), tree, findings, ..GateReport::default() };
        if !report.passed() {
            return Ok(report);
        }
        let (removed, ()) = tokio::try_join!(self.worktree.clean(), self.worktree.copy_env_files())?;
        match self.install(&self.shell).await? {
            Some(install) if !install.passed() => report.checks.push(install),
            install => self.check_and_prove(&mut report, &changes, install.is_some()).await?,
        }

        let disturbance = self.worktree.put_back(&setup.branch, head).await?;
        let mut uncommitted = git::names(&disturbance.strays);
        uncommitted.retain(|file| self.state.named_files().any(|named| named == file));
        report.draw_findings(&git::names(&disturbance.changed), &uncommitted);
        if let Some(finding) = report.findings.first_mut().filter(|_| !removed.is_empty()) {
            finding.fix += " The gate runs on the commit alone, so it first removed what git ignores: ";
            finding.fix += &git::first_names(&removed);
        }
        report.failing_on_base = self.failing_on_base_too(&report).await?;
        Ok(report)
    }

    /// Fills in the report's checks, proofs and flags.
    async fn check_and_prove(
        &self,
        report: &mut GateReport,
        changes: &[FileChange],
        reinstalled: bool,
    ) -> Result<()> {
        let State { head, base, setup, .. } = self.state;
        // After a merge of the base, the tester has already ruled on the flags.
        let raises_flags = self.state.rounds.last().is_none_or(|round| round.judgements.is_empty());
        let mut on_base = BaseRuns::default();
        // The base comes first, so that the build output left for the tester is the story's.
        if raises_flags && self.state.criteria().iter().any(|criterion| criterion.proof.is_some()) {
            on_base = self.run_proofs_on_base(self.worktree, changes).await?;
            self.worktree.reset(&setup.branch, head).await?;
            self.worktree.clean().await?;
        }
        let applying = Selection::ChangedSince(Some(base));
        report.checks = self.runner(&self.shell).run(applying, Mode::Fresh).await?.results;
        report.proofs = self.run_proofs(&report.checks).await?;
        on_base.attach_to(&mut report.proofs);
        if raises_flags {
            if report.checks.iter().all(CheckResult::passed) {
                self.retry_on_built_base(report, changes, reinstalled).await?;
            }
            report.flags = self.flags(changes, &report.proofs);
        }
        Ok(())
    }

    async fn failing_on_base_too(&self, report: &GateReport) -> Result<Vec<CheckResult>> {
        // A check that is also a proof is meant to fail on the base.
        let is_suspect = |check: &&CheckResult| {
            !check.passed() && !report.proofs.iter().any(|proof| proof.result.run == check.run)
        };
        let suspects: Vec<_> =
            report.checks.iter().filter(is_suspect).map(|check| check.run.clone()).collect();
        if suspects.is_empty() || self.state.builds_on_red {
            return Ok(Vec::new());
        }
        let shell = self.shell.logging_under("blame");
        let on_base = self.run_checks_on_base(&shell, Selection::Only(&suspects), Mode::Fresh).await?.results;
        // One that starts only with the story's files, such as a new folder's tests, is the story's.
        let needs_the_story = |check: &CheckResult| {
            check.could_not_start
                && report.checks.iter().any(|own| own.run == check.run && !own.could_not_start)
        };
        Ok(on_base.into_iter().filter(|check| !check.passed() && !needs_the_story(check)).collect())
    }

    /// Leaves the worktree at the story's commit again, with that commit's install.
    async fn run_checks_on_base(&self, shell: &Shell, selection: Selection<'_>, mode: Mode) -> Result<Ran> {
        let State { head, base, setup, .. } = self.state;
        if head != base {
            self.worktree.visit(base).await?;
            self.worktree.clean().await?;
        }
        let install = self.install(shell).await?;
        let ran = match install.clone().filter(|install| !install.passed()) {
            Some(failure) => Ran { results: vec![failure], litter: Vec::new() },
            None => {
                let Ran { results, litter } = self.runner(shell).run(selection, mode).await?;
                Ran { results, litter: self.by_folder(litter).await? }
            }
        };
        let untouched = head == base
            && install.is_none()
            && ran.litter.is_empty()
            && ran.results.iter().all(CheckResult::passed);
        if !untouched {
            self.worktree.put_back(&setup.branch, head).await?;
        }
        if head != base {
            self.worktree.clean().await?;
            self.install(&self.shell).await?;
        }
        Ok(ran)
    }

    pub async fn install(&self, shell: &Shell) -> Result<Option<CheckResult>> {
        // Until a builder has touched the tree, the command runs only the owner's own code.
        let is_owners = self.state.head == self.state.base;
        let shell = if is_owners { shell.unconfined() } else { shell.clone() };
        self.worktree.install(&shell, self.cancel, self.progress).await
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
