//! Which branch stories start from.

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
            let target = self.ask(&["symbolic-ref", "--quiet", &pointer]).await?;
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

    /// A revision for the base as it was last fetched, which costs no trip to the remote.
    pub async fn known_base(&self, config: &Config) -> Result<String> {
        let branch = self.base_branch(config).await?;
        let remote = format!("refs/remotes/{}/{branch}", config.remote);
        let local = format!("refs/heads/{branch}");
        let (first, second) = if config.ship.pushes() { (remote, local) } else { (local, remote) };
        match self.commit_of(&first).await? {
            Some(commit) => Ok(commit),
            None => self.commit_of(&second).await?.ok_or_else(|| no_base(&branch)),
        }
    }

    /// Where the base stands now: on the remote, freshly fetched, if stories are pushed; else locally.
    pub async fn base_tip(&self, config: &Config, branch: &str) -> Result<String> {
        let mut reference = format!("refs/heads/{branch}");
        if config.ship.pushes() {
            let tracking = format!("refs/remotes/{}/{branch}", config.remote);
            let refspec = format!("+{reference}:{tracking}");
            self.call(&["fetch", "--quiet", "--no-tags", &config.remote, &refspec])
                .may_prompt()
                .text()
                .await?;
            reference = tracking;
        }
        self.commit_of(&reference).await?.ok_or_else(|| no_base(branch))
    }
}

fn no_base(branch: &str) -> Error {
    Error::Usage(format!(
        "the base branch `{branch}` has no commit here; check it out or make a first commit, \
         or set \"baseBranch\" in foreman.config.json"
    ))
}
