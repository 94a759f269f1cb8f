//! An alert that the store cannot take, as when the disk is full or the state folder is gone.

use std::path::Path;
use std::time::Duration;

use super::route::Route;
use super::{Alert, Audience};
use crate::error::{Error, Result};
use crate::process::Launch;

const TIME_LIMIT: Duration = Duration::from_secs(90);

impl Audience {
    /// One try, by another process, since a job's supervisor carries no HTTP client.
    pub async fn send_unqueued(&self, root: &Path, state_dir: &Path, alert: Alert) {
        let Ok(mut command) = crate::programs::foreman_in(root, state_dir) else { return };
        command.args(["alert", "send"]).args(self.target.iter().map(|target| format!("--target={target}")));
        let _ = Launch::tool(command, self.worded(alert).text.as_bytes(), TIME_LIMIT).capture().await;
    }
}

/// That other process's part. It reads and writes no record.
pub async fn send_now(cwd: &Path, target: Option<&str>, text: &str) -> Result<()> {
    let project = crate::project_despite_faults(cwd).0;
    let Some(route) = Route::of(&project.config.notify).map_err(Error::Usage)? else { return Ok(()) };
    let sent = route.send(&project.root, target, text, None).await;
    sent.map(drop).map_err(|setback| Error::Failed(route.describe(&setback)))
}
