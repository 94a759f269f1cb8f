//! Foreman's engine: everything that decides, runs and records. Front ends only parse and print.

pub mod agent;
pub mod alert;
pub mod checks;
pub mod decision;
pub mod doctor;
mod error;
mod files;
mod front_matter;
pub mod gate;
mod git;
mod http;
pub mod init;
pub mod install;
pub mod job;
pub mod learn;
pub mod limits;
pub mod monitor;
pub mod output;
pub mod pipeline;
mod process;
mod programs;
pub mod receipt;
pub mod review;
pub mod run;
pub mod settings;
pub mod ship;
pub mod signs;
pub mod status;
pub mod store;
pub mod story;
pub mod task;
pub mod time;
pub mod traits;
pub mod words;
pub mod work;
mod worktree;

use std::path::Path;

use foreman_config::paths::{self, CONFIG_FILE, UserDirs};
use foreman_config::{Project, Stage};

use crate::store::Store;

pub use error::{Error, Result};
pub use process::{cancel_on_signal, run_attached};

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
    // Skipping it in silence would switch its checks off.
    let mut below_root = cwd.ancestors().take_while(|folder| *folder != project.root);
    match below_root.find(|folder| folder.join(CONFIG_FILE).exists()) {
        Some(folder) if !project.root.join(CONFIG_FILE).exists() => Err(Error::Usage(format!(
            "{CONFIG_FILE} is in {}, but belongs at the top of the repository; move it to {}",
            folder.display(),
            project.root.display()
        ))),
        _ => Ok(project),
    }
}

/// For watching, stopping and alerting, which a mistake in the config must not hold up. The defaults
/// then stand in for it, and the mistake is returned too.
fn project_despite_faults(cwd: &Path) -> (Project, Option<Error>) {
    despite_faults(paths::project_root(cwd), paths::env_path("FOREMAN_STATE_DIR").as_deref())
}

fn despite_faults(root: &Path, state_dir: Option<&Path>) -> (Project, Option<Error>) {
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
fn project_for_reading(cwd: &Path) -> Result<Project> {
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

fn user_dirs() -> Result<UserDirs> {
    UserDirs::from_env().ok_or_else(|| Error::Usage("cannot find your home folder; set HOME".into()))
}
