//! Signs, found in a diff, that a change's tests do not test it. Nothing here touches git or the disk.

mod assertion;
mod check_setup;
mod commands;
mod comparison;
mod files;
mod inline;
mod languages;
mod makefile;
mod outline;
mod pairing;
mod pattern;
mod report;
mod source;
#[cfg(test)]
mod tests;
mod tools;
mod uncollected;
mod weakened;

use foreman_config::PathMatcher;
use serde::{Deserialize, Serialize};

pub use files::{is_lock_file, is_snapshot};
pub use inline::changes_inline_tests;

#[derive(Debug, Clone, PartialEq)]
pub struct FileChange {
    /// From the project's root.
    pub path: String,
    pub renamed_from: Option<String>,
    /// `None` for a new file. A binary or very large file is empty text.
    pub before: Option<String>,
    /// `None` for a deleted file.
    pub after: Option<String>,
}

impl FileChange {
    fn old_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }
}

pub struct Context<'a> {
    pub tests: &'a PathMatcher,
    /// The configured checks' commands.
    pub commands: &'a [&'a str],
    pub proofs: &'a [&'a str],
    /// Files or folders that the plan names.
    pub planned: &'a [String],
    /// Files or folders that the builder names.
    pub named: &'a [String],
    /// Reads any file of the built tree.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    TestFileRemoved,
    TestCaseRemoved,
    MarkerAdded,
    AssertionsRemoved,
    /// A new test whose assertions all hold whatever the code does.
    TrivialTest,
    CheckChanged,
    ClaudeMdChanged,
    UnplannedDeletions,
    UnnamedFiles,
    EmptyChange,
    ReplacedProof,
    PassesOnBase,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sign {
    pub kind: Kind,
    /// `file` or `file:line`; for a group, its first member. A removed test's line is the base's.
    pub place: String,
    /// One sentence for the tester.
    pub detail: String,
}

/// At most one sign of each kind for a file, ordered by kind and then by path.
pub fn find(changes: &[FileChange], context: &Context) -> Vec<Sign> {
    let mut changes: Vec<_> = changes.iter().collect();
    changes.sort_by_key(|change| &change.path);
    let mut notes = weakened::notes(&changes, context.tests);
    notes.extend(check_setup::notes(&changes, context));
    notes.extend(files::notes(&changes, context));
    notes.extend(uncollected::notes(&changes));
    report::signs(notes)
}

/// A path's folder, empty at the root, and its name.
fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
