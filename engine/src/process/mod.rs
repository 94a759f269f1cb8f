//! The one place that starts child processes: with a deadline, streamed output, a gentle signal
//! before a hard one, and nothing left running afterwards.

mod env;
mod identity;
mod launch;
mod pipes;
mod scope;
mod table;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

pub use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub use env::Env;
pub use identity::Identity;
pub use launch::{End, Flow, Kind, Launch, Output};
pub use pipes::Stream;
pub use scope::Scope;

use crate::error::{IoContext, Result};

/// How long a process has to end itself after the gentle signal.
const GRACE: Duration = Duration::from_secs(3);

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

/// An agent that outlived a killed Foreman would go on spending with nobody to hear its answer.
#[cfg(target_os = "linux")]
fn end_with_foreman(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    let ask_kernel = || Ok(set_parent_process_death_signal(Some(Signal::TERM))?);
    // SAFETY: between fork and exec this makes one system call and allocates nothing.
    unsafe { command.pre_exec(ask_kernel) };
}

#[cfg(not(target_os = "linux"))]
fn end_with_foreman(_: &mut Command) {}
