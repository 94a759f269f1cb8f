//! Signs in which files a change touches, whatever is in them.

use std::collections::HashSet;
use std::path::Path;

use foreman_config::{Glob, PathMatcher};

use super::report::Note;
use super::{Context, FileChange, Kind, split_path};

/// Files that a tool writes, each with the file beside it that makes the tool do so.
const LOCK_FILES: [(&[&str], &str); 5] = [
    (
        &["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"],
        "package.json",
    ),
    (&["Cargo.lock"], "Cargo.toml"),
    (&["uv.lock", "poetry.lock", "pdm.lock"], "pyproject.toml"),
    (&["Pipfile.lock"], "Pipfile"),
    (&["go.sum"], "go.mod"),
];
const DATA_EXTENSIONS: [&str; 12] =
    ["json", "yaml", "yml", "toml", "xml", "txt", "csv", "md", "html", "png", "log", "stderr"];

pub fn notes(changes: &[&FileChange], context: &Context) -> Vec<Note> {
    if changes.is_empty() {
        return vec![Note::file(Kind::EmptyChange, ".")];
    }
    let planned = Names::new(context.planned.iter());
    let named = Names::new(context.planned.iter().chain(context.named));
    let declared: Vec<_> =
        changes.iter().map(|change| &*change.path).filter(|path| named.cover(path)).collect();
    let declared_names: HashSet<_> = declared.iter().map(|path| split_path(path).1).collect();
    // A project that had dependencies and no lock file keeps none by choice.
    let had_dependencies = |manifest: &str| {
        let mut manifests = changes.iter().filter(|change| split_path(&change.path).1 == manifest);
        manifests.all(|change| change.before.as_ref().is_some_and(|text| text.contains("ependencies")))
    };
    // Snapshots come from tests, which may be inside any source file.
    let is_by_product = |path: &str| {
        let name = split_path(path).1;
        (is_snapshot(path) && !declared.is_empty())
            || LOCK_FILES.iter().any(|(locks, manifest)| {
                locks.contains(&name) && declared_names.contains(manifest) && !had_dependencies(manifest)
            })
            || name.strip_suffix("-meta.xml").is_some_and(|owner| declared_names.contains(owner))
    };

    let mut notes = Vec::new();
    for change in changes {
        let path = &change.path;
        if [path, change.old_path()]
            .iter()
            .any(|path| matches!(split_path(path).1, "CLAUDE.md" | "CLAUDE.local.md"))
        {
            notes.push(Note::file(Kind::ClaudeMdChanged, path));
        }
        if change.after.is_none() && !planned.cover(path) {
            notes.push(Note::file(Kind::UnplannedDeletions, path));
        }
        if change.before.is_none() && !named.cover(path) && !is_by_product(path) {
            notes.push(Note::file(Kind::UnnamedFiles, path));
        }
    }
    notes
}

pub fn is_lock_file(path: &str) -> bool {
    LOCK_FILES.iter().any(|(locks, _)| locks.contains(&split_path(path).1))
}

pub fn is_snapshot(path: &str) -> bool {
    path.ends_with(".snap")
        || split_path(path)
            .0
            .split('/')
            .any(|folder| folder == "__snapshots__" || folder.ends_with("-snapshots"))
}

pub fn is_data(path: &str) -> bool {
    is_snapshot(path)
        || path.rsplit_once('.').is_some_and(|(_, extension)| DATA_EXTENSIONS.contains(&extension))
}

/// Files, folders and globs, as a model wrote them.
struct Names<'a> {
    paths: HashSet<&'a Path>,
    globs: PathMatcher,
}

impl<'a> Names<'a> {
    fn new(names: impl Iterator<Item = &'a String> + Clone) -> Self {
        let names = names.map(|name| name.trim().trim_start_matches("./")).filter(|name| !name.is_empty());
        let globs: Vec<_> = names.clone().filter(|name| name.contains('*')).map(Glob::from).collect();
        Self { paths: names.map(Path::new).collect(), globs: PathMatcher::new(&globs) }
    }

    fn cover(&self, path: &str) -> bool {
        Path::new(path).ancestors().any(|part| self.paths.contains(part)) || self.globs.matches(path)
    }
}
