//! The morning page: what happened lately, riskiest first, and what it cost.

mod spending;
mod tally;
mod text;
mod window;

use std::path::Path;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use crate::decision::{self, Decision};
use crate::error::Result;
use crate::learn::{self, Lesson};
use crate::pipeline::{Ending, Event, Outcome, State};
use crate::receipt::Receipt;
use crate::store::Logged;

pub use spending::{ModelUse, RoleSpending, Spent};
pub use tally::Tally;
pub use window::Window;

#[derive(Debug, Serialize)]
pub struct MorningReport {
    #[serde(flatten)]
    pub window: Window,
    /// All that is open, however old.
    pub waiting: Vec<Decision>,
    /// Shipped or built, as is the next. Those with the most concerns come first.
    pub worth_a_look: Vec<Reported>,
    pub proven: Vec<Reported>,
    pub unfinished: Vec<Reported>,
    /// The rules that came into force, or were retired, with nobody asked.
    pub learned: Vec<Lesson>,
    pub total: Spent,
    pub roles: Vec<RoleSpending>,
    pub models: Vec<ModelUse>,
    pub findings: Vec<Tally>,
    pub denials: Vec<Tally>,
}

#[derive(Debug, Serialize)]
pub struct Reported {
    pub story: String,
    pub title: String,
    pub outcome: Outcome,
    /// The word that the dashboard has for it.
    pub standing: &'static str,
    pub commit: Option<String>,
    pub concerns: Vec<Concern>,
    /// Within the window, as are the next two.
    pub rounds: u32,
    #[serde(flatten)]
    pub spent: Spent,
    pub cost_by_role: IndexMap<String, f64>,
}

/// Something that a story passed with on an agent's word alone, or that went wrong once it had shipped.
#[derive(Debug, Serialize)]
pub struct Concern {
    pub kind: &'static str,
    pub text: String,
}

/// `since` is as the user typed it. Only the stories worked on since then are read.
pub fn write(cwd: &Path, since: Option<&str>) -> Result<MorningReport> {
    let (project, store) = &crate::open_records(cwd)?;
    let window = Window::choose(store, since)?;
    let (mut sums, mut stories) = (Sums::default(), Vec::new());
    for row in store.stories_updated_since(window.since)? {
        let mut story = sums.add_story(&store.events(&row.story)?, window.since);
        story.outcome = story.outcome.as_of_now(&project.state_dir, &row.story);
        if story.outcome == Outcome::Running {
            story.standing = story.outcome.name();
        }
        stories.push(story);
    }
    let (passed, unfinished): (Vec<_>, _) = stories.into_iter().partition(|story| has_passed(story.outcome));
    let (proven, mut worth_a_look): (_, Vec<_>) =
        passed.into_iter().partition(|story| story.concerns.is_empty());
    worth_a_look.sort_by_key(|story| std::cmp::Reverse(story.concerns.len()));
    let (total, roles, models) = sums.spending.finish();
    let mut learned = store.lessons()?;
    learned.retain(|lesson| {
        lesson.since >= window.since
            && matches!(lesson.status, learn::Status::Learned | learn::Status::Retired)
    });
    Ok(MorningReport {
        window,
        waiting: decision::list(store)?,
        worth_a_look,
        proven,
        unfinished,
        learned,
        total,
        roles,
        models,
        findings: sums.findings.commonest(),
        denials: sums.denials.commonest(),
    })
}

fn has_passed(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Shipped | Outcome::Built)
}

#[derive(Default)]
struct Sums {
    spending: spending::Spending,
    findings: tally::Tallies,
    denials: tally::Tallies,
}

impl Sums {
    fn add_story(&mut self, events: &[Logged], since: Timestamp) -> Reported {
        let (mut state, mut spent, mut cost_by_role) = (State::default(), Spent::default(), IndexMap::new());
        let (mut rounds, mut smoke_failures) = (0, &[][..]);
        for Logged { story, at, event, .. } in events {
            let builds_before = state.builds();
            state.apply(event);
            match event {
                _ if *at < since => {}
                Event::StageEnded { role, round, usage, ending, .. } => {
                    spent.add(usage);
                    rounds += state.builds() - builds_before;
                    *cost_by_role.entry(role.clone()).or_default() += usage.cost_usd;
                    self.spending.add(&state.setup, role, *round, usage);
                    // These also hold the flags that the tester did not accept.
                    let judgement = state.rounds.last().and_then(|round| round.judgements.get(role));
                    if let (Ending::Judged(_), Some(judgement)) = (ending, judgement) {
                        self.findings.add_findings(story, &judgement.findings);
                    }
                }
                Event::GateRan { report } => self.findings.add_findings(story, &report.findings),
                Event::Shipped { smoke_failures: failures, .. } => smoke_failures = failures,
                Event::Denied { denial, .. } => self.denials.add(story, &denial.reason),
                _ => {}
            }
        }
        let receipt = Receipt::of(&state, spent.seconds);
        let concerns =
            if has_passed(receipt.outcome) { concerns(&receipt, smoke_failures) } else { Vec::new() };
        let Receipt { story, title, outcome, commit, .. } = receipt;
        let (standing, commit) = (state.standing().word(), commit.filter(|_| has_passed(outcome)));
        Reported { story, title, outcome, standing, commit, rounds, concerns, spent, cost_by_role }
    }
}

fn concerns(receipt: &Receipt, smoke_failures: &[String]) -> Vec<Concern> {
    let flags = receipt.flags.iter().filter_map(|ruled| {
        Some(("accepted flag", format!("{} Tester: {}", ruled.flag, ruled.accepted.as_ref()?)))
    });
    let unproven = receipt.criteria.iter().filter(|criterion| criterion.proof.is_none());
    let unproven = unproven.map(|criterion| ("no proof", criterion.text.clone()));
    let disputes = receipt
        .disputes
        .iter()
        .map(|dispute| ("disputed", format!("{} (builder: {})", dispute.finding, dispute.reason)));
    let smoke = smoke_failures.iter().map(|failure| ("smoke test failed", failure.clone()));
    smoke.chain(flags).chain(unproven).chain(disputes).map(|(kind, text)| Concern { kind, text }).collect()
}
