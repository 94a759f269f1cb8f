//! Matching paths against the config's globs.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use crate::Glob;

/// Globs over paths from the project's root. As in `.gitignore`, one with no slash matches at any
/// depth, and one that matches a folder matches all that is in it.
pub struct PathMatcher(GlobSet);

impl PathMatcher {
    pub fn new(globs: &[Glob]) -> Self {
        let patterns = globs.iter().map(|glob| {
            let glob = glob.trim_end_matches('/');
            match glob.strip_prefix("./").or(glob.strip_prefix('/')) {
                Some(from_root) => from_root.to_owned(),
                None if glob.contains('/') => glob.to_owned(),
                None => format!("**/{glob}"),
            }
        });
        // `Glob` has parsed each one already.
        let parsed = patterns.flat_map(|pattern| GlobBuilder::new(&pattern).literal_separator(true).build());
        Self(GlobSet::new(parsed).unwrap_or_default())
    }

    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        path.as_ref().ancestors().any(|path| !path.as_os_str().is_empty() && self.0.is_match(path))
    }
}
