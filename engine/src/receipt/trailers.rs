//! The receipt's core, as trailers in the story's commit. It goes wherever the commit goes.
//!
//! Each value but the story's id is one line of JSON. Commits are kept for good, so this format only grows.

use std::collections::HashSet;

use foreman_config::Config;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Judged, Proven, Receipt, UNDONE};
use crate::checks::{CheckResult, CheckStatus};
use crate::error::{Error, Result};
use crate::gate::BaseRun;
use crate::git::{Git, base_refs, records};
use crate::pipeline::Outcome;

const PREFIX: &str = "Foreman-";

#[derive(Deserialize)]
struct Verdict {
    role: String,
    round: u32,
    tree: String,
}

impl Receipt {
    /// `message` with the core after it. Any line of its own that would pass for one is dropped.
    pub(crate) fn added_to(&self, message: &str) -> String {
        let poses_as_ours = |line: &&str| {
            ["Story", "Criterion", "Check", "Flag", "Verdict", "Undo"]
                .iter()
                .any(|key| value_of(line, key).is_some())
        };
        let message = message.lines().filter(|line| !poses_as_ours(line)).collect::<Vec<_>>().join("\n");
        let message = Some(message.trim()).filter(|message| !message.is_empty()).unwrap_or(&self.title);
        let is_trailer = |line: &str| line.split_once(": ").is_some_and(|(key, _)| !key.contains(' '));
        let has_trailers = message.rsplit_once("\n\n").is_some_and(|(_, last)| last.lines().all(is_trailer));

        let last_round = self.verdicts.last().map(|judged| judged.round);
        let criteria = self.criteria.iter().map(|proven| {
            let on_base = proven.on_base.as_ref().map(|run| run.result);
            (
                "Criterion",
                json!({"id": proven.id, "text": proven.text, "proof": proven.proof, "on_base": on_base}),
            )
        });
        let checks = self.checks.iter().map(|check| ("Check", json!(check.run)));
        let flags = self.flags.iter().map(|flag| ("Flag", json!(flag)));
        let verdicts = self.verdicts.iter().filter(|judged| Some(judged.round) == last_round);
        let verdicts = verdicts.map(|judged| {
            ("Verdict", json!({"role": judged.role, "round": judged.round, "tree": judged.tree}))
        });
        let core: String = criteria
            .chain(checks)
            .chain(flags)
            .chain(verdicts)
            .map(|(key, value)| format!("{PREFIX}{key}: {value}\n"))
            .collect();
        format!("{message}\n{}{PREFIX}Story: {}\n{core}", if has_trailers { "" } else { "\n" }, self.story)
    }

    /// The latest commit of this story that HEAD has; else one on any branch, which counts as built.
    pub(crate) async fn find_in_history(git: &Git, story: &str) -> Result<Option<Self>> {
        for (revisions, outcome) in
            [(&["HEAD"][..], Outcome::Shipped), (&["--branches", "--remotes"], Outcome::Built)]
        {
            if let Some((commit, message)) = latest_commit(git, revisions, story).await? {
                let damaged =
                    |error| Error::Failed(format!("the receipt in commit {commit} is damaged: {error}"));
                let receipt = Self::read(&commit, &message, outcome).map_err(damaged)?;
                let is_undone = outcome == Outcome::Shipped
                    && !stories_in(git, "HEAD").await?.contains(&story.to_lowercase());
                return Ok(Some(if is_undone { receipt.off_the_base(UNDONE) } else { receipt }));
            }
        }
        Ok(None)
    }

    /// Only what passed is ever written, so being listed means having passed.
    fn read(commit: &str, message: &str, outcome: Outcome) -> serde_json::Result<Self> {
        fn all<T: serde::de::DeserializeOwned>(message: &str, key: &str) -> serde_json::Result<Vec<T>> {
            message.lines().filter_map(|line| value_of(line, key)).map(serde_json::from_str).collect()
        }
        let criterion = |mut value: Value| {
            let on_base: Option<_> =
                serde_json::from_value(value.get_mut("on_base").map(Value::take).unwrap_or_default())?;
            let proven: Proven = serde_json::from_value(value)?;
            let on_base =
                on_base.map(|result| BaseRun { result, reason: None, log: None, digest: String::new() });
            Ok(Proven { on_base, after: proven.proof.as_ref().map(|_| CheckStatus::Passed), ..proven })
        };
        let check = |run: String| CheckResult {
            run,
            status: CheckStatus::Passed,
            reused: true,
            ..CheckResult::default()
        };
        let verdict =
            |Verdict { role, round, tree }| Judged { role, round, tree, approved: true, ..Judged::default() };
        Ok(Self {
            story: message.lines().find_map(|line| value_of(line, "Story")).unwrap_or_default().into(),
            title: message.lines().next().unwrap_or_default().into(),
            outcome,
            commit: Some(commit.into()),
            note: None,
            gate_failures: Vec::new(),
            criteria: all(message, "Criterion")?
                .into_iter()
                .map(criterion)
                .collect::<serde_json::Result<_>>()?,
            checks: all(message, "Check")?.into_iter().map(check).collect(),
            flags: all(message, "Flag")?,
            verdicts: all(message, "Verdict")?.into_iter().map(verdict).collect(),
            findings: Vec::new(),
            disputes: Vec::new(),
            spending: None,
        })
    }
}

/// The story's latest commit among `revisions` and their ancestors, with its message.
pub async fn latest_commit(git: &Git, revisions: &[&str], story: &str) -> Result<Option<(String, String)>> {
    let grep = format!("--grep={PREFIX}Story: {story}");
    let log = git.call(&[
        "log",
        "-z",
        "--ignore-missing",
        "--no-show-signature",
        "--format=%H%n%B",
        "--fixed-strings",
        "--regexp-ignore-case",
        &grep,
    ]);
    let log = log.args(revisions).args(["--"]).bytes().await?;
    let is_this_story = |entry: &str| {
        entry.lines().filter_map(|line| value_of(line, "Story")).any(|id| id.eq_ignore_ascii_case(story))
    };
    let entry = records(&log).map(String::from_utf8_lossy).find(|entry| is_this_story(entry));
    Ok(entry
        .and_then(|entry| entry.split_once('\n').map(|(commit, message)| (commit.into(), message.into()))))
}

/// The trailer of a commit that reverts a story.
pub fn undo_trailer(story: &str) -> String {
    format!("{PREFIX}Undo: {story}")
}

/// The lower-case ids of the stories that have a commit on the base, and have not been undone since.
pub async fn stories_on(git: &Git, config: &Config, branch: &str) -> Result<HashSet<String>> {
    let [base, _] = base_refs(config, branch);
    stories_in(git, &base).await
}

async fn stories_in(git: &Git, revision: &str) -> Result<HashSet<String>> {
    let grep = format!("--grep={PREFIX}\\(Story\\|Undo\\):");
    let log = [
        "log",
        "--no-show-signature",
        "--basic-regexp",
        "--topo-order",
        "--reverse",
        "--format=%B",
        &grep,
        revision,
        "--",
    ];
    let mut stories = HashSet::new();
    for line in git.ask(&log).await?.unwrap_or_default().lines() {
        stories.extend(value_of(line, "Story").map(str::to_lowercase));
        value_of(line, "Undo").map(|story| stories.remove(&story.to_lowercase()));
    }
    Ok(stories)
}

fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    Some(line.trim_start().strip_prefix(PREFIX)?.strip_prefix(key)?.strip_prefix(':')?.trim())
}
