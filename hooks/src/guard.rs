//! The guard of one role in one project: the entry to every rule.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::OnceLock;

use foreman_config::{Config, Project, RoleKind, Stage};
use serde_json::Value;

use crate::denial::{Denial, Rule, Verdict};
use crate::effects::{self, Access};
use crate::places::Places;
use crate::rules::{self, checks::Checks, foreman::Request};
use crate::shell;

pub struct Guard<'a> {
    pub(crate) config: &'a Config,
    pub(crate) kind: RoleKind,
    pub(crate) root: &'a Path,
    main_checkout: &'a Path,
    state_dir: &'a Path,
    /// Resolved on first use: most commands name no file.
    places: OnceLock<Places>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Command,
    Proof,
}

impl<'a> Guard<'a> {
    pub fn for_stage(stage: &'a Stage) -> Self {
        Self {
            config: &stage.config,
            kind: stage.kind(),
            root: &stage.worktree,
            main_checkout: &stage.main_checkout,
            state_dir: &stage.state_dir,
            places: OnceLock::new(),
        }
    }

    /// `role` is a name from the config, or `builder`. Any other gets a reviewer's rights, the fewest.
    pub fn for_project(project: &'a Project, role: &str) -> Self {
        let unlisted = if role == "builder" { RoleKind::Builder } else { RoleKind::Reviewer };
        Self {
            config: &project.config,
            kind: project.config.roles.get(role).map_or(unlisted, |role| role.kind),
            root: &project.root,
            main_checkout: &project.root,
            state_dir: &project.state_dir,
            places: OnceLock::new(),
        }
    }

    /// A shell command that this role runs from the project's root.
    pub fn command(&self, command: &str) -> Result<(), Denial> {
        self.script(command, self.root, Purpose::Command)
    }

    /// A proof that this role wrote. Foreman runs it, so it may be a check, and it stays off production.
    pub fn proof(&self, command: &str) -> Result<(), Denial> {
        self.script(command, self.root, Purpose::Proof)
    }

    /// Foreman's own command line, without the program's name.
    pub fn foreman_args(&self, args: &[String]) -> Result<(), Denial> {
        Request::from_args(args).judge(self.kind)
    }

    /// One of Foreman's MCP tools, by its short name.
    pub fn foreman_tool(&self, name: &str, input: &Value) -> Result<(), Denial> {
        Request::from_tool(name, input).judge(self.kind)
    }

    pub(crate) fn places(&self) -> &Places {
        self.places.get_or_init(|| Places::new(self.root, self.main_checkout, self.state_dir))
    }

    pub(crate) fn script(&self, script: &str, cwd: &Path, purpose: Purpose) -> Verdict {
        let calls = shell::calls(script, cwd, self.root).map_err(|cause| Rule::Unreadable.denial(cause))?;
        let checks = LazyCell::new(|| Checks::new(self));
        for (index, call) in calls.iter().enumerate() {
            if call.program == "foreman" {
                let kind = if purpose == Purpose::Proof { RoleKind::Tester } else { self.kind };
                Request::from_args(&call.args).judge(kind)?;
            }
            rules::stop::judge(call)?;
            rules::git::judge(call)?;
            rules::keys::judge_call(call)?;
            rules::gh::judge(call)?;
            let kept_off_production = purpose == Purpose::Proof || self.kind.judges();
            crate::salesforce::judge(self, call, &calls[..index], !kept_off_production)?;
            if kept_off_production {
                rules::production::judge_call(self, call)?;
            }
            if purpose == Purpose::Command && rules::checks::may_be_one(self, call) {
                checks.judge(call)?;
            }
        }
        self.accesses(&effects::accesses(&calls))
    }

    /// The order of the rules decides which one a denial names when several apply.
    pub(crate) fn accesses(&self, accesses: &[Access]) -> Verdict {
        let rules = [
            rules::destroy::judge,
            rules::protected::judge,
            rules::keys::judge,
            rules::read_only::judge,
            rules::search::judge,
        ];
        rules.iter().try_for_each(|judge| accesses.iter().try_for_each(|access| judge(self, access)))
    }
}
