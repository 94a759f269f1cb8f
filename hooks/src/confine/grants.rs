//! The places that a stage's commands may write to.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use foreman_config::{Stage, paths};

use super::caches;
use crate::places::Places;
use crate::resolve::real;

const DEVICES: [&str; 9] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/fuse",
];

pub(super) struct Grants {
    pub paths: Vec<PathBuf>,
    /// A folder to use as `TMPDIR`, when nothing new can be made in the given one.
    pub other_temp: Option<PathBuf>,
}

impl Grants {
    pub fn of(stage: &Stage) -> io::Result<Self> {
        let places = Places::new(&stage.worktree, &stage.main_checkout, &stage.state_dir);
        let mut grants = Self { paths: DEVICES.map(PathBuf::from).into(), other_temp: None };
        let mut kept: Vec<PathBuf> = places.landmarks().map(|(folder, _)| folder.into()).collect();
        kept.retain(|folder| *folder != places.project);
        grants.paths.push(places.project.clone());
        let repository = common_git_folder(&places.main_checkout);
        for (git_folder, checkout) in worktrees(&repository) {
            if checkout == places.project { grants.paths.push(git_folder) } else { kept.push(checkout) }
        }

        kept.push(repository);

        let [temp, system_temp] = &places.temp;
        if !grants.add_around(temp, &kept) {
            let private = private_folder(temp)?;
            grants.paths.push(private.clone());
            grants.other_temp = Some(private);
        }
        for shared in [system_temp, Path::new("/dev/shm")].into_iter().filter(|shared| shared != temp) {
            grants.add_around(shared, &kept);
        }

        // A cache must not be a way to replace a program.
        kept.extend(
            env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .filter(|folder| folder.is_absolute())
                .map(|folder| real(&folder)),
        );
        kept.extend(env::current_exe());
        for cache in places.user.iter().flat_map(|user| caches::prepare(&user.home)) {
            grants.add_around(&real(&cache), &kept);
        }
        for folder in stage.config.guards.write_also.iter() {
            let folder = paths::resolve(&places.main_checkout, folder);
            // A rule needs something to attach to. If this fails, so does the write, and it says why.
            let _ = fs::create_dir_all(&folder);
            grants.paths.push(folder);
        }
        Ok(grants)
    }

    /// Grants `folder`, or, if that would take in something that is `kept`, its other entries.
    /// Landlock cannot make an exception inside a grant. Returns whether the whole was granted.
    fn add_around(&mut self, folder: &Path, kept: &[PathBuf]) -> bool {
        let holds_kept = |path: &Path| kept.iter().any(|kept| kept.starts_with(path));
        if !holds_kept(folder) {
            self.paths.push(folder.into());
            return true;
        }
        if !kept.iter().any(|kept| kept == folder) {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            // A rule on a link would apply to its target.
            let plain =
                entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_file()));
            self.paths.extend(plain.map(|entry| entry.path()).filter(|path| !holds_kept(path)));
        }
        false
    }
}

/// Found from the main checkout, since a command can rewrite the `.git` file in its worktree.
fn common_git_folder(main_checkout: &Path) -> PathBuf {
    let git = main_checkout.join(".git");
    pointed_at(&git).map_or(git, |own| pointed_at(&own.join("commondir")).unwrap_or(own))
}

/// Each linked worktree's own git folder, which holds its index, and its checkout.
fn worktrees(common_git_folder: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> + use<> {
    let entries = common_git_folder.join("worktrees").read_dir().into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((entry.path(), pointed_at(&entry.path().join("gitdir"))?.parent()?.into())))
}

/// The path that one of git's pointer files holds.
fn pointed_at(file: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    Some(real(&file.parent()?.join(text.trim_start_matches("gitdir: ").trim_end())))
}

fn private_folder(temp: &Path) -> io::Result<PathBuf> {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    let folder = temp.join(format!("foreman-temp-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let found = folder.symlink_metadata()?;
    if found.is_dir() && found.uid() == user {
        return Ok(folder);
    }
    Err(io::Error::other(format!("{} is not this user's own folder; remove it", folder.display())))
}
