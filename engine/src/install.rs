//! Putting the plugin into the user's Claude Code, and keeping it in step with the programs.
//!
//! It is unpacked as a marketplace of its own, which Claude Code reads in place.

use std::fs;
use std::path::{Path, PathBuf};

use foreman_config::paths::{UserDirs, env_path};
use serde::Serialize;
use serde_json::Value;

use crate::agent::{Claude, plugin};
use crate::error::{Error, Result};
use crate::files;
use crate::programs::Programs;

const MARKETPLACE: &str = "foreman";
const PLUGIN: &str = "foreman@foreman";

#[derive(Debug, Serialize)]
pub struct Installation {
    pub installed: bool,
    pub folder: PathBuf,
}

fn folder(user: &UserDirs) -> PathBuf {
    user.state.join("marketplace")
}

async fn plugin_command(arguments: &[&str]) -> Result<String> {
    let output = Claude::ask(&[&["plugin"], arguments].concat(), Path::new("/")).await?;
    let stdout = String::from_utf8_lossy(&output.stdout).into();
    if output.succeeded() {
        return Ok(stdout);
    }
    Err(Error::Failed(format!("`claude plugin {}` failed: {} {stdout}", arguments.join(" "), output.stderr)))
}

async fn find_in_list(command: &[&str], key: &str, wanted: &str) -> Result<Option<Value>> {
    let list: Vec<Value> = serde_json::from_str(&plugin_command(command).await?).unwrap_or_default();
    Ok(list.into_iter().find(|entry| entry[key] == wanted))
}

/// What Claude Code says of the plugin, if it has it.
pub(crate) async fn listed() -> Result<Option<Value>> {
    find_in_list(&["list", "--json"], "id", PLUGIN).await
}

pub async fn install() -> Result<Installation> {
    Claude::program()?;
    let folder = folder(&crate::user_dirs()?);
    unpack(&folder)?;
    plugin_command(&["marketplace", "add", &folder.to_string_lossy()]).await?;
    plugin_command(&["install", PLUGIN]).await?;
    if listed().await?.is_some_and(|plugin| plugin["enabled"] == false) {
        plugin_command(&["enable", PLUGIN]).await?;
    }
    Ok(Installation { installed: true, folder })
}

pub async fn remove() -> Result<Installation> {
    if listed().await?.is_some() {
        plugin_command(&["uninstall", PLUGIN]).await?;
    }
    if find_in_list(&["marketplace", "list", "--json"], "name", MARKETPLACE).await?.is_some() {
        plugin_command(&["marketplace", "remove", MARKETPLACE]).await?;
    }
    let folder = folder(&crate::user_dirs()?);
    files::remove(&folder)?;
    Ok(Installation { installed: false, folder })
}

fn unpack(folder: &Path) -> Result<()> {
    files::write(
        &folder.join(".claude-plugin/marketplace.json"),
        include_str!("../../.claude-plugin/marketplace.json"),
    )?;
    plugin::unpack_for_conversations(&folder.join("plugin"), &Programs::find()?)
}

/// For the server, as a conversation starts. Brings the plugin that started it up to date if that is
/// Foreman's own copy, and returns what the user should be told.
pub fn refresh() -> Option<&'static str> {
    let root =
        env_path("CLAUDE_PLUGIN_ROOT").filter(|_| env_path(foreman_config::STAGE_VARIABLE).is_none())?;
    if !plugin::is_stale(&root) {
        return None;
    }
    let own = folder(&crate::user_dirs().ok()?);
    let is_own = fs::canonicalize(own.join("plugin"))
        .is_ok_and(|own| fs::canonicalize(&root).is_ok_and(|root| root == own));
    Some(if is_own && unpack(&own).is_ok() {
        "Tell the user: Foreman was upgraded and has updated its plugin. /reload-plugins loads that."
    } else {
        "Tell the user: Foreman's plugin does not match its programs. `foreman install` puts that right."
    })
}
