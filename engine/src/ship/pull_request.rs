//! What a pull request's state means for its story. Nothing here touches the world.

use std::time::Duration;

use foreman_config::ShipStep;
use serde::Deserialize;

use crate::pipeline::State;
use crate::words::{duration, short};

pub(super) const FIELDS: &str = "number,url,state,isDraft,headRefOid,mergeable,mergeStateStatus,reviewDecision,statusCheckRollup,mergeCommit";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PullRequest {
    pub number: u64,
    pub url: String,
    state: String,
    is_draft: bool,
    head_ref_oid: String,
    mergeable: Option<String>,
    merge_state_status: Option<String>,
    review_decision: Option<String>,
    status_check_rollup: Option<Vec<CiCheck>>,
    merge_commit: Option<Commit>,
}

#[derive(Debug, Clone, Deserialize)]
struct Commit {
    oid: String,
}

/// A check run or a commit status, which name the same things differently.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CiCheck {
    #[serde(alias = "context")]
    pub name: String,
    workflow_name: Option<String>,
    #[serde(alias = "state")]
    pub conclusion: Option<String>,
    #[serde(alias = "targetUrl")]
    pub details_url: Option<String>,
    pub description: Option<String>,
    started_at: Option<String>,
}

#[derive(Debug)]
pub(crate) enum Readiness {
    Merged(String),
    /// The owner must look.
    Refused(String),
    Failed(Vec<CiCheck>),
    Pending,
    NeedsApproval,
    /// To be merged, or to be given a newer commit.
    Ready,
}

impl PullRequest {
    pub fn merged_as(&self) -> Option<String> {
        let commit = self.merge_commit.as_ref().map_or(&self.head_ref_oid, |commit| &commit.oid);
        (self.state == "MERGED").then(|| commit.clone())
    }

    pub fn is_open(&self) -> bool {
        self.state == "OPEN"
    }

    pub fn is_held_by_rules(&self) -> bool {
        self.merge_state_status.as_deref() == Some("BLOCKED")
    }

    /// One that was found by its branch alone may be left from an earlier story with that name.
    pub(super) fn belongs_to(&self, state: &State) -> bool {
        self.is_open() || state.pushed.as_ref() == Some(&self.head_ref_oid)
    }

    pub(super) fn readiness(&self, state: &State, since_push: Duration) -> Readiness {
        let (ship, url, head) = (&state.setup.config.ship, &self.url, &self.head_ref_oid);
        if let Some(commit) = self.merged_as() {
            return Readiness::Merged(commit);
        }
        if !self.is_open() {
            return Readiness::Refused(format!(
                "{url} was closed without a merge; reopen it, or retire the story"
            ));
        }
        let is_pushed = state.pushed.is_some() && state.pushed == state.ship_commit;
        if !is_pushed {
            return Readiness::Ready;
        }
        if state.pushed.as_ref() != Some(head) {
            // GitHub takes a moment to see a push.
            if state.offered.contains(head) && since_push < ship.ci.grace_minutes.duration() {
                return Readiness::Pending;
            }
            return Readiness::Refused(format!(
                "{url} is at {}, which is not the commit that was reviewed; pull that into {} to have it judged",
                short(head),
                state.setup.branch
            ));
        }
        // GitHub runs no checks on a conflict. Merging the base in comes first.
        if self.mergeable.as_deref() == Some("CONFLICTING") {
            return Readiness::Ready;
        }
        if let Some(held_up) = ship.has(ShipStep::Ci).then(|| self.ci(state, since_push)).flatten() {
            return held_up;
        }
        let lacks_review =
            matches!(self.review_decision.as_deref(), Some("REVIEW_REQUIRED" | "CHANGES_REQUESTED"));
        if self.is_draft || lacks_review || !ship.has(ShipStep::Merge) {
            Readiness::NeedsApproval
        } else {
            Readiness::Ready
        }
    }

    /// `None` once CI is green.
    fn ci(&self, state: &State, since_push: Duration) -> Option<Readiness> {
        let (ci, url, all) =
            (&state.setup.config.ship.ci, &self.url, self.status_check_rollup.as_deref().unwrap_or_default());
        let was_run_again = |check: &CiCheck| {
            all.iter().any(|other| {
                (&other.name, &other.workflow_name) == (&check.name, &check.workflow_name)
                    && other.started_at > check.started_at
            })
        };
        let checks: Vec<_> =
            all.iter().filter(|check| !(check.ended_as(&["CANCELLED"]) && was_run_again(check))).collect();
        let failed = checks
            .iter()
            .filter(|check| check.ended_as(&["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"]));
        let failed: Vec<_> = failed.map(|check| (*check).clone()).collect();
        if !failed.is_empty() {
            return Some(Readiness::Failed(failed));
        }
        if let Some(CiCheck { name, .. }) =
            checks.iter().find(|check| check.ended_as(&["CANCELLED", "ACTION_REQUIRED"]))
        {
            return Some(Readiness::Refused(format!(
                "the check `{name}` of {url} was cancelled or needs an approval; run it again"
            )));
        }
        let (limit, lack) = if checks.is_empty() {
            (ci.grace_minutes, "no checks; set up CI, or take `ci` out of ship.steps")
        } else if checks.iter().all(|check| check.ended_as(&["SUCCESS", "SKIPPED", "NEUTRAL"])) {
            return None;
        } else {
            (ci.minutes, "checks that have not finished; see to them, or raise ship.ci.minutes")
        };
        let waited = duration(limit.duration().as_secs_f64());
        Some(if since_push < limit.duration() {
            Readiness::Pending
        } else {
            Readiness::Refused(format!("after {waited}, {url} has {lack}"))
        })
    }
}

impl CiCheck {
    fn ended_as(&self, conclusions: &[&str]) -> bool {
        self.conclusion.as_deref().is_some_and(|conclusion| conclusions.contains(&conclusion))
    }
}
