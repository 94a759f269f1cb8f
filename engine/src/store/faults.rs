//! What the user can do about each way that the database fails.

use std::path::Path;

use rusqlite::ErrorCode;

use super::DATABASE;
use crate::error::Error;

const START_AFRESH: &str = "it is damaged. Move it away, with its -wal and -shm files. That loses the history, \
    and no work: the next build takes up each story's branch";

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let fix = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => START_AFRESH,
            None if matches!(error, rusqlite::Error::FromSqlConversionFailure(..)) => START_AFRESH,
            Some(ErrorCode::DatabaseBusy) => "another program keeps it locked",
            _ => "make sure that the folder can be written and its disk has room, then run the same command",
        };
        Self::Failed(format!("cannot use {DATABASE} in Foreman's state folder: {error}; {fix}"))
    }
}

pub(super) fn too_new() -> Error {
    Error::Usage(format!("a newer Foreman has written {DATABASE} in the state folder; upgrade this one"))
}

pub(super) fn deleted(file: &Path) -> Error {
    Error::Failed(format!(
        "{} was deleted while Foreman was at work; the same command takes the work up from its branch",
        file.display()
    ))
}

pub(super) fn damaged(cause: &str) -> Error {
    Error::Failed(format!(
        "{DATABASE} in Foreman's state folder fails its check: {}; {START_AFRESH}",
        crate::words::truncated(cause, 100)
    ))
}
