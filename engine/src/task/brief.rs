//! What a worker is told, and what it answers.

use foreman_config::{Project, Role, WORKER};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Task;
use crate::error::Result;
use crate::words::{duration, fenced};

const HYGIENE: &str = "## Output\n\nLong output crowds out what you need to remember. Run the project's checks with the \
`checks` tool, which gives a digest. Filter any other command that may print more than 50 lines, as with `2>&1 | tail -20` \
or `grep`, or send it to a file and search that.";

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Report {
    /// What you did and found, for the owner
    pub summary: String,
    /// What only the owner can tell you, if you cannot go on without it
    #[serde(default)]
    pub question: Option<String>,
    /// Why the task cannot be done, if so
    #[serde(default)]
    pub error: Option<String>,
}

/// It is whole each time, in case the conversation is gone.
pub(super) fn write(project: &Project, id: &str, task: &Task) -> Result<String> {
    let folder = task.folder.display();
    let place = match &task.branch {
        Some(branch) => format!(
            "a worktree of your own, {folder}. Foreman commits what you leave there to {}",
            branch.name
        ),
        None => {
            format!("{folder}, which is no git repository, so nothing that you change there can be undone")
        }
    };
    let mut parts = vec![
        format!("# Foreman brief: {id}, {WORKER}, round {}", task.answers.len() + 1),
        format!("You are in {place}. You have {}.", duration(task.limit.duration().as_secs_f64())),
        HYGIENE.into(),
        format!("## Task\n\n{}", fenced(&task.text)),
    ];
    parts.extend(task.answers.iter().map(|heard| {
        format!(
            "## You asked\n\n{}\n\nThe owner answers:\n\n{}",
            fenced(&heard.question),
            fenced(&heard.answer)
        )
    }));
    parts.push(project.closing(Role::WORKER)?);
    Ok(parts.join("\n\n"))
}
