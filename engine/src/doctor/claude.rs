//! The doctor's lines about the user's Claude Code.

use std::path::Path;

use foreman_config::paths::UserDirs;
use foreman_config::text::read_optional;
use serde_json::Value;

use super::Line;
use crate::agent::{Claude, plugin};
use crate::error::Result;
use crate::install;

const TESTED_VERSION: &str = "2.1.361";

pub async fn lines(user: &UserDirs, root: &Path) -> Vec<Line> {
    if let Err(missing) = Claude::program() {
        return vec![Line::of("claude code", Err(missing))];
    }
    let sign_in = async { Ok(Line::ok("sign-in", Claude::find(user, root)?.sign_in(root).await?)) };
    let (version, sign_in, plugin) = tokio::join!(version(root), sign_in, installed_plugin(user, root));
    vec![Line::of("claude code", version), Line::of("sign-in", sign_in), Line::of("plugin", plugin)]
}

/// The first three numbers with dots between them.
pub fn version_in(text: &str) -> Option<[u32; 3]> {
    text.split_whitespace().find_map(|word| {
        let numbers: Option<Vec<_>> = word.split('.').take(3).map(|number| number.parse().ok()).collect();
        numbers?.try_into().ok()
    })
}

async fn version(root: &Path) -> Result<Line> {
    let output = Claude::ask(&["--version"], root).await?;
    let printed = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    Ok(match version_in(&printed) {
        None => Line::fail(
            "claude code",
            format!("it gives no version: {}", output.stderr),
            "install Claude Code again",
        ),
        found if found < version_in(TESTED_VERSION) => Line::warn(
            "claude code",
            format!("{printed} is older than {TESTED_VERSION}, which Foreman is tested with"),
            "run `claude update`",
        ),
        Some(_) => Line::ok("claude code", printed),
    })
}

/// `foreman build` brings its own plugin. This one is for the user's conversations.
async fn installed_plugin(user: &UserDirs, root: &Path) -> Result<Line> {
    let reinstall = |trouble| Ok(Line::warn("plugin", trouble, "run `foreman install`"));
    let Some(listed) = install::listed().await? else {
        return reinstall("it is not installed, so Claude Code has no /foreman commands");
    };
    if listed["enabled"] == false {
        return reinstall("it is disabled");
    }
    let folder = listed["readFromFolder"].as_str().or(listed["installPath"].as_str()).unwrap_or_default();
    if plugin::is_stale(folder.as_ref()) {
        return reinstall("it is stale: it does not match these programs");
    }
    for file in [
        user.claude.join("settings.json"),
        root.join(".claude/settings.json"),
        root.join(".claude/settings.local.json"),
    ] {
        let settings: Value =
            serde_json::from_str(&read_optional(&file)?.unwrap_or_default()).unwrap_or_default();
        if settings["disableAllHooks"] == true {
            let trouble = "hooks are off, so Foreman's agents are unguarded when you call them by hand";
            return Ok(Line::warn(
                "plugin",
                trouble,
                &format!("take disableAllHooks out of {}", file.display()),
            ));
        }
    }
    Ok(Line::ok("plugin", "installed, and it matches these programs"))
}
