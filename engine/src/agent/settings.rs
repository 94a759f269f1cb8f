//! What a stage's Claude Code is allowed, and the settings that nothing in the project can override.

use std::path::Path;

use foreman_config::{RoleKind, Stage};
use serde_json::{Map, Value, json};

use super::Claude;
use crate::process::Env;

const PINNED_VARIABLES: [(&str, &str); 6] = [
    // Otherwise an `@path` in a story would paste that file in, past the guard.
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // These two switch hooks off, and the third litters the worktree.
    ("CLAUDE_CODE_SIMPLE", "0"),
    ("CLAUDE_CODE_SAFE_MODE", "0"),
    ("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "0"),
];

/// Files that Claude Code lets no unattended agent write, whatever its permissions say.
const PROTECTED_NAMES: [&str; 9] = [
    ".claude",
    ".git",
    ".mcp.json",
    ".cargo",
    ".vscode",
    ".idea",
    ".husky",
    ".npmrc",
    ".pre-commit-config.yaml",
];

pub fn is_protected(path: &str) -> bool {
    path.split('/').any(|name| PROTECTED_NAMES.contains(&name))
}

pub fn pin_variables(env: &mut Env, claude: &Claude, confine: &Path, temp: &Path) {
    pin_common_variables(env, claude);
    // Only so does a usage limit's reset time reach the stream.
    env.set("CLAUDE_CODE_RETRY_WATCHDOG", "1");
    env.set("CLAUDE_CODE_SHELL_PREFIX", confine);
    // Its shell notes the working folder there, and is confined.
    env.set("CLAUDE_CODE_TMPDIR", temp);
}

/// Those that a call with no tools needs too.
pub fn pin_common_variables(env: &mut Env, claude: &Claude) {
    PINNED_VARIABLES.iter().for_each(|(name, value)| env.set(name, value));
    env.set("CLAUDE_CODE_MAX_RETRIES", most_retries(claude).to_string());
}

/// Claude Code's own default of ten takes three minutes to report an outage.
pub fn most_retries(claude: &Claude) -> u64 {
    claude.written_setting("CLAUDE_CODE_MAX_RETRIES").and_then(|most| most.parse().ok()).unwrap_or(3)
}

/// Settings that carry the user's sign-in, with `env` laid over its variables.
pub fn with_sign_in(claude: &Claude, env: &Env) -> Map<String, Value> {
    let mut variables = claude.carried_env.clone();
    variables.extend(
        env.assignments()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into())),
    );
    let mut settings = claude.carried.clone();
    settings.insert("env".into(), variables.into());
    settings
}

/// The content of the `--settings` file, which outranks the project's and the user's.
pub fn for_stage(claude: &Claude, stage: &Stage, env: &Env, tools: &[String], temp: &Path) -> Value {
    let escaped = |c: char| "\\*?[]".contains(c).then_some('\\').into_iter().chain([c]);
    let edit = |folder: &Path| {
        format!("Edit(/{}/**)", folder.to_string_lossy().chars().flat_map(escaped).collect::<String>())
    };
    let shared_temp = Path::new("/tmp");
    let keeps_records_there =
        [&stage.main_checkout, &stage.state_dir, &stage.worktree].iter().any(|p| p.starts_with(shared_temp));
    let also = stage
        .config
        .guards
        .write_also
        .iter()
        .map(|folder| foreman_config::paths::resolve(&stage.main_checkout, folder));
    let mut allow = vec![edit(temp)];
    // By its full path, as a rule on `./**` would follow the agent's `cd`.
    allow.extend((stage.kind() == RoleKind::Builder).then(|| edit(&stage.worktree)));
    allow.extend((!keeps_records_there).then(|| edit(shared_temp)));
    allow.extend(also.map(|folder| edit(&folder)));
    // Bare, these would allow a write anywhere.
    allow.extend(
        tools.iter().filter(|tool| !matches!(tool.as_str(), "Write" | "Edit" | "NotebookEdit")).cloned(),
    );
    let deny = (!stage.worktree.starts_with(&stage.main_checkout)).then(|| edit(&stage.main_checkout));

    let mut settings = with_sign_in(claude, env);
    settings.extend([
        ("disableAllHooks".into(), false.into()),
        ("enabledPlugins".into(), json!({"foreman@inline": true})),
        ("permissions".into(), json!({"allow": allow, "deny": Vec::from_iter(deny)})),
    ]);
    if !stage.config.session.user_settings {
        // The worktree lies under the home folder, so these would load as the project's own.
        let above = stage.worktree.ancestors().skip(1).map(Path::display);
        let personal =
            above.flat_map(|folder| ["CLAUDE.md", "rules/**"].map(|name| format!("{folder}/.claude/{name}")));
        settings.insert("claudeMdExcludes".into(), personal.collect());
    }
    settings.into()
}

/// For `--allowedTools`. Grep and Glob are dropped beside Bash unless they are named there.
pub const ALLOWED_TOOLS: &str = "Bash,Read,Grep,Glob,mcp__plugin_foreman_foreman__*";
