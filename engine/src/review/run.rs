//! One review by an engine, from the copy to the verdict.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foreman_config::Engine;
use tokio_util::sync::CancellationToken;

use super::answer::{NoVerdict, strict_schema};
use super::{Change, cli, minutes, prompt, quota};
use crate::agent::Usage;
use crate::agent::answers::Review;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::output::CappedLog;
use crate::process::{End, Flow, Kind, Launch, Scope, Stream};

pub struct Run<'a> {
    pub engine: &'a Engine,
    pub agent_prompt: &'a str,
    pub change: &'a Change,
    /// A folder for this run alone, outside the project. It is removed afterwards.
    pub scratch: &'a Path,
    /// Where stdout is kept. Stderr goes beside it, as `.err`.
    pub log: &'a Path,
    pub state_dir: &'a Path,
    pub scope: &'a Scope,
    pub cancel: &'a CancellationToken,
}

pub struct Reviewed {
    pub review: Review,
    pub usage: Usage,
}

impl Run<'_> {
    /// The folder that the engine works in.
    pub fn copy(&self) -> PathBuf {
        self.scratch.join("copy")
    }

    /// [`Error::Stopped`] means that it was cancelled. Any other error says why there is no verdict.
    pub async fn review(&self, brief: &str) -> Result<Reviewed> {
        let reviewed = self.review_in_copy(brief).await;
        // A copy that cannot be removed is no reason to lose the verdict.
        let _ = files::remove(self.scratch);
        reviewed
    }

    async fn review_in_copy(&self, brief: &str) -> Result<Reviewed> {
        let Self { engine, scope, cancel, .. } = *self;
        let (cli, started) = (cli(engine.name), Instant::now());
        let diff = self.change.copy_to(&self.copy()).await?;
        let schema = self.scratch.join("schema.json");
        files::write(&schema, strict_schema())?;
        let mut command = super::command(engine.name, &self.copy()).map_err(Error::Failed)?;
        let prompt = prompt::compose(cli, self.agent_prompt, brief, &diff);
        let stdin = cli.prepare(&mut command, engine, &schema, prompt);

        let mut stdout = Recording::create(self.log, 8 << 20)?;
        let mut stderr = Recording::create(&self.log.with_extension("err"), 64 << 10)?;
        let read = |stream, bytes: &[u8]| {
            if stream == Stream::Out { &mut stdout } else { &mut stderr }.add(bytes);
            let is_stuck = stream == Stream::Err && cli.waits_for_sign_in(&stderr.end);
            if is_stuck { Flow::EndIn(Duration::ZERO) } else { Flow::Continue }
        };
        let limit = Duration::from_mins(minutes(engine).into()) + cli.overtime();
        let launch = Launch { command, kind: Kind::Agent, stdin: stdin.as_bytes(), limit, scope, cancel };
        let end = launch.run(read).await.while_trying("run", Path::new(cli.program()))?;
        let said = cli.read(&stdout.finish(), &stderr.finish());
        if end == End::Cancelled {
            return Err(Error::cancelled());
        }
        let review = match said.verdict(end) {
            Ok(review) => review,
            Err(NoVerdict::Other(why)) => return Err(Error::Failed(why)),
            Err(NoVerdict::OutOfQuota(notice)) => {
                let down = quota::record(self.state_dir, engine.name, notice)?;
                return Err(Error::Failed(format!("{down}: {}", down.reason)));
            }
        };
        let seconds = started.elapsed().as_millis() as f64 / 1000.0;
        Ok(Reviewed { review, usage: Usage { seconds, ..said.usage }.by_engine(engine) })
    }
}

/// One output: on disk for people, and its end, which holds the result, in memory.
struct Recording {
    log: CappedLog,
    end: Vec<u8>,
    keep: usize,
}

impl Recording {
    fn create(path: &Path, keep: usize) -> Result<Self> {
        files::private_dir(path.parent().unwrap_or(path))?;
        Ok(Self { log: CappedLog::create(path).while_trying("create", path)?, end: Vec::new(), keep })
    }

    fn add(&mut self, bytes: &[u8]) {
        let _ = self.log.write(bytes);
        self.end.extend(bytes);
        if self.end.len() > 2 * self.keep {
            self.end.drain(..self.end.len() - self.keep);
        }
    }

    fn finish(self) -> String {
        let _ = self.log.finish();
        String::from_utf8_lossy(&self.end).into()
    }
}
