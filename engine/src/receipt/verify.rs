//! Running a story's proofs again, from nothing but its commit.

use std::path::Path;

use foreman_config::Stage;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::{Proven, Receipt};
use crate::checks::{CheckResult, Shell};
use crate::error::{Error, Result};
use crate::gate::{require_a_test, run_guarded};
use crate::git::Git;
use crate::pipeline::Outcome;
use crate::words::short;
use crate::worktree::{Start, Worktree};

#[derive(Debug, Serialize)]
pub struct Verification {
    pub story: String,
    /// The commit that carries the proofs.
    pub commit: String,
    /// What they ran on.
    pub tested: String,
    /// False too if there was no proof to run.
    pub passed: bool,
    /// Set if the story has been undone.
    pub note: Option<String>,
    pub criteria: Vec<Verified>,
}

#[derive(Debug, Serialize)]
pub struct Verified {
    pub id: u32,
    pub text: String,
    /// `not-run` for a criterion with no proof.
    #[serde(flatten)]
    pub result: CheckResult,
}

/// Proofs come from a model, so they run guarded and confined, in a worktree. That has the user's
/// HEAD and their edits to tracked files, or the story's own commit if HEAD does not include it.
pub async fn verify(
    cwd: &Path,
    story: &str,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Verification> {
    let mut project = crate::open_project(cwd)?;
    // A fresh clone has none, and the proofs may not need one.
    project.config.env_file.0.retain(|file| project.root.join(&**file).is_file());
    let main = Git::new(&project.root);
    let unknown = || {
        Error::Usage(format!(
            "no commit here carries a receipt for `{story}`; in a shallow clone, fetch more history"
        ))
    };
    let receipt = Receipt::find_in_history(&main, story).await?.ok_or_else(unknown)?;
    let commit = &receipt.commit.clone().unwrap_or_default();
    let tested = match receipt.outcome {
        Outcome::Shipped => match main.run(&["stash", "create"]).await? {
            edits if edits.is_empty() => main.run(&["rev-parse", "HEAD"]).await?,
            edits => edits,
        },
        _ => commit.clone(),
    };

    let (project, receipt) = (&project, &receipt);
    let criteria = Worktree::borrow(project, &tested, Start::Warm, cancel, |worktree| async move {
        let stage = Stage::without_story(project, worktree.dir(), commit);
        run_proofs(&worktree, &stage, receipt, cancel, progress).await
    })
    .await?;
    let proofs: Vec<_> =
        criteria.iter().map(|verified| &verified.result).filter(|result| !result.run.is_empty()).collect();
    let passed = !proofs.is_empty() && proofs.iter().all(|result| result.passed());
    let (story, note) = (receipt.story.clone(), receipt.note.clone());
    Ok(Verification { story, commit: commit.clone(), tested, passed, note, criteria })
}

async fn run_proofs(
    worktree: &Worktree,
    stage: &Stage,
    receipt: &Receipt,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Vec<Verified>> {
    let shell = worktree.shell(stage, worktree.slot.notes.join("logs"))?;
    let installed = worktree.install(&shell.unconfined(), cancel, progress).await?;
    if let Some(failure) = installed.filter(|install| !install.passed()) {
        return Err(Error::Failed(failure.to_string()));
    }
    let mut criteria: Vec<Verified> = Vec::new();
    let mut is_built = false;
    for Proven { id, text, proof, .. } in &receipt.criteria {
        let result = match (criteria.iter().find(|done| Some(&done.result.run) == proof.as_ref()), proof) {
            (Some(done), _) => done.result.clone(),
            (None, Some(proof)) => {
                let prove = || run_guarded(&shell, stage, proof, cancel, progress);
                let mut result = prove().await?;
                if !result.passed() && !is_built {
                    run_checks(&shell, stage, &receipt.checks, cancel, progress).await?;
                    is_built = true;
                    result = prove().await?;
                }
                require_a_test(result)
            }
            (None, None) => CheckResult::default(),
        };
        criteria.push(Verified { id: *id, text: text.clone(), result });
    }
    Ok(criteria)
}

/// The gate ran these before the proofs, and a proof may need what they build.
async fn run_checks(
    shell: &Shell,
    stage: &Stage,
    in_receipt: &[CheckResult],
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<()> {
    for check in &stage.config.checks {
        if in_receipt.iter().any(|ran| ran.run == *check.run) {
            progress(&check.run);
            shell.run(&check.run, check.time_limit(), cancel).await?;
        }
    }
    Ok(())
}

impl std::fmt::Display for Verification {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let on = if self.tested == self.commit { "that commit" } else { "your checkout's tracked files" };
        writeln!(f, "{}: the proofs in {}, run on {on}", self.story, short(&self.commit))?;
        self.note.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        for Verified { id, text, result } in &self.criteria {
            let result = if result.run.is_empty() {
                "no proof; it was only observed".into()
            } else {
                result.to_string()
            };
            writeln!(f, "\n{id}. {text}\n   {}", result.replace('\n', "\n   "))?;
        }
        let has_proofs = self.criteria.iter().any(|verified| !verified.result.run.is_empty());
        if has_proofs {
            Ok(())
        } else {
            writeln!(f, "\nThe story has no proof to run, so nothing was verified.")
        }
    }
}
