//! Where a path really leads, whether or not it exists yet.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use crate::shell::wildcard::UNKNOWN;

/// The kernel's own limit on links in one path.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// A link that a command line makes before it goes on: where it is, and what it holds.
pub(crate) type Link = (PathBuf, PathBuf);

pub(crate) fn is_unknown(text: impl AsRef<OsStr>) -> bool {
    text.as_ref().to_string_lossy().contains(UNKNOWN)
}

/// `..` taken by the letter, as `cd` does.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    path.components().for_each(|part| step(&mut plain, part));
    plain
}

fn step(path: &mut PathBuf, part: Component) {
    match part {
        Component::CurDir => {}
        Component::ParentDir if path.file_name().is_some_and(is_unknown) => {}
        Component::ParentDir => drop(path.pop()),
        other => path.push(other),
    }
}

/// The absolute `path` with `..` and every link resolved.
pub(crate) fn real(path: &Path) -> PathBuf {
    follow(PathBuf::new(), path, &[])
}

/// Goes from the resolved folder `from` along `path`.
pub(crate) fn follow(mut from: PathBuf, path: &Path, new_links: &[Link]) -> PathBuf {
    walk(&mut from, path, new_links, &mut 0);
    from
}

fn walk(at: &mut PathBuf, path: &Path, new_links: &[Link], followed: &mut usize) {
    for part in path.components() {
        step(at, part);
        // These links lead to the guard's own streams and folders, not to the command's.
        let is_per_process = ["/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/proc"]
            .iter()
            .any(|place| at.starts_with(place));
        let may_be_link = matches!(part, Component::Normal(_)) && at.as_os_str().len() < MAX_PATH_BYTES;
        if !may_be_link || is_per_process || *followed >= MAX_LINKS {
            continue;
        }
        let new_link = new_links.iter().rfind(|(place, _)| place == at).map(|(_, target)| target.clone());
        if let Some(target) = new_link.or_else(|| at.read_link().ok()) {
            *followed += 1;
            at.pop();
            walk(at, &target, new_links, followed);
        }
    }
}
