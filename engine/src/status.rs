//! Everything that is going on, in one view: stories, tasks, jobs and flows.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::alert::{self, Undelivered};
use crate::decision::{self, Decision};
use crate::error::Result;
use crate::limits::{Pause, Pauses};
use crate::pipeline::{State, is_being_built};
use crate::store::StoryRow;
use crate::story::{Backlog, Status};
use crate::work::{Current, Flow, View, Workshop};
use crate::{run, ship};

const MOST_LISTED: usize = 20;

#[derive(Debug, Serialize)]
pub struct Overview {
    pub decisions: Vec<Decision>,
    pub run_is_under_way: bool,
    pub pause: Option<Pause>,
    /// Those that Foreman has started and that are not on the base.
    pub stories: Vec<Started>,
    /// Those that are unfinished, or finished lately.
    pub tasks: Vec<View>,
    pub jobs: Vec<View>,
    pub flows: Vec<Flow>,
    pub undelivered_alerts: Option<Undelivered>,
}

#[derive(Debug, Serialize)]
pub struct Started {
    #[serde(flatten)]
    pub row: StoryRow,
    /// What is being done to it, if it is being built.
    pub activity: Option<String>,
}

async fn overview(workshop: &Workshop) -> Result<Overview> {
    let Workshop { project, store, .. } = workshop;
    workshop.catch_up().await?;
    let Current { tasks, jobs, flows } = workshop.current()?;
    let started = |row: StoryRow| {
        let state = is_being_built(&project.state_dir, &row.story).then(|| State::load(store, &row.story));
        Ok(Started { activity: state.transpose()?.map(|state| state.activity()), row })
    };
    Ok(Overview {
        decisions: decision::list(store)?,
        run_is_under_way: run::is_under_way(&project.state_dir),
        pause: Pauses { project, store }.current()?,
        stories: store.unshipped_stories()?.into_iter().map(started).collect::<Result<_>>()?,
        tasks,
        jobs,
        flows,
        undelivered_alerts: alert::undelivered(project, store)?,
    })
}

/// The overview, brought up to date with GitHub, and with the backlog beside it.
#[derive(Debug, Serialize)]
pub struct FullStatus {
    #[serde(flatten)]
    pub overview: Overview,
    /// The open stories that Foreman has not started.
    pub backlog: Vec<Open>,
    pub closed: usize,
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Open {
    pub id: String,
    pub title: String,
    pub standing: &'static str,
}

pub async fn status(workshop: &Workshop) -> Result<FullStatus> {
    let Workshop { project, store, .. } = workshop;
    let mut problems =
        if workshop.is_read_only { Vec::new() } else { ship::notice_merges(project, store).await? };
    let backlog = Backlog::read(project, store).await?;
    if !workshop.is_read_only {
        decision::withdraw_moot(workshop, &backlog)?;
    }
    let mut overview = overview(workshop).await?;
    problems.extend(backlog.problems().into_iter().chain(alert::setup_problem(project)));
    let (closed, mut open): (Vec<_>, Vec<_>) =
        backlog.list().into_iter().partition(|story| matches!(story.status, Status::Done | Status::Retired));
    overview
        .stories
        .retain(|own| own.activity.is_some() || !closed.iter().any(|story| story.id == own.row.story));
    open.retain(|story| !overview.stories.iter().any(|own| own.row.story == story.id));
    let open = open.iter().map(|story| Open {
        id: story.id.into(),
        title: story.title.into(),
        standing: story.standing(),
    });
    Ok(FullStatus { overview, backlog: open.collect(), closed: closed.len(), problems })
}

fn section(f: &mut Formatter, heading: &str, lines: impl ExactSizeIterator<Item = String>) -> fmt::Result {
    let all = lines.len();
    if all == 0 {
        return Ok(());
    }
    writeln!(f, "{heading}")?;
    lines.take(MOST_LISTED).try_for_each(|line| writeln!(f, "  {}", line.replace('\n', "\n  ")))?;
    if all > MOST_LISTED {
        writeln!(f, "  and {} more", all - MOST_LISTED)?;
    }
    writeln!(f)
}

impl Display for FullStatus {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Overview { decisions, stories, tasks, jobs, flows, .. } = &self.overview;
        section(f, "Waiting on you", decisions.iter().map(ToString::to_string))?;
        let story = |Started { row, activity }: &Started| match activity {
            Some(activity) => format!("{} is running: {activity}", row.story),
            None => format!("{}: {}", row.story, row.standing.describe()),
        };
        section(f, "Stories", stories.iter().map(story))?;
        for (heading, work) in [("Tasks", tasks), ("Jobs", jobs)] {
            let (live, ended): (Vec<_>, Vec<_>) = work.iter().rev().partition(|work| work.status.is_live());
            section(f, heading, [live, ended].concat().into_iter().map(View::line))?;
        }
        section(f, "Flows", flows.iter().map(Flow::line))?;
        section(
            f,
            "Backlog",
            self.backlog.iter().map(|story| format!("{} ({}): {}", story.id, story.standing, story.title)),
        )?;
        let stuck = self.overview.undelivered_alerts.iter().map(ToString::to_string);
        section(f, "Warnings", stuck.chain(self.problems.iter().cloned()).collect::<Vec<_>>().into_iter())?;
        let run = if self.overview.run_is_under_way { "A run is under way" } else { "No run is under way" };
        write!(
            f,
            "{run}. Stories: {} open, {} done or retired.",
            stories.len() + self.backlog.len(),
            self.closed
        )?;
        self.overview.pause.iter().try_for_each(|pause| write!(f, "\nStages are {pause}"))
    }
}
