//! One run of an agent, from its brief to its end.

use std::path::Path;
use std::time::{Duration, Instant};

use foreman_config::Stage;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::outcome::conclude;
use super::stream::Transcript;
use super::{Activity, Claude, Outcome, Usage, settings};
use crate::error::{IoContext, Result};
use crate::files;
use crate::output::{CappedLog, plain};
use crate::process::{Command, End, Flow, Kind, Launch, Stream};
use crate::programs::Programs;
use crate::worktree::Worktree;

const MOST_STDERR_BYTES: usize = 2000;

#[derive(Debug, Clone)]
pub struct Session {
    pub id: String,
    /// The session's cost so far, if this run continues it.
    pub resumed_at_usd: Option<f64>,
}

impl Session {
    pub(crate) fn fresh() -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), resumed_at_usd: None }
    }
}

pub struct Turn<'a> {
    pub stage: &'a Stage,
    pub worktree: &'a Worktree,
    pub brief: &'a str,
    pub schema: &'a str,
    pub session: &'a Session,
    pub budget_usd: Option<f64>,
    pub log: &'a Path,
}

pub struct Finished {
    pub outcome: Outcome,
    pub usage: Usage,
    /// Files in the worktree that Claude Code would not let the agent write.
    pub refused_writes: Vec<String>,
}

impl Turn<'_> {
    pub(super) async fn run(
        &self,
        claude: &Claude,
        command: Command,
        cancel: &CancellationToken,
        mut watch: impl FnMut(Activity),
    ) -> Result<Finished> {
        files::private_dir(self.log.parent().unwrap_or(self.log))?;
        let mut log = CappedLog::create(self.log).while_trying("create", self.log)?;
        let mut transcript = Transcript::allowing(settings::most_retries(claude));
        let (mut stderr, mut lost_guard, last_output) = (Vec::new(), None, Mutex::new(Instant::now()));
        let read = |stream, bytes: &[u8]| {
            *last_output.lock() = Instant::now();
            // The log is for people. Losing it is no reason to lose the agent's work.
            let _ = log.write(bytes);
            if stream == Stream::Err {
                stderr.extend(bytes.iter().take(MOST_STDERR_BYTES.saturating_sub(stderr.len())));
                return Flow::Continue;
            }
            let flow = transcript.feed(bytes, &mut watch);
            // With its guard gone, every call would be blocked and the agent would only spend.
            if std::mem::take(&mut transcript.hook_failed) && lost_guard.is_none() {
                lost_guard = Programs::find().err();
            }
            if lost_guard.is_some() { Flow::EndIn(Duration::ZERO) } else { flow }
        };

        let terms = &self.stage.config.session;
        let (limit, patience) = (terms.minutes.duration(), terms.silent_minutes.duration());
        let (stdin, scope, stop) =
            (self.brief.as_bytes(), &self.worktree.slot.scope(), &cancel.child_token());
        let launch = Launch { command, kind: Kind::Agent, stdin, limit, scope, cancel: stop };
        let started = Instant::now();
        let end = tokio::select! {
            end = launch.run(read) => end.while_trying("run", &claude.program)?,
            never = cancel_on_silence(&last_output, patience, stop) => never,
        };
        let _ = log.finish();

        let outcome = match lost_guard {
            Some(error) => Outcome::Interrupted(error),
            None if end == End::Cancelled && !cancel.is_cancelled() => Outcome::Stalled(format!(
                "it was silent for {} s (session.silentMinutes)",
                patience.as_secs_f64()
            )),
            None => conclude(self, &transcript, end, &plain(String::from_utf8_lossy(&stderr).trim())),
        };
        let refused = transcript.refused_writes.iter().filter_map(|file| within(self.worktree.dir(), file));
        Ok(Finished {
            outcome,
            usage: transcript.usage(self.session.resumed_at_usd.unwrap_or(0.0), started.elapsed()),
            refused_writes: refused.collect(),
        })
    }
}

/// The file's path from `folder`, if it lies there.
fn within(folder: &Path, file: &str) -> Option<String> {
    let path = folder.join(file);
    let inside = path.strip_prefix(folder).ok().filter(|path| !path.starts_with(".."))?;
    Some(inside.to_string_lossy().into())
}

async fn cancel_on_silence<T>(
    last_output: &Mutex<Instant>,
    patience: Duration,
    cancel: &CancellationToken,
) -> T {
    loop {
        let deadline = *last_output.lock() + patience;
        if deadline <= Instant::now() {
            cancel.cancel();
            return std::future::pending().await;
        }
        tokio::time::sleep_until(deadline.into()).await;
    }
}
