//! Moving branches: the base, here or on the remote, and a story's own on the remote.

use std::time::Duration;

use foreman_config::Config;

use crate::error::{Error, Result};
use crate::git::Git;
use crate::pipeline::State;

/// An editor or a prompt takes git's locks for a moment, again and again.
const TRIES_WHILE_LOCKED: u32 = 8;

/// Fast-forwards the base to `commit`.
pub async fn land(main: &Git, config: &Config, branch: &str, commit: &str) -> Result<()> {
    if config.ship.pushes() {
        return push(main, config, branch, commit, None).await;
    }
    for _ in 1..TRIES_WHILE_LOCKED {
        match fast_forward(main, branch, commit).await {
            Err(error) if error.to_string().contains(".lock") => {
                tokio::time::sleep(Duration::from_millis(250)).await
            }
            other => return other,
        }
    }
    fast_forward(main, branch, commit).await
}

/// Fast-forwards the local base. Git's own refusals protect the user's edits, rebase or merge.
async fn fast_forward(main: &Git, branch: &str, commit: &str) -> Result<()> {
    let output = match main.checkout_of(branch).await? {
        Some(checkout) => {
            let merge = [
                "merge",
                "--quiet",
                "--ff-only",
                "--no-autostash",
                "--no-overwrite-ignore",
                "--no-squash",
                commit,
            ];
            Git::new(&checkout).call_as_user(&["-c", "maintenance.auto=false"]).args(merge).output().await?
        }
        None => {
            let refspec = format!("{commit}:refs/heads/{branch}");
            main.call(&[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                ".",
                &refspec,
            ])
            .output()
            .await?
        }
    };
    if output.succeeded() {
        Ok(())
    } else {
        Err(Error::Failed(format!("git would not move {branch}: {}", output.stderr)))
    }
}

/// Puts the story's commit on its remote branch, over nothing but its own earlier ones.
pub async fn push_branch(main: &Git, state: &State, commit: &str) -> Result<()> {
    let (config, branch) = (&state.setup.config, &state.setup.branch);
    let listed = main
        .call(&["ls-remote", "--heads", &config.remote, &format!("refs/heads/{branch}")])
        .may_prompt()
        .text()
        .await
        .map_err(Error::into_outage)?;
    let there = listed.split_whitespace().next().unwrap_or_default();
    if there == commit {
        return Ok(());
    }
    let is_ours = state.offered.iter().any(|own| own == there);
    if !there.is_empty() && !is_ours && !main.is_ancestor(there, &state.head).await? {
        return Err(Error::Failed(format!(
            "{branch} on {} has commits that Foreman did not make; pull them into the local branch to have them judged, \
             or delete the remote one",
            config.remote
        )));
    }
    push(main, config, branch, commit, Some(there)).await
}

/// With the user's hooks. `over` is what the branch must be at, for a push that is no fast-forward.
pub(super) async fn push(
    main: &Git,
    config: &Config,
    branch: &str,
    commit: &str,
    over: Option<&str>,
) -> Result<()> {
    let lease = over.map(|over| format!("--force-with-lease=refs/heads/{branch}:{over}"));
    let push = main.call_as_user(&["push", "--quiet", "--no-follow-tags"]).args(lease);
    push.args([&*config.remote, &format!("{commit}:refs/heads/{branch}")]).may_prompt().text().await.map(drop)
}
