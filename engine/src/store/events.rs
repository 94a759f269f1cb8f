//! What happened to each story, or to another subject of decisions such as a task.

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

    /// Each `Asked` that has been neither answered nor withdrawn.
    pub(crate) fn open_questions(&self) -> Result<Vec<Logged>> {
        self.select_events("id IN (SELECT event FROM open_questions)", [])
    }

    fn select_events(&self, condition: &str, values: impl Params) -> Result<Vec<Logged>> {
        let query = format!("SELECT id, story, at_ms, body FROM events WHERE {condition} ORDER BY id");
        self.select(&query, values, |row| {
            Ok(Logged { id: row.get(0)?, story: row.get(1)?, at: time(row, 2)?, event: from_json(row, 3)? })
        })
    }
}
