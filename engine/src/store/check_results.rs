//! The latest result of each check on each content.

use rusqlite::params;
use serde_json::json;

use super::{Store, from_json, now_ms};
use crate::checks::CheckResult;
use crate::error::Result;

impl Store {
    /// The latest result under this key, and whether it may stand in for a run.
    pub(crate) fn check_result(&self, key: &str) -> Result<Option<(CheckResult, bool)>> {
        let query = "SELECT body, reusable FROM check_results WHERE key = ?";
        Ok(self.select(query, [key], |row| Ok((from_json(row, 0)?, row.get(1)?)))?.pop())
    }

    pub(crate) fn record_checks(
        &self,
        results: &[(&str, &CheckResult)],
        tree_held_still: bool,
    ) -> Result<()> {
        let record = |(key, result): &(&str, &CheckResult)| {
            let row = params![key, now_ms(), tree_held_still && result.passed(), json!(result)];
            self.execute("REPLACE INTO check_results VALUES (?, ?, ?, ?)", row)
        };
        self.atomically(|| results.iter().try_for_each(record))
    }
}
