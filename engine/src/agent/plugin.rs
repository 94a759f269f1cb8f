//! The plugin, embedded in the binary so that prompts, hooks and server always match.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rust_embed::Embed;
use serde_json::{Value, json};

use crate::error::{IoContext, Result};
use crate::files::{self, short_hash};
use crate::programs::Programs;

const MANIFEST: &str = ".claude-plugin/plugin.json";
const SERVERS: &str = ".mcp.json";
const HOOKS: &str = "hooks/hooks.json";

#[derive(Embed)]
#[folder = "../plugin"]
struct Plugin;

/// Files by their path in the plugin.
type Content = IndexMap<String, String>;

pub fn embedded(path: &str) -> Option<String> {
    Plugin::get(path).map(|file| String::from_utf8_lossy(&file.data).into())
}

fn embedded_json(path: &str) -> Value {
    embedded(path).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// All that an ordinary conversation loads. A pack's agents and a task's worker are only for stages.
fn for_conversations() -> Content {
    let paths = Plugin::iter().filter(|path| !path.starts_with("packs/") && !path.starts_with("tasks/"));
    paths.filter_map(|path| Some((path.to_string(), embedded(&path)?))).collect()
}

/// The manifest, server and hooks, with absolute paths to the programs.
fn wiring(programs: &Programs, adjust_hooks: impl FnOnce(&mut Value)) -> Content {
    let (mut servers, mut hooks) = (embedded_json(SERVERS), embedded_json(HOOKS));
    servers["mcpServers"]["foreman"]["command"] = json!(programs.foreman);
    hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"] = json!(programs.guard);
    hooks["hooks"]["SubagentStart"][0]["hooks"][0]["command"] =
        json!(programs.foreman.with_file_name("foreman-brief"));
    adjust_hooks(&mut hooks["hooks"]);
    let manifest = embedded(MANIFEST).unwrap_or_default();
    [
        (MANIFEST.into(), manifest),
        (SERVERS.into(), format!("{servers:#}")),
        (HOOKS.into(), format!("{hooks:#}")),
    ]
    .into()
}

/// Unpacks the plugin that a story's stages load, with these agents, into a folder under `cache`.
/// There, a guard that fails blocks the call.
pub fn unpack_for_stages(
    cache: &Path,
    programs: &Programs,
    agents: impl Iterator<Item = (String, String)>,
) -> Result<PathBuf> {
    let mut content = wiring(programs, |hooks| {
        *hooks = json!({"PreToolUse": hooks["PreToolUse"].take()});
        hooks["PreToolUse"][0]["hooks"][0]["onFailure"] = json!("block");
    });
    content.extend(agents);
    let folder = cache.join(short_hash(format!("{content:?}")));
    unpack(&folder, &content, programs).map(|()| folder)
}

pub fn unpack_for_conversations(folder: &Path, programs: &Programs) -> Result<()> {
    let mut content = for_conversations();
    content.extend(wiring(programs, |_| ()));
    left_over(folder, &content).iter().try_for_each(|path| files::remove(path))?;
    unpack(folder, &content, programs)
}

fn unpack(folder: &Path, content: &Content, programs: &Programs) -> Result<()> {
    for (path, text) in content.iter().filter(|(path, text)| !holds(folder, path, text)) {
        files::write(&folder.join(path), text)?;
    }
    // Claude Code puts `bin` on its commands' PATH.
    let link = folder.join("bin/foreman");
    if fs::read_link(&link).is_ok_and(|target| target == programs.foreman) {
        return Ok(());
    }
    files::private_dir(&folder.join("bin"))?;
    let fresh = link.with_extension(std::process::id().to_string());
    std::os::unix::fs::symlink(&programs.foreman, &fresh)
        .and_then(|()| fs::rename(&fresh, &link))
        .while_trying("create", &link)
}

fn holds(folder: &Path, path: &str, text: &str) -> bool {
    fs::read(folder.join(path)).is_ok_and(|found| found == text.as_bytes())
}

/// Agents and skills that this version does not have.
fn left_over(folder: &Path, content: &Content) -> Vec<PathBuf> {
    let found =
        ["agents", "skills"].into_iter().flat_map(|part| walkdir::WalkDir::new(folder.join(part))).flatten();
    let is_ours = |path: &Path| {
        path.strip_prefix(folder).is_ok_and(|path| content.contains_key(&*path.to_string_lossy()))
    };
    let is_prompt = |path: &Path| path.extension().is_some_and(|extension| extension == "md");
    found.map(walkdir::DirEntry::into_path).filter(|path| is_prompt(path) && !is_ours(path)).collect()
}

/// Whether the plugin in `folder` is not the one that goes with these programs. One that came from the
/// repository's marketplace finds them on PATH, and is as good.
pub fn is_stale(folder: &Path) -> bool {
    let content = for_conversations();
    let wired = Programs::find().map(|programs| wiring(&programs, |_| ())).unwrap_or_default();
    let is_current = |(path, text): (&String, &String)| {
        wired.get(path).is_some_and(|text| holds(folder, path, text)) || holds(folder, path, text)
    };
    !content.iter().all(is_current) || !left_over(folder, &content).is_empty()
}
