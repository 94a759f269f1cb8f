//! The records of jobs, tasks and story runs.

use rusqlite::params;
use serde_json::json;

use super::{Store, from_json};
use crate::error::Result;
use crate::work::{Kind, Work};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Among<'a> {
    /// Unfinished, or finished lately.
    Current,
    Kind(Kind),
    Id(&'a str),
    /// Those with this label, or whose id starts so.
    Called(Kind, &'a str),
    Flow(&'a str),
    AnyFlow,
}

impl Store {
    pub(crate) fn save_work(&self, work: &Work) -> Result<()> {
        let upsert = "INSERT INTO work VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET current = ?5, body = ?6";
        self.execute(
            upsert,
            params![work.id, work.kind().name(), work.label, work.flow, !work.is_history, json!(work)],
        )
    }

    /// Oldest first.
    pub(crate) fn work(&self, among: Among) -> Result<Vec<Work>> {
        let (condition, values) = match among {
            Among::Current => ("current = 1", vec![]),
            Among::Kind(kind) => ("kind = ?", vec![kind.name()]),
            Among::Id(id) => ("id = ?", vec![id]),
            Among::Called(kind, name) => {
                // The plus keeps SQLite on the two narrow indexes.
                ("+kind = ?1 AND (label = ?2 OR id BETWEEN ?2 AND ?2 || '~')", vec![kind.name(), name])
            }
            Among::Flow(name) => ("flow = ?", vec![name]),
            Among::AnyFlow => ("flow IS NOT NULL", vec![]),
        };
        let query = format!("SELECT body FROM work WHERE {condition} ORDER BY rowid");
        self.select(&query, rusqlite::params_from_iter(values), |row| from_json(row, 0))
    }
}
