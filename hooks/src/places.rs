//! The folders that the rules tell apart.

use std::env;
use std::path::{Path, PathBuf};

use foreman_config::paths::UserDirs;

use crate::resolve::real;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Zone {
    Project,
    /// The user's own checkout, while the project is a story's worktree.
    MainCheckout,
    State,
    Claude,
    Temp,
    Elsewhere,
}

/// Every path here is resolved.
pub(crate) struct Places {
    pub project: PathBuf,
    pub main_checkout: PathBuf,
    pub state: PathBuf,
    pub user: Option<UserDirs>,
    pub temp: [PathBuf; 2],
}

impl Places {
    pub fn new(project: &Path, main_checkout: &Path, state: &Path) -> Self {
        let resolved = |path: &Path| real(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
        let user = UserDirs::from_env().map(|user| UserDirs {
            home: resolved(&user.home),
            state: resolved(&user.state),
            claude: resolved(&user.claude),
        });
        Self {
            project: resolved(project),
            main_checkout: resolved(main_checkout),
            state: resolved(state),
            user,
            temp: [resolved(&env::temp_dir()), real(Path::new("/tmp"))],
        }
    }

    /// The folders that are not temp even when they lie inside it.
    pub fn landmarks(&self) -> impl Iterator<Item = (&Path, Zone)> {
        let user = self.user.iter().flat_map(|user| {
            [(&user.home, Zone::Elsewhere), (&user.state, Zone::Elsewhere), (&user.claude, Zone::Claude)]
        });
        let own = [
            (&self.state, Zone::State),
            (&self.main_checkout, Zone::MainCheckout),
            (&self.project, Zone::Project),
        ];
        user.chain(own).map(|(folder, zone)| (folder.as_path(), zone))
    }

    /// The innermost of the known folders that hold `path` decides.
    pub fn zone(&self, path: &Path) -> Zone {
        let known = self.temp.iter().map(|temp| (temp.as_path(), Zone::Temp)).chain(self.landmarks());
        let holders = known.filter(|(folder, _)| path.starts_with(folder));
        holders.max_by_key(|(folder, _)| folder.as_os_str().len()).map_or(Zone::Elsewhere, |(_, zone)| zone)
    }

    pub fn checkouts(&self) -> [&Path; 2] {
        [&self.project, &self.main_checkout]
    }
}
