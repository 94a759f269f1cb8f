//! Faults in a commit that need no check to run.

use std::path::{Component, Path, PathBuf};

use super::Gate;
use crate::agent::answers::Finding;
use crate::error::Result;
use crate::git::{self, as_path, nul_separated, records};
use crate::signs::is_lock_file;

pub(super) const WHOLE_STORY_RULE: &str = "every file of the story must be in its commit";

impl Gate<'_> {
    pub(super) async fn faults_in_commit(&self, commit: &str) -> Result<Vec<Finding>> {
        let (markers, ignored) =
            tokio::try_join!(self.files_with_new_markers(commit), self.ignored_named_files())?;
        let faults = [
            (
                markers,
                "no conflict markers",
                "These files hold conflict markers.",
                "Resolve each conflict and remove its markers.",
            ),
            (
                ignored,
                WHOLE_STORY_RULE,
                "Git ignores these files, so they are here but would not ship.",
                "Move them, or change the ignore rule. If one is only build output, leave it out of `files` and name it in `disputes`.",
            ),
        ];
        let found = faults.into_iter().filter(|(files, ..)| !files.is_empty());
        Ok(found
            .map(|(files, rule, observed, fix)| {
                Finding::blocker(rule, &git::names(&files).join(", "), observed, fix)
            })
            .collect())
    }

    /// `=======` alone is left out, as it also underlines headings.
    async fn files_with_new_markers(&self, commit: &str) -> Result<Vec<PathBuf>> {
        let base = &self.state.base;
        let count_differs = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "-M",
            "--pickaxe-regex",
            "-S^(<{7}|>{7}) ",
            base,
            commit,
        ];
        let mut files = self.worktree.git.call(&count_differs).paths().await?;
        let is_marker = |line: &[u8]| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ");
        files.retain(|file| {
            std::fs::read(self.worktree.dir().join(file))
                .is_ok_and(|text| text.split(|b| *b == b'\n').any(is_marker))
        });
        Ok(files)
    }

    async fn ignored_named_files(&self) -> Result<Vec<PathBuf>> {
        let round = self.state.rounds.last();
        let builds = || self.state.rounds.iter().flat_map(|round| &round.build);
        let is_disputed = |file: &&String| {
            builds()
                .flat_map(|build| &build.disputes)
                .any(|dispute| dispute.finding.contains(*file) || dispute.reason.contains(*file))
        };
        let planned = self.state.plan.iter().flat_map(|plan| &plan.files).filter(|file| !is_disputed(file));
        let named = round
            .iter()
            .flat_map(|round| &round.build)
            .flat_map(|build| &build.files)
            .chain(planned)
            .filter(|file| round.is_none_or(|round| !round.files.contains(file)))
            // A library often ignores its lock file, and a story that adds a dependency names it all the same.
            .filter(|file| !is_lock_file(file));
        let is_here = |file: &PathBuf| {
            file.components().all(|part| matches!(part, Component::Normal(_)))
                && self.worktree.dir().join(file).exists()
        };
        let mut named: Vec<_> = named.map(|file| Path::new(file).to_owned()).filter(is_here).collect();
        named.sort();
        named.dedup();
        let provided = self.worktree.provided_roots();
        named.retain(|file| !provided.contains(file));
        let named = nul_separated(named);
        if named.is_empty() {
            return Ok(Vec::new());
        }
        let ignored =
            self.worktree.git.call(&["check-ignore", "-z", "--stdin"]).stdin(&named).output().await?;
        Ok(records(&ignored.stdout).map(as_path).collect())
    }
}
