//! The files that stories are read from: the checkout's, or the base's where those are newer.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use foreman_config::text::{ReadError, read_text};

/// All paths are from `root`.
pub struct Sources<'a> {
    pub root: &'a Path,
    /// These stand in for the checkout's. `None` is a file that the base has deleted.
    pub newer: HashMap<PathBuf, Option<String>>,
}

impl<'a> Sources<'a> {
    pub fn in_checkout(root: &'a Path) -> Self {
        Self { root, newer: HashMap::new() }
    }

    pub fn read(&self, file: &Path) -> Result<String, ReadError> {
        match self.newer.get(file) {
            Some(text) => {
                text.clone().ok_or_else(|| ReadError::Io(file.into(), io::ErrorKind::NotFound.into()))
            }
            None => read_text(&self.root.join(file)),
        }
    }

    pub fn has(&self, file: &Path) -> bool {
        self.newer.get(file).map_or_else(|| self.root.join(file).symlink_metadata().is_ok(), Option::is_some)
    }
}
