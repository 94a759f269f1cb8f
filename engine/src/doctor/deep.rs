//! `foreman doctor --deep`: the base as a story would find it, with nothing of the user's checkout, and confined.

use foreman_config::{Project, Stage};
use tokio_util::sync::CancellationToken;

use super::Line;
use crate::checks::{Mode, Report, Runner, Selection};
use crate::error::Result;
use crate::git::Git;
use crate::store::Store;
use crate::worktree::{Start, Worktree};

pub const NAME: &str = "fresh worktree";
const FIX_INSTALL: &str =
    "make the config's `install` command work in a new clone; it sees only what is committed, and `envFile`";
const FIX_CHECK: &str = "if it passes in your checkout, it needs something uncommitted: name that under `install` \
                         or `envFile`. If it fails there too, mend it or take it out of `checks`";

pub async fn fresh_worktree(
    project: &Project,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Line> {
    let Project { root, state_dir, config } = project;
    let main = Git::new(root);
    let base = &main.base_tip(config, &main.base_branch(config).await?).await?;
    let store = &Store::open(state_dir)?;
    Worktree::borrow(project, base, Start::Fresh, cancel, |worktree| async move {
        let stage = Stage::without_story(project, worktree.dir(), base);
        let shell = &worktree.shell(&stage, state_dir.join("logs/doctor"))?;
        let install = worktree.install(&shell.unconfined(), cancel, progress).await?;
        if let Some(failure) = install.as_ref().filter(|install| !install.passed()) {
            return Ok(Line::fail(NAME, failure, FIX_INSTALL));
        }
        let runner = Runner {
            shell,
            config,
            state_dir,
            store,
            records: true,
            judges_rewrites: true,
            cancel,
            progress,
        };
        let checks = runner.run(Selection::All, Mode::Fresh).await?.results;
        let report = Report::new(install.into_iter().chain(checks).collect());
        Ok(if report.passed { Line::ok(NAME, report) } else { Line::fail(NAME, report, FIX_CHECK) })
    })
    .await
}
