//! The environment of commands in a worktree. It leads to no other checkout, or the checks would
//! test the wrong code and pass.

use std::env;
use std::path::{Path, PathBuf};

use foreman_config::Config;
use foreman_config::paths::env_path;
use foreman_config::text::read_text;
use serde_json::Value;

use super::Slot;
use crate::git::REPOSITORY_VARIABLES;
use crate::process::Env;

const OTHER_CHECKOUT_VARIABLES: [&str; 6] = [
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "FOREMAN_STATE_DIR",
];

pub fn for_worktree(slot: &Slot, main_checkout: &Path, config: &Config) -> Env {
    let mut env = Env::default();
    REPOSITORY_VARIABLES.iter().chain(&OTHER_CHECKOUT_VARIABLES).for_each(|name| env.unset(name));
    env.set("FOREMAN_SLOT", slot.name());
    env.set("PWD", &slot.dir);
    env.set("TMPDIR", slot.temp());

    let active_venv = env_path("VIRTUAL_ENV").map(|venv| venv.join("bin"));
    let leads_elsewhere = |entry: &PathBuf| {
        let real = entry.is_absolute().then(|| entry.canonicalize().unwrap_or(entry.clone()));
        real.is_some_and(|real| real.starts_with(main_checkout)) || Some(entry) == active_venv.as_ref()
    };
    let mut search_path = |name: &str, first: Vec<PathBuf>| {
        let inherited =
            env_path(name).map(|value| env::split_paths(&value).collect::<Vec<_>>()).unwrap_or_default();
        let kept = inherited.into_iter().filter(|entry| !leads_elsewhere(entry) && !first.contains(entry));
        match env::join_paths(first.iter().cloned().chain(kept)) {
            Ok(joined) if !joined.is_empty() => env.set(name, joined),
            _ => env.unset(name),
        }
    };
    search_path("PATH", vec![slot.dir.join(".venv/bin")]);
    search_path("NODE_PATH", Vec::new());
    // With no `install` there is no venv here, and an editable install of the main checkout would be found.
    let is_python_package = ["pyproject.toml", "setup.py"].iter().any(|file| slot.dir.join(file).exists());
    let sources = [slot.dir.join("src"), slot.dir.clone()].into_iter().find(|folder| folder.is_dir());
    search_path(
        "PYTHONPATH",
        sources.filter(|_| is_python_package && config.install.is_none()).into_iter().collect(),
    );
    // Python trusts bytecode whose source has the same size and second, as when the base is laid over a build.
    env.set("PYTHONDONTWRITEBYTECODE", "1");

    // An edit to a hard-linked package would reach every checkout that shares the cache.
    env.set("UV_LINK_MODE", "copy");
    env.set("YARN_NM_MODE", "classic");
    env.set("pnpm_config_package_import_method", "copy");
    if slot.dir.join("pnpm-lock.yaml").exists() {
        // Older pnpm reads only this spelling, which npm warns about.
        env.set("npm_config_package_import_method", "copy");
    }
    if cargo_output_is_redirected(&slot.dir) {
        env.set("CARGO_TARGET_DIR", slot.dir.join("target"));
        env.set("CARGO_BUILD_BUILD_DIR", slot.dir.join("target"));
    }
    env
}

/// Whether a cargo config file sends build output to a folder that other checkouts may share.
fn cargo_output_is_redirected(worktree: &Path) -> bool {
    let cargo_home = env_path("CARGO_HOME").or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = worktree.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
    folders.flat_map(|folder| [folder.join("config.toml"), folder.join("config")]).any(|file| {
        let leaves_worktree = |value: &str| {
            !file.starts_with(worktree) || value.starts_with(['/', '{']) || value.contains("..")
        };
        let config: Value = toml::from_str(&read_text(&file).unwrap_or_default()).unwrap_or_default();
        ["target-dir", "build-dir"]
            .iter()
            .filter_map(|key| config["build"][key].as_str())
            .any(leaves_worktree)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_target_folder_is_found_however_its_toml_is_written() {
        let worktree = tempfile::tempdir().unwrap();
        for config in [
            "[build]\ntarget-dir = '/shared'",
            "build.build-dir = \"../common\"",
            "build = { target-dir = \"/shared\" }",
            "[build]\n\"target-dir\" = \"/shared\"",
        ] {
            crate::files::write(&worktree.path().join(".cargo/config.toml"), config).unwrap();
            assert!(cargo_output_is_redirected(worktree.path()), "{config}");
        }
    }
}
