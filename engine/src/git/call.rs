//! One run of `git`.

use std::ffi::OsStr;
use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::{Git, TIME_LIMIT, as_path, neutral_env, records};
use crate::error::{Error, Result};
use crate::process::{Command, Kind, Launch, Output};

pub struct Call<'a> {
    git: &'a Git,
    command: Command,
    /// The subcommand, for errors.
    name: String,
    kind: Kind,
    stdin: &'a [u8],
}

impl<'a> Call<'a> {
    pub(super) fn new(git: &'a Git, options: &[&str], args: &[&str]) -> Self {
        let mut command = Command::new("git");
        command.current_dir(&git.dir).args(options).args(args).env("GIT_TERMINAL_PROMPT", "0");
        neutral_env().apply(&mut command);
        command.envs(git.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        let name = args.iter().find(|arg| !arg.starts_with('-') && !arg.contains('=')).unwrap_or(&"");
        Self { git, command, name: name.to_string(), kind: Kind::Tool, stdin: &[] }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(self, stdin: &'a [u8]) -> Self {
        Self { stdin, ..self }
    }

    pub fn may_prompt(self) -> Self {
        Self { kind: Kind::Prompting, ..self }
    }

    /// A git command is never cancelled: each is short, and half of one would leave a mess.
    pub async fn output(self) -> Result<Output> {
        let Self { git, command, kind, stdin, .. } = self;
        let cancel = &CancellationToken::new();
        let launch = Launch { command, kind, stdin, limit: TIME_LIMIT, scope: &git.scope, cancel };
        let dir = git.dir.display();
        launch.capture().await.map_err(|error| match git.dir.exists() {
            true => Error::Usage(format!("cannot run git in {dir}: {error}; is it installed?")),
            false => Error::Failed(format!(
                "{dir} has been deleted; the same command goes on from the last commit"
            )),
        })
    }

    pub async fn bytes(self) -> Result<Vec<u8>> {
        let (name, dir) = (self.name.clone(), self.git.dir.display().to_string());
        let output = self.output().await?;
        if output.succeeded() {
            return Ok(output.stdout);
        }
        Err(Error::Failed(format!("git {name} failed in {dir}: {}", output.stderr)))
    }

    pub async fn text(self) -> Result<String> {
        Ok(as_text(&self.bytes().await?))
    }

    /// The output of a command that was given `-z`.
    pub async fn paths(self) -> Result<Vec<PathBuf>> {
        Ok(records(&self.bytes().await?).map(as_path).collect())
    }
}

pub(super) fn as_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').into()
}
