//! Reviews started by hand: a detached worker runs the engine, and anyone can wait for it by id.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foreman_config::text::decode;
use foreman_config::{Config, Engine, Project, Stage};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::prompt::MOST_BYTES;
use super::{Change, Reviewed, Run, agent_prompt, check_ready, quota};
use crate::agent::Agent;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::git::Git;
use crate::process::{Command, Identity, Scope, spawn_detached};
use crate::programs::Programs;

const UNAVAILABLE: &str = "unavailable";
const KEPT_FOR: Duration = Duration::from_hours(24);
const POLL: Duration = Duration::from_millis(50);

pub enum Text<'a> {
    Given(&'a str),
    InFile(&'a Path),
}

/// How a review stands. Each holds the JSON that its caller is shown.
pub enum Standing {
    Done(Value),
    Running(Value),
    Unavailable(Value),
}

/// The answer that sends the caller to a Claude reviewer.
pub fn unavailable(reason: impl ToString) -> Value {
    json!({"engine": UNAVAILABLE, "reason": reason.to_string(), "approved": false, "findings": []})
}

/// All that the worker needs, fixed at the start.
#[derive(Serialize, Deserialize)]
struct Job {
    reviewer: String,
    engine: Engine,
    started: Timestamp,
    /// The worker's [`Identity`].
    worker: Option<String>,
    checkout: PathBuf,
    base: Option<String>,
    agent_prompt: String,
    config: Config,
}

/// One review's files.
struct Relay<'a> {
    state_dir: &'a Path,
    id: &'a str,
}

impl<'a> Relay<'a> {
    /// Only what could be an id, so that it names no other file.
    fn named(state_dir: &'a Path, id: &'a str) -> Option<Self> {
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(Self { state_dir, id })
    }

    fn file(&self, ending: &str) -> PathBuf {
        super::folder(self.state_dir).join(format!("{}.{ending}", self.id))
    }

    fn read<T: DeserializeOwned>(&self, ending: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file(ending)).ok()?).ok()
    }

    fn write(&self, ending: &str, value: impl Serialize) -> Result<()> {
        files::write(&self.file(ending), json!(value).to_string())
    }

    fn scratch(&self) -> Result<PathBuf> {
        Ok(copies()?.join(self.id))
    }

    fn scope(&self) -> Result<Scope> {
        Ok(Scope::recorded_in(self.scratch()?.join("children")))
    }

    fn launch(&self, mut job: Job, text: &str) -> Result<()> {
        files::write(&self.file("prompt.md"), text)?;
        self.write("json", &job)?;
        let program = Programs::find()?.foreman;
        let mut command = Command::new(&program);
        command.current_dir(&job.checkout).args(["review", "--work", self.id, "--state"]).arg(self.state_dir);
        let worker = spawn_detached(command, &self.file("log"))?;
        job.worker = Identity::of_child(&worker).map(|worker| worker.to_string());
        self.write("json", &job)
    }

    async fn review(&self, job: &Job, cancel: &CancellationToken) -> Result<Reviewed> {
        let (scratch, text) = (&self.scratch()?, read_text(&self.file("prompt.md"))?);
        files::private_dir(&scratch.join("children"))?;
        let change =
            &Change::uncommitted(Git::new(&job.checkout), job.base.as_deref(), &job.config, scratch).await?;
        let (Job { engine, agent_prompt, .. }, state_dir) = (job, self.state_dir);
        let (log, scope) = (&self.file("out"), &self.scope()?);
        Run { engine, agent_prompt, change, scratch, log, state_dir, scope, cancel }.review(&text).await
    }

    /// Ends and removes what a worker has left.
    async fn tidy(&self) -> Result<()> {
        self.scope()?.end_all().await;
        files::remove(&self.scratch()?)
    }
}

fn copies() -> Result<PathBuf> {
    Ok(crate::user_dirs()?.state.join("review-copies"))
}

/// Starts a review. The inner result is its id, or why the engine is unavailable.
pub async fn start(
    cwd: &Path,
    reviewer: &str,
    text: Text<'_>,
    chars: Option<u64>,
) -> Result<Result<String, String>> {
    // Opening the store also makes git ignore the state folder.
    let project = crate::open_records(cwd)?.0;
    remove_old(&super::folder(&project.state_dir));
    remove_old(&copies()?);
    Ok(start_in(&project, reviewer, text, chars).await.map_err(|error| error.to_string()))
}

