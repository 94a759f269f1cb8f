#![allow(clippy::unwrap_used)]

mod folders;
mod formats;
mod marking;
mod own_format;
mod picking;
mod properties;

use std::fs;

use foreman_engine::story::{Backlog, Story};
use tempfile::TempDir;

/// A project whose stories folder is `s`.
struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(file, text)| project.write(file, text));
        project
    }

    fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn backlog(&self) -> Backlog {
        Backlog::in_folder(self.0.path(), &self.0.path().join("s")).unwrap()
    }

    fn story(&self, id: &str) -> Story {
        self.backlog().get(id).unwrap().clone()
    }

    /// Each story as `foreman stories` shows it, less its title.
    fn standings(&self) -> Vec<String> {
        self.backlog().list().iter().map(|story| format!("{} {}", story.id, story.standing())).collect()
    }
}

#[track_caller]
fn assert_each_has(texts: &[String], parts: &[&str]) {
    assert_eq!(texts.len(), parts.len(), "{texts:#?}");
    for (text, part) in texts.iter().zip(parts) {
        assert!(text.contains(part), "`{part}` is not in `{text}`");
    }
}
