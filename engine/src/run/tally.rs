//! What has become of the stories that this process has taken up.

use std::collections::{HashMap, HashSet};

use super::report::Ended;
use crate::error::{Error, Result, Stop};
use crate::pipeline::{Outcome, Standing, State, Summary};

/// Each story is known by its lower-case id.
#[derive(Default)]
pub(super) struct Tally {
    /// No more stories than this may count.
    most: Option<u32>,
    counted: HashSet<String>,
    pub running: HashSet<String>,
    /// Those that it has taken up, and how each stood when it last started or ended.
    pub tried: HashMap<String, Standing>,
    /// Those that trying again would not help, and why.
    pub given_up: HashMap<String, String>,
    pub failures_in_a_row: u32,
    pub ended: Vec<Ended>,
}

impl Tally {
    pub fn up_to(most: Option<u32>) -> Self {
        Self { most, ..Self::default() }
    }

    pub fn has_its_count(&self) -> bool {
        self.most.is_some_and(|most| self.counted.len() >= most as usize)
    }

    pub fn has_room_for(&self, key: &str) -> bool {
        !self.has_its_count() || self.counted.contains(key)
    }

    pub fn note_start(&mut self, key: String, standing: Standing, counts: bool) {
        self.counted.extend(counts.then(|| key.clone()));
        self.tried.insert(key.clone(), standing);
        self.running.insert(key);
    }

    pub fn note_end(&mut self, id: String, state: &State, ended: Result<Summary>) {
        let key = id.to_lowercase();
        self.running.remove(&key);
        let before = self.tried.insert(key.clone(), state.standing());
        let was_only_a_look = before == Some(state.standing()) && !self.counted.contains(&key);
        match ended {
            Err(Error::Stopped(_)) => {}
            Err(error) => {
                self.failures_in_a_row += 1;
                self.given_up.insert(key, error.to_string());
                self.ended.push(Ended::by_error(id, state, &error));
            }
            Ok(_) if was_only_a_look => {}
            Ok(summary) => {
                match (summary.outcome, &state.stopped_for) {
                    (Outcome::Failed, _) => self.failures_in_a_row += 1,
                    (Outcome::Shipped | Outcome::Built, _) => self.failures_in_a_row = 0,
                    (Outcome::Stopped, Some(Stop::Withdrawn { .. })) => {
                        self.given_up.insert(key, "it was withdrawn".into());
                    }
                    _ => {}
                }
                self.ended.retain(|earlier| earlier.story != id);
                self.ended.push(summary.into());
            }
        }
    }
}
