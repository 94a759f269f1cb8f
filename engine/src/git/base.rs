//! Which branch stories start from.

use std::path::PathBuf;

use foreman_config::Config;

use super::Git;
use crate::error::{Error, Result};

impl Git {
    /// `baseBranch`, else the remote's HEAD, else the branch that the user is on.
    pub async fn base_branch(&self, config: &Config) -> Result<String> {
        if let Some(branch) = &config.base_branch {
            return Ok(branch.to_string());
        }
        let remote = format!("refs/remotes/{}/", config.remote);
        for (pointer, prefix) in [(format!("{remote}HEAD"), remote.as_str()), ("HEAD".into(), "refs/heads/")]
        {
            let target = self.points_at(&pointer).await?;
            if let Some(branch) = target.as_deref().and_then(|target| target.strip_prefix(prefix)) {
                return Ok(branch.into());
            }
        }
        let being_rebased = ["rebase-merge", "rebase-apply"].iter().find_map(|folder| {
            let name = std::fs::read_to_string(self.git_dir().join(folder).join("head-name")).ok()?;
            name.trim().strip_prefix("refs/heads/").map(String::from)
        });
        being_rebased.ok_or_else(|| {
            Error::Usage(
                "cannot tell the base branch, as HEAD is detached; set \"baseBranch\" in foreman.config.json"
                    .into(),
            )
        })
    }

    /// A symbolic ref is a file of its own, except in a reftable, and reading it spares starting git.
    pub async fn points_at(&self, name: &str) -> Result<Option<String>> {
        let common = self.common_dir();
        if common.join("reftable").exists() {
            return self.ask(&["symbolic-ref", "--quiet", name]).await;
        }
        let file = if name == "HEAD" { self.git_dir() } else { common }.join(name);
        Ok(std::fs::read_to_string(file)
            .ok()
            .and_then(|text| text.trim().strip_prefix("ref: ").map(String::from)))
    }

    /// The files whose staged content differs from where HEAD left `revision`.
    pub async fn staged_since(&self, revision: &str) -> Result<Vec<PathBuf>> {
        self.call(&[
            "diff-index",
            "--cached",
            "--name-only",
            "--no-renames",
            "-z",
            "--merge-base",
            revision,
            "--",
        ])
        .paths()
        .await
    }

    /// As [`staged_since`](Self::staged_since) the base: the remote's as last fetched, if stories ship there.
    pub async fn staged_since_base(&self, config: &Config) -> Result<Vec<PathBuf>> {
        let branch = self.base_branch(config).await?;
        for base in base_refs(config, &branch) {
            match self.staged_since(&base).await {
                Err(_) if self.commit_of(&base).await?.is_none() => {}
                found => return found,
            }
        }
        Err(no_base(&branch))
    }

    /// Where the base stands now: on the remote, freshly fetched, if stories are pushed; else locally.
    pub async fn base_tip(&self, config: &Config, branch: &str) -> Result<String> {
        let mut reference = format!("refs/heads/{branch}");
        if config.ship.pushes() {
            let tracking = format!("refs/remotes/{}/{branch}", config.remote);
            let refspec = format!("+{reference}:{tracking}");
            let _turn = self.take_turn().await?;
            self.call(&["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", &config.remote, &refspec])
                .may_prompt()
                .text()
                .await
                .map_err(Error::into_outage)?;
            reference = tracking;
        }
        self.commit_of(&reference).await?.ok_or_else(|| no_base(branch))
    }
}

/// Where to look for the base branch, with the place that stories ship to first.
pub fn base_refs(config: &Config, branch: &str) -> [String; 2] {
    let (remote, local) =
        (format!("refs/remotes/{}/{branch}", config.remote), format!("refs/heads/{branch}"));
    if config.ship.pushes() { [remote, local] } else { [local, remote] }
}

fn no_base(branch: &str) -> Error {
    Error::Usage(format!(
        "the base branch `{branch}` has no commit here; check it out or make a first commit, \
         or set \"baseBranch\" in foreman.config.json"
    ))
}
