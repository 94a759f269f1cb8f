//! Choosing, running, recording and reusing a project's checks in one checkout.

use std::path::{Path, PathBuf};

use foreman_config::{Check, Config, PathMatcher};
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::{CheckResult, Shell};
use crate::error::Result;
use crate::files::Lock;
use crate::git::{self, Scan};
use crate::store::Store;

const NO_RECORD: &str = "no result is recorded for this tree";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Selection<'a> {
    Always,
    /// Also the checks whose globs match a change since the branch left this commit, or else the base.
    ChangedSince(Option<&'a str>),
    All,
    /// Those with these commands.
    Only(&'a [String]),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    Fresh,
    /// Each check's `quick` command where it has one. Never recorded.
    Quick,
    /// A recorded pass stands in for a run.
    Reuse,
    /// Only what is recorded, pass or fail. Nothing runs.
    Recorded,
}

pub struct Runner<'a> {
    pub shell: &'a Shell,
    pub config: &'a Config,
    pub state_dir: &'a Path,
    pub store: &'a Store,
    /// False in an agent's own shell, where the results could be made up.
    pub records: bool,
    /// Whether a check that rewrites tracked files fails for it.
    pub judges_rewrites: bool,
    pub cancel: &'a CancellationToken,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

pub struct Ran {
    pub results: Vec<CheckResult>,
    /// Files that the run left behind and git does not ignore.
    pub litter: Vec<PathBuf>,
}

/// A check that was chosen, and the key of its record for the tree as it stands.
struct Chosen<'a> {
    check: &'a Check,
    key: String,
    result: Option<CheckResult>,
}

