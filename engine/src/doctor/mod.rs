//! `foreman doctor`: what would get in a story's way, each with its fix. It spends no tokens.

mod claude;
mod deep;
mod outside;
mod project;
mod walls;

use std::path::Path;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Stories can still be built.
    Warn,
    Fail,
}

#[derive(Debug, Clone, Serialize)]
pub struct Line {
    pub name: String,
    pub status: Health,
    pub detail: String,
    pub fix: Option<String>,
}

impl Line {
    fn ok(name: &str, detail: impl ToString) -> Self {
        Self { name: name.into(), status: Health::Ok, detail: detail.to_string(), fix: None }
    }

    fn warn(name: &str, detail: impl ToString, fix: &str) -> Self {
        Self { status: Health::Warn, fix: Some(fix.into()), ..Self::ok(name, detail) }
    }

    fn fail(name: &str, detail: impl ToString, fix: &str) -> Self {
        Self { status: Health::Fail, ..Self::warn(name, detail, fix) }
    }

    /// A warning that lists `troubles`, if there are any.
    fn unless(name: &str, troubles: &[String], fix: &str, otherwise: impl ToString) -> Self {
        if troubles.is_empty() {
            Self::ok(name, otherwise)
        } else {
            Self::warn(name, troubles.join("\n"), fix)
        }
    }

    /// The engine's errors read "cause; fix".
    fn of(name: &str, examined: Result<Self>) -> Self {
        examined.unwrap_or_else(|error| {
            let error = error.to_string();
            let parts = error.split_once("; ").filter(|_| !error.contains('\n'));
            let (cause, fix) = parts.unwrap_or((&error, "put that right, and run `foreman doctor` again"));
            Self::fail(name, cause, fix)
        })
    }
}

#[derive(Debug, Serialize)]
pub struct Examination {
    /// Whether no line failed. Warnings do not count.
    pub ok: bool,
    pub checks: Vec<Line>,
}

/// `deep` also runs `install` and every check in a fresh worktree.
pub async fn examine(
    cwd: &Path,
    deep: bool,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Examination> {
    let user = &crate::user_dirs()?;
    let root = foreman_config::paths::project_root(cwd);
    let project = crate::project_for_reading(cwd);
    let in_project = async {
        match &project {
            Ok(project) => {
                let (mut lines, github) =
                    tokio::join!(project::lines(project, user), outside::github(project));
                lines.extend(github.into_iter().chain([outside::alerts(project)]));
                lines
            }
            Err(error) => {
                vec![Line::fail("config", error, "correct it; the lines about the project depend on it")]
            }
        }
    };
    let (mut lines, of_claude, guards, confinement) =
        tokio::join!(in_project, claude::lines(user, root), walls::guards(user), walls::confinement());
    lines.extend(of_claude);
    lines.extend([Line::of("guards", guards), Line::of("confinement", confinement), outside::supervisor()]);
    if let (true, Ok(project)) = (deep, &project) {
        lines.push(Line::of(deep::NAME, deep::fresh_worktree(project, cancel, progress).await));
    }
    Ok(Examination { ok: lines.iter().all(|line| line.status != Health::Fail), checks: lines })
}

impl std::fmt::Display for Examination {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let width = self.checks.iter().map(|line| line.name.len()).max().unwrap_or(0);
        let next_line = format!("\n{:1$}", "", width + 8);
        for Line { name, status, detail, fix } in &self.checks {
            let status = match status {
                Health::Ok => "ok",
                Health::Warn => "warn",
                Health::Fail => "FAIL",
            };
            let fix = fix.as_ref().map(|fix| format!("\nfix: {fix}")).unwrap_or_default();
            writeln!(f, "{status:4}  {name:width$}  {}", format!("{detail}{fix}").replace('\n', &next_line))?;
        }
        Ok(())
    }
}
