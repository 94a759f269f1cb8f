//! The pipeline's rules: a pure function from a story's state to its next step.

use foreman_config::TESTER;

use super::State;
use super::round::Round;
use crate::agent::answers::Build;
use crate::agent::is_protected;
use crate::decision::Question;

/// Plans that Foreman's own checks may send back before the owner is asked.
const PLAN_ATTEMPTS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    CheckBase,
    Design,
    Build,
    Commit,
    Gate,
    /// These roles judge the latest commit, side by side.
    Judge(Vec<String>),
    /// Put the tree back after a read-only phase.
    CheckTree,
    Ship,
    Ask(Question),
    /// Nothing more can be done for now.
    Rest,
}

impl Step {
    pub fn spends(&self) -> bool {
        matches!(self, Self::Design | Self::Build | Self::Judge(_))
    }
}

pub fn next(state: &State) -> Step {
    if state.unchecked_phase.is_some() {
        return Step::CheckTree;
    }
    let is_waiting = state.is_held_up() || state.awaiting.is_some();
    if state.is_shipped || state.is_undone || state.is_built || is_waiting {
        return Step::Rest;
    }
    if let [_, .., last] = &state.tampering[..] {
        return Step::Ask(Question::tampering(last));
    }
    match &state.base_failures {
        _ if state.builds_on_red => {}
        None => return Step::CheckBase,
        Some(failures) if !failures.is_empty() => return Step::Ask(Question::red_base(failures)),
        Some(_) => {}
    }
    let step = plan_step(state).unwrap_or_else(|| round_step(state));
    if step.spends() && (state.hit_budget || budget_left(state).is_some_and(|left| left <= 0.0)) {
        return Step::Ask(Question::budget(state.cost_usd));
    }
    step
}

pub fn budget_left(state: &State) -> Option<f64> {
    state.setup.config.budget.story_usd.map(|cap| cap.0 - (state.cost_usd - state.cost_before))
}

fn plan_step(state: &State) -> Option<Step> {
    let Some(plan) = &state.plan else {
        return match (&state.architect_silence, state.objections.get(PLAN_ATTEMPTS - 1)) {
            _ if state.skips_plan => None,
            (Some(why), _) => Some(Step::Ask(Question::no_plan(&format!("stage did not report: {why}")))),
            (None, Some(objections)) => Some(Step::Ask(Question::no_plan(&objections.join(" ")))),
            (None, None) => Some(Step::Design),
        };
    };
    if !plan.buildable {
        return Some(Step::Ask(Question::unbuildable(plan)));
    }
    let protected: Vec<_> = plan.files.iter().filter(|file| is_protected(file)).cloned().collect();
    let is_needed = !protected.is_empty() && !state.protected_files_allowed && state.rounds.is_empty();
    is_needed.then(|| Step::Ask(Question::protected(&protected)))
}

fn round_step(state: &State) -> Step {
    let build_again = || match state.builds() < state.build_cap() {
        true => Step::Build,
        false => Step::Ask(Question::out_of_rounds(state.builds(), &state.open_findings())),
    };
    let Some(round) = state.rounds.last().filter(|_| state.requested_fix.is_none()) else {
        return build_again();
    };
    let blocked = round.build.as_ref().and_then(Build::blocked_by);
    if needs_a_refused_file(state, round) || (blocked.is_some() && !round.refused_writes.is_empty()) {
        return Step::Ask(Question::protected(&round.refused_writes));
    }
    if let Some(why) = blocked {
        return Step::Ask(Question::builder_blocked(why));
    }
    if !round.faults.is_empty() {
        return build_again();
    }
    if round.commit.is_none() {
        return Step::Commit;
    }
    let Some(gate) = round.current_gate() else { return Step::Gate };
    if !gate.failing_on_base.is_empty() {
        return Step::Ask(Question::fails_on_base(&gate.failing_on_base));
    }
    if !gate.passed() {
        return build_again();
    }
    let Some(tester) = round.judgements.get(TESTER) else { return Step::Judge(vec![TESTER.into()]) };
    let reviewers = state.setup.config.roles.reviewers.iter().map(|reviewer| &reviewer.name);
    let unheard: Vec<_> = reviewers.filter(|name| !round.judgements.contains_key(*name)).cloned().collect();
    if !unheard.is_empty() && !tester.findings.iter().any(|finding| finding.stops()) {
        return Step::Judge(unheard);
    }
    if round.is_sent_back() { build_again() } else { Step::Ship }
}

/// A refused write may have been a passing fancy. It is a need if anyone names the file, or if the
/// build fails without it.
fn needs_a_refused_file(state: &State, round: &Round) -> bool {
    let is_named = |file: &String| {
        state.setup.story.text.contains(file)
            || round.build.iter().flat_map(|build| &build.files).any(|named| named.ends_with(file))
    };
    !state.protected_files_allowed
        && round.refused_writes.iter().any(|file| is_named(file) || round.is_sent_back())
}
