//! Flows: tasks and jobs under one name. A flow has no record of its own, so it cannot disagree with them.

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Kind, Status, View, Work};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FlowStatus {
    Running,
    Blocked,
    Failed,
    Done,
}

#[derive(Debug, Clone, Serialize)]
pub struct Flow {
    #[serde(rename = "flow")]
    pub name: String,
    pub status: FlowStatus,
    pub tasks: Vec<View>,
    pub jobs: Vec<View>,
}

impl Flow {
    /// The flows that this work makes up, oldest first.
    pub(super) fn of(work: &[Work], state_dir: &Path) -> Vec<Self> {
        let mut members = IndexMap::<_, Vec<_>>::new();
        for work in work {
            let Some(name) = &work.flow else { continue };
            members.entry(name.to_ascii_lowercase()).or_default().push(work.view(state_dir));
        }
        members.into_values().map(Self::with).collect()
    }

    fn with(members: Vec<View>) -> Self {
        let any = |statuses: &[Status]| members.iter().any(|member| statuses.contains(&member.status));
        let status = match () {
            () if any(&[Status::Error, Status::Crashed]) => FlowStatus::Failed,
            () if any(&[Status::Blocked]) => FlowStatus::Blocked,
            () if any(&[Status::Starting, Status::Running]) => FlowStatus::Running,
            () => FlowStatus::Done,
        };
        let name = members.iter().find_map(|member| member.flow.clone()).unwrap_or_default();
        let (tasks, jobs) = members.into_iter().partition(|member| member.kind == Kind::Task);
        Self { name, status, tasks, jobs }
    }

    pub fn members(&self) -> impl Iterator<Item = &View> {
        self.tasks.iter().chain(&self.jobs)
    }

    pub fn line(&self) -> String {
        let done = self.members().filter(|member| member.status == Status::Done).count();
        let status = format!("{:?}", self.status).to_lowercase();
        format!("{}  {status}: {done} of {} done", self.name, self.members().count())
    }
}

impl std::fmt::Display for Flow {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.line())?;
        self.members().try_for_each(|member| write!(f, "\n  {:4} {}", member.kind.name(), member.line()))
    }
}
