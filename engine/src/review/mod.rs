//! Reviews by an outside engine: another maker's CLI, on its own plan and limits.

mod answer;
mod antigravity;
mod codex;
mod copy;
pub(crate) mod findings;
mod prompt;
pub mod quota;
pub mod relay;
mod run;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use foreman_config::{Engine, EngineName};
use tokio_util::sync::CancellationToken;

use crate::process::{Command, End, Kind, Launch, Scope};

use answer::Said;
pub(crate) use copy::Change;
pub(crate) use prompt::agent_prompt;
pub(crate) use run::{Reviewed, Run};

const DEFAULT_MINUTES: u32 = 20;
const TIME_TO_TELL_VERSION: Duration = Duration::from_secs(20);

/// All that differs from one engine to the next.
trait Cli: Sync {
    fn program(&self) -> &'static str;
    /// What the prompt says about tools.
    fn tool_advice(&self) -> &'static str;
    /// Readies a review of the working folder, and returns what goes to stdin.
    fn prepare(&self, command: &mut Command, engine: &Engine, schema: &Path, prompt: String) -> String;
    /// How long after `minutes` Foreman ends it.
    fn overtime(&self) -> Duration {
        Duration::ZERO
    }
    /// Whether stderr shows it waiting for a person to sign in.
    fn waits_for_sign_in(&self, _stderr: &[u8]) -> bool {
        false
    }
    fn read(&self, stdout: &str, stderr: &str) -> Said;
}

fn cli(engine: EngineName) -> &'static dyn Cli {
    match engine {
        EngineName::Antigravity => &antigravity::Antigravity,
        EngineName::Codex => &codex::Codex,
    }
}

pub(crate) fn minutes(engine: &Engine) -> u32 {
    engine.minutes.map_or(DEFAULT_MINUTES, |minutes| minutes.0)
}

fn folder(state_dir: &Path) -> PathBuf {
    state_dir.join("review-engine")
}

/// The program is found on Foreman's own PATH, never a worktree's, where the change could supply one.
fn command(engine: EngineName, dir: &Path) -> Result<Command, String> {
    let name = cli(engine).program();
    let program = which::which(name).map_err(|_| format!("`{name}` is not on PATH"))?;
    let mut env = crate::git::neutral_env();
    env.unset("CLAUDE_PROJECT_DIR");
    env.set("PWD", dir);
    let mut command = Command::new(program);
    env.apply(command.current_dir(dir));
    Ok(command)
}

/// The version of the engine's CLI, or why it gives none. It spends nothing, and does not test the sign-in.
pub async fn probe(engine: EngineName) -> Result<String, String> {
    let mut command = command(engine, Path::new("/"))?;
    command.arg("--version");
    let asked = format!("`{} --version`", cli(engine).program());
    let (scope, cancel) = (&Scope::default(), &CancellationToken::new());
    let launch =
        Launch { command, kind: Kind::Agent, stdin: &[], limit: TIME_TO_TELL_VERSION, scope, cancel };
    let output = launch.capture().await.map_err(|error| format!("cannot run {asked}: {error}"))?;
    match output.end {
        End::Exited(0) => Ok(answer::brief(&String::from_utf8_lossy(&output.stdout))),
        End::Exited(code) => {
            Err(format!("{asked} ended with code {code}: {}", answer::brief(&output.stderr)))
        }
        _ => Err(format!("{asked} did not answer")),
    }
}

/// Says why not, if a review should not be started on this engine now.
pub(crate) async fn check_ready(engine: EngineName, state_dir: &Path) -> Result<(), String> {
    if let Some(down) = quota::down(state_dir, engine) {
        return Err(down.to_string());
    }
    probe(engine).await.map(drop).map_err(|why| format!("{why}; install it and sign in"))
}
