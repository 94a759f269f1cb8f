//! How each story stands, and what its agents are doing now.

use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::Serialize;
use serde_json::json;

use super::{Store, from_json, now_ms, time};
use crate::error::Result;
use crate::pipeline::{Standing, State};

#[derive(Debug, Clone, Serialize)]
pub struct StoryRow {
    pub story: String,
    pub title: String,
    pub standing: Standing,
    pub rounds: u32,
    pub cost_usd: f64,
    pub started: Timestamp,
    pub updated: Timestamp,
}

#[derive(Debug, Clone, Serialize)]
pub struct Doing {
    /// Empty for Foreman's own steps.
    pub role: String,
    pub model: String,
    pub action: String,
    /// When the stage or step began.
    pub since: Timestamp,
}

impl Store {
    pub(crate) fn sum_up(&self, story: &str, state: &State) -> Result<()> {
        let upsert = "INSERT INTO stories VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6) ON CONFLICT DO UPDATE
            SET title = ?2, standing = ?3, rounds = ?4, cost_usd = ?5, updated_ms = ?6";
        let (title, standing) = (&state.setup.story.title, json!(state.standing()));
        self.execute(upsert, params![story, title, standing, state.builds(), state.rounded_cost(), now_ms()])
    }

    /// The stories that Foreman has started and that are not on the base, oldest first.
    pub fn unshipped_stories(&self) -> Result<Vec<StoryRow>> {
        // Two ranges, unlike `!=`, are read from the index.
        self.select_stories("standing < ?1 OR standing > ?1", [json!(Standing::Shipped)])
    }

    pub(crate) fn shipped_ids(&self) -> Result<Vec<String>> {
        self.select("SELECT story FROM stories WHERE standing = ?", [json!(Standing::Shipped)], |row| {
            row.get(0)
        })
    }

    pub(crate) fn stories_updated_since(&self, since: Timestamp) -> Result<Vec<StoryRow>> {
        self.select_stories("updated_ms >= ?", [since.as_millisecond()])
    }

    /// By all stories, ever.
    pub(crate) fn spent_usd(&self) -> Result<f64> {
        self.select_value("SELECT total(cost_usd) FROM stories", [])
    }

    pub(crate) fn story(&self, id: &str) -> Result<Option<StoryRow>> {
        Ok(self.select_stories("story = ?", [id])?.pop())
    }

    /// The `most` that were worked on last, of those that stand so or of all.
    pub(crate) fn latest_stories(&self, standing: Option<Standing>, most: u32) -> Result<Vec<StoryRow>> {
        match standing {
            Some(standing) => self.select_stories(
                "standing = ? ORDER BY updated_ms DESC LIMIT ?",
                params![json!(standing), most],
            ),
            None => self.select_stories("true ORDER BY updated_ms DESC LIMIT ?", [most]),
        }
    }

    /// In the order that they started.
    fn select_stories(&self, condition: &str, values: impl Params) -> Result<Vec<StoryRow>> {
        let mut rows = self.select(&format!("SELECT * FROM stories WHERE {condition}"), values, |row| {
            Ok(StoryRow {
                story: row.get(0)?,
                title: row.get(1)?,
                standing: from_json(row, 2)?,
                rounds: row.get(3)?,
                cost_usd: row.get(4)?,
                started: time(row, 5)?,
                updated: time(row, 6)?,
            })
        })?;
        rows.sort_by_key(|row| row.started);
        Ok(rows)
    }

    /// What is not given stays as it was.
    pub(crate) fn set_doing(
        &self,
        story: &str,
        role: &str,
        model: Option<&str>,
        action: Option<&str>,
    ) -> Result<()> {
        let upsert =
            "INSERT INTO doings VALUES (?1, ?2, ifnull(?3, ''), ifnull(?4, ''), ?5) ON CONFLICT DO UPDATE
            SET model = ifnull(?3, model), action = ifnull(?4, action)";
        self.execute(upsert, params![story, role, model, action, now_ms()])
    }

    /// With no role, those of every role.
    pub(crate) fn end_doing(&self, story: &str, role: Option<&str>) -> Result<()> {
        self.execute("DELETE FROM doings WHERE story = ? AND role = ifnull(?, role)", params![story, role])
    }

    /// A killed Foreman leaves these behind, so they hold only while the story is being built.
    pub fn doings(&self, story: &str) -> Result<Vec<Doing>> {
        self.select("SELECT role, model, action, since_ms FROM doings WHERE story = ?", [story], |row| {
            Ok(Doing { role: row.get(0)?, model: row.get(1)?, action: row.get(2)?, since: time(row, 3)? })
        })
    }
}
