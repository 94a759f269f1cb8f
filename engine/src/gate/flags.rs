//! Flags: signs that the tests do not test the change. The tester must accept each one, with a reason.

use foreman_config::PathMatcher;
use foreman_config::text::read_text;
use serde::{Deserialize, Serialize};

use super::{Gate, OnBase, Proof, is_litter};
use crate::agent::answers::{Finding, Verdict};
use crate::error::Result;
use crate::signs::{self, Context, FileChange, Kind, Sign};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    /// F1, F2, …
    pub id: String,
    #[serde(flatten)]
    pub sign: Sign,
}

impl Flag {
    pub fn accepted_because<'a>(&self, verdict: &'a Verdict) -> Option<&'a str> {
        // Models add words after the id, as in "F1 (skipped test)".
        let names_this = |flag: &str| {
            flag.trim()
                .split(|c: char| !c.is_alphanumeric())
                .next()
                .is_some_and(|id| id.eq_ignore_ascii_case(&self.id))
        };
        let reasons = verdict
            .accepted
            .iter()
            .filter(|accepted| names_this(&accepted.flag))
            .map(|accepted| accepted.reason.trim());
        reasons.into_iter().find(|reason| !reason.is_empty())
    }

    pub fn as_finding(&self) -> Finding {
        let rule = format!("flag {}, which the tester did not accept", self.id);
        let fix = "Put it right. If it is as it should be, say why under `disputes`.";
        Finding::blocker(&rule, &self.sign.place, &self.sign.detail, fix)
    }
}

impl std::fmt::Display for Flag {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Sign { place, detail, .. } = &self.sign;
        if place.is_empty() {
            write!(f, "{}: {detail}", self.id)
        } else {
            write!(f, "{} ({place}): {detail}", self.id)
        }
    }
}

impl Gate<'_> {
    /// The story's change, less what Foreman leaves out of every commit.
    pub(super) async fn changes(&self, commit: &str) -> Result<Vec<FileChange>> {
        let (state, own_files) = (self.state, self.state.setup.story.own_files());
        let is_left_out =
            |path: &String| own_files.iter().any(|file| file == path) || is_litter(state, path.as_ref());
        let mut changes = self.worktree.git.changes(&state.base, commit).await?;
        changes.retain(|change| !is_left_out(&change.path));
        Ok(changes)
    }

    pub(super) fn flags(&self, changes: &[FileChange], proofs: &[Proof]) -> Vec<Flag> {
        let state = self.state;
        let config = &state.setup.config;
        let passing = proofs
            .iter()
            .filter(|proof| proof.on_base.as_ref().is_some_and(|run| run.result == OnBase::Green));
        let passing = passing.map(|proof| Sign {
            kind: Kind::PassesOnBase,
            place: format!("criterion {}", proof.criterion),
            detail: format!("Its proof, `{}`, also passes on the base with only the story's test files, so it does not test the change.", proof.result.run),
        });
        let planned = state.planned_criteria();
        let replaced = state.replaced_proofs.values().filter_map(|new| {
            let old = planned.iter().find(|criterion| criterion.id == new.id)?.proof.as_ref()?;
            let detail = format!(
                "The builder replaced the proof `{old}` with `{}`, saying: {}",
                new.proof, new.reason
            );
            Some(Sign { kind: Kind::ReplacedProof, place: format!("criterion {}", new.id), detail })
        });
        let named = state.rounds.iter().flat_map(|round| &round.build).flat_map(|build| build.files.clone());
        let context = Context {
            tests: &PathMatcher::new(&config.tests),
            commands: &config.checks.iter().map(|check| &*check.run).collect::<Vec<_>>(),
            proofs: &proofs.iter().map(|proof| proof.result.run.as_str()).collect::<Vec<_>>(),
            planned: state.plan.as_ref().map_or(&[], |plan| &plan.files),
            named: &named.collect::<Vec<_>>(),
            read: &|path| read_text(&self.worktree.dir().join(path)).ok(),
        };
        let signs = passing.chain(replaced).chain(signs::find(changes, &context));
        signs.zip(1..).map(|(sign, number)| Flag { id: format!("F{number}"), sign }).collect()
    }
}
