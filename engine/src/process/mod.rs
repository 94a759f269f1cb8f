//! The one place that starts child processes: with a deadline, streamed output, a gentle signal
//! before a hard one, and nothing left running afterwards.

mod env;
mod identity;
mod scope;
mod table;

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::Receiver;
pub use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

pub use env::Env;
pub use identity::Identity;
pub use scope::Scope;

use crate::error::{IoContext, Result};

/// How long a process has to end itself after the gentle signal.
const GRACE: Duration = Duration::from_secs(3);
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

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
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

impl Launch<'_> {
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
        let (out, out_writer) = io::pipe()?;
        let (err, err_writer) = io::pipe()?;
        let err_writer = if kind == Kind::Script {
            out_writer.try_clone().inspect(|_| drop(err_writer))?
        } else {
            err_writer
        };
        command
            .stdin(if stdin.is_empty() { Stdio::null() } else { Stdio::piped() })
            .stdout(out_writer)
            .stderr(err_writer);
        if kind != Kind::Prompting {
            command.process_group(0);
        }
        if kind == Kind::Agent {
            end_with_foreman(&mut command);
        }
        let mark = scope.mark(&mut command);
        let mut child = command.spawn()?;
        // The command holds our copies of the pipes' write ends.
        drop(command);
        let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(io::ErrorKind::NotFound)?;
        let supervised = matches!(kind, Kind::Script | Kind::Agent);
        let _record = supervised.then(|| scope.record(pid));
        on_start(pid.as_raw_pid().cast_unsigned());
        let signal = |signal| match kind {
            Kind::Prompting => drop(rustix::process::kill_process(pid, signal)),
            _ => drop(kill_process_group(pid, signal)),
        };

        let input = child.stdin.take();
        let feed = async {
            if let Some(mut input) = input {
                // A child that exits without reading is judged by its exit.
                let _ = input.write_all(stdin).await;
            }
            std::future::pending::<()>().await;
        };
        tokio::pin!(feed);
        let mut pipes = Pipes::new(out.into(), err.into())?;
        let started = Instant::now();
        let mut alarm = started + limit;
        let mut alarm_means = End::TimedOut;
        let mut ended_by = None;
        let status = loop {
            let reason = tokio::select! {
                status = child.wait() => break status?,
                Some((stream, bytes)) = pipes.read() => {
                    if let Flow::EndIn(wait) = on_output(stream, bytes) && ended_by.is_none() {
                        (alarm, alarm_means) = (alarm.min(Instant::now() + wait), End::Dismissed);
                    }
                    continue;
                }
                () = &mut feed => continue,
                () = cancel.cancelled(), if ended_by.is_none() => End::Cancelled,
                () = sleep_until(alarm) => alarm_means,
            };
            signal(match (ended_by, kind) {
                (Some(_), _) => Signal::KILL,
                (None, Kind::Agent) => Signal::INT,
                (None, _) => Signal::TERM,
            });
            ended_by.get_or_insert(reason);
            alarm = Instant::now() + GRACE;
        };

        let drain = async {
            while let Some((stream, bytes)) = pipes.read().await {
                on_output(stream, bytes);
            }
        };
        if supervised {
            signal(Signal::TERM);
            // In under a second, process ids cannot have come full circle.
            scope::end_marked(&mark, (started.elapsed().as_secs() == 0).then_some(pid)).await;
            signal(Signal::KILL);
        }
        let _ = tokio::time::timeout(LAST_OUTPUT, drain).await;
        Ok(ended_by.unwrap_or(End::Exited(exit_code(status))))
    }
}

/// Runs a command on the user's own terminal, where their Ctrl-C reaches it, and returns its exit code.
pub async fn run_attached(command: std::process::Command) -> io::Result<i32> {
    let mut command = Command::from(command);
    end_with_foreman(&mut command);
    command.status().await.map(exit_code)
}

/// Starts a program that outlives this process, its terminal and any stage around it. Both of its
/// outputs are added to `log`.
pub fn spawn_detached(mut command: Command, log: &Path) -> Result<tokio::process::Child> {
    crate::files::private_dir(log.parent().unwrap_or(log))?;
    let open = || std::fs::File::options().create(true).append(true).open(log).while_trying("open", log);
    command.env_remove(scope::MARK_VARIABLE).stdin(Stdio::null()).stdout(open()?).stderr(open()?);
    // SAFETY: between fork and exec this makes one system call and allocates nothing.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    command.spawn().while_trying("run", command.as_std().get_program().as_ref())
}

/// A token that Ctrl-C or a gentle signal cancels. A second one exits at once, as a crash would.
pub fn cancel_on_signal() -> io::Result<CancellationToken> {
    let cancel = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, cancel) = (signal(kind)?, cancel.clone());
        tokio::spawn(async move {
            signals.recv().await;
            cancel.cancel();
            signals.recv().await;
            std::process::exit(1);
        });
    }
    Ok(cancel)
}

fn exit_code(status: std::process::ExitStatus) -> i32 {
    status.code().unwrap_or(128 + status.signal().unwrap_or(0))
}

struct Pipes([(Option<Receiver>, Vec<u8>); 2]);

impl Pipes {
    fn new(out: OwnedFd, err: OwnedFd) -> io::Result<Self> {
        let open = |fd| Receiver::from_owned_fd(fd).map(|pipe| (Some(pipe), Vec::with_capacity(64 << 10)));
        Ok(Self([open(out)?, open(err)?]))
    }

    /// The next output from either pipe, or `None` once both have closed.
    async fn read(&mut self) -> Option<(Stream, &[u8])> {
        async fn fill((pipe, buffer): &mut (Option<Receiver>, Vec<u8>)) -> Option<&[u8]> {
            buffer.clear();
            if pipe.as_mut()?.read_buf(buffer).await.unwrap_or(0) == 0 {
                *pipe = None;
                return None;
            }
            Some(buffer)
        }
        let [out, err] = &mut self.0;
        tokio::select! {
            Some(bytes) = fill(out) => Some((Stream::Out, bytes)),
            Some(bytes) = fill(err) => Some((Stream::Err, bytes)),
            else => None,
        }
    }
}

/// An agent that outlived a killed Foreman would go on spending with nobody to hear its answer.
#[cfg(target_os = "linux")]
fn end_with_foreman(command: &mut Command) {
    let ask_kernel = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?);
    // SAFETY: between fork and exec this makes one system call and allocates nothing.
    unsafe { command.pre_exec(ask_kernel) };
}

#[cfg(not(target_os = "linux"))]
fn end_with_foreman(_: &mut Command) {}
