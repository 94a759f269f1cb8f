//! Whether the owner still wants a story that is being built.

use foreman_config::{Name, Project};

use super::driver::Driver;
use super::{Standing, State};
use crate::error::{Error, Result, Stop};
use crate::story::{Backlog, Status};

impl Driver<'_> {
    /// What was so when it was picked up does not count, except retirement: it may be built by name.
    pub(super) async fn require_wanted(&self, state: &State) -> Result<()> {
        let (story, branch) = (&state.setup.story, &state.setup.branch);
        let Some(file) = &story.file else { return Ok(()) };
        let mut project = Project { config: state.setup.config.clone(), ..self.journal.project.clone() };
        project.config.base_branch = Some(Name(state.setup.base_branch.clone()));
        let backlog = Backlog::read(&project, self.journal.store).await?;
        let now = backlog.get(&story.id).cloned().or_else(|| story.reread(&project.root).ok());

        let why = match now {
            Some(now) if now.status == Status::Retired => Some("it is retired".into()),
            Some(now) if Some(now.status) == self.status_when_picked => None,
            Some(now) if matches!(now.status, Status::Todo | Status::InProgress) => None,
            Some(now) => {
                Some(now.blocker.unwrap_or_else(|| format!("its status is now {}", now.status.name())))
            }
            None if self.status_when_picked.is_none() || project.root.join(file).exists() => None,
            None => self.absence(state, file).await?,
        };
        let unshipped = self.journal.store.unshipped_stories()?;
        let is_undone = |id: &&str| {
            unshipped.iter().any(|row| row.standing == Standing::Undone && row.story.eq_ignore_ascii_case(id))
        };
        let undone = backlog
            .unmet(story)
            .into_iter()
            .find(is_undone)
            .map(|id| format!("{id}, which it depends on, is undone"));
        let Some(why) = why.or(undone) else { return Ok(()) };
        Err(Error::Stopped(Stop::Withdrawn { why, branch: branch.clone() }))
    }

    /// A user who has switched to a branch without the file has withdrawn nothing.
    async fn absence(&self, state: &State, file: &std::path::Path) -> Result<Option<String>> {
        let (main, base) = (&self.worktree.main, format!("refs/heads/{}", state.setup.base_branch));
        let is_elsewhere = main.points_at("HEAD").await? != Some(base.clone());
        let on_base = main.ask(&["cat-file", "blob", &format!("{base}:./{}", file.display())]).await?;
        let status = on_base
            .filter(|_| is_elsewhere)
            .and_then(|text| state.setup.story.status_in(file, text.as_bytes()));
        Ok((!status.is_some_and(Status::is_open)).then(|| format!("{} is gone", file.display())))
    }
}
