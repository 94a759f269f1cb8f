//! A script's folder and variables. Which branch runs is not known, so it may be in several states at once.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::walk::{Output, Walker};
use super::wildcard::UNKNOWN;

/// States beyond this many are blurred into one.
const MAX_OUTCOMES: usize = 16;
/// The name under which the positional parameters are kept.
pub(super) const PARAMETERS: &str = "@";

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    pub cwd: PathBuf,
    pub previous_dir: Option<PathBuf>,
    pub pushed_dirs: Vec<PathBuf>,
    /// A plain variable is an array of one.
    pub variables: BTreeMap<String, Rc<[String]>>,
    pub exported: BTreeSet<String>,
    /// Handlers are walked when the shell ends, by when the variables that they use are set.
    pub traps: Vec<String>,
    pub has_exited: bool,
}

impl State {
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.into(), [value.into()].into());
    }

    /// Keeps only what is the same in both.
    fn blur(&mut self, other: &Self) {
        let other_traps: Vec<_> =
            other.traps.iter().filter(|trap| !self.traps.contains(trap)).cloned().collect();
        self.traps.extend(other_traps);
        if self.cwd != other.cwd {
            self.cwd = Path::new("/").join(UNKNOWN);
        }
        let names = self.variables.keys().chain(other.variables.keys());
        let differing = names.filter(|name| self.variables.get(*name) != other.variables.get(*name));
        for name in differing.cloned().collect::<Vec<_>>() {
            self.set(&name, UNKNOWN);
        }
    }
}

impl Walker {
    /// Runs something whose changes to the folder and variables do not last.
    pub fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Output) -> Output {
        let outer = (self.state.clone(), mem::take(&mut self.alternatives));
        self.state.traps.clear();
        let output = run(self).and_then(|output| {
            if self.alternatives.iter().chain([&self.state]).any(|state| !state.traps.is_empty()) {
                self.in_every_state(Self::run_traps)?;
            }
            Ok(output)
        });
        (self.state, self.alternatives) = outer;
        output
    }

    pub fn run_traps(&mut self) -> Output {
        for handler in mem::take(&mut self.state.traps) {
            // A handler may set itself again.
            if self.running_traps.insert(handler.clone()) {
                self.deeper(|this| this.subshell(|this| this.script(&handler, None)))?;
                self.running_traps.remove(&handler);
            }
        }
        Ok(String::new())
    }

    /// Goes on from the branches that did not exit or, if they all did, from `start`.
    pub fn go_on_from(&mut self, mut outcomes: Vec<State>, start: State) {
        outcomes.retain(|outcome| outcome.has_exited == start.has_exited);
        self.state = outcomes.pop().unwrap_or(start);
        self.alternatives = outcomes;
    }

    /// Runs something once in each state that the script may be in by now.
    pub fn in_every_state(&mut self, mut run: impl FnMut(&mut Self) -> Output) -> Output {
        let mut output = String::new();
        let mut outcomes: Vec<State> = Vec::new();
        let mut starts = mem::take(&mut self.alternatives);
        starts.push(mem::take(&mut self.state));
        for start in starts {
            self.state = start;
            let printed = run(self)?;
            if printed != output {
                output.push_str(&printed);
            }
            for outcome in self.alternatives.drain(..).chain([mem::take(&mut self.state)]) {
                if outcomes.contains(&outcome) {
                    continue;
                }
                match outcomes.get_mut(MAX_OUTCOMES - 1) {
                    Some(last) => last.blur(&outcome),
                    None => outcomes.push(outcome),
                }
            }
        }
        self.state = outcomes.pop().unwrap_or_default();
        self.alternatives = outcomes;
        Ok(output)
    }
}
