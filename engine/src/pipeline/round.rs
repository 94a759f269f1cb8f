//! One build and all that was found out about it.

use foreman_config::TESTER;
use indexmap::IndexMap;

use super::Raised;
use crate::agent::answers::{Build, Criterion, Finding, Severity, Verdict};
use crate::gate::{Flag, GateReport};

pub const GATE: &str = "gate";

#[derive(Debug, Clone, Default)]
pub struct Round {
    pub number: u32,
    /// The findings that the builder was asked to fix.
    pub given: Vec<Raised>,
    /// `None` if the builder did not report.
    pub build: Option<Build>,
    pub refused_writes: Vec<String>,
    /// What sends this build back before any gate or verdict, or after them all.
    pub faults: Vec<Raised>,
    pub commit: Option<String>,
    pub files: Vec<String>,
    pub gate: Option<GateReport>,
    pub judgements: IndexMap<String, Judgement>,
    /// Whether the gate must run again, on a merged base or with changed checks. Verdicts stand.
    pub gate_is_stale: bool,
    /// That later run.
    pub last_gate: Option<GateReport>,
}

#[derive(Debug, Clone, Default)]
pub struct Judgement {
    pub commit: String,
    pub tree: String,
    /// `None` if the role did not report.
    pub verdict: Option<Verdict>,
    /// Its own findings, and those that Foreman drew from what it left out.
    pub findings: Vec<Finding>,
}

pub fn did_not_report(why: &str) -> Finding {
    let fix = "Finish what is unfinished. If nothing is, change nothing and report again.";
    Finding::blocker("stage did not report", "", &format!("stage did not report: {why}"), fix)
}

impl Round {
    pub fn current_gate(&self) -> Option<&GateReport> {
        self.last_gate.as_ref().or(self.gate.as_ref()).filter(|_| !self.gate_is_stale)
    }

    pub fn findings(&self) -> Vec<Raised> {
        let gate =
            self.current_gate().into_iter().flat_map(|gate| &gate.findings).map(|finding| (GATE, finding));
        let judged = self
            .judgements
            .iter()
            .flat_map(|(role, judged)| judged.findings.iter().map(|f| (role.as_str(), f)));
        let raised = gate.chain(judged).map(|(role, finding)| Raised::by(role, finding.clone()));
        self.faults.iter().cloned().chain(raised).collect()
    }

    pub fn is_sent_back(&self) -> bool {
        self.findings().iter().any(|raised| raised.finding.stops())
    }

    /// What the next build must fix. A build that was never committed has fixed nothing.
    pub fn open_findings(&self) -> Vec<Raised> {
        let mut open = if self.commit.is_none() { self.given.clone() } else { Vec::new() };
        open.retain(|raised| raised.role != GATE || self.build.is_none());
        for raised in self.findings() {
            if raised.finding.stops() && !open.contains(&raised) {
                open.push(raised);
            }
        }
        open
    }

    /// Forgets every judgement, for a tree that is no longer the one they were about.
    pub fn reopen(&mut self) {
        let build = self.build.take().map(|build| Build { blocked: None, ..build }).unwrap_or_default();
        *self = Self {
            number: self.number,
            given: std::mem::take(&mut self.given),
            build: Some(build),
            ..Self::default()
        };
    }

    /// `answer` is the verdict, or why there is none. What it judged is what last passed the gate.
    pub fn judge(&mut self, role: &str, answer: Result<&Verdict, &str>, criteria: &[Criterion]) {
        let GateReport { commit, tree, flags, .. } = self.current_gate().cloned().unwrap_or_default();
        let mut findings =
            answer.map_or_else(|why| vec![did_not_report(why)], |verdict| verdict.review.findings.clone());
        if let Ok(verdict) = answer
            && role == TESTER
        {
            findings.extend(criteria.iter().filter_map(|criterion| unmet(criterion, verdict)));
            findings.extend(
                flags.iter().filter(|flag| flag.accepted_because(verdict).is_none()).map(Flag::as_finding),
            );
        }
        self.judgements
            .insert(role.into(), Judgement { commit, tree, verdict: answer.ok().cloned(), findings });
    }
}

fn unmet(criterion: &Criterion, verdict: &Verdict) -> Option<Finding> {
    let reports: Vec<_> = verdict.criteria.iter().filter(|report| report.id == criterion.id).collect();
    let observed = match reports.iter().find(|report| !report.met) {
        Some(report) => format!("The tester found it not met. {}", report.evidence),
        None if reports.iter().any(|report| !report.evidence.trim().is_empty()) => return None,
        None => "The tester did not report it as met, with evidence.".into(),
    };
    let rule = format!("criterion {}: {}", criterion.id, criterion.text);
    let fix = "Make it hold, in a way that the tester can observe.";
    Some(Finding { severity: Severity::Major, ..Finding::blocker(&rule, "", &observed, fix) })
}
