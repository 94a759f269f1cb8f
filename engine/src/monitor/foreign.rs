//! Status files that other tools write, in the shape of a task's or a job's.

use std::collections::BTreeMap;
use std::path::Path;

use foreman_config::text::read_text;
use foreman_config::{Config, Project, parse_jsonc};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Pass;
use crate::alert::{Alert, Audience};
use crate::error::Result;
use crate::files;
use crate::process::Identity;
use crate::store::Store;
use crate::time::since;
use crate::words::{duration, truncated};

#[derive(Debug, Clone, PartialEq)]
enum Standing {
    Running,
    Blocked(String),
    Failed(String),
    Done,
}

#[derive(Debug)]
struct Entry {
    label: String,
    standing: Standing,
    progress: String,
    updated: Timestamp,
    pid: Option<i64>,
}

/// What the last pass knew of a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Known {
    /// What was last said of it, other than progress.
    told: String,
    /// Whether that was more than printed.
    could_alert: bool,
    progress: Option<(String, Timestamp)>,
    /// The process that had the file's pid when it was first seen.
    process: Option<(i64, Identity)>,
}

pub(super) fn look_in(folder: &Path, project: &Project, store: &Store, pass: &mut Pass) -> Result<()> {
    let listing = folder.canonicalize().and_then(|folder| Ok((std::fs::read_dir(&folder)?, folder)));
    let (files, folder) = match listing {
        Ok(listing) => listing,
        Err(error) => {
            pass.problems.push(format!("cannot read {}: {error}", folder.display()));
            return Ok(());
        }
    };
    // Foreman's own are watched through their records.
    if folder.parent() == project.state_dir.canonicalize().ok().as_deref()
        && (folder.ends_with("jobs") || folder.ends_with("tasks"))
    {
        return Ok(());
    }
    let key = format!("watched {}", folder.display());
    let before: BTreeMap<String, Known> = store.note(&key)?.unwrap_or_default();
    let (mut after, mut alerts, mut old) = (BTreeMap::new(), Vec::new(), Vec::new());
    let can_alert = Audience::of(project).is_some();
    for file in files.flatten() {
        let (name, path) = (file.file_name().to_string_lossy().into_owned(), file.path());
        if !name.to_lowercase().ends_with(".json") || name.starts_with('.') || !path.is_file() {
            continue;
        }
        pass.watched += 1;
        let mut known = before.get(&name).cloned().unwrap_or_default();
        if can_alert && !known.could_alert {
            known.told.clear();
        }
        let told_before = known.told.clone();
        match read_text(&path).map_err(|error| error.to_string()).and_then(|text| Entry::parse(&text, &path))
        {
            Ok(entry) => {
                let is_finished = matches!(entry.standing, Standing::Done | Standing::Failed(_));
                let is_old =
                    is_finished && since(entry.updated) >= project.config.monitor.keep_minutes.duration();
                // A failure is news however late it is seen.
                if !is_old || entry.standing != Standing::Done {
                    alerts.extend(entry.news(&name, &mut known, &project.config));
                }
                if is_old {
                    old.push(path);
                    continue;
                }
            }
            Err(problem) => pass.problems.push(problem),
        }
        known.could_alert = can_alert || (known.could_alert && known.told == told_before);
        after.insert(name, known);
    }
    pass.noticed.extend(alerts.iter().map(|alert| alert.text.clone()));
    if after != before || !alerts.is_empty() {
        let audience = Audience::of(project);
        store.atomically(|| {
            store.set_note(&key, &after)?;
            alerts
                .into_iter()
                .try_for_each(|alert| audience.as_ref().map_or(Ok(()), |all| all.queue(store, alert)))
        })?;
    }
    for path in old {
        match files::remove(&path) {
            Ok(()) => pass.cleared += 1,
            Err(error) => pass.problems.push(error.to_string()),
        }
    }
    Ok(())
}

