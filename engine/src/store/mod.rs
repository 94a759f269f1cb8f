//! The project's one SQLite database. Each file here holds the queries on one of its tables.

mod alerts;
mod check_results;
mod events;
mod faults;
mod lessons;
mod notes;
mod stories;
mod work;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

use crate::error::{IoContext, Result};
use crate::files;

pub use events::Logged;
pub use stories::{Doing, StoryRow};
pub(crate) use work::Among;

const DATABASE: &str = "foreman.db";
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_LOG_BYTES: u64 = 128 << 10;
/// Released migrations never change. A new format is a new entry.
const MIGRATIONS: [&str; 1] = [include_str!("001-first.sql")];

pub struct Store {
    connection: ReentrantMutex<Connection>,
    file: PathBuf,
    inode: u64,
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
        if format_of(&db)? != MIGRATIONS.len() {
            // SQLite does not wait for a lock while it changes its journal mode.
            let _turn = files::Lock::wait_for(state_dir)?;
            db.pragma_update(None, "journal_mode", "WAL")?;
            migrate(&mut db)?;
        }
        Self::on(db, state_dir)
    }

    fn on(connection: Connection, state_dir: &Path) -> Result<Self> {
        let file = state_dir.join(DATABASE);
        let inode = file.metadata().while_trying("read", &file)?.ino();
        Ok(Self { connection: ReentrantMutex::new(connection), file, inode })
    }

    /// The state folder ignores itself in git.
    pub(crate) fn prepare_folder(state_dir: &Path) -> Result<()> {
        let ignore = state_dir.join(".gitignore");
        if ignore.exists() { Ok(()) } else { files::write(&ignore, "*\n") }
    }

    /// Reads all of it, and makes sure that it could be written.
    pub(crate) fn examine(&self) -> Result<()> {
        match self.select_value::<String>("PRAGMA quick_check(1)", [])? {
            verdict if verdict != "ok" => Err(faults::damaged(&verdict)),
            _ if foreman_config::Stage::from_env()?.is_some() => Ok(()),
            _ => self.drop_note(""),
        }
    }

    pub fn exists(state_dir: &Path) -> bool {
        state_dir.join(DATABASE).exists()
    }

    /// For a confined process, which cannot write to the state folder.
    pub fn open_read_only(state_dir: &Path) -> Result<Self> {
        Self::on(connect(state_dir, OpenFlags::SQLITE_OPEN_READ_ONLY)?, state_dir)
    }

    /// SQLite would go on with a deleted file, where nobody else sees what it writes.
    fn db(&self) -> Result<ReentrantMutexGuard<'_, Connection>> {
        let is_there = self.file.metadata().is_ok_and(|file| file.ino() == self.inode);
        if is_there { Ok(self.connection.lock()) } else { Err(faults::deleted(&self.file)) }
    }

    /// All that `change` writes is kept, or none of it, and nobody else writes meanwhile. Calls may nest.
    pub(crate) fn atomically<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let db = self.db()?;
        if !db.is_autocommit() {
            return change();
        }
        let transaction = Transaction::new_unchecked(&db, TransactionBehavior::Immediate)?;
        let value = change()?;
        transaction.commit()?;
        Ok(value)
    }

    fn execute(&self, statement: &str, values: impl Params) -> Result<()> {
        Ok(self.db()?.prepare_cached(statement)?.execute(values).map(drop)?)
    }

    /// Differs after any write, by any process.
    pub(crate) fn version(&self) -> Result<(i64, u64)> {
        Ok((self.select_value("PRAGMA data_version", [])?, self.db()?.total_changes()))
    }

    fn select_value<T: FromSql>(&self, query: &str, values: impl Params) -> Result<T> {
        Ok(self.db()?.prepare_cached(query)?.query_row(values, |row| row.get(0))?)
    }

    fn select<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db()?.prepare_cached(query)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }
}

fn time(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Ok(Timestamp::from_millisecond(row.get(column)?).unwrap_or_default())
}

fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

/// The number of migrations that it has had.
fn format_of(db: &Connection) -> Result<usize> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize)
}

fn migrate(db: &mut Connection) -> Result<()> {
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let missing = MIGRATIONS.get(format_of(&transaction)?..).ok_or_else(faults::too_new)?;
    missing.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

fn connect(state_dir: &Path, flags: OpenFlags) -> Result<Connection> {
    let db = Connection::open_with_flags(state_dir.join(DATABASE), flags)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(db)
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    })
}
