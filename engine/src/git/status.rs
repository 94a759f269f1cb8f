//! How a checkout differs from its HEAD.

use std::path::PathBuf;

use super::{Git, as_path, records};
use crate::error::Result;

#[derive(Debug, Default)]
pub struct Status {
    pub commit: String,
    pub branch: String,
    /// Tracked files that differ, in the index or on disk.
    pub changed: Vec<PathBuf>,
    /// Files that git neither tracks nor ignores. A repository of its own ends in `/`.
    pub untracked: Vec<PathBuf>,
}

impl Git {
    /// As [`Status::untracked`], without looking at any tracked file.
    pub async fn untracked(&self) -> Result<Vec<PathBuf>> {
        self.call(&["ls-files", "-z", "--others", "--exclude-standard"]).paths().await
    }

    pub async fn status(&self) -> Result<Status> {
        let args =
            ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall"];
        let output = self.call(&args).bytes().await?;
        let mut status = Status::default();
        for record in records(&output) {
            let field = |fields| record.splitn(fields, |byte| *byte == b' ').last().unwrap_or_default();
            match record[0] {
                b'1' => status.changed.push(as_path(field(9))),
                b'u' => status.changed.push(as_path(field(11))),
                b'?' => status.untracked.push(as_path(field(2))),
                _ if record.starts_with(b"# branch.oid ") => {
                    status.commit = String::from_utf8_lossy(field(3)).into()
                }
                _ if record.starts_with(b"# branch.head ") => {
                    status.branch = String::from_utf8_lossy(field(3)).into()
                }
                _ => {}
            }
        }
        Ok(status)
    }
}
