//! All that is read from the main checkout when a story starts, and then fixed.

use foreman_config::paths::UserDirs;
use foreman_config::{Config, Project};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::error::Result;
use crate::story::{self, Story};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub story: Story,
    pub config: Config,
    pub base_branch: String,
    pub branch: String,
    /// By role, as is the next.
    pub agents: IndexMap<String, Agent>,
    /// The checks, traits and skills that end each brief.
    pub closings: IndexMap<String, String>,
}

impl Setup {
    /// All but the base branch, which is git's to say. Also returns what the user should be warned of.
    pub(super) fn read(project: &Project, user: &UserDirs, story: Story) -> Result<(Self, Vec<String>)> {
        let config = project.config.clone();
        let agents =
            config.roles.all().map(|role| Ok((role.name.to_owned(), Agent::of(role, project, user)?)));
        let agents = agents.collect::<Result<_>>()?;
        let branch = format!("{}{}", config.branch_prefix, story::slug(&story.id));
        let closings = project.closings()?;
        Ok((
            Self { story, config, base_branch: String::new(), branch, agents, closings: closings.by_role },
            closings.warnings,
        ))
    }

    /// A story's status and place in the backlog do not bear on how it is built.
    pub(super) fn differs_from(&self, other: &Self) -> bool {
        !self.story.asks_the_same(&other.story)
            || (&self.story.file, self.config.bearing_on_a_story(), &self.agents, &self.closings)
                != (&other.story.file, other.config.bearing_on_a_story(), &other.agents, &other.closings)
    }
}
