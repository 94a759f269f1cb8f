//! A story's change, a few files at a time.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Page;
use crate::error::{Error, Result};
use crate::git::{Git, records};

const FILES_IN_A_PAGE: u32 = 10;
const MOST_LINES: usize = 600;
const LONGEST_LINE: usize = 500;
/// Git takes a larger file for a binary one, so it never reaches memory.
const DIFF: [&str; 6] = ["-c", "core.bigFileThreshold=1m", "--literal-pathspecs", "diff-tree", "-r", "-M"];

#[derive(Debug, Clone, Default, Serialize)]
pub struct FileDiff {
    pub path: String,
    pub renamed_from: Option<String>,
    /// `None` for a binary file, as is the next.
    pub added: Option<usize>,
    pub removed: Option<usize>,
    /// The patch, from its first hunk on.
    pub lines: Vec<String>,
    pub lines_left_out: usize,
}

/// Two commits to compare.
#[derive(Debug, Serialize, Deserialize)]
pub struct Change {
    pub from: String,
    pub to: String,
}

pub(super) async fn diff(root: &Path, Change { from, to }: Change, page: u32) -> Result<Page<FileDiff>> {
    let git = Git::new(root);
    let (from, to) = (commit(&git, &from).await?, commit(&git, &to).await?);
    let counts = git.call(&DIFF).args(["--numstat", "-z", &from, &to]).bytes().await?;
    let mut page = Page::of(&files_in(&counts), page, FILES_IN_A_PAGE, |file| Ok(file.clone()))?;
    for file in &mut page.items {
        let paths = file.renamed_from.iter().chain([&file.path]);
        let patch = git.call(&DIFF).args(["-p", &from, &to, "--"]).args(paths).bytes().await?;
        let patch = String::from_utf8_lossy(&patch);
        let mut lines = patch.lines().skip_while(|line| !line.starts_with("@@"));
        file.lines = lines.by_ref().take(MOST_LINES).map(shortened).collect();
        file.lines_left_out = lines.count();
    }
    Ok(page)
}

async fn commit(git: &Git, name: &str) -> Result<String> {
    let is_an_id = name.trim_end_matches('^').bytes().all(|letter| letter.is_ascii_hexdigit());
    let found = if is_an_id { git.commit_of(name).await? } else { None };
    found.ok_or_else(|| Error::Usage(format!("the commit {name} is not in this repository")))
}

fn shortened(line: &str) -> String {
    line.char_indices().nth(LONGEST_LINE).map_or(line.into(), |(end, _)| format!("{}…", &line[..end]))
}

/// Reads `--numstat -z`, where a rename has an empty path and then its two paths as records.
fn files_in(counts: &[u8]) -> Vec<FileDiff> {
    let mut records = records(counts).map(|record| String::from_utf8_lossy(record).into_owned());
    let next_file = || {
        let record = records.next()?;
        let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        let (renamed_from, path) =
            if path.is_empty() { (records.next(), records.next()?) } else { (None, path.into()) };
        let (added, removed) = (added.parse().ok(), removed.parse().ok());
        Some(FileDiff { path, renamed_from, added, removed, ..FileDiff::default() })
    };
    std::iter::from_fn(next_file).collect()
}
