//! The monitor's one line in the user's crontab.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foreman_config::Project;
use foreman_config::paths::env_path;

use crate::error::{Error, Result};
use crate::process::{Command, Launch, Output};

const MARK: &str = "# foreman monitor";

/// Adds the line, or replaces it, and returns it.
pub async fn install(project: &Project, folders: &[PathBuf]) -> Result<String> {
    let user = crate::user_dirs()?;
    super::register(project)?;
    let mut pass = format!("{} monitor --all", quoted(&crate::programs::beside_own("foreman")?)?);
    for folder in folders {
        pass += &format!(" --dir {}", quoted(folder)?);
    }
    if let Some(state) = env_path("XDG_STATE_HOME") {
        pass = format!("XDG_STATE_HOME={} {pass}", quoted(&state)?);
    }
    // A login shell reads ~/.profile, which can hold the secrets that this line must not.
    let script =
        format!("cd {}; {pass} > {} 2>&1", quoted(&project.root)?, quoted(&user.state.join("monitor.log"))?);
    let command = format!("/bin/sh -lc {}", quoted(script.as_ref())?).replace('%', "\\%");
    let line = format!("*/{} * * * * {command} {MARK}", project.config.monitor.every_minutes.0);
    rewrite(Some(&line)).await.map(|_| line)
}

/// Returns whether there was a line.
pub async fn remove() -> Result<bool> {
    rewrite(None).await
}

fn quoted(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r']));
    let quoted = text.and_then(|text| shlex::try_quote(text).ok()).map(String::from);
    quoted.ok_or_else(|| Error::Usage(format!("a cron line cannot hold {path:?}; use a plainer path")))
}

/// Returns whether anything changed.
async fn rewrite(line: Option<&str>) -> Result<bool> {
    let listed = crontab("-l", &[]).await?;
    // Taking any other failure for an empty table would wipe the user's own lines.
    if !listed.succeeded() && !listed.stderr.contains("no crontab") {
        return Err(Error::Failed(format!("`crontab -l` failed, so nothing was changed: {}", listed.stderr)));
    }
    let lines = listed.stdout.split_inclusive(|byte| *byte == b'\n');
    let mut table: Vec<_> =
        lines.filter(|line| !line.trim_ascii_end().ends_with(MARK.as_bytes())).flatten().copied().collect();
    if let Some(line) = line {
        table.extend(table.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
        table.extend(format!("{line}\n").bytes());
    }
    if table == listed.stdout {
        return Ok(false);
    }
    let written = crontab("-", &table).await?;
    if written.succeeded() {
        Ok(true)
    } else {
        Err(Error::Failed(format!("crontab refused the new table: {}", written.stderr)))
    }
}

async fn crontab(argument: &str, stdin: &[u8]) -> Result<Output> {
    let mut command = Command::new("crontab");
    command.arg(argument).env("LC_ALL", "C");
    let missing = |error| {
        Error::Usage(format!(
            "cannot run crontab: {error}; install cron, or run `foreman monitor --all` from a timer"
        ))
    };
    Launch::tool(command, stdin, Duration::from_mins(1)).capture().await.map_err(missing)
}
