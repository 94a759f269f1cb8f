//! Finding the project that a command is for, and the user's own folders.

use std::ffi::OsString;
use std::path::Path;

use foreman_config::paths::{self, CONFIG_FILE, UserDirs};
use foreman_config::{Project, Stage};

use crate::error::{Error, Result};
use crate::store::Store;

/// The project that holds `cwd`, which must be a git checkout.
pub fn open_project(cwd: &Path) -> Result<Project> {
    let project = find_project(cwd)?;
    let outside = || {
        Error::Usage(format!("{} is not in a git repository; run this inside your project", cwd.display()))
    };
    if project.is_repository() { Ok(project) } else { Err(outside()) }
}

fn find_project(cwd: &Path) -> Result<Project> {
    let project = Project::find(cwd)?;
    if !project.root.join(CONFIG_FILE).exists() {
        refuse_stray_config(&project.root, cwd)?;
    }
    Ok(project)
}

/// Skipping one in silence would switch its checks off.
fn refuse_stray_config(root: &Path, cwd: &Path) -> Result<()> {
    let mut names = std::fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_near_miss = |name: &OsString| {
        let name = name.to_string_lossy().to_lowercase();
        name.strip_prefix(CONFIG_FILE).is_some_and(|rest| ["", "c", "5", ".txt", ".json"].contains(&rest))
    };
    if let Some(name) = names.find(is_near_miss) {
        return Err(Error::Usage(format!(
            "{} is not read; rename it to {CONFIG_FILE}",
            root.join(name).display()
        )));
    }
    let mut below_root = cwd.ancestors().take_while(|folder| *folder != root);
    below_root.find(|folder| folder.join(CONFIG_FILE).exists()).map_or(Ok(()), |folder| {
        Err(Error::Usage(format!(
            "{CONFIG_FILE} is in {}, but belongs at the top of the repository; move it to {}",
            folder.display(),
            root.display()
        )))
    })
}

/// For watching, stopping and alerting, which a mistake in the config must not hold up. The defaults
/// then stand in for it, and the mistake is returned too.
pub(crate) fn project_despite_faults(cwd: &Path) -> (Project, Option<Error>) {
    despite_faults(paths::project_root(cwd), paths::env_path("FOREMAN_STATE_DIR").as_deref())
}

pub(crate) fn despite_faults(root: &Path, state_dir: Option<&Path>) -> (Project, Option<Error>) {
    let fault = match Project::load(root, state_dir) {
        Ok(project) => return (project, None),
        Err(fault) => fault,
    };
    let written = foreman_config::text::read_text(&root.join(CONFIG_FILE)).unwrap_or_default();
    let written = foreman_config::parse_jsonc(&written).unwrap_or_default();
    let state_dir = Project::state_dir_of(root, written["stateDir"].as_str(), state_dir);
    let only_notify = serde_json::json!({"notify": written["notify"]});
    let config = serde_json::from_value(only_notify).unwrap_or_default();
    (Project { root: root.into(), state_dir, config }, Some(fault.into()))
}

/// The project that holds `cwd`; in a stage, the main checkout.
pub(crate) fn project_for_reading(cwd: &Path) -> Result<Project> {
    match Stage::from_env()? {
        Some(stage) => {
            Ok(Project { root: stage.main_checkout, state_dir: stage.state_dir, config: stage.config })
        }
        None => find_project(cwd),
    }
}

/// The project and its store, for a command that needs nothing else. A stage may only read them.
pub fn open_records(cwd: &Path) -> Result<(Project, Store)> {
    let project = project_for_reading(cwd)?;
    let open = if Stage::from_env()?.is_some() { Store::open_read_only } else { Store::open };
    open(&project.state_dir).map(|store| (project, store))
}

pub(crate) fn user_dirs() -> Result<UserDirs> {
    UserDirs::from_env().ok_or_else(|| Error::Usage("cannot find your home folder; set HOME".into()))
}
