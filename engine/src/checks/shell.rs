//! Running one command as a check: under `pipefail`, with its output logged and digested.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foreman_config::Minutes;
use tokio_util::sync::CancellationToken;

use super::{CheckResult, CheckStatus};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::git::Git;
use crate::output::{CappedLog, Digester};
use crate::process::{Command, End, Env, Flow, Kind, Launch, Scope};

const BROKEN_PIPE: i32 = 141;
const ABOUT_BROKEN_PIPE: &str = "A command in a pipe was cut off by the next, as `grep -q` and `head` do, and \
                                 under `pipefail` that fails. Use `grep … >/dev/null`, which reads to the end.";

/// Where and how commands run.
#[derive(Debug, Clone)]
pub struct Shell {
    pub git: Git,
    pub env: Env,
    pub scope: Scope,
    /// `foreman-confine`, for code that an agent may have written.
    pub confine: Option<PathBuf>,
    /// The folder for logs. A command's log replaces that of its last run there.
    pub logs: PathBuf,
}

impl Shell {
    /// Unconfined, and outside any slot.
    pub fn plain(dir: &Path, env: Env, logs: PathBuf) -> Self {
        Self { git: Git::new(dir), env, scope: Scope::default(), confine: None, logs }
    }

    /// For commands that are the owner's own.
    pub fn unconfined(&self) -> Self {
        Self { confine: None, ..self.clone() }
    }

    /// For a second run of the same commands, whose logs must not replace the first's.
    pub fn logging_under(&self, folder: &str) -> Self {
        Self { logs: self.logs.join(folder), ..self.clone() }
    }

    pub async fn run(
        &self,
        command: &str,
        limit: Minutes,
        cancel: &CancellationToken,
    ) -> Result<CheckResult> {
        self.run_program(command, &["bash", "-o", "pipefail", "-c", "--", command], limit.duration(), cancel)
            .await
    }

    pub async fn run_program(
        &self,
        shown: &str,
        words: &[impl AsRef<OsStr>],
        limit: Duration,
        cancel: &CancellationToken,
    ) -> Result<CheckResult> {
        let prefix = self.confine.iter().flat_map(|confine| [confine.as_os_str(), OsStr::new("--exec")]);
        let words: Vec<_> = prefix.chain(words.iter().map(AsRef::as_ref)).collect();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.git.dir);
        self.env.apply(&mut command);

        files::private_dir(&self.logs)?;
        let path = self.logs.join(log_name(shown));
        let mut log = CappedLog::create(&path);
        let mut digester = Digester::default();
        let keep = |_, bytes: &[u8]| {
            digester.feed(bytes);
            if let Err(error) = log.as_mut().map_or(Ok(()), |log| log.write(bytes)) {
                log = Err(error);
            }
            if log.is_ok() { Flow::Continue } else { Flow::EndIn(Duration::ZERO) }
        };
        let started = Instant::now();
        let launch = Launch { command, kind: Kind::Script, stdin: &[], limit, scope: &self.scope, cancel };
        let end = launch.run(keep).await.while_trying("run", words[0].as_ref())?;
        log.and_then(CappedLog::finish).while_trying("write", &path)?;

        let reading = digester.finish();
        let (status, ending) = match end {
            End::Exited(0) => (CheckStatus::Passed, None),
            End::Exited(BROKEN_PIPE) if shown.contains('|') => {
                (CheckStatus::Failed, Some(format!("(exit code {BROKEN_PIPE}) {ABOUT_BROKEN_PIPE}")))
            }
            End::Exited(code) => (CheckStatus::Failed, Some(format!("(exit code {code})"))),
            End::TimedOut => {
                (CheckStatus::TimedOut, Some(format!("(ended at its limit of {} s)", limit.as_secs_f64())))
            }
            End::Cancelled | End::Dismissed => return Err(Error::cancelled()),
        };
        let digest = ending.map(|ending| {
            let hint =
                self.confine.as_ref().and_then(|_| foreman_hooks::confine::refusal_hint(&reading.digest));
            [reading.digest.trim_end(), &ending, hint.unwrap_or_default()].join("\n").trim().to_owned()
        });
        Ok(CheckResult {
            status,
            seconds: started.elapsed().as_millis() as f64 / 1000.0,
            digest: digest.unwrap_or_default(),
            log: Some(path),
            no_test_ran: reading.no_test_ran,
            could_not_start: reading.could_not_start,
            ..CheckResult::not_run(shown)
        })
    }
}

/// The command's first words, and a hash that keeps similar commands apart.
fn log_name(command: &str) -> String {
    let words =
        command.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..=20).contains(&word.len()));
    let hash = files::short_hash(command);
    words.take(3).chain([&hash[..6]]).collect::<Vec<_>>().join("-") + ".log"
}
