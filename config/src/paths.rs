//! Where a project and a user keep things.

use std::env;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

pub const CONFIG_FILE: &str = "foreman.config.json";
pub const STATE_DIR: &str = ".foreman";
/// The user's own settings, in the state folder.
pub const PERSONAL_FILE: &str = "settings.json";
/// The project's trait files, from its root.
pub const TRAITS_DIR: &str = ".claude/foreman/traits";

/// The checkout that holds `start`; outside git, the nearest folder with a config, else `start`.
pub fn project_root(start: &Path) -> &Path {
    let nearest_with = |name| start.ancestors().find(|dir| dir.join(name).exists());
    nearest_with(".git").or_else(|| nearest_with(CONFIG_FILE)).unwrap_or(start)
}

/// An environment variable that holds a path. An empty one counts as unset.
pub fn env_path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A folder named in the config: absolute, under `~`, or relative to `root`.
pub fn resolve(root: &Path, folder: &Path) -> PathBuf {
    match (folder.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => root.join(folder),
    }
}

/// The user's own folders, outside any project.
#[derive(Debug, Clone)]
pub struct UserDirs {
    pub home: PathBuf,
    /// Foreman's worktrees and unpacked plugins.
    pub state: PathBuf,
    /// Claude Code's settings, agents and sign-in.
    pub claude: PathBuf,
}

impl UserDirs {
    /// `None` when the user has no home folder.
    pub fn from_env() -> Option<Self> {
        let base = etcetera::choose_base_strategy().ok()?;
        let home = base.home_dir().to_owned();
        let claude = env_path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"));
        Some(Self { state: base.state_dir()?.join("foreman"), claude, home })
    }

    /// Settings files that carry the user's sign-in to a running stage. No agent may read them.
    pub fn private(&self) -> PathBuf {
        self.state.join("private")
    }
}
