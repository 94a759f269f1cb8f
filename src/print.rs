//! Results and errors as text or JSON, and the exit codes that go with them.

use std::io::Write;

use foreman_engine::Error;
use foreman_engine::output::plain;
use serde::Serialize;
use serde_json::json;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    WaitingOnOwner = 3,
    StillRunning = 75,
}

#[derive(Debug, Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    /// A command's one result. Its text holds words from agents, so it cannot drive the terminal.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> String) {
        let text = if self.json { json!(value).to_string() } else { plain(&text()) };
        // A closed pipe means that the reader has seen enough.
        let _ = writeln!(std::io::stdout(), "{}", text.trim_end());
    }

    pub fn show(self, value: &(impl Serialize + std::fmt::Display)) {
        self.result(value, || value.to_string());
    }

    pub fn lines<T: Serialize>(self, items: &[T], line: impl Fn(&T) -> String, none: &str) {
        self.result(&items, || {
            if items.is_empty() { none.into() } else { items.iter().map(|item| line(item) + "\n").collect() }
        });
    }

    pub fn error(self, error: &Error) -> Exit {
        note(&format!("error: {error}"));
        if self.json {
            self.result(&json!({"error": error.to_string()}), String::new);
        }
        match error {
            Error::Usage(_) => Exit::Usage,
            Error::Busy(_) => Exit::StillRunning,
            Error::Failed(_) | Error::Outage(_) | Error::Stopped(_) => Exit::Failed,
        }
    }
}

/// A line on stderr.
pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", plain(text));
}

pub fn warn(problem: impl std::fmt::Display) {
    note(&format!("warning: {problem}"));
}
