//! What the gate would say of a builder's uncommitted work, so that it learns before it costs a round.

use super::{Gate, Proof};
use crate::agent::answers::Finding;
use crate::checks::{CheckResult, Report};
use crate::error::Result;

const REPLACE_A_PROOF: &str =
    "If a proof does not fit the tests that you wrote, replace it under `proofs` in your answer.";
const ABOUT_FLAGS: &str = "The gate would raise these flags, and each sends the story back unless the tester accepts it. \
Put right what you can. List new files under `files` in your answer, and explain the rest in `summary`.";

impl Gate<'_> {
    /// Adds the proofs, faults and flags to a report of the checks.
    pub async fn preview(&self, report: &mut Report) -> Result<()> {
        let draft = self.worktree.draft(&self.state.head).await?;
        let changes = self.changes(&draft.commit).await?;
        let faults = self.faults_in_commit(&draft.commit).await?;
        let tree = draft.cover()?;
        let proved: Result<Vec<Proof>> = async {
            let mut proofs = self.run_proofs(&report.checks).await?;
            // While a proof still fails, the work is not far enough along for the base to tell anything.
            if !proofs.is_empty() && proofs.iter().all(|proof| proof.result.passed()) {
                self.run_proofs_on_base(tree, &changes).await?.attach_to(&mut proofs);
            }
            Ok(proofs)
        }
        .await;
        self.worktree.recover_draft().await?;
        let proofs = proved?;

        let results: Vec<_> = proofs.iter().map(Proof::named_result).collect();
        if !results.iter().all(CheckResult::passed) {
            report.passed = false;
            report.notes.push(REPLACE_A_PROOF.into());
        }
        report.checks.extend(results);
        report.notes.extend(faults.iter().map(|Finding { place, observed, fix, .. }| {
            format!("The gate would send this back for {place}. {observed} {fix}")
        }));
        let flags = self.flags(&changes, &proofs);
        report.notes.extend((!flags.is_empty()).then(|| ABOUT_FLAGS.into()));
        report.notes.extend(flags.iter().map(ToString::to_string));
        Ok(())
    }
}
