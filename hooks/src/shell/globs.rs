//! Pathname expansion.

use std::path::Path;

use foreman_config::paths::CONFIG_FILE;
use glob::{MatchOptions, Pattern};

const MAX_MATCHES: usize = 4096;
/// How many of a glob's matches stand for the rest. Those that may be protected are always among them.
const SAMPLE: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Globs {
    All,
    /// For a loop, where each value costs a walk through the body.
    Sample,
}

/// The files that a glob matches now, spelled as the shell would spell them.
pub(super) fn matches(cwd: &Path, pattern: &str, globs: Globs) -> Vec<String> {
    let mut pattern = pattern.to_owned();
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    let mut found = vec![String::from(if pattern.starts_with('/') { "/" } else { "" })];
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    for part in pattern.split_inclusive('/').filter(|part| *part != "/") {
        let (name, slash) = part.strip_suffix('/').map_or((part, ""), |name| (name, "/"));
        let Ok(matcher) = Pattern::new(name) else { return Vec::new() };
        let names_in = |folder: &String| -> Vec<String> {
            if !name.contains(['*', '?', '[']) {
                return vec![name.into()];
            }
            let entries = cwd.join(folder).read_dir().into_iter().flatten().flatten();
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            names.filter(|name| matcher.matches_with(name, options)).collect()
        };
        let paths = found.iter().flat_map(|folder| {
            names_in(folder).into_iter().map(move |name| format!("{folder}{name}{slash}"))
        });
        found = paths.take(MAX_MATCHES).collect();
    }
    found.sort();
    let is_notable =
        |path: &str| path.ends_with(CONFIG_FILE) || path.trim_start_matches("./").starts_with('.');
    let sampled = found.into_iter().filter(|path| cwd.join(path).symlink_metadata().is_ok()).enumerate();
    sampled
        .filter(|(index, path)| globs == Globs::All || *index < SAMPLE || is_notable(path))
        .map(|(_, path)| path)
        .collect()
}
