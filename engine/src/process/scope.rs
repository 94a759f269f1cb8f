//! Finding a child's descendants again, even after Foreman itself was killed.
//!
//! A process group is not enough, since Claude Code's commands lead their own. So each child carries
//! marks in its environment, which all that it starts inherits.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{Command, GRACE, Identity, table};

/// Holds the marks of every scope and child that a process descends from, with commas between.
pub(super) const MARK_VARIABLE: &str = "FOREMAN_MARK";

/// The children that belong together, such as all that run in one worktree.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// Holds one empty file for each running child, named by its [`Identity`].
    records: Option<PathBuf>,
}

impl Scope {
    /// A scope that a later Foreman can end, given the same folder.
    pub fn recorded_in(folder: PathBuf) -> Self {
        Self { records: Some(folder) }
    }

    fn own_mark(&self) -> Option<String> {
        self.records.as_ref().map(|folder| crate::files::short_hash(folder.as_os_str().as_encoded_bytes()))
    }

    /// Marks a command, and returns the mark that is its alone.
    pub(super) fn mark(&self, command: &mut Command) -> String {
        let mark = uuid::Uuid::new_v4().simple().to_string();
        let marks = [std::env::var(MARK_VARIABLE).ok(), self.own_mark(), Some(mark.clone())];
        command.env(MARK_VARIABLE, marks.into_iter().flatten().collect::<Vec<_>>().join(","));
        mark
    }

    /// Notes a child until the result is dropped. This finds one that has cleared its environment.
    pub(super) fn record(&self, pid: Pid) -> Option<tempfile::TempPath> {
        let path = self.records.as_ref()?.join(Identity::of(pid)?.to_string());
        fs::write(&path, "").ok()?;
        tempfile::TempPath::try_from_path(path).ok()
    }

    /// Ends whatever an earlier Foreman left running in this scope.
    pub async fn end_all(&self) {
        let (Some(folder), Some(mark)) = (&self.records, self.own_mark()) else { return };
        end_marked(&mark, None).await;
        for record in fs::read_dir(folder).into_iter().flatten().flatten() {
            if let Some(child) =
                record.file_name().to_str().and_then(Identity::parse).filter(Identity::is_alive)
            {
                let _ = kill_process_group(child.pid, Signal::KILL);
            }
            let _ = fs::remove_file(record.path());
        }
    }
}

/// Ends every process with this mark, gently at first, and returns once they are gone.
pub(super) async fn end_marked(mark: &str, first: Option<Pid>) {
    let started = Instant::now();
    let mut asked = Vec::new();
    // A process stuck in the kernel outlasts even SIGKILL, so the wait has an end.
    while started.elapsed() < GRACE * 2 {
        let marked = table::with_mark(mark, first.filter(|_| asked.is_empty()));
        if marked.is_empty() {
            return;
        }
        for pid in marked {
            if started.elapsed() > GRACE {
                let _ = kill_process(pid, Signal::KILL);
            } else if !asked.contains(&pid) {
                let _ = kill_process(pid, Signal::TERM);
                asked.push(pid);
            }
        }
        tokio::time::sleep(
            (started.elapsed() / 2).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        )
        .await;
    }
}
