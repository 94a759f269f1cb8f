//! The project's one SQLite database.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, params};
use rusqlite_migration::{M, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::checks::CheckResult;
use crate::error::{Error, Result};
use crate::files;
use crate::pipeline::Event;

const DATABASE: &str = "foreman.db";
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_LOG_BYTES: u64 = 128 << 10;
/// Released migrations never change. A new format is a new entry.
const MIGRATIONS: [M; 1] = [M::up(include_str!("001-first.sql"))];

pub struct Store(Mutex<Connection>);

#[derive(Debug, Clone, Serialize)]
pub struct Logged {
    pub id: i64,
    pub story: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

impl Store {
    /// Opens the database, making it and the state folder if need be.
    pub fn open(state_dir: &Path) -> Result<Self> {
        Self::prepare_folder(state_dir)?;
        let mut db = connect(state_dir, OpenFlags::default())?;
        db.pragma_update(None, "synchronous", "NORMAL")?;
        // Most runs are short. Leaving a small log behind spares each of them a sync to disk.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // Each new process reads that log whole, and only this empties it.
        if std::fs::metadata(state_dir.join(format!("{DATABASE}-wal")))
            .is_ok_and(|log| log.len() > MOST_LOG_BYTES)
        {
            db.busy_timeout(Duration::ZERO)?;
            let _ = db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            db.busy_timeout(BUSY_TIMEOUT)?;
        }
        if db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize
            != MIGRATIONS.len()
        {
            // SQLite does not wait for a lock while it changes its journal mode.
            let _turn = files::Lock::wait_for(state_dir)?;
            db.pragma_update(None, "journal_mode", "WAL")?;
            Migrations::from_slice(&MIGRATIONS).to_latest(&mut db).map_err(|error| {
                let path = state_dir.join(DATABASE);
                Error::Failed(format!(
                    "cannot update {}: {error}; a newer Foreman may have written it",
                    path.display()
                ))
            })?;
        }
        Ok(Self(Mutex::new(db)))
    }

    /// The state folder ignores itself in git.
    pub(crate) fn prepare_folder(state_dir: &Path) -> Result<()> {
        let ignore = state_dir.join(".gitignore");
        if ignore.exists() { Ok(()) } else { files::write(&ignore, "*\n") }
    }

    pub fn exists(state_dir: &Path) -> bool {
        state_dir.join(DATABASE).exists()
    }

    /// For a confined process, which cannot write to the state folder.
    pub fn open_read_only(state_dir: &Path) -> Result<Self> {
        connect(state_dir, OpenFlags::SQLITE_OPEN_READ_ONLY).map(|db| Self(Mutex::new(db)))
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn append(&self, story: &str, event: &Event) -> Result<()> {
        let body = json!(event);
        let row = params![story, Timestamp::now().as_millisecond(), body["kind"].as_str(), body];
        self.db()
            .prepare_cached("INSERT INTO events (story, at_ms, kind, body) VALUES (?, ?, ?, ?)")?
            .execute(row)?;
        Ok(())
    }

    pub fn events(&self, story: &str) -> Result<Vec<Logged>> {
        self.select_events("story = ?", [story])
    }

    /// Each `Asked` that has been neither answered nor withdrawn.
    pub(crate) fn open_questions(&self) -> Result<Vec<Logged>> {
        let open = "kind = 'asked' AND NOT EXISTS (SELECT 1 FROM events AS later
            WHERE later.kind IN ('answered', 'withdrawn') AND later.story = events.story AND later.id > events.id)";
        self.select_events(open, [])
    }

    /// The ids of the stories that have an event of this kind.
    pub(crate) fn stories_with(&self, kind: &str) -> Result<Vec<String>> {
        let db = self.db();
        let mut query = db.prepare_cached("SELECT DISTINCT story FROM events WHERE kind = ?")?;
        Ok(query.query_map([kind], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The ids of the stories whose agents have run since then.
    pub(crate) fn stories_active_since(&self, since: Timestamp) -> Result<Vec<String>> {
        let db = self.db();
        let mut query =
            db.prepare_cached("SELECT DISTINCT story FROM events WHERE kind = 'stage_ended' AND at_ms >= ?")?;
        Ok(query.query_map([since.as_millisecond()], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn select_events(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Logged>> {
        let db = self.db();
        let mut query = db.prepare_cached(&format!(
            "SELECT id, story, at_ms, body FROM events WHERE {condition} ORDER BY id"
        ))?;
        let rows = query.query_map(values, |row| {
            let at = Timestamp::from_millisecond(row.get(2)?).unwrap_or_default();
            Ok(Logged { id: row.get(0)?, story: row.get(1)?, at, event: from_json(row, 3)? })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The latest result under this key, and whether it may stand in for a run.
    pub(crate) fn check_result(&self, key: &str) -> Result<Option<(CheckResult, bool)>> {
        let query = "SELECT body, reusable FROM check_results WHERE key = ?";
        Ok(self
            .db()
            .prepare_cached(query)?
            .query_row([key], |row| Ok((from_json(row, 0)?, row.get(1)?)))
            .optional()?)
    }

    pub(crate) fn record_checks(
        &self,
        results: &[(&str, &CheckResult)],
        tree_held_still: bool,
    ) -> Result<()> {
        let mut db = self.db();
        let transaction = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        for (key, result) in results {
            let row = params![
                key,
                Timestamp::now().as_millisecond(),
                tree_held_still && result.passed(),
                json!(result)
            ];
            transaction.prepare_cached("REPLACE INTO check_results VALUES (?, ?, ?, ?)")?.execute(row)?;
        }
        Ok(transaction.commit()?)
    }
}

fn connect(state_dir: &Path, flags: OpenFlags) -> Result<Connection> {
    let db = Connection::open_with_flags(state_dir.join(DATABASE), flags)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(db)
}

fn from_json<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    })
}
