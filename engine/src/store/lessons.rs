//! What Foreman has learned, and the findings that it learns from.

use rusqlite::params;
use serde_json::json;

use super::{Store, from_json, time};
use crate::agent::answers::Finding;
use crate::error::Result;
use crate::learn::{Lesson, Sighting};
use crate::pipeline::Raised;

impl Store {
    /// Oldest first.
    pub fn lessons(&self) -> Result<Vec<Lesson>> {
        self.select("SELECT body FROM lessons ORDER BY rowid", [], |row| from_json(row, 0))
    }

    pub(crate) fn lesson(&self, id: &str) -> Result<Option<Lesson>> {
        Ok(self.select("SELECT body FROM lessons WHERE id = ?", [id], |row| from_json(row, 0))?.pop())
    }

    pub(crate) fn save_lesson(&self, lesson: &Lesson) -> Result<()> {
        let upsert = "INSERT INTO lessons VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2";
        self.execute(upsert, params![lesson.id, json!(lesson)])
    }

    /// The findings in testers' and reviewers' own words, oldest first. Those that Foreman raises are not here.
    pub(crate) fn sightings(&self) -> Result<Vec<Sighting>> {
        let query = "SELECT id, story, at_ms, body ->> 'role', body -> '$.ending.judged.findings' AS findings
            FROM events WHERE kind = 'stage_ended' AND findings != '[]' ORDER BY id";
        let verdicts = self.select(query, [], |row| {
            let (event, story, at, role): (i64, String, _, String) =
                (row.get(0)?, row.get(1)?, time(row, 2)?, row.get(3)?);
            Ok(from_json::<Vec<Finding>>(row, 4)?.into_iter().enumerate().map(move |(position, finding)| {
                Sighting {
                    story: story.clone(),
                    at,
                    source: (event, position),
                    raised: Raised::by(&role, finding),
                }
            }))
        })?;
        Ok(verdicts.into_iter().flatten().collect())
    }
}
