//! The monitor: one pass over all supervised work, for cron or by hand.

mod cron;
mod foreign;

use std::path::PathBuf;

use foreman_config::Project;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::alert;
use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::store::Store;
use crate::words::count;
use crate::work::{Swept, Workshop, sweep};

pub use cron::{install, remove};

#[derive(Debug, Default, Serialize)]
pub struct Pass {
    pub watched: usize,
    /// The text of each alert that this pass raised.
    pub noticed: Vec<String>,
    /// Status files that had had their time.
    pub cleared: usize,
    /// What could not be read or delivered.
    pub problems: Vec<String>,
}

impl std::fmt::Display for Pass {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.noticed.iter().try_for_each(|text| writeln!(f, "{text}"))?;
        self.problems.iter().try_for_each(|problem| writeln!(f, "warning: {problem}"))?;
        let cleared = count(self.cleared, "old status file");
        write!(
            f,
            "Looked at {}, raised {}, cleared {cleared}.",
            self.watched,
            count(self.noticed.len(), "alert")
        )
    }
}

/// A project where work has been started.
#[derive(Serialize, Deserialize)]
struct Known {
    root: PathBuf,
    state_dir: PathBuf,
}

fn registry() -> Result<PathBuf> {
    Ok(crate::user_dirs()?.state.join("projects"))
}

/// Lets one cron line serve every project.
pub(crate) fn register(project: &Project) -> Result<()> {
    let Project { root, state_dir, .. } = project.clone();
    let file = registry()?.join(files::short_hash(state_dir.as_os_str().as_encoded_bytes()));
    if file.exists() { Ok(()) } else { files::write(&file, json!(Known { root, state_dir }).to_string()) }
}

/// `folders` hold other tools' status files. `everywhere` takes in the user's other projects.
pub async fn pass(workshop: &Workshop, folders: &[PathBuf], everywhere: bool) -> Result<Pass> {
    let Workshop { project, store, cancel, .. } = workshop;
    let mut pass = Pass::default();
    pass.over(project, store, folders, cancel).await?;
    if !everywhere {
        return Ok(pass);
    }
    for entry in std::fs::read_dir(registry()?).into_iter().flatten().flatten() {
        let known =
            std::fs::read(entry.path()).ok().and_then(|bytes| serde_json::from_slice::<Known>(&bytes).ok());
        let is_other =
            |known: &Known| Store::exists(&known.state_dir) && known.state_dir != project.state_dir;
        let Some(Known { root, state_dir }) = known.filter(is_other) else { continue };
        let other = async {
            let (project, fault) =
                crate::despite_faults(if root.exists() { &root } else { &state_dir }, Some(&state_dir));
            pass.problems.extend(fault.map(|fault| format!("{}: {fault}", root.display())));
            pass.over(&project, &Store::open(&state_dir)?, &[], cancel).await
        };
        if let Err(error) = other.await {
            pass.problems.push(format!("{}: {error}", root.display()));
        }
    }
    Ok(pass)
}

impl Pass {
    async fn over(
        &mut self,
        project: &Project,
        store: &Store,
        folders: &[PathBuf],
        cancel: &CancellationToken,
    ) -> Result<()> {
        let busy = || Error::Busy("another monitor pass is under way".into());
        let _only_one = Lock::try_take(&project.state_dir.join("locks/monitor"))?.ok_or_else(busy)?;
        let Swept { seen, noticed, cleared } = sweep(project, store).await?;
        (self.watched, self.cleared) = (self.watched + seen, self.cleared + cleared);
        self.noticed.extend(noticed);
        for folder in folders {
            foreign::look_in(folder, project, store, self)?;
        }
        alert::deliver_once(project, store, cancel).await?;
        self.problems.extend(alert::undelivered(project, store)?.map(|stuck| stuck.to_string()));
        Ok(())
    }
}
