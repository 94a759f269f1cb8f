//! What the gate found, and the findings that it sends back.

use serde::{Deserialize, Serialize};

use super::commit::WHOLE_STORY_RULE;
use super::{Flag, Proof};
use crate::agent::answers::Finding;
use crate::checks::CheckResult;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GateReport {
    pub commit: String,
    pub tree: String,
    pub checks: Vec<CheckResult>,
    pub proofs: Vec<Proof>,
    pub flags: Vec<Flag>,
    pub findings: Vec<Finding>,
    /// Failing checks that the story did not break.
    pub failing_on_base: Vec<CheckResult>,
}

impl GateReport {
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn proof_of(&self, criterion: u32) -> Option<&Proof> {
        self.proofs.iter().find(|proof| proof.criterion == criterion)
    }

    /// `rewritten` is the tracked files that the run changed, and `uncommitted` the story's files that it made.
    pub(super) fn draw_findings(&mut self, rewritten: &[String], uncommitted: &[String]) {
        let failed: Vec<_> = self.checks.iter().filter(|check| !check.passed()).collect();
        self.findings.extend(failed.iter().map(|check| {
            let rule = format!("the check `{}` must pass", check.run);
            Finding::blocker(&rule, "", &check.details(), "Fix the cause, without weakening the check.")
        }));
        self.findings.extend(self.proofs.iter().filter_map(|proof| proof.finding(&failed)));
        // A check that rewrote them has failed for it already.
        if self.passed() && !rewritten.is_empty() {
            self.findings.push(Finding::blocker(
                "a proof must leave the tree alone",
                &rewritten.join(", "),
                "A proof rewrote tracked files.",
                "Commit those files as the proof wants them, or have it write to the temp folder.",
            ));
        }
        if !uncommitted.is_empty() {
            self.findings.push(Finding::blocker(
                WHOLE_STORY_RULE,
                &uncommitted.join(", "),
                "A check wrote these files, which the story names but its commit lacks.",
                "Run the checks, and leave those files in the tree.",
            ));
        }
    }

    /// The checks, then the proofs, each named for its criterion.
    pub fn results(&self) -> Vec<CheckResult> {
        self.checks.iter().cloned().chain(self.proofs.iter().map(Proof::named_result)).collect()
    }
}
