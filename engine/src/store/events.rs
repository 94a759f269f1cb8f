//! What happened to each story, or to another subject of decisions such as a task.

use std::ops::Range;

use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::Serialize;
use serde_json::json;

use super::{Store, from_json, now_ms, time};
use crate::error::Result;
use crate::pipeline::Event;

#[derive(Debug, Clone, Serialize)]
pub struct Logged {
    pub id: i64,
    pub story: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

impl Store {
    /// Returns the event's id. A story's events go through its `Journal`.
    pub(crate) fn append(&self, subject: &str, event: &Event) -> Result<i64> {
        let (db, body) = (self.db()?, json!(event));
        let mut insert =
            db.prepare_cached("INSERT INTO events (story, at_ms, kind, body) VALUES (?, ?, ?, ?)")?;
        Ok(insert.insert(params![subject, now_ms(), body["kind"].as_str(), body])?)
    }

    pub fn events(&self, story: &str) -> Result<Vec<Logged>> {
        self.events_after(story, 0)
    }

    pub(crate) fn events_after(&self, story: &str, id: i64) -> Result<Vec<Logged>> {
        self.select_events("story = ? AND id > ?", params![story, id])
    }

    pub(crate) fn last_event(&self, subject: &str, kind: &str) -> Result<Option<Logged>> {
        let last = "id = (SELECT max(id) FROM events WHERE kind = ? AND story = ?)";
        Ok(self.select_events(last, [kind, subject])?.pop())
    }

    /// The start of the last run after which an agent has worked.
    pub(crate) fn last_run_with_work(&self, run: &str) -> Result<Option<Logged>> {
        // The plus has SQLite read back from the newest event, and stop at the first that fits.
        let last_stage = "SELECT id FROM events WHERE +kind = 'stage_started' ORDER BY id DESC LIMIT 1";
        let start = format!(
            "id = (SELECT max(id) FROM events WHERE kind = 'run_started' AND story = ? AND id < ({last_stage}))"
        );
        Ok(self.select_events(&start, [run])?.pop())
    }

    /// Some of the `Asked` that have been neither answered nor withdrawn, counted from the oldest.
    pub(crate) fn open_questions(&self, positions: Range<u32>) -> Result<Vec<Logged>> {
        let open = "id IN (SELECT event FROM open_questions ORDER BY event LIMIT ?2 - ?1 OFFSET ?1)";
        self.select_events(open, [positions.start, positions.end])
    }

    pub(crate) fn count_open_questions(&self) -> Result<u32> {
        self.select_value("SELECT count(*) FROM open_questions", [])
    }

    /// The last `most` events of all subjects before the one with this id, oldest first.
    pub(crate) fn events_before(&self, id: i64, most: u32) -> Result<Vec<Logged>> {
        self.select_events(
            "id IN (SELECT id FROM events WHERE id < ? ORDER BY id DESC LIMIT ?)",
            params![id, most],
        )
    }

    pub(crate) fn last_event_id(&self) -> Result<i64> {
        self.select_value("SELECT ifnull(max(id), 0) FROM events", [])
    }

    /// Whether a story has started, or has reached or left the base, after the event with this id.
    pub(crate) fn has_backlog_moved(&self, id: i64) -> Result<bool> {
        // The plus keeps SQLite on the few new events, and off the index of all with these kinds.
        let query = "SELECT EXISTS (SELECT 1 FROM events
            WHERE id > ? AND +kind IN ('started', 'shipped', 'unshipped', 'undone'))";
        self.select_value(query, [id])
    }

    fn select_events(&self, condition: &str, values: impl Params) -> Result<Vec<Logged>> {
        let query = format!("SELECT id, story, at_ms, body FROM events WHERE {condition} ORDER BY id");
        self.select(&query, values, |row| {
            Ok(Logged { id: row.get(0)?, story: row.get(1)?, at: time(row, 2)?, event: from_json(row, 3)? })
        })
    }
}
