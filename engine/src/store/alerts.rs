//! The queue of alerts.

use rusqlite::params;
use serde_json::json;

use super::{Store, from_json};
use crate::alert::Queued;
use crate::error::Result;

impl Store {
    /// Any news of a subject makes its undelivered heartbeats worthless.
    pub(crate) fn queue_alert(&self, queued: &Queued) -> Result<()> {
        let alert = &queued.alert;
        self.atomically(|| {
            self.execute("DELETE FROM alerts WHERE heartbeat_of = ?", [&alert.subject])?;
            let row = params![alert.is_heartbeat.then_some(&alert.subject), json!(queued)];
            self.execute("INSERT INTO alerts (heartbeat_of, body) VALUES (?, ?)", row)
        })
    }

    /// Oldest first, each with its id.
    pub(crate) fn queued_alerts(&self) -> Result<Vec<(i64, Queued)>> {
        self.select("SELECT id, body FROM alerts ORDER BY id", [], |row| {
            Ok((row.get(0)?, from_json(row, 1)?))
        })
    }

    pub(crate) fn update_alert(&self, id: i64, queued: &Queued) -> Result<()> {
        self.execute("UPDATE alerts SET body = ? WHERE id = ?", params![json!(queued), id])
    }

    pub(crate) fn drop_alert(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM alerts WHERE id = ?", [id])
    }
}
