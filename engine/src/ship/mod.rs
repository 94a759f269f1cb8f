//! Shipping: a story's one commit, and how it reaches the base.

use std::fs;
use std::path::Path;

use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::git::Git;
use crate::pipeline::State;
use crate::receipt::Receipt;
use crate::story::marked_done;
use crate::worktree::Worktree;

/// Makes the commit that ships: the judged tree on the base, with the story's status line.
pub async fn make_commit(state: &State, worktree: &Worktree) -> Result<String> {
    let git = &worktree.git;

    let last_build = state.rounds.last().and_then(|round| round.commit.as_deref()).unwrap_or(&state.head);
    // From the commit, not the builder's answer, so that what a commit-msg hook did to it stays.
    let show_message = ["show", "--no-patch", "--no-show-signature", "--format=%B", last_build];
    let (message, signs, status_file) = tokio::try_join!(
        git.run(&show_message),
        git.run(&["config", "--type=bool", "--default=false", "commit.gpgSign"]),
        file_to_mark(state, worktree),
    )?;
    let mut tree = format!("{}^{{tree}}", state.head);
    if let Some(file) = status_file {
        mark_done(&worktree.dir().join(file))?;
        git.call(&["update-index", "--"]).args([file]).text().await?;
        tree = git.run(&["write-tree"]).await?;
    }
    let message = Receipt::of(state, 0.0).added_to(&message);
    // Shipping again must not give the same change another id: it may be pushed, or quoted somewhere.
    if let Some(made) = &state.ship_commit {
        let show = ["show", "--no-patch", "--no-show-signature", "--format=%T %B", made];
        let wanted = format!("{} {}", git.run(&["rev-parse", &tree]).await?, message.trim_end());
        if git.ask(&show).await? == Some(wanted) {
            return Ok(made.clone());
        }
    }
    git.commit_tree(&tree, &[&state.base], &message, signs == "true").await
}

/// The story's file, if its status can change in the commit without meeting the user's edits.
async fn file_to_mark<'a>(state: &'a State, worktree: &Worktree) -> Result<Option<&'a Path>> {
    let is_on_base = |file: &&Path| {
        file.is_relative() && fs::symlink_metadata(worktree.dir().join(file)).is_ok_and(|f| f.is_file())
    };
    let Some(file) = state.setup.story.file.as_deref().filter(is_on_base) else { return Ok(None) };
    let status =
        ["--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "--ignored", "-uall", "--"];
    Ok(worktree.main.call(&status).args([file]).text().await?.is_empty().then_some(file))
}

/// Fast-forwards the local base. Git's own refusals protect the user's edits, rebase or merge.
pub async fn land(main: &Git, branch: &str, commit: &str) -> Result<()> {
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

/// Writes the status into the user's own copy of the story, if the commit could not carry it.
pub async fn mark_in_place(state: &State, main: &Git, commit: &str) -> Result<()> {
    let Some(file) = state.setup.story.file.as_deref() else { return Ok(()) };
    let Ok(path) = main.dir.join(file).canonicalize() else { return Ok(()) };
    let is_marked = fs::read(&path).is_ok_and(|bytes| marked_done(&bytes) == bytes);
    if is_marked || main.changed_between(&state.base, commit).await?.iter().any(|changed| changed == file) {
        return Ok(());
    }
    mark_done(&path)
}

fn mark_done(path: &Path) -> Result<()> {
    files::write(path, marked_done(&fs::read(path).while_trying("read", path)?))
}
