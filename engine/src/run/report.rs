//! How a run ended, and what it leaves.

use serde::Serialize;

use super::Tally;
use super::forecast::Listed;
use super::pick::Survey;
use crate::decision::{self, Decision};
use crate::error::{Error, Result};
use crate::pipeline::{Outcome, State, Summary};
use crate::words::{count, rounded_usd, truncated};
use crate::work::Workshop;

const MOST_LISTED: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Nothing more could be started.
    Drained,
    Count,
    Deadline,
    Budget,
    Failures,
    Stopped,
    Interrupted,
}

impl Ending {
    fn describe(self) -> &'static str {
        match self {
            Self::Drained => "finished",
            Self::Count => "has done the stories that it was asked for",
            Self::Deadline => "has reached its deadline",
            Self::Budget => "has spent its budget",
            Self::Failures => "is paused, since too many stories in a row failed; `foreman run` goes on",
            Self::Stopped | Self::Interrupted => "was stopped; `foreman run` goes on",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub ending: Ending,
    pub stories: Vec<Ended>,
    /// What could be built next, and what cannot.
    pub left: Vec<Listed>,
    pub unreachable: Vec<Listed>,
    pub decisions: Vec<Decision>,
    pub cost_usd: f64,
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Ended {
    pub story: String,
    pub outcome: Outcome,
    pub rounds: u32,
    pub commit: Option<String>,
    pub cost_usd: f64,
    pub reason: Option<String>,
    /// Whether Foreman itself could not go on with it.
    #[serde(skip)]
    pub is_error: bool,
}

impl From<Summary> for Ended {
    fn from(summary: Summary) -> Self {
        let Summary { story, outcome, rounds, commit, cost_usd, reason, .. } = summary;
        Self {
            story,
            outcome,
            rounds,
            commit,
            cost_usd,
            reason: reason.map(|why| truncated(&why, 300)),
            is_error: false,
        }
    }
}

impl Ended {
    pub(super) fn by_error(story: String, state: &State, error: &Error) -> Self {
        let (rounds, cost_usd, reason) = (state.builds(), state.rounded_cost(), Some(error.to_string()));
        Self { story, outcome: Outcome::Stopped, rounds, commit: None, cost_usd, reason, is_error: true }
    }
}

impl Report {
    pub(super) async fn of(workshop: &Workshop, tally: Tally, ending: Ending, cost_usd: f64) -> Result<Self> {
        let forecast = Survey::take(workshop, &tally).await?.forecast(true);
        // A last story that took the last dollar has left nothing to ask about.
        let is_moot = ending == Ending::Budget && forecast.order.is_empty();
        Ok(Self {
            ending: if is_moot { Ending::Drained } else { ending },
            stories: tally.ended,
            left: forecast.order,
            unreachable: forecast.unreachable,
            decisions: decision::list(&workshop.store)?,
            cost_usd: rounded_usd(cost_usd),
            problems: forecast.problems,
        })
    }

    fn headline(&self) -> String {
        let outcomes =
            [Outcome::Shipped, Outcome::Built, Outcome::Failed, Outcome::Blocked, Outcome::Stopped];
        let tally = outcomes.map(|outcome| {
            (self.stories.iter().filter(|story| story.outcome == outcome).count(), outcome.name())
        });
        let mut parts: Vec<_> = tally
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, name)| format!("{number} {name}"))
            .collect();
        parts.push(format!("{} left", self.left.len() + self.unreachable.len()));
        parts.push(format!("{} waiting on you", count(self.decisions.len(), "decision")));
        format!("The run {}.\n{}, ${:.2} spent.", self.ending.describe(), parts.join(", "), self.cost_usd)
    }

    pub(super) fn alert(&self) -> String {
        let errors = self.stories.iter().filter(|story| story.is_error).take(3);
        let errors: String = errors
            .map(|story| format!("\n{}: {}", story.story, story.reason.as_deref().unwrap_or_default()))
            .collect();
        format!("{} {}{errors}", if self.ending == Ending::Failures { "⏸️" } else { "🏁" }, self.headline())
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(f, "{}", self.headline())?;
        let stopped = self
            .stories
            .iter()
            .filter(|story| story.outcome == Outcome::Stopped)
            .map(|story| (&story.story, &story.reason));
        let is_told = |id: &String| {
            self.decisions.iter().any(|open| open.story == *id) || stopped.clone().any(|(told, _)| told == id)
        };
        let unreachable = self
            .unreachable
            .iter()
            .filter(|story| !is_told(&story.id))
            .map(|story| (&story.id, &story.reason));
        let held_up: Vec<_> = stopped.clone().chain(unreachable).collect();
        for (id, reason) in held_up.iter().take(MOST_LISTED) {
            writeln!(f, "  {id}: {}", reason.as_deref().unwrap_or_default())?;
        }
        if held_up.len() > MOST_LISTED {
            writeln!(f, "  and {} more; `foreman run --dry-run` lists them", held_up.len() - MOST_LISTED)?;
        }
        self.decisions
            .iter()
            .try_for_each(|decision| write!(f, "\n{decision}\n{}\n", decision.how_to_answer()))
    }
}
