//! Proofs that run on build output. Unless the base is built too, they are red there for want of
//! that output, or green on the story's.

use std::path::PathBuf;

use super::{Gate, GateReport, OnBase, Proof};
use crate::checks::{Mode, Runner, Selection};
use crate::error::Result;
use crate::signs::FileChange;

impl Gate<'_> {
    /// Runs the base again, with the checks before the proofs, if any proof's result there is in doubt.
    /// `reinstalled` means that `install` has just run on the story's code, and may have built it.
    pub(super) async fn retry_on_built_base(
        &self,
        report: &mut GateReport,
        changes: &[FileChange],
        reinstalled: bool,
    ) -> Result<()> {
        let (state, worktree) = (self.state, self.worktree);
        let outputs = worktree.build_outputs().await?;
        if !report.proofs.iter().any(|proof| is_in_doubt(proof, &outputs, reinstalled)) {
            return Ok(());
        }
        let shell = &self.shell.logging_under("built-base");
        let commands: Vec<_> = report.checks.iter().map(|check| check.run.clone()).collect();
        let build = async || {
            // An install of one side may hold that side's code, so each gets its own.
            if reinstalled {
                worktree.remove_install().await?;
            }
            worktree.clean().await?;
            self.install(shell).await?;
            Runner { records: false, ..self.runner(shell) }.run(Selection::Only(&commands), Mode::Fresh).await
        };
        self.lay_base(worktree, changes).await?;
        build().await?;
        self.run_proofs_on_laid_base(changes).await?.attach_to(&mut report.proofs);
        // The tester must find the story's own output.
        worktree.reset(&state.setup.branch, &state.head).await?;
        build().await.map(drop)
    }
}

fn is_in_doubt(proof: &Proof, outputs: &[PathBuf], reinstalled: bool) -> bool {
    let Some(run) = proof.on_base.as_ref().filter(|_| proof.result.passed()) else { return false };
    let names_output = |text: &str| {
        let mut folders = outputs.iter().filter_map(|output| output.file_name()?.to_str());
        folders.any(|folder| text.contains(&format!("{folder}/")))
    };
    match run.result {
        OnBase::Green => reinstalled || names_output(&proof.result.run),
        OnBase::Red | OnBase::NotShown => {
            let is_missing = |line: &&str| {
                ["not find", "not found", "No such file", "cannot open", "Failed to load"]
                    .iter()
                    .any(|words| line.contains(words))
            };
            run.digest.lines().filter(is_missing).any(names_output)
        }
    }
}
