//! Shell jobs: a command of the user's, run by a supervisor that outlives whoever asked for it.

mod supervisor;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use foreman_config::Minutes;
use foreman_config::paths::env_path;
use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result};
use crate::output::Digester;
use crate::process::Command;
use crate::programs;
use crate::store::Store;
use crate::words::id_from;
use crate::work::{Detail, Kind, Ledger, View, Work, Workshop};

pub use supervisor::supervise;

/// These tell `foreman job progress` which job it is in, whatever folder it is run from.
const ID_VARIABLE: &str = "FOREMAN_JOB_ID";
const STATE_VARIABLE: &str = "FOREMAN_JOB_STATE";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    command: Vec<String>,
    cwd: PathBuf,
    limit: Minutes,
    heartbeat: Minutes,
    pub pid: Option<u32>,
    pub exit_code: Option<i32>,
}

pub struct Order<'a> {
    /// A program and its arguments, or one line for the shell.
    pub command: &'a [String],
    pub cwd: &'a Path,
    pub label: Option<&'a str>,
    pub flow: Option<&'a str>,
    pub minutes: Option<Minutes>,
}

/// Returns as soon as the command has started.
pub async fn start(workshop: &Workshop, order: Order<'_>) -> Result<View> {
    let project = &workshop.project;
    let command = match order.command {
        [program, ..] if which::which_in(program, std::env::var_os("PATH"), order.cwd).is_ok() => {
            order.command.into()
        }
        [line] if !line.trim().is_empty() => {
            ["bash", "-o", "pipefail", "-c", "--", line].map(String::from).into()
        }
        words => {
            let program = words.first().map_or("", String::as_str);
            return Err(Error::Usage(format!(
                "there is no program `{program}` to run; check its name, and that it is executable"
            )));
        }
    };
    // Not the arguments, which may hold a password, and would go into every alert.
    let program = program_in(order.command);
    let label = order.label.filter(|label| !label.trim().is_empty()).or(program.as_deref()).unwrap_or("job");
    let id = id_from(label, 3, &uuid::Uuid::new_v4().simple().to_string()[..8]);
    let job = Job {
        command,
        cwd: order.cwd.into(),
        limit: order.minutes.unwrap_or(project.config.jobs.minutes),
        heartbeat: project.config.jobs.heartbeat_minutes,
        pid: None,
        exit_code: None,
    };
    let mut supervisor = Command::new(programs::beside_own(programs::SUPERVISOR)?);
    supervisor.arg(&project.state_dir).arg(&id).current_dir(order.cwd);
    workshop.begin(&Work::new(project, id.clone(), label, order.flow, Detail::Job(job)))?;
    Ok(workshop.view(&workshop.ledger().hand_over(&id, Ok(supervisor)).await?))
}

fn program_in(command: &[String]) -> Option<String> {
    let words = if let [line] = command { shlex::split(line)? } else { command.into() };
    // A substitution in an assignment hides where that ends.
    let mut plain = words.iter().take_while(|word| !word.contains(['(', '`']));
    plain.find(|word| !word.contains('='))?.rsplit('/').next().map(String::from)
}

pub fn is_inside_one() -> bool {
    env_path(STATE_VARIABLE).is_some()
}

/// Notes the progress of the job that this process runs in. Outside one, the first word names the job.
pub fn report_progress(cwd: &Path, words: &[String]) -> Result<View> {
    let (state_dir, name, text) = match (env_path(STATE_VARIABLE), std::env::var(ID_VARIABLE), words) {
        (Some(state_dir), Ok(_), [id, text @ ..])
            if !id.contains('/') && state_dir.join(format!("jobs/{id}.json")).exists() =>
        {
            (state_dir, id.clone(), text)
        }
        (Some(state_dir), Ok(own), text) => (state_dir, own, text),
        (_, _, [name, text @ ..]) if !text.is_empty() => {
            (crate::project_for_reading(cwd)?.state_dir, name.clone(), text)
        }
        _ => {
            return Err(Error::Usage(
                "this is not running in a job; give the job's id before the text".into(),
            ));
        }
    };
    let (state_dir, name, text) = (&state_dir, &name, &text.join(" "));
    let ledger = Ledger { state_dir, store: &Store::open(state_dir)? };
    let (work, _) = ledger.change(&ledger.find(Kind::Job, name)?.id, |work| {
        if work.is_finished() {
            return Err(Error::Usage(format!("the job {} has ended", work.id)));
        }
        work.set_step(text);
        Ok(None)
    })?;
    Ok(work.view(state_dir))
}

/// Copies a job's log to `out`. To follow is to go on until the job has ended.
pub async fn copy_log(
    workshop: &Workshop,
    name: &str,
    follow: bool,
    out: &mut (impl Write + Send),
) -> Result<()> {
    let id = workshop.ledger().find(Kind::Job, name)?.id;
    let path = workshop.ledger().get(&id)?.log(&workshop.project.state_dir);
    let (mut log, started) = (File::open(&path).while_trying("read", &path)?, Instant::now());
    loop {
        let goes_on = follow && workshop.fresh(&id).await?.status.is_live();
        match io::copy(&mut log, out).and_then(|_| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            other => other.while_trying("read", &path)?,
        }
        if !goes_on {
            return Ok(());
        }
        workshop.wait_a_little(started, None).await?;
    }
}

/// The digest of a job's log so far, and where the whole is.
pub fn digest(workshop: &Workshop, name: &str) -> Result<String> {
    let log = workshop.ledger().find(Kind::Job, name)?.log(&workshop.project.state_dir);
    Ok(format!("{}\nLog: {}", digest_of(&log), log.display()))
}

/// The failures in a log, and its last lines.
pub(crate) fn digest_of(log: &Path) -> String {
    let (mut digester, mut block) = (Digester::default(), vec![0; 64 << 10]);
    if let Ok(mut file) = File::open(log) {
        while let Ok(length @ 1..) = file.read(&mut block) {
            digester.feed(&block[..length]);
        }
    }
    digester.finish().digest.trim().into()
}
