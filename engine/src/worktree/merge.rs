//! Bringing a story up to date with a base that has moved.

use std::path::PathBuf;

use super::Worktree;
use crate::error::{Error, Result};

impl Worktree {
    /// Lays the story's change, `old_base..head`, on `new_base`. Returns a merge commit that no branch
    /// points at yet, and the files in conflict, which it holds with their markers.
    ///
    /// A plain merge would bring back any commit that the user has since dropped from the base.
    pub async fn merge(&self, head: &str, old_base: &str, new_base: &str) -> Result<(String, Vec<PathBuf>)> {
        let change =
            self.git.commit_tree(&format!("{head}^{{tree}}"), &[old_base], "the story", false).await?;
        self.visit(new_base).await?;
        let picked = self
            .git
            .call(&["-c", "rerere.enabled=false", "cherry-pick", "--no-commit", &change])
            .output()
            .await?;
        let conflicts = self.git.call(&["diff", "--name-only", "-z", "--diff-filter=U"]).paths().await?;
        if !picked.succeeded() && conflicts.is_empty() {
            return Err(Error::Failed(format!("cannot merge the base into the story: {}", picked.stderr)));
        }
        self.git.run(&["add", "--update"]).await?;
        let tree = self.git.run(&["write-tree"]).await?;
        Ok((self.git.commit_tree(&tree, &[head, new_base], "Merge the base", false).await?, conflicts))
    }
}
