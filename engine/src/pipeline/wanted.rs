//! Whether the owner still wants a story that is being built.

use super::driver::Driver;
use super::{Standing, State};
use crate::error::{Error, Result, Stop};
use crate::story::{Backlog, Status, Story};

impl Driver<'_> {
    pub(super) async fn require_wanted(&self, state: &State) -> Result<()> {
        let (story, branch) = (&state.setup.story, &state.setup.branch);
        if story.file.is_none() {
            return Ok(());
        }
        let backlog = self.journal.backlog().await?;
        let why = self.withdrawal(story, &backlog).or(self.undone_dependency(story, &backlog)?);
        why.map_or(Ok(()), |why| Err(Error::Stopped(Stop::Withdrawn { why, branch: branch.clone() })))
    }

    /// What was so when it was picked up does not count, except retirement: it may be built by name.
    fn withdrawal(&self, story: &Story, backlog: &Backlog) -> Option<String> {
        let (root, file) = (&self.journal.project.root, story.file.as_ref()?);
        let status =
            backlog.get(&story.id).map(|now| now.status).or_else(|| Some(story.reread(root).ok()?.status));
        match status {
            Some(Status::Retired) => Some("it is retired".into()),
            Some(Status::Blocked | Status::Draft | Status::Done)
                if status != self.listed_as.or(Some(story.status)) =>
            {
                Some(format!("its status is now {}", status?.name()))
            }
            // A file that cannot be read may be in the middle of an edit.
            _ if self.listed_as.is_none() || backlog.has(&story.id) || backlog.cannot_read(file) => None,
            _ => Some(format!("{} is gone", file.display())),
        }
    }

    fn undone_dependency(&self, story: &Story, backlog: &Backlog) -> Result<Option<String>> {
        let unshipped = self.journal.store.unshipped_stories()?;
        let is_undone = |id: &&str| {
            backlog.is_reopened(id)
                || unshipped
                    .iter()
                    .any(|row| row.standing == Standing::Undone && row.story.eq_ignore_ascii_case(id))
        };
        Ok(backlog
            .unmet(story)
            .into_iter()
            .find(is_undone)
            .map(|id| format!("{id}, which it depends on, is undone")))
    }
}
