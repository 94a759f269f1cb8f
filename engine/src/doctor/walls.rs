//! The doctor's lines about the guard and confinement. Each tries what must be refused.

use std::path::Path;
use std::time::Duration;

use foreman_config::paths::UserDirs;
use foreman_config::{Config, Project, STAGE_VARIABLE, Stage};
use foreman_hooks::DENIAL_PREFIX;
use foreman_scripted_model::{Reply, ScriptedModel};
use serde_json::json;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::Line;
use crate::agent::{Claude, plugin};
use crate::error::{IoContext, Result};
use crate::files;
use crate::process::{Command, Kind, Launch, Output, Scope};
use crate::programs::Programs;

/// A make-believe stage in temp, with a home of its own.
struct Trial(TempDir);

impl Trial {
    fn new() -> Result<Self> {
        let trial = Self(
            TempDir::with_prefix("foreman-doctor-")
                .while_trying("create a folder in", &std::env::temp_dir())?,
        );
        let at = |name| trial.0.path().join(name);
        ["home", "temp", "worktree", "checkout"]
            .into_iter()
            .try_for_each(|name| files::private_dir(&at(name)))?;
        let project =
            Project { root: at("checkout"), state_dir: at("checkout/.foreman"), config: Config::default() };
        files::write(
            &at("stage.json"),
            json!(Stage::without_story(&project, &at("worktree"), "")).to_string(),
        )?;
        Ok(trial)
    }

    /// The user's sign-in is out of its reach.
    async fn run(&self, program: &Path, set_up: impl FnOnce(&mut Command)) -> Result<Output> {
        let at = |name| self.0.path().join(name);
        let mut command = Command::new(program);
        command
            .current_dir(at("worktree"))
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", at("home")).env("TMPDIR", at("temp")).env(STAGE_VARIABLE, at("stage.json"));
        set_up(&mut command);
        let (scope, cancel) = (&Scope::default(), &CancellationToken::new());
        let launch =
            Launch { command, kind: Kind::Agent, stdin: &[], limit: Duration::from_mins(1), scope, cancel };
        launch.capture().await.while_trying("run", program)
    }
}

/// Through the real Claude Code, since a machine's policy can switch a plugin's hooks off.
pub async fn guards(user: &UserDirs) -> Result<Line> {
    let plugin =
        plugin::unpack_for_stages(&user.state.join("plugins"), &Programs::find()?, std::iter::empty())?;
    let (claude, trial) = (Claude::program()?, Trial::new()?);
    let model =
        ScriptedModel::start(
            |request| if request.turn == 0 { Reply::bash("git stash") } else { Reply::text("Done.") },
        );
    let model = model.while_trying("listen on", Path::new("127.0.0.1"))?;
    let ask = |command: &mut Command| {
        command
            .envs(model.env())
            .args(["-p", "Go.", "--max-turns", "2", "--allowedTools", "Bash", "--plugin-dir"])
            .arg(&plugin);
    };
    let output = trial.run(&claude, ask).await?;
    Ok(match model.requests().pop().and_then(|mut request| request.results.pop()) {
        Some(result) if result.contains(&format!("{DENIAL_PREFIX}git)")) => {
            Line::ok("guards", "Claude Code tried `git stash`, and the guard denied it")
        }
        Some(result) => Line::fail(
            "guards",
            format!("the guard did not deny `git stash`. Claude Code got: {}", result.trim()),
            "install Foreman again, and check that no managed Claude Code policy limits hooks",
        ),
        None => Line::fail(
            "guards",
            format!("Claude Code made no tool call: {}", output.stderr),
            "run `claude doctor`",
        ),
    })
}

pub async fn confinement() -> Result<Line> {
    if !foreman_hooks::confine::available() {
        let trouble =
            "this system has no Landlock, so only the guard stands between a command and your files";
        return Ok(Line::warn(
            "confinement",
            trouble,
            "for unattended runs, use Linux 5.19 or later with Landlock on",
        ));
    }
    let trial = Trial::new()?;
    let try_both = |command: &mut Command| {
        command.args(["--exec", "touch", "inside", "../checkout/outside"]);
    };
    let output = trial.run(&Programs::find()?.confine, try_both).await?;
    Ok(match ["worktree/inside", "checkout/outside"].map(|file| trial.0.path().join(file).exists()) {
        [true, false] => {
            Line::ok("confinement", "a command could write in its worktree, and not in the checkout")
        }
        [_, true] => {
            Line::fail("confinement", "a command wrote outside its worktree", "install Foreman again")
        }
        [false, _] => Line::fail(
            "confinement",
            format!("a command could not write at all: {}", output.stderr),
            "install Foreman again",
        ),
    })
}
