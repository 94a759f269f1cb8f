//! The latest events of all subjects, in words.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::Board;
use crate::error::Result;
use crate::models::RanOn;
use crate::pipeline::{Event, State, Tone, describe, result_of};
use crate::store::Logged;
use crate::words::{short, truncated};

/// About half of them are worth a line.
const EVENTS_IN_A_PAGE: u32 = 32;
const LONGEST_TEXT: usize = 160;

#[derive(Debug, Serialize)]
pub struct Feed {
    /// Newest first.
    pub entries: Vec<Entry>,
    /// The `before` of the next page.
    pub older: Option<i64>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub id: i64,
    pub at: Timestamp,
    pub subject: String,
    pub is_story: bool,
    pub text: String,
    pub tone: Tone,
    /// The round, model and cost of a stage.
    pub facts: Vec<String>,
}

impl Board {
    pub fn feed(&self, before: Option<i64>) -> Result<Feed> {
        let store = &self.workshop().store;
        let events = store.events_before(before.unwrap_or(i64::MAX), EVENTS_IN_A_PAGE)?;
        let first = events.first().map_or(0, |logged| logged.id);
        // An event's words depend on the state that it led to.
        let mut states = HashMap::new();
        for subject in events.iter().map(|logged| &logged.story).collect::<HashSet<_>>() {
            let earlier = if store.story(subject)?.is_some() { store.events(subject)? } else { Vec::new() };
            let earlier = earlier.iter().take_while(|logged| logged.id < first);
            states.insert(subject.clone(), State::fold(earlier.map(|logged| &logged.event)));
        }
        let mut entries = Vec::new();
        for Logged { id, story: subject, at, event } in events {
            let state = states.entry(subject.clone()).or_default();
            state.apply(&event);
            entries.extend(news(&event, state).map(|(tone, text)| Entry {
                id,
                at,
                subject,
                is_story: state.has_started(),
                text: truncated(&text, LONGEST_TEXT),
                tone,
                facts: facts(&event, state),
            }));
        }
        entries.reverse();
        Ok(Feed { entries, older: (first > 1).then_some(first) })
    }
}

/// What a run's log says, and what happens outside a run or is too small for it.
fn news(event: &Event, state: &State) -> Option<(Tone, String)> {
    Some(match event {
        Event::StageEnded { role, ending, .. } => {
            let (tone, result) = result_of(role, ending, state);
            (tone, format!("{role}: {result}"))
        }
        Event::Denied { role, denial } => {
            (Tone::Warn, format!("{role} was denied {}: {}", denial.tool, denial.reason))
        }
        Event::Answered { option, .. } => (Tone::Quiet, format!("answered: {option}")),
        Event::Undone { commit } => (Tone::Warn, format!("undone by {}", short(commit))),
        Event::RunStarted { .. } => (Tone::Busy, "started".into()),
        Event::RunEnded => (Tone::Quiet, "ended".into()),
        _ => return describe(event, state),
    })
}

fn facts(event: &Event, state: &State) -> Vec<String> {
    let Event::StageEnded { role, round, usage, .. } = event else { return Vec::new() };
    let model = RanOn::of(&state.setup.config, role, usage).map(|model| model.to_string());
    let cost = (usage.cost_usd > 0.0).then(|| format!("${:.2}", usage.cost_usd));
    [Some(format!("Round {round}")), model, cost].into_iter().flatten().collect()
}
