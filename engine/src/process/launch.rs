//! Running one child to its end.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::io::AsyncWriteExt;
use tokio::process::Child;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::pipes::{Pipes, Stream};
use super::{Command, GRACE, Scope, end_with_foreman, exit_code, scope};

/// How long to read on after the exit, in case something beyond our reach holds a pipe.
const LAST_OUTPUT: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A check, proof or hook. Its two outputs are one stream, and what it leaves running is ended.
    Script,
    /// As a script, but with stderr apart. It is stopped by SIGINT, after which Claude Code still
    /// reports its cost, and it does not outlive Foreman.
    Agent,
    /// A program that cleans up after itself, such as git.
    Tool,
    /// A tool that may ask for a passphrase, so it stays in the terminal's process group.
    Prompting,
}

/// What the reader of a child's output wants next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flow {
    Continue,
    /// The child has nothing more to give. End it, unless it exits within this time.
    EndIn(Duration),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum End {
    /// A signal counts as 128 plus its number, as in the shell.
    Exited(i32),
    TimedOut,
    Cancelled,
    /// Ended through [`Flow::EndIn`].
    Dismissed,
}

impl std::fmt::Display for End {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::TimedOut => f.write_str("ran past its time limit"),
            Self::Cancelled | Self::Dismissed => f.write_str("was stopped"),
        }
    }
}

pub struct Launch<'a> {
    pub command: Command,
    pub kind: Kind,
    pub stdin: &'a [u8],
    pub limit: Duration,
    pub scope: &'a Scope,
    pub cancel: &'a CancellationToken,
}

pub struct Output {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

impl<'a> Launch<'a> {
    /// A [`Kind::Tool`] that belongs to no worktree, and that only its limit cuts short.
    pub fn tool(command: Command, stdin: &'a [u8], limit: Duration) -> Self {
        static UNOWNED: LazyLock<(Scope, CancellationToken)> = LazyLock::new(Default::default);
        let (scope, cancel) = &*UNOWNED;
        Self { command, kind: Kind::Tool, stdin, limit, scope, cancel }
    }

    /// Runs a program whose stdout is wanted whole. Of stderr, only the start is kept.
    pub async fn capture(self) -> io::Result<Output> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let keep = |stream, bytes: &[u8]| {
            match stream {
                Stream::Out => stdout.extend(bytes),
                Stream::Err => stderr.extend(bytes.iter().take(4096_usize.saturating_sub(stderr.len()))),
            }
            Flow::Continue
        };
        let end = self.run(keep).await?;
        Ok(Output { end, stdout, stderr: crate::output::plain(String::from_utf8_lossy(&stderr).trim()) })
    }

    pub async fn run(self, on_output: impl FnMut(Stream, &[u8]) -> Flow) -> io::Result<End> {
        self.run_and_tell(|_| (), on_output).await
    }

    /// `on_start` is given the child's process id.
    pub async fn run_and_tell(
        self,
        on_start: impl FnOnce(u32),
        mut on_output: impl FnMut(Stream, &[u8]) -> Flow,
    ) -> io::Result<End> {
        let Self { mut command, kind, stdin, limit, scope, cancel } = self;
        let mark = scope.mark(&mut command);
        let mut running = Running::spawn(command, kind, !stdin.is_empty())?;
        let is_supervised = matches!(kind, Kind::Script | Kind::Agent);
        let _record = is_supervised.then(|| scope.record(running.pid));
        on_start(running.pid.as_raw_pid().cast_unsigned());

        let started = Instant::now();
        let (status, ended_by) = running.wait(stdin, started + limit, cancel, &mut on_output).await?;
        if is_supervised {
            running.signal(Signal::TERM);
            // In under a second, process ids cannot have come full circle.
            scope::end_marked(&mark, (started.elapsed().as_secs() == 0).then_some(running.pid)).await;
            running.signal(Signal::KILL);
        }
        let drain = async {
            while let Some((stream, bytes)) = running.pipes.read().await {
                on_output(stream, bytes);
            }
        };
        let _ = tokio::time::timeout(LAST_OUTPUT, drain).await;
        Ok(ended_by.unwrap_or(End::Exited(exit_code(status))))
    }
}

struct Running {
    child: Child,
    pid: Pid,
    kind: Kind,
    pipes: Pipes,
}

impl Running {
    /// It takes `command` whole, since that holds our copies of the pipes' write ends.
    fn spawn(mut command: Command, kind: Kind, has_input: bool) -> io::Result<Self> {
        let pipes = Pipes::attach(&mut command, kind == Kind::Script)?;
        command.stdin(if has_input { Stdio::piped() } else { Stdio::null() });
        if kind != Kind::Prompting {
            command.process_group(0);
        }
        if kind == Kind::Agent {
            end_with_foreman(&mut command);
        }
        let child = command.spawn()?;
        let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { child, pid, kind, pipes })
    }

    fn signal(&self, signal: Signal) {
        let send = if self.kind == Kind::Prompting { kill_process } else { kill_process_group };
        let _ = send(self.pid, signal);
    }

    /// Feeds it and reads it until it exits. Also returns why it was ended, if it was.
    async fn wait(
        &mut self,
        stdin: &[u8],
        deadline: Instant,
        cancel: &CancellationToken,
        on_output: &mut impl FnMut(Stream, &[u8]) -> Flow,
    ) -> io::Result<(ExitStatus, Option<End>)> {
        let input = self.child.stdin.take();
        let feed = async {
            if let Some(mut input) = input {
                // A child that exits without reading is judged by its exit.
                let _ = input.write_all(stdin).await;
            }
            std::future::pending::<()>().await;
        };
        tokio::pin!(feed);
        let (mut alarm, mut alarm_means, mut ended_by) = (deadline, End::TimedOut, None);
        loop {
            let reason = tokio::select! {
                status = self.child.wait() => return Ok((status?, ended_by)),
                Some((stream, bytes)) = self.pipes.read() => {
                    if let Flow::EndIn(wait) = on_output(stream, bytes) && ended_by.is_none() {
                        (alarm, alarm_means) = (alarm.min(Instant::now() + wait), End::Dismissed);
                    }
                    continue;
                }
                () = &mut feed => continue,
                () = cancel.cancelled(), if ended_by.is_none() => End::Cancelled,
                () = sleep_until(alarm) => alarm_means,
            };
            self.signal(match (ended_by, self.kind) {
                (Some(_), _) => Signal::KILL,
                (None, Kind::Agent) => Signal::INT,
                (None, _) => Signal::TERM,
            });
            ended_by.get_or_insert(reason);
            alarm = Instant::now() + GRACE;
        }
    }
}
