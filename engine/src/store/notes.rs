//! Small facts with no history.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Store, from_json};
use crate::error::Result;

impl Store {
    pub(crate) fn note<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self.select("SELECT body FROM notes WHERE key = ?", [key], |row| from_json(row, 0))?.pop())
    }

    pub(crate) fn set_note(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.execute("REPLACE INTO notes VALUES (?, ?)", params![key, json!(value)])
    }

    pub(crate) fn drop_note(&self, key: &str) -> Result<()> {
        self.execute("DELETE FROM notes WHERE key = ?", [key])
    }
}
