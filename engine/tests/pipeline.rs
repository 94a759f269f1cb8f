//! The pipeline's rules, played against every order of answers, crashes, limits and decisions.

use foreman_config::Whole;
use foreman_engine::agent::Usage;
use foreman_engine::agent::answers::{Build, Finding, Observation, Plan, Review, Severity, Verdict};
use foreman_engine::decision::{Cause, Question};
use foreman_engine::gate::GateReport;
use foreman_engine::pipeline::{Ending, Event, Setup, State, Step, next};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const BUDGET_USD: u32 = 12;

/// Carries out steps as the driver would, with each outcome drawn from `luck`, and keeps its own
/// account of what has been shown about the latest build.
struct Play {
    state: State,
    luck: std::vec::IntoIter<u8>,
    commits: u32,
    gate_passed: Option<String>,
    passed_by: Vec<String>,
    cap: u32,
    ci_has_failed: bool,
    /// Dollars since the budget was last granted.
    spent: u32,
}

impl Play {
    /// Once luck runs out, everything goes well.
    fn roll(&mut self) -> u8 {
        self.luck.next().unwrap_or(u8::MAX)
    }

    fn record(&mut self, event: Event) {
        let stored = serde_json::to_string(&event).expect("events serialise");
        self.state.apply(&serde_json::from_str(&stored).expect("events come back"));
    }

    fn new_commit(&mut self) -> String {
        self.commits += 1;
        format!("commit-{}", self.commits)
    }

    /// Returns whether the stage gave `answer`.
    fn stage(&mut self, role: &str, answer: Ending) -> bool {
        let (role, round) = (role.to_owned(), self.state.builds());
        self.record(Event::StageStarted {
            role: role.clone(),
            round,
            session: "s".into(),
            worktree: "w".into(),
        });
        let ending = match self.roll() {
            0 => return false,
            1 => Ending::Interrupted("outage".into()),
            2 => Ending::Silent("no answer".into()),
            3 => Ending::Stalled("silence".into()),
            4 => Ending::OverBudget,
            _ => answer.clone(),
        };
        let answered = ending == answer;
        self.spent += 1;
        self.record(Event::StageEnded {
            role,
            round,
            usage: Usage { cost_usd: 1.0, ..Usage::default() },
            ending,
            refused_writes: Vec::new(),
        });
        answered
    }

    fn judge(&mut self, role: &str) {
        assert_eq!(
            self.gate_passed.as_ref(),
            Some(&self.state.head),
            "{role} was started on a tree that has not passed the gate"
        );
        assert!(
            role == "tester" || self.passed_by.iter().any(|role| role == "tester"),
            "a reviewer ran before the tester approved"
        );
        assert!(!self.passed_by.iter().any(|passed| passed == role), "{role} ran again after its verdict");
        let roll = self.roll();
        let severity = [Severity::Blocker, Severity::Major, Severity::Minor].get(usize::from(roll)).copied();
        let findings = severity
            .map(|severity| Finding { severity, ..Finding::blocker("", "", "", "") })
            .into_iter()
            .collect();
        let criteria = vec![Observation { id: 1, met: roll != 3, evidence: "seen".into() }];
        let verdict = Verdict {
            review: Review { approved: true, findings, ..Review::default() },
            criteria,
            ..Verdict::default()
        };
        if self.stage(role, Ending::Judged(verdict)) && roll > 1 && !(roll == 3 && role == "tester") {
            self.passed_by.push(role.into());
        }
    }

    fn ship(&mut self) {
        assert_eq!(self.gate_passed.as_ref(), Some(&self.state.head));
        self.passed_by.sort();
        assert_eq!(self.passed_by, ["compliance", "security", "tester"]);
        let (roll, base, commit) = (self.roll(), self.new_commit(), self.new_commit());
        if roll > 5 {
            return self.record(Event::Shipped { commit, smoke_failures: Vec::new() });
        }
        if roll == 5 {
            if !std::mem::replace(&mut self.ci_has_failed, true) {
                self.cap = self.state.builds() + 2;
            }
            return self.record(Event::CiFailed { findings: vec![Finding::blocker("", "", "", "")] });
        }
        let conflicts = if roll < 2 { vec!["file".into()] } else { Vec::new() };
        if roll < 2 {
            self.cap = self.state.builds() + 2;
        }
        self.record(Event::BaseMerged { base, commit, conflicts, plan_is_stale: false });
    }