async fn start_in(project: &Project, reviewer: &str, text: Text<'_>, chars: Option<u64>) -> Result<String> {
    let roles = &project.config.roles;
    let Some((role, own)) = roles.get(reviewer).zip(roles.reviewer(reviewer)) else {
        let known: Vec<_> = roles.reviewers.iter().map(|reviewer| reviewer.name.as_str()).collect();
        return Err(Error::Usage(format!(
            "there is no reviewer `{reviewer}`; the reviewers are {}",
            known.join(", ")
        )));
    };
    let engine = own.engine.clone().ok_or_else(|| {
        Error::Usage(format!(
            "the {reviewer} reviewer has no engine; use its own agent, or set roles.reviewers.{reviewer}.engine"
        ))
    })?;
    let text = match text {
        Text::Given(text) => text.into(),
        Text::InFile(path) => read_text(path)?,
    };
    check_length(&text, chars).map_err(Error::Usage)?;
    check_ready(engine.name, &project.state_dir).await.map_err(Error::Failed)?;

    let stage = Stage::from_env()?;
    let job = Job {
        reviewer: reviewer.into(),
        engine,
        started: Timestamp::now(),
        worker: None,
        checkout: stage.as_ref().map_or(&project.root, |stage| &stage.worktree).clone(),
        base: stage.map(|stage| stage.base_commit),
        agent_prompt: agent_prompt(&Agent::of(role, project, &crate::user_dirs()?)?, role)?,
        config: project.config.clone(),
    };
    let id = files::short_hash(uuid::Uuid::new_v4());
    Relay { state_dir: &project.state_dir, id: &id }.launch(job, &text).map(|()| id)
}

fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    check_size(read.while_trying("read the prompt file", path)?).map_err(Error::Usage)?;
    Ok(decode(&bytes).into())
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes as u64 > MOST_BYTES {
        return Err(format!("the review text is over the limit of {} MiB; shorten it", MOST_BYTES >> 20));
    }
    Ok(())
}

fn check_length(text: &str, expected: Option<u64>) -> Result<(), String> {
    check_size(text.len())?;
    let found = text.chars().count() as u64;
    match expected {
        Some(expected) if found.abs_diff(expected) > expected / 50 => Err(format!(
            "the review text has {found} characters, which is not within 2% of the count, {expected}; \
             pass it whole and unchanged"
        )),
        _ if text.trim().is_empty() => Err("the review text is empty; say what to review".into()),
        _ => Ok(()),
    }
}

/// What cannot be removed now is tried again at the next start.
fn remove_old(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|found| found.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) && entry.file_name() != quota::FILE {
            let _ = files::remove(&entry.path());
        }
    }
}

/// The worker: runs the review and writes its result.
pub async fn work(state_dir: &Path, id: &str, cancel: &CancellationToken) -> Result<()> {
    let (relay, job) = find(state_dir, id).map_err(Error::Usage)?;
    let result = match relay.review(&job, cancel).await {
        Ok(Reviewed { review, usage }) => json!({
            "approved": review.approved, "findings": review.findings, "checked": review.checked,
            "engine": job.engine.name, "model": job.engine.model, "seconds": usage.seconds,
            "usage": {
                "input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens,
                "cache_read_tokens": usage.cache_read_tokens,
            },
        }),
        Err(error) => unavailable(error),
    };
    let _ = files::remove(&relay.scratch()?);
    relay.write("result.json", result)
}

fn find<'a>(state_dir: &'a Path, id: &'a str) -> Result<(Relay<'a>, Job), String> {
    let found = Relay::named(state_dir, id).and_then(|relay| relay.read("json").map(|job| (relay, job)));
    found.ok_or_else(|| {
        format!("there is no review `{id}`; give the id that starting it returned, within a day")
    })
}

/// Waits for up to `patience`. Cancelling ends the wait, never the review.
pub async fn wait(cwd: &Path, id: &str, patience: Duration, cancel: &CancellationToken) -> Result<Standing> {
    let project = crate::project_for_reading(cwd)?;
    let (relay, job) = match find(&project.state_dir, id) {
        Ok(found) => found,
        Err(reason) => return Ok(Standing::Unavailable(unavailable(reason))),
    };
    let (worker, began) = (job.worker.as_deref().and_then(Identity::parse), Instant::now());
    loop {
        // Asked first, since the worker writes its result and then ends.
        let is_working = worker.is_some_and(|worker| worker.is_alive());
        match relay.read::<Value>("result.json") {
            Some(result) if result["engine"] == UNAVAILABLE => return Ok(Standing::Unavailable(result)),
            Some(result) => return Ok(Standing::Done(result)),
            None if !is_working => {
                let _ = relay.tidy().await;
                let reason = "its process is gone and left no result; start the review again";
                return Ok(Standing::Unavailable(unavailable(reason)));
            }
            None if began.elapsed() >= patience => {
                let seconds = Timestamp::now().duration_since(job.started).as_secs();
                return Ok(Standing::Running(json!({"id": id, "status": "running", "seconds": seconds})));
            }
            None => crate::time::pause(POLL, cancel).await?,
        }
    }
}
