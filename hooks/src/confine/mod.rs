//! The second wall: the kernel limits where a stage's commands can write, whatever they run.

mod caches;
mod grants;
#[cfg(target_os = "linux")]
mod kernel;

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use foreman_config::{STAGE_VARIABLE, Stage, StageError, paths};

use self::grants::Grants;
use crate::secrets::is_secret;

#[cfg(not(target_os = "linux"))]
mod kernel {
    pub fn available() -> bool {
        false
    }

    pub fn restrict_writes(_: &[std::path::PathBuf]) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("give one shell command, or --exec and a program with its arguments")]
    Usage,
    #[error("{STAGE_VARIABLE} is not set; this program only runs inside one of Foreman's stages")]
    NoStage,
    #[error(transparent)]
    Stage(#[from] StageError),
    #[error("cannot confine writes, so the command was not run: {0}")]
    Confine(io::Error),
    #[error("cannot run {program}: {1}", program = .0.display())]
    Exec(OsString, io::Error),
}

impl Failure {
    /// As a shell would exit.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Usage => 2,
            Self::Exec(_, cause) if cause.kind() == io::ErrorKind::NotFound => 127,
            _ => 126,
        }
    }
}

/// Whether this kernel can confine writes. Where it cannot, commands only lose the secrets.
pub fn available() -> bool {
    kernel::available()
}

/// What to tell the user when a failed command's output looks like a write that was refused.
pub fn refusal_hint(output: &str) -> Option<&'static str> {
    let is_refusal = |line: &str| {
        let says_so = ["Permission denied", "permission denied", "EACCES", "AccessDeniedException"];
        // ssh and git say the same about a rejected key.
        says_so.iter().any(|words| line.contains(words)) && !line.contains("publickey")
    };
    (output.lines().any(is_refusal) && available()).then_some(
        "Foreman lets commands write only to the story's worktree, temp and tool caches. If this one must \
         write elsewhere, the owner can add that folder to `guards.writeAlso` in foreman.config.json.",
    )
}

/// Replaces this process with the command that `args` give. Returns only on failure.
pub fn exec(args: &[OsString]) -> Failure {
    let Err(failure) = try_exec(args);
    failure
}

fn try_exec(args: &[OsString]) -> Result<Infallible, Failure> {
    let start = |program: &OsStr, args: &[OsString]| {
        let mut command = Command::new(program);
        command.args(args);
        command
    };
    let mut command = match args {
        [flag, program, args @ ..] if flag == "--exec" => confined(start(program, args))?,
        [script] if script != "--exec" => match own_server(script) {
            Some(foreman) => start(foreman.as_os_str(), &["mcp".into()]),
            None => confined(start(shell().as_os_str(), &["-c".into(), script.clone()]))?,
        },
        _ => return Err(Failure::Usage),
    };
    let cause = command.exec();
    Err(Failure::Exec(command.get_program().into(), cause))
}

fn confined(mut command: Command) -> Result<Command, Failure> {
    let stage = Stage::from_env()?.ok_or(Failure::NoStage)?;
    for (name, _) in env::vars_os().filter(|(name, _)| is_secret(name)) {
        command.env_remove(name);
    }
    if available() {
        let grants = Grants::of(&stage).map_err(Failure::Confine)?;
        command.envs(grants.other_temp.iter().map(|temp| ("TMPDIR", temp)));
        kernel::restrict_writes(&grants.paths).map_err(Failure::Confine)?;
    }
    Ok(command)
}

/// Foreman's program, if `script` is exactly its server command. The server keeps the records, so it
/// runs unconfined, and it confines each check that it starts.
fn own_server(script: &OsStr) -> Option<PathBuf> {
    let words = shlex::split(script.to_str().filter(|script| script.contains("mcp"))?)?;
    let foreman = env::current_exe().ok()?.canonicalize().ok()?.with_file_name("foreman");
    matches!(&words[..], [program, argument] if Path::new(program) == foreman && argument == "mcp")
        .then_some(foreman)
}

/// The shell that Claude Code wrote the command for: the user's, if that is bash or zsh.
fn shell() -> PathBuf {
    let is_usable = |shell: &PathBuf| (shell.ends_with("bash") || shell.ends_with("zsh")) && shell.is_file();
    ["CLAUDE_CODE_SHELL", "SHELL"]
        .into_iter()
        .filter_map(paths::env_path)
        .find(is_usable)
        .unwrap_or("bash".into())
}