impl Runner<'_> {
    pub async fn run(&self, selection: Selection<'_>, mode: Mode) -> Result<Ran> {
        if self.config.checks.is_empty() {
            return Ok(Ran { results: Vec::new(), litter: Vec::new() });
        }
        let waiting = || (self.progress)("waiting for another run of the checks in this checkout");
        let turn = [self.shell.git.git_dir()];
        let _turn = if mode == Mode::Recorded {
            None
        } else {
            Some(Lock::take_any(&turn, self.cancel, waiting).await?)
        };
        let (mut before, mut chosen) = self.choose(selection, mode).await?;
        let mut litter = Vec::new();
        if chosen.iter().any(|chosen| chosen.result.is_none()) {
            let mut waited = false;
            let _place = if mode == Mode::Quick { None } else { Some(self.take_place(&mut waited).await?) };
            if waited {
                (before, chosen) = self.choose(selection, mode).await?;
            }
            self.run_missing(&mut chosen, mode, &before).await?;
            let after = self.scan().await?;
            litter = after.created_since(&before);
            if self.records && mode != Mode::Quick {
                let results =
                    chosen.iter().filter_map(|chosen| Some((chosen.key.as_str(), chosen.result.as_ref()?)));
                let fresh: Vec<_> = results.filter(|(_, result)| !result.reused).collect();
                self.store.record_checks(&fresh, after == before)?;
            }
        }
        let named = |chosen: Chosen| {
            Some(CheckResult { name: chosen.check.name.as_deref().map(String::from), ..chosen.result? })
        };
        Ok(Ran { results: chosen.into_iter().filter_map(named).collect(), litter })
    }

    async fn scan(&self) -> Result<Scan> {
        Scan::of(&self.shell.git, &self.config.env_files()).await
    }

    async fn choose(&self, selection: Selection<'_>, mode: Mode) -> Result<(Scan, Vec<Chosen<'_>>)> {
        let checks = &self.config.checks;
        let git = &self.shell.git;
        let staged = async {
            match selection {
                _ if checks.iter().all(Check::runs_always) => Ok(Vec::new()),
                Selection::ChangedSince(Some(commit)) => git.staged_since(commit).await,
                Selection::ChangedSince(None) => git.staged_since_base(self.config).await,
                _ => Ok(Vec::new()),
            }
        };
        let (scan, staged) = tokio::join!(self.scan(), staged);
        let (staged, scan) = (staged?, scan?);
        let applies = |check: &&Check| match selection {
            Selection::Only(commands) => commands.contains(&check.run.0),
            Selection::Always => check.runs_always(),
            Selection::All => true,
            Selection::ChangedSince(_) => {
                check.runs_always() || {
                    let when = PathMatcher::new(&check.when);
                    let staged = staged.iter().flat_map(|path| scan.inside(path).chain([path.as_path()]));
                    scan.unstaged().chain(staged).any(|path| when.matches(path))
                }
            }
        };

        let mut whole_tree = None;
        let mut chosen = Vec::new();
        for check in checks.iter().filter(applies) {
            let content = if check.inputs.is_empty() {
                *whole_tree.get_or_insert_with(|| scan.fingerprint(|_| true))
            } else {
                scan.fingerprint_of_inputs(&git.dir, &check.inputs, &self.config.env_files())
            };
            let key = blake3::Hasher::new()
                .update(content.as_bytes())
                .update(check.run.as_bytes())
                .finalize()
                .to_string();
            chosen.push(Chosen { check, result: self.result_without_running(check, &key, mode)?, key });
        }
        Ok((scan, chosen))
    }

    fn result_without_running(&self, check: &Check, key: &str, mode: Mode) -> Result<Option<CheckResult>> {
        if matches!(mode, Mode::Fresh | Mode::Quick) {
            return Ok(None);
        }
        Ok(match self.store.check_result(key)? {
            Some((result, reusable)) if reusable || mode == Mode::Recorded => {
                Some(CheckResult { reused: true, ..result })
            }
            None if mode == Mode::Recorded => {
                Some(CheckResult { digest: NO_RECORD.into(), ..CheckResult::not_run(&check.run) })
            }
            _ => None,
        })
    }

    /// One of `checkRuns.maxParallel` places, shared by all of the project's checkouts.
    async fn take_place(&self, waited: &mut bool) -> Result<Lock> {
        let places = self.config.check_runs.at_once();
        let places = (1..=places).map(|place| self.state_dir.join(format!("locks/checks-{place}")));
        // A confined process cannot create a lock file. The first has been there since the base was checked.
        let places: Vec<_> = places
            .enumerate()
            .filter(|(n, path)| self.records || *n == 0 || path.exists())
            .map(|(_, path)| path)
            .collect();
        Lock::take_any(&places, self.cancel, || {
            *waited = true;
            (self.progress)("waiting for checks in another worktree (checkRuns.maxParallel)");
        })
        .await
    }

    /// Runs the checks that have no result yet.
    async fn run_missing(&self, chosen: &mut [Chosen<'_>], mode: Mode, before: &Scan) -> Result<()> {
        let mut latest = None;
        for neighbours in chosen.chunk_by_mut(|a, b| a.check.parallel && b.check.parallel) {
            let mut batch: Vec<_> = neighbours.iter_mut().filter(|chosen| chosen.result.is_none()).collect();
            let runs = batch.iter().map(|Chosen { check, .. }| {
                let command = check.quick.as_ref().filter(|_| mode == Mode::Quick).unwrap_or(&check.run);
                (self.progress)(command);
                self.shell.run(command, check.time_limit(), self.cancel)
            });
            let mut results =
                join_all(runs.collect::<Vec<_>>()).await.into_iter().collect::<Result<Vec<_>>>()?;
            if self.judges_rewrites && !results.is_empty() {
                let now = Scan::of_tracked(&self.shell.git).await?;
                let rewritten = git::names(&now.rewritten_since(latest.as_ref().unwrap_or(before)));
                if !rewritten.is_empty() {
                    let who = if results.len() > 1 {
                        "This check, or one that ran beside it,"
                    } else {
                        "This check"
                    };
                    let why = format!(
                        "{who} rewrote tracked files: {}. Commit them as it wants them.",
                        rewritten.join(", ")
                    );
                    results.iter_mut().for_each(|result| result.fail(&why));
                }
                latest = Some(now);
            }
            batch.iter_mut().zip(results).for_each(|(chosen, result)| chosen.result = Some(result));
        }
        Ok(())
    }
}
