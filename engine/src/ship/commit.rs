//! A story's one commit, and its status line.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};
use crate::files;
use crate::git::Git;
use crate::pipeline::State;
use crate::receipt::Receipt;
use crate::story::{Status, Story};
use crate::worktree::Worktree;

/// Makes the commit that ships: the judged tree on the base, with the story's status line.
pub async fn make_commit(state: &State, worktree: &Worktree) -> Result<String> {
    let git = &worktree.git;

    let last_build = state.rounds.last().and_then(|round| round.commit.as_deref()).unwrap_or(&state.head);
    // From the commit, not the builder's answer, so that what a commit-msg hook did to it stays.
    let show_message = ["show", "--no-patch", "--no-show-signature", "--format=%B", last_build];
    let (message, signs, status_files) =
        tokio::try_join!(git.run(&show_message), git.signs_commits(), files_to_mark(state, worktree),)?;
    let mut tree = format!("{}^{{tree}}", state.head);
    if !status_files.is_empty() {
        for file in &status_files {
            mark(&state.setup.story, file, &worktree.dir().join(file), Status::Done)?;
        }
        git.call(&["update-index", "--"]).args(&status_files).text().await?;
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
    git.commit_tree(&tree, &[&state.base], &message, signs).await
}

/// The files where the story's status can change in the commit without meeting the user's edits.
async fn files_to_mark(state: &State, worktree: &Worktree) -> Result<Vec<PathBuf>> {
    let is_on_base = |file: &PathBuf| {
        file.is_relative()
            && !worktree.is_behind_a_link(file)
            && fs::symlink_metadata(worktree.dir().join(file)).is_ok_and(|f| f.is_file())
    };
    let status =
        ["--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "--ignored", "-uall", "--"];
    let mut files = Vec::new();
    for file in state.setup.story.status_files().into_iter().filter(is_on_base) {
        // A commit that goes to the remote never touches the user's checkout.
        if state.setup.config.ship.pushes()
            || worktree.main.call(&status).args([&file]).text().await?.is_empty()
        {
            files.push(file);
        }
    }
    Ok(files)
}

/// Writes the status into the user's own copy of the story, where `change`, from one commit to another, does not.
pub async fn mark_in_place(story: &Story, main: &Git, change: [&str; 2], status: Status) -> Result<()> {
    for file in story.status_files() {
        let Ok(path) = main.dir.join(&file).canonicalize() else { continue };
        let is_marked = fs::read(&path).is_ok_and(|bytes| story.marked(&file, &bytes, status) == bytes);
        if !is_marked && !main.changed_between(change[0], change[1]).await?.contains(&file) {
            mark(story, &file, &path, status)?;
        }
    }
    Ok(())
}

/// `path` is where the story's status file `file` is on disk.
fn mark(story: &Story, file: &Path, path: &Path, status: Status) -> Result<()> {
    files::write(path, story.marked(file, &fs::read(path).while_trying("read", path)?, status))
}
