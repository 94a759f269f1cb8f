//! Git, by running the user's own `git`, so that their config, filters and signing all apply.

mod base;
mod call;
mod changes;
mod scan;
mod status;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use self::call::{Call, as_text};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::process::{Env, Scope};

pub use base::base_refs;
pub use scan::Scan;
pub use status::Status;

/// Set when Foreman is started from a git hook. They would point every command at that repository.
pub const REPOSITORY_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

pub const TIME_LIMIT: Duration = Duration::from_mins(20);

/// Foreman's own bookkeeping runs none of the user's hooks and starts no background work.
const BOOKKEEPING: [&str; 6] =
    ["-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false"];

/// One checkout.
#[derive(Debug, Clone)]
pub struct Git {
    pub dir: PathBuf,
    scope: Scope,
    /// An index to use in place of the checkout's own.
    index: Option<PathBuf>,
}

impl Git {
    pub fn new(dir: &Path) -> Self {
        Self::in_scope(dir, Scope::default())
    }

    pub fn in_scope(dir: &Path, scope: Scope) -> Self {
        Self { dir: dir.into(), scope, index: None }
    }

    pub fn with_index(&self, index: PathBuf) -> Self {
        Self { index: Some(index), ..self.clone() }
    }

    pub fn call<'a>(&'a self, args: &[&str]) -> Call<'a> {
        Call::new(self, &BOOKKEEPING, args)
    }

    /// As the user would run it, hooks and all.
    pub fn call_as_user<'a>(&'a self, args: &[&str]) -> Call<'a> {
        Call::new(self, &[], args)
    }

    pub async fn run(&self, args: &[&str]) -> Result<String> {
        self.call(args).text().await
    }

    /// What a query prints, or `None` when its answer is "there is none".
    pub async fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.call(args).output().await?;
        Ok(output.succeeded().then(|| as_text(&output.stdout)))
    }

    pub async fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .await
    }

    pub async fn require_identity(&self) -> Result<()> {
        let fix = "git has no name or email to commit with; set them with `git config --global user.name` and `user.email`";
        self.ask(&["var", "GIT_COMMITTER_IDENT"]).await?.map(drop).ok_or_else(|| Error::Usage(fix.into()))
    }

    pub async fn signs_commits(&self) -> Result<bool> {
        Ok(self.run(&["config", "--type=bool", "--default=false", "commit.gpgSign"]).await? == "true")
    }

    pub async fn tree_of(&self, commit: &str) -> Result<String> {
        self.run(&["rev-parse", &format!("{commit}^{{tree}}")]).await
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", older, newer]).await?.is_some())
    }

    /// The files that differ between two commits. A renamed file counts under both names.
    pub async fn changed_between(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        self.call(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]).paths().await
    }

    /// A commit that no branch points at yet.
    pub async fn commit_tree(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
        sign: bool,
    ) -> Result<String> {
        let mut args = vec!["commit-tree", if sign { "-S" } else { "--no-gpg-sign" }, tree];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        let call = self.call(&args).stdin(message.as_bytes());
        if sign { call.may_prompt() } else { call }.text().await
    }

    /// The checkout that has `branch` checked out, if any does.
    pub async fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let found =
            self.run(&["for-each-ref", "--format=%(worktreepath)", &format!("refs/heads/{branch}")]).await?;
        Ok(found.lines().next().filter(|path| !path.is_empty()).map(PathBuf::from))
    }

    /// Moving a branch under another checkout would make that one show every change as undone.
    pub async fn require_free(&self, branch: &str, own_checkout: &Path) -> Result<()> {
        match self.checkout_of(branch).await?.filter(|other| other != own_checkout && other.exists()) {
            Some(other) => Err(Error::Usage(format!(
                "the branch {branch} is checked out in {}; switch away from it there",
                other.display()
            ))),
            None => Ok(()),
        }
    }

    /// For fetching and for adding a worktree. Git fails one of two that do either at once.
    pub async fn take_turn(&self) -> Result<Lock> {
        Lock::take_any(&[self.common_dir()], &CancellationToken::new(), || ()).await
    }

    /// The git folder that all of the repository's checkouts share.
    pub fn common_dir(&self) -> PathBuf {
        let own = self.git_dir();
        own.join(std::fs::read_to_string(own.join("commondir")).unwrap_or_default().trim_end())
    }

    /// This checkout's own git folder, which for a worktree lies inside the main one.
    pub fn git_dir(&self) -> PathBuf {
        let dot_git = self.dir.join(".git");
        match std::fs::read_to_string(&dot_git) {
            Ok(pointer) => {
                self.dir.join(pointer.trim_start_matches("gitdir: ").trim_end_matches(['\r', '\n']))
            }
            Err(_) => dot_git,
        }
    }
}

/// For a program that may run git: without secrets, and without the [`REPOSITORY_VARIABLES`].
pub fn neutral_env() -> Env {
    let mut env = Env::default().without_secrets();
    REPOSITORY_VARIABLES.iter().for_each(|name| env.unset(name));
    env
}

/// The items in the output of a command that was given `-z`.
pub fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

pub fn as_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Paths as git's `-z --stdin` reads them.
pub fn nul_separated(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref().as_os_str().as_bytes(), b"\0"].concat()).collect()
}

/// Paths as events and briefs hold them.
pub fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into()).collect()
}

/// For a message, which a long list would swamp.
pub fn first_names(paths: &[PathBuf]) -> String {
    names(&paths[..paths.len().min(20)]).join(", ")
}
