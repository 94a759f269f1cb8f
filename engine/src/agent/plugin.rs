//! The plugin, embedded in the binary so that prompts, hooks and server always match.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rust_embed::Embed;
use serde_json::{Value, json};

use crate::error::{IoContext, Result};
use crate::files::{self, short_hash};
use crate::programs::Programs;

#[derive(Embed)]
#[folder = "../plugin"]
struct Plugin;

pub fn embedded(path: &str) -> Option<String> {
    Plugin::get(path).map(|file| String::from_utf8_lossy(&file.data).into())
}

fn embedded_json(path: &str) -> Value {
    embedded(path).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// Unpacks the plugin that a story's stages load, with these agents, into a folder under `cache`.
/// Its programs have absolute paths, and a guard that fails blocks the call.
pub fn unpack_for_stages(
    cache: &Path,
    programs: &Programs,
    agents: impl Iterator<Item = (String, String)>,
) -> Result<PathBuf> {
    let mut server = embedded_json(".mcp.json");
    server["mcpServers"]["foreman"]["command"] = json!(programs.foreman);
    let mut before_tools = embedded_json("hooks/hooks.json")["hooks"]["PreToolUse"].take();
    let guard = &mut before_tools[0]["hooks"][0];
    guard["command"] = json!(programs.guard);
    guard["onFailure"] = json!("block");

    let mut content = IndexMap::from([
        (".claude-plugin/plugin.json".to_owned(), embedded_json(".claude-plugin/plugin.json").to_string()),
        (".mcp.json".to_owned(), server.to_string()),
        ("hooks/hooks.json".to_owned(), json!({"hooks": {"PreToolUse": before_tools}}).to_string()),
    ]);
    content.extend(agents);
    let folder = cache.join(short_hash(format!("{content:?}")));
    for (path, text) in &content {
        let path = folder.join(path);
        if fs::read(&path).ok().is_none_or(|found| found != text.as_bytes()) {
            files::write(&path, text)?;
        }
    }
    // Claude Code puts `bin` on its commands' PATH.
    let link = folder.join("bin/foreman");
    files::private_dir(&folder.join("bin"))?;
    match std::os::unix::fs::symlink(&programs.foreman, &link) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(folder),
        other => other.while_trying("create", &link).map(|()| folder),
    }
}
