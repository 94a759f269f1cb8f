//! Filling a worktree's submodules from the main checkout's, which needs no network or sign-in.

use std::path::Path;

use crate::error::Result;
use crate::git::{Git, records};

/// Those that the user has not checked out stay empty here too.
pub async fn update(git: &Git, source: &Path) -> Result<()> {
    if !git.dir.join(".gitmodules").exists() {
        return Ok(());
    }
    let listed = git
        .call(&["config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$"])
        .output()
        .await?;
    for entry in records(&listed.stdout).map(String::from_utf8_lossy) {
        let Some((name, path)) = entry.split_once(".path\n") else { continue };
        let source = source.join(path);
        if source.join(".git").exists() && git.dir.join(path).is_dir() {
            let url = format!("{name}.url={}", source.display());
            let fill = [
                "-c",
                "protocol.file.allow=always",
                "-c",
                &url,
                "submodule",
                "update",
                "--quiet",
                "--checkout",
                "--force",
                "--",
                path,
            ];
            git.run(&fill).await?;
            Box::pin(update(&Git::new(&git.dir.join(path)), &source)).await?;
        }
    }
    Ok(())
}
