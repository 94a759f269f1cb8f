//! The process that runs one job: it keeps the log, the time limit and the heartbeat, and reports the end.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{ID_VARIABLE, Job, STATE_VARIABLE, digest_of};
use crate::alert::{self, Masker};
use crate::error::{Error, IoContext, Result, Stop};
use crate::files;
use crate::output::CappedLog;
use crate::process::{Command, End, Flow, Kind, Launch};
use crate::store::Store;
use crate::time::since;
use crate::words::duration;
use crate::work::{Detail, Keeper, Ledger, Status, Work};

pub async fn supervise(state_dir: &Path, id: &str, cancel: &CancellationToken) -> Result<()> {
    let work = &Ledger { state_dir, store: &Store::open(state_dir)? }.take_over(id)?;
    let keeper = &Keeper::new(state_dir, work.clone());
    let Detail::Job(job) = &work.detail else { return Err(Error::Usage(format!("{id} is not a job"))) };
    let end = tokio::select! {
        end = run(keeper, state_dir, work, job, cancel) => end,
        never = keep_time(keeper, state_dir, job.heartbeat.duration()) => never,
    };
    let _ = files::remove(&work.children(state_dir));
    let result = match &end {
        Ok(End::Exited(0)) => Ok(", exit code 0"),
        Ok(End::Exited(code)) => Err(format!("exit code {code}")),
        Ok(End::TimedOut) => {
            Err(format!("ended at its time limit of {}", duration(job.limit.duration().as_secs_f64())))
        }
        Ok(End::Cancelled | End::Dismissed) => Err(Stop::Requested.to_string()),
        Err(error) => Err(error.to_string()),
    };
    let digest = digest_of(&work.log(state_dir));
    let finish = |work: &mut Work| {
        if let (Detail::Job(job), Ok(End::Exited(code))) = (&mut work.detail, &end) {
            job.exit_code = Some(*code);
        }
        work.end(result.clone(), &digest)
    };
    keeper.conclude(finish, cancel).await
}

async fn run(
    keeper: &Keeper<'_>,
    state_dir: &Path,
    work: &Work,
    job: &Job,
    cancel: &CancellationToken,
) -> Result<End> {
    let (path, mut masker) = (work.log(state_dir), Masker::default());
    files::private_dir(&work.children(state_dir))?;
    files::write(&path, "")?;
    let mut log = CappedLog::create(&path).while_trying("create", &path)?;

    let mut command = Command::new(&job.command[0]);
    command
        .args(&job.command[1..])
        .current_dir(&job.cwd)
        .env(ID_VARIABLE, &work.id)
        .env(STATE_VARIABLE, state_dir);
    alert::withhold(&mut command);
    // So that the script finds `foreman` even where only Claude Code's plugin knew its place.
    let folders = std::env::var_os("PATH").map(|path| std::env::split_paths(&path).collect::<Vec<_>>());
    let own = crate::programs::beside_own("foreman")?.parent().map(Into::into);
    command.envs(
        folders
            .and_then(|folders| std::env::join_paths(folders.into_iter().chain(own)).ok())
            .map(|path| ("PATH", path)),
    );

    // Neither a store nor a log that fails is a reason to break off a deploy.
    let on_start = |pid| {
        let _ = keeper.change(|work| {
            work.status = Status::Running;
            if let Detail::Job(job) = &mut work.detail {
                job.pid = Some(pid);
            }
            None
        });
    };
    let on_output = |_, bytes: &[u8]| {
        let _ = log.write(&masker.feed(bytes));
        Flow::Continue
    };
    let scope = &work.scope(state_dir);
    let launch =
        Launch { command, kind: Kind::Script, stdin: &[], limit: job.limit.duration(), scope, cancel };
    let end = launch.run_and_tell(on_start, on_output).await.while_trying("run", job.command[0].as_ref());
    let _ = log.write(&masker.finish()).and_then(|()| log.finish());
    end
}

/// Wakes only for a heartbeat, or when a silence could have become too long.
async fn keep_time<T>(keeper: &Keeper<'_>, state_dir: &Path, heartbeat: Duration) -> T {
    let stale_after = keeper.latest().stale_after.duration();
    let (mut next_beat, mut next_look) = (Instant::now() + heartbeat, Instant::now() + stale_after);
    loop {
        sleep_until(next_beat.min(next_look)).await;
        let now = Instant::now();
        if next_beat <= now {
            next_beat = now + heartbeat;
            let _ = keeper.change(|work| {
                work.updated = work.last_activity(state_dir).min(Timestamp::now());
                Some(work.heartbeat())
            });
        }
        let _ = keeper.change(|work| work.report_silence(state_dir));
        let quiet_for = since(keeper.latest().last_activity(state_dir));
        next_look =
            now + stale_after.checked_sub(quiet_for).unwrap_or(stale_after) + Duration::from_millis(10);
    }
}
