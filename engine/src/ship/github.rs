//! Pull requests, through the user's own `gh`.

use std::io;
use std::time::Duration;

use foreman_config::{Config, MergeMethod, ShipStep};

use super::pull_request::{CiCheck, FIELDS, PullRequest};
use crate::agent::answers::Finding;
use crate::error::{Error, Result};
use crate::git::{Git, REPOSITORY_VARIABLES};
use crate::output::Digester;
use crate::pipeline::State;
use crate::process::{Command, End, Env, Flow, Launch, Output, Stream};

const TIME_LIMIT: Duration = Duration::from_mins(2);
const NEEDS_SIGN_IN: End = End::Exited(4);
const SIGNS_OF_AN_OUTAGE: [&str; 6] =
    ["HTTP 5", "502 Bad Gateway", "error connecting", "dial tcp", "i/o timeout", "rate limit"];
/// The rest of a matrix fails the same way.
const MOST_FAILURES_TOLD: usize = 5;

pub(crate) struct GitHub<'a>(pub &'a Git);

impl GitHub<'_> {
    pub async fn require_sign_in(&self) -> Result<()> {
        let output = self.gh(&["auth", "status"], "").await?;
        let said = format!("{}{}", String::from_utf8_lossy(&output.stdout), output.stderr);
        // It also fails when GitHub is out of reach, or one of several accounts has lapsed.
        let is_signed_out = output.end == NEEDS_SIGN_IN
            || ((said.contains("gh auth login") || said.contains("not logged in"))
                && !said.contains("Logged in to"));
        if is_signed_out { Err(not_signed_in()) } else { Ok(()) }
    }

    /// The story's pull request, even one whose opening a crash kept from being recorded.
    pub async fn pull_request_of(&self, state: &State) -> Result<Option<PullRequest>> {
        match &state.pull_request {
            _ if !state.setup.config.ship.has(ShipStep::Pr) || state.pushed.is_none() => Ok(None),
            Some((number, url)) => {
                let gone = || Error::Failed(format!("GitHub no longer has {url}"));
                self.view(&number.to_string()).await?.ok_or_else(gone).map(Some)
            }
            None => Ok(self.view(&state.setup.branch).await?.filter(|found| found.belongs_to(state))),
        }
    }

    /// `name` is a number or a branch.
    pub async fn view(&self, name: &str) -> Result<Option<PullRequest>> {
        let output = self.gh(&["pr", "view", name, "--json", FIELDS], "").await?;
        if !output.succeeded() && output.stderr.contains("no pull requests found") {
            return Ok(None);
        }
        serde_json::from_str(&printed("pr view", output)?)
            .map_err(|error| Error::Failed(format!("cannot read what `gh pr view` printed: {error}")))
    }

    /// Returns its number and address, also if it was open already.
    pub async fn open(
        &self,
        config: &Config,
        base: &str,
        branch: &str,
        title: &str,
        body: &str,
    ) -> Result<(u64, String)> {
        let mut arguments = vec!["pr", "create", "-B", base, "-H", branch, "-t", title, "-F", "-"];
        arguments.extend(config.ship.pr.draft.then_some("--draft"));
        let output = self.gh(&arguments, body).await?;
        let said = if output.stderr.contains("already exists") {
            output.stderr
        } else {
            printed("pr create", output)?
        };
        let found = said
            .split_whitespace()
            .rev()
            .find_map(|url| Some((url.rsplit_once("/pull/")?.1.parse().ok()?, url.into())));
        found.ok_or_else(|| Error::Failed(format!("`gh pr create` named no pull request: {said}")))
    }

    pub async fn describe(&self, number: u64, body: &str) -> Result<()> {
        printed("pr edit", self.gh(&["pr", "edit", &number.to_string(), "-F", "-"], body).await?).map(drop)
    }

    /// Success may mean only that it is queued.
    pub async fn merge(&self, number: u64, method: MergeMethod, head: &str) -> Result<()> {
        let method = if method == MergeMethod::Rebase { "--rebase" } else { "--squash" };
        let arguments = ["pr", "merge", &number.to_string(), method, "--match-head-commit", head];
        printed("pr merge", self.gh(&arguments, "").await?).map(drop)
    }

    pub async fn findings(&self, failed: &[CiCheck]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for check in failed.iter().take(MOST_FAILURES_TOLD) {
            let log = self.failing_log(check).await.unwrap_or("Its log is not available.".into());
            let known =
                [&check.conclusion, &check.description, &check.details_url].into_iter().flatten().cloned();
            let observed = format!("{}\n{log}", known.collect::<Vec<_>>().join(" "));
            let fix = "Fix the cause, without weakening the check. It may show only in CI's environment.";
            findings.push(Finding::blocker(
                &format!("the CI check `{}` must pass", check.name),
                "",
                &observed,
                fix,
            ));
        }
        findings
    }

    /// The digest of the log, which only GitHub Actions gives.
    async fn failing_log(&self, check: &CiCheck) -> Option<String> {
        let mut path = check.details_url.as_ref()?.split_once("/actions/runs/")?.1.split(['/', '?', '#']);
        let run = path.next()?.parse::<u64>().ok()?.to_string();
        let (mut digester, mut line) = (Digester::default(), Vec::new());
        let read = |stream, bytes: &[u8]| {
            for piece in bytes.split_inclusive(|byte| *byte == b'\n').filter(|_| stream == Stream::Out) {
                line.extend(piece);
                if piece.ends_with(b"\n") || line.len() > 1 << 16 {
                    digester.feed(without_prefix(&std::mem::take(&mut line)));
                }
            }
            Flow::Continue
        };
        let end = self.launch(&["run", "view", &run, "--log-failed"], "").run(read).await;
        digester.feed(without_prefix(&line));
        Some(digester.finish().digest)
            .filter(|digest| matches!(end, Ok(End::Exited(0))) && !digest.trim().is_empty())
    }

    async fn gh(&self, arguments: &[&str], stdin: &str) -> Result<Output> {
        let missing = |error: io::Error| {
            Error::Failed(format!("cannot run gh: {error}; install the GitHub CLI, which pull requests need"))
        };
        self.launch(arguments, stdin).capture().await.map_err(missing)
    }

    fn launch<'a>(&self, arguments: &[&str], stdin: &'a str) -> Launch<'a> {
        let (mut command, mut env) = (Command::new("gh"), Env::default().without_secrets());
        REPOSITORY_VARIABLES
            .iter()
            .chain(&["GH_FORCE_TTY", "CLICOLOR_FORCE"])
            .for_each(|name| env.unset(name));
        env.apply(command.args(arguments).current_dir(&self.0.dir).env("GH_PROMPT_DISABLED", "1"));
        Launch::tool(command, stdin.as_bytes(), TIME_LIMIT)
    }
}

fn not_signed_in() -> Error {
    Error::Failed("gh is not signed in; run `gh auth login`".into())
}

fn printed(command: &str, output: Output) -> Result<String> {
    match output.end {
        End::Exited(0) => Ok(String::from_utf8_lossy(&output.stdout).into()),
        NEEDS_SIGN_IN => Err(not_signed_in()),
        end => {
            let is_outage =
                end == End::TimedOut || SIGNS_OF_AN_OUTAGE.iter().any(|sign| output.stderr.contains(sign));
            let failure = Error::Failed(format!("`gh {command}` {end}: {}", output.stderr));
            Err(if is_outage { failure.into_outage() } else { failure })
        }
    }
}

/// Each line comes as job, step and time, then what was printed.
fn without_prefix(line: &[u8]) -> &[u8] {
    let stamped = line.splitn(3, |byte| *byte == b'\t').nth(2).unwrap_or(line);
    let mut parts = stamped.splitn(2, |byte| *byte == b' ');
    let has_time = parts.next().is_some_and(|time| time.ends_with(b"Z") && time.contains(&b'T'));
    parts.next().filter(|_| has_time).unwrap_or(stamped)
}
