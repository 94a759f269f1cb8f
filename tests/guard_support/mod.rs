//! A project, a home folder and a temp folder for the guard's tests.

#![allow(dead_code)]

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use foreman_config::{Project, Stage};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct World {
    folder: TempDir,
    pub project: PathBuf,
    pub home: PathBuf,
    pub temp: PathBuf,
}

pub fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

impl World {
    /// The project that the shared cases describe, outside temp.
    pub fn new() -> Self {
        Self::inside("/var/tmp")
    }

    pub fn inside(parent: &str) -> Self {
        let folder = TempDir::with_prefix_in("guard-", Path::new(parent).canonicalize().unwrap()).unwrap();
        let [project, home, temp] = ["code/app", "home", "scratch"].map(|name| folder.path().join(name));
        let world = Self { folder, project, home, temp };
        let files = "src/a.js tests/a.test.js tests/b.test.js CLAUDE.md .env .env.example .git/HEAD \
                     .claude/settings.json .claude/foreman/traits/all.md";
        files.split(' ').for_each(|file| write(&world.project.join(file), ""));
        for file in
            [".ssh/id_rsa", ".ssh/id_rsa.pub", ".aws/credentials", ".claude/settings.json", "notes/a.md"]
        {
            write(&world.home.join(file), "");
        }
        fs::create_dir(&world.temp).unwrap();
        world
            .set("package.json", &json!({"scripts": {"test": "vitest run", "lint": "eslint ."}}).to_string());
        world.configure(&json!({}));
        world
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn set(&self, file: &str, text: &str) {
        write(&self.project.join(file), text);
    }

    /// Writes the config, with `keys` in place of the usual ones.
    pub fn configure(&self, keys: &Value) {
        let mut config = json!({
            "checks": [{"run": "npm test"}, {"run": "npm run lint"}, {"run": "cargo clippy --all-targets"}],
            "ship": {"productionHosts": ["app.example.com"]},
        });
        config.as_object_mut().unwrap().extend(keys.as_object().cloned().unwrap_or_default());
        self.set("foreman.config.json", &config.to_string());
    }

    pub fn link(&self, place: &str, target: &str) {
        symlink(self.fill(target), self.project.join(self.fill(place))).unwrap();
    }

    pub fn fill(&self, text: &str) -> String {
        let places = [("{PROJECT}", &self.project), ("{HOME}", &self.home), ("{TMP}", &self.temp)];
        places.iter().fold(text.into(), |text, (name, path)| text.replace(name, path.to_str().unwrap()))
    }

    /// Writes the file of a stage that works in `worktree`, and returns its path.
    pub fn stage(&self, role: &str, worktree: &Path) -> PathBuf {
        let Project { root, state_dir, config } = Project::load(&self.project, None).unwrap();
        let stage = Stage {
            story: "S-1".into(),
            role: role.into(),
            worktree: worktree.into(),
            main_checkout: root,
            state_dir,
            base_commit: "0".repeat(40),
            config,
        };
        let file = self.path("stage.json");
        write(&file, &serde_json::to_string(&stage).unwrap());
        file
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("TMPDIR", &self.temp).current_dir(&self.project);
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub fn guard(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_foreman-guard"))
    }

    pub fn event(&self, agent: &str, tool: &str, input: &Value) -> String {
        let event = json!({"cwd": self.project, "agent_type": agent, "tool_name": tool, "tool_input": input});
        self.fill(&event.to_string())
    }
}

pub fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    child.wait_with_output().unwrap()
}

/// The text of the guard's denial, in either of the forms that Claude Code accepts. Silence is `None`.
pub fn denial(output: &Output) -> Option<String> {
    if output.status.code() == Some(2) {
        return Some(String::from_utf8_lossy(&output.stderr).into());
    }
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    if output.stdout.is_empty() {
        return None;
    }
    let answer = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["hookSpecificOutput"];
    assert_eq!(answer["permissionDecision"], "deny");
    Some(answer["permissionDecisionReason"].as_str().unwrap().into())
}

/// The rule that a denial names, or `allow`.
pub fn rule(output: &Output) -> String {
    let Some(text) = denial(output) else { return "allow".into() };
    text.strip_prefix(foreman_hooks::DENIAL_PREFIX).unwrap().split(')').next().unwrap().into()
}