impl Entry {
    fn parse(text: &str, path: &Path) -> Result<Self, String> {
        let problem =
            |cause: String| format!("{} is no status file: {}", path.display(), truncated(&cause, 200));
        let file = if text.trim().is_empty() { Err("it is empty".into()) } else { parse_jsonc(text) };
        let file = file.map_err(|error| problem(format!("{error}; it may be half-written")))?;
        let field =
            |key: &str| match file.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?.1 {
                Value::Null => None,
                Value::String(text) => Some(truncated(text, 500)).filter(|text| !text.is_empty()),
                other => Some(truncated(&other.to_string(), 500)),
            };
        // A file with neither id is some other JSON, and must never be cleared away.
        let id = field("run_id")
            .or(field("job_id"))
            .ok_or_else(|| problem("it has no `run_id` or `job_id`".into()))?;
        let pid = field("pid").and_then(|pid| pid.parse().ok());
        let standing = match field("status").map(|status| status.to_lowercase()).as_deref() {
            Some("starting" | "running") => Standing::Running,
            None if pid.is_some() => Standing::Running,
            Some("blocked") => Standing::Blocked(field("question").unwrap_or_default()),
            Some("error" | "crashed") => Standing::Failed(field("error").unwrap_or("no reason given".into())),
            Some("done" | "completed") => Standing::Done,
            Some(other) => return Err(problem(format!("its status `{other}` is unknown"))),
            None => return Err(problem("it has no `status`".into())),
        };
        let progress = match (field("step"), field("progress")) {
            (Some(step), Some(percent)) => format!("{step} ({}%)", percent.trim_end_matches('%')),
            (step, progress) => step.or(progress).unwrap_or_default(),
        };
        let written = field("updated").or(field("last_update")).and_then(|time| {
            time.parse().ok().or_else(|| Timestamp::from_second(time.parse::<f64>().ok()? as i64).ok())
        });
        let modified = || path.metadata().and_then(|file| file.modified()).ok()?.try_into().ok();
        let updated =
            written.filter(|time| *time <= Timestamp::now()).or_else(modified).unwrap_or_else(Timestamp::now);
        Ok(Self { label: field("label").unwrap_or(id), standing, progress, updated, pid })
    }

    fn has_died(&self, known: &mut Known) -> bool {
        let Some(pid) = self.pid else { return false };
        if known.process.is_none_or(|(noted, _)| noted != pid) {
            known.process = Identity::with_id(pid).map(|process| (pid, process));
        }
        !known.process.is_some_and(|(_, process)| process.is_alive())
    }

    fn news(&self, subject: &str, known: &mut Known, config: &Config) -> Option<Alert> {
        let Self { label, progress, updated, .. } = self;
        let at = if progress.is_empty() { String::new() } else { format!(", at: {progress}") };
        let (fact, text) = match &self.standing {
            Standing::Done => ("done".into(), format!("✅ [{label}] done")),
            Standing::Failed(why) => ("failed".into(), format!("❌ [{label}] failed: {why}")),
            Standing::Blocked(question) => {
                (format!("asks {question}"), format!("❓ [{label}] is waiting on you\n{question}"))
            }
            Standing::Running if self.has_died(known) => {
                ("died".into(), format!("⚠️ [{label}] crashed: its process is gone{at}"))
            }
            Standing::Running if since(*updated) >= config.monitor.stale_minutes.duration() => {
                let silence = duration(since(*updated).as_secs_f64());
                (
                    format!("stale since {updated}"),
                    format!("⚠️ [{label}] STALE, with no update for {silence}{at}"),
                )
            }
            Standing::Running => {
                known.told.clear();
                let is_due = |(told, at): &(String, Timestamp)| match self.pid {
                    Some(_) => since(*at) >= config.jobs.heartbeat_minutes.duration(),
                    None => told != progress && since(*at) >= config.tasks.progress_minutes.duration(),
                };
                return known.progress.as_ref().is_none_or(is_due).then(|| {
                    known.progress = Some((progress.clone(), Timestamp::now()));
                    Alert::heartbeat(subject, format!("⏳ [{label}] running{at}"))
                });
            }
        };
        (std::mem::replace(&mut known.told, fact) != known.told).then(|| Alert::news(subject, text))
    }
}
