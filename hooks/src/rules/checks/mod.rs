//! A configured check runs only through Foreman, which queues, records and reuses it.

mod run;
mod runners;
mod scripts;

use std::path::{Path, PathBuf};

use foreman_config::RoleKind;

use self::run::{Overlap, Run};
use crate::Guard;
use crate::args::listed;
use crate::denial::{Rule, Verdict};
use crate::effects::is_inert;
use crate::resolve::real;
use crate::shell::{self, Call};

pub(crate) const ARCHITECT_READS_ONLY: &str =
    "the architect runs no checks or tests. Read their last results with the `checks` tool and `recorded`";
/// How far a script that calls a script is followed.
const MAX_SCRIPT_DEPTH: usize = 4;
/// Programs that tidy up around a check, or filter or format its output. They count only where the config names them.
const HELPERS: &str = "cat ls head tail tee grep rg find sed awk sort wc rm cp mv mkdir touch git diff foreman source \
    snazzy faucet tap-spec tap-dot tap-min tap-nyc tap-arc tap-summary tap-mocha-reporter pino-pretty \
    go-junit-report tparse gotestfmt xcpretty xcbeautify";

/// Spares the commonest commands the cost of working out the checks.
pub(crate) fn may_be_one(guard: &Guard, call: &Call) -> bool {
    let checks = &guard.config.checks;
    if is_inert(&call.program) || listed(HELPERS, &call.program) {
        return checks.iter().any(|check| check.run.split(' ').next() == Some(&call.program));
    }
    !checks.is_empty()
}

pub(crate) struct Checks<'a> {
    guard: &'a Guard<'a>,
    root: PathBuf,
    /// Every spelling of a check, with the check as the config has it.
    runs: Vec<(Run, &'a str)>,
}

impl<'a> Checks<'a> {
    pub fn new(guard: &'a Guard<'a>) -> Self {
        let mut checks = Self { guard, root: real(guard.root), runs: Vec::new() };
        for check in &guard.config.checks {
            for command in [Some(&check.run), check.quick.as_ref()].into_iter().flatten() {
                checks.learn(command, &checks.root.clone(), command, 0, false);
            }
        }
        checks
    }

    /// Of a script's commands, the last is the check, and so is any known test or lint program.
    /// The others prepare for it, and may be run by hand.
    fn learn(&mut self, script: &str, folder: &Path, check: &'a str, depth: usize, in_file: bool) {
        let calls = self.calls(script, folder, depth);
        for (index, call) in calls.iter().enumerate() {
            for run in Run::all_of(call, &self.root) {
                // What else a script file runs is as likely one test, or the code under test.
                if (index + 1 < calls.len() && !run.is_checking()) || (in_file && !run.is_known_runner()) {
                    continue;
                }
                if let Some(body) = run.body().filter(|_| depth < MAX_SCRIPT_DEPTH) {
                    self.learn(&body, &run.package, check, depth + 1, run.is_script_file());
                }
                self.runs.push((run, check));
            }
        }
    }

    fn calls(&self, script: &str, folder: &Path, depth: usize) -> Vec<Call> {
        let mut calls = shell::calls(script, folder, &self.root).unwrap_or_default();
        calls.retain(|call| !call.program.is_empty());
        if depth > 0 || calls.len() > 1 {
            calls.retain(|call| !is_inert(&call.program) && !listed(HELPERS, &call.program));
        }
        calls
    }

    fn is_architect(&self) -> bool {
        self.guard.kind == RoleKind::Architect
    }

    pub fn judge(&self, call: &Call) -> Verdict {
        // A check in the main checkout is the same check.
        let is_outside = !call.cwd.starts_with(self.guard.root);
        let inside =
            is_outside.then(|| call.cwd.strip_prefix(&self.guard.places().main_checkout).ok()).flatten();
        let in_project = inside.map(|folder| Call { cwd: self.root.join(folder), ..call.clone() });
        match self.check_run_by(in_project.as_ref().unwrap_or(call), 0) {
            None => Ok(()),
            Some(_) if self.is_architect() => Rule::Checks.deny(ARCHITECT_READS_ONLY),
            Some(check) if call.args.iter().any(|word| word == "--fix") => Rule::Checks.deny(format!(
                "this runs the check `{check}` by hand, and would rewrite any file of the project. \
                 Run the linter itself, and name the files or the package to fix"
            )),
            Some(check) => Rule::Checks.deny(format!(
                "this runs the check `{check}` by hand. Use the `checks` tool, which records the result, \
                 or narrow the run to the tests or files that you name"
            )),
        }
    }

    fn check_run_by(&self, call: &Call, depth: usize) -> Option<&'a str> {
        Run::all_of(call, &self.root).iter().find_map(|run| {
            let mut is_narrowed = false;
            for (check_run, check) in &self.runs {
                match run.overlap(check_run) {
                    Overlap::Whole => return Some(*check),
                    Overlap::Part if self.is_architect() => return Some(*check),
                    Overlap::Part => is_narrowed = true,
                    Overlap::None => {}
                }
            }
            // Another script counts when it does nothing but run checks.
            let body = run.body().filter(|_| !is_narrowed && depth < MAX_SCRIPT_DEPTH)?;
            let calls = self.calls(&body, &run.package, depth + 1);
            calls.iter().map(|call| self.check_run_by(call, depth + 1)).reduce(Option::and)?
        })
    }
}