    /// The owner says to try again, about every other time.
    fn ask(&mut self, question: Question) {
        let cause = question.cause;
        self.record(Event::Asked { question });
        if self.roll() >= 12 {
            return;
        }
        match cause {
            Cause::OutOfRounds => self.cap = self.state.builds() + self.state.setup.config.rounds.0,
            Cause::Budget => self.spent = 0,
            _ => {}
        }
        self.record(Event::Answered { option: "retry".into(), note: None });
        self.record(Event::Resumed { setup: None });
    }

    fn take(&mut self, step: Step) {
        assert!(!step.spends() || self.spent < BUDGET_USD, "a stage past the budget");
        match step {
            Step::CheckBase => self.record(Event::BaseChecked { results: Vec::new(), litter: Vec::new() }),
            Step::Design => {
                let plan = Plan { buildable: self.roll() > 0, ..Plan::default() };
                self.stage("architect", Ending::Designed { plan: plan.into(), objections: Vec::new() });
            }
            Step::Build => {
                assert!(self.state.builds() < self.cap, "a build past the cap");
                (self.gate_passed, self.passed_by) = (None, Vec::new());
                self.stage("developer", Ending::Built(Build::default()));
            }
            Step::Commit if self.roll() == 0 => self.record(Event::CommitRefused { reason: "hook".into() }),
            Step::Commit => {
                let commit = self.new_commit();
                self.record(Event::Committed { commit, files: Vec::new() });
            }
            Step::Gate => {
                let findings =
                    if self.roll() < 3 { vec![Finding::blocker("", "", "", "")] } else { Vec::new() };
                self.gate_passed = findings.is_empty().then(|| self.state.head.clone());
                if self.gate_passed.is_none() && self.passed_by.len() == 3 {
                    self.cap = self.state.builds() + 2;
                }
                self.record(Event::GateRan { report: GateReport { findings, ..GateReport::default() } });
            }
            Step::Judge(roles) => roles.iter().for_each(|role| self.judge(role)),
            Step::CheckTree => {
                let changed = if self.roll() < 2 { vec!["file".into()] } else { Vec::new() };
                if !changed.is_empty() {
                    let was_review = self.state.unchecked_phase == Some(foreman_config::RoleKind::Reviewer);
                    self.passed_by.retain(|role| was_review && role == "tester");
                }
                self.record(Event::TreeChecked { changed, strays: Vec::new() });
            }
            Step::Ship => self.ship(),
            Step::Ask(question) => self.ask(question),
            Step::Rest => {}
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn only_a_tree_that_passed_everything_ships_and_builds_stay_under_their_cap(
        rounds in 1..5_u32,
        luck in prop::collection::vec(0..24_u8, 0..90),
    ) {
        let mut setup = Setup::default();
        (setup.config.rounds, setup.story.criteria) = (Whole(rounds), vec!["it works".into()]);
        setup.config.budget = serde_json::from_value(serde_json::json!({"storyUsd": BUDGET_USD})).expect("a budget");
        let state = State::fold([&Event::Started { setup: setup.into(), base: "base".into() }]);
        let all_goes_well = luck.iter().all(|roll| *roll > 5);
        let mut play = Play { state, luck: luck.into_iter(), commits: 0, gate_passed: None, passed_by: Vec::new(), cap: rounds, ci_has_failed: false, spent: 0 };
        for _ in 0..200 {
            play.take(next(&play.state));
        }
        prop_assert_eq!(next(&play.state), Step::Rest);
        prop_assert!(play.state.is_shipped != play.state.waiting.is_some());
        prop_assert!(play.state.is_shipped || !all_goes_well);
    }
}
