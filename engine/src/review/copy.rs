//! The throwaway copy that an engine works in, and the diff that it is given.

use std::fs;
use std::path::Path;

use foreman_config::Config;

use super::prompt::MOST_BYTES;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::git::{Git, base_refs};

/// An engine runs the hooks, servers and plugins that it finds in these, so the change could run code.
const ENGINE_SETTINGS: [&str; 6] = [".agents", ".agent", "_agents", "_agent", ".gemini", ".codex"];

/// What is under review.
pub struct Change {
    pub source: Git,
    pub base: String,
    /// The commit that the copy has as its HEAD.
    pub head: String,
    /// The files in the copy: that commit, or a tree with uncommitted work.
    pub content: String,
}

impl Change {
    /// A checkout as it stands, untracked files included, against where it left `base` or the base branch.
    pub async fn uncommitted(
        source: Git,
        base: Option<&str>,
        config: &Config,
        scratch: &Path,
    ) -> Result<Self> {
        let no_commit =
            || Error::Usage(format!("{} has no commit to compare with; make one", source.dir.display()));
        let head = source.commit_of("HEAD").await?.ok_or_else(no_commit)?;
        let bases = match (base, source.base_branch(config).await) {
            (Some(base), _) => vec![base.into()],
            (None, Ok(branch)) => base_refs(config, &branch).into(),
            (None, Err(_)) => Vec::new(),
        };
        let mut fork = None;
        for base in &bases {
            fork = source.ask(&["merge-base", &head, base]).await?;
            if fork.is_some() {
                break;
            }
        }
        files::private_dir(scratch)?;
        let staging = source.with_index(scratch.join("index"));
        staging.run(&["read-tree", &head]).await?;
        staging.run(&["add", "--all"]).await?;
        let env_files = config.env_file.iter().map(|file| &**file);
        staging.call(&["update-index", "--force-remove", "--"]).args(env_files).text().await?;
        let content = staging.run(&["write-tree"]).await?;
        Ok(Self { source, base: fork.unwrap_or(head.clone()), head, content })
    }

    /// Makes `copy` a repository of its own, which borrows the source's objects and has no remote.
    /// Returns the diff. Working files go beside it.
    pub(super) async fn copy_to(&self, copy: &Path) -> Result<String> {
        let Self { source, base, head, content } = self;
        files::private_dir(copy)?;
        let git = Git::new(copy);
        let format = source.run(&["rev-parse", "--show-object-format"]).await?;
        git.run(&["init", "--quiet", "--template=", "--object-format", &format]).await?;
        let objects = source.common_dir().join("objects");
        files::write(&copy.join(".git/objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        if let Ok(boundary) = fs::read(source.common_dir().join("shallow")) {
            files::write(&copy.join(".git/shallow"), boundary)?;
        }

        // Taken while the copy is empty, so that no `.gitattributes` in the change can hide a file.
        let diff = copy.with_extension("diff");
        git.call(&["diff-tree", "-r", "-p", "-M", base, content, "--output"]).args([&diff]).text().await?;
        if fs::metadata(&diff).while_trying("read", &diff)?.len() > MOST_BYTES {
            return Err(Error::Failed(format!("the diff is over the limit of {} MiB", MOST_BYTES >> 20)));
        }

        git.run(&["update-ref", "--no-deref", "HEAD", head]).await?;
        // Links become plain files, so that no write in the copy lands outside it.
        git.run(&["config", "core.symlinks", "false"]).await?;
        git.call(&["read-tree", "--reset", "-u", content]).env("GIT_LFS_SKIP_SMUDGE", "1").text().await?;
        ENGINE_SETTINGS.iter().try_for_each(|folder| files::remove(&copy.join(folder)))?;
        Ok(String::from_utf8_lossy(&fs::read(&diff).while_trying("read", &diff)?).into())
    }
}
