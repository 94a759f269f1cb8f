//! The brief that starts or resumes a stage. Each is whole, so a fresh session can work from any of them.

use std::fmt::Display;
use std::path::Path;

use foreman_config::{RoleKind, TESTER};

use super::{Raised, State};
use crate::agent::answers::{Build, Plan};

/// More files than this tell a reader nothing that the diff does not.
const MOST_FILES_LISTED: usize = 200;

const SECURITY_PROMPT: &str = "Review this story's changes for security: the working tree against where the branch left \
the base, untracked files included. Grade each finding blocker, major or minor.";
const REVIEW_PROMPT: &str = "Review this story's changes against the plan and the project's rules.";

struct Brief<'a> {
    state: &'a State,
    text: String,
}

/// The fixed first line also keeps Claude Code from reading a brief as a slash command.
pub fn write(state: &State, role: &str, round: u32, worktree: &Path) -> String {
    let setup = &state.setup;
    let mut brief =
        Brief { state, text: format!("# Foreman brief: {}, {role}, round {round}\n", setup.story.id) };
    brief.paragraph(format_args!(
        "You are in the story's own worktree, {}, on the branch {}. Its base commit is {}.",
        worktree.display(),
        setup.branch,
        state.base
    ));
    match state.kind_of(role) {
        Some(RoleKind::Architect) => brief.for_architect(),
        Some(RoleKind::Builder) => brief.for_builder(role, round),
        _ => brief.for_judge(role),
    }
    brief.list("The owner's answers", &state.answers);
    brief.story();
    brief.paragraph(setup.closings.get(role).map_or("", |closing| closing.trim_end()));
    brief.text
}

/// The plan as it is saved for people to read.
pub fn plan_file(state: &State, plan: &Plan) -> String {
    let mut brief =
        Brief { state, text: format!("# Plan for {}, made on {}\n", state.setup.story.id, state.base) };
    brief.section("Blocked", plan.blocker.as_deref().filter(|_| !plan.buildable).unwrap_or_default());
    brief.plan();
    brief.story();
    brief.text
}

impl Brief<'_> {
    fn paragraph(&mut self, text: impl Display) {
        self.text += &format!("\n{text}\n");
    }

    /// Text that someone else wrote, fenced so that it cannot pass for a section of the brief.
    fn quote(&mut self, text: &str) {
        self.paragraph(crate::words::fenced(text));
    }

    fn section(&mut self, heading: &str, text: &str) {
        if !text.trim().is_empty() {
            self.paragraph(format_args!("## {heading}"));
            self.quote(text);
        }
    }

    fn list(&mut self, heading: &str, items: impl IntoIterator<Item = impl Display>) {
        let items: Vec<_> = items.into_iter().map(|item| format!("- {}", indented(item))).collect();
        if !items.is_empty() {
            self.paragraph(format_args!("## {heading}\n\n{}", items.join("\n")));
        }
    }

    fn files(&mut self, heading: &str, files: &[String]) {
        let more = (files.len() > MOST_FILES_LISTED)
            .then(|| format!("and {} more", files.len() - MOST_FILES_LISTED));
        self.list(heading, files.iter().take(MOST_FILES_LISTED).chain(&more));
    }

    fn for_architect(&mut self) {
        let state = self.state;
        let config = &state.setup.config;
        self.paragraph(format_args!(
            "Design this story. The project keeps its other stories in `{}`.",
            config.stories.dir
        ));
        if state.head != state.base {
            self.paragraph(
                "The branch holds work from an earlier attempt. `git diff` from the base commit shows it.",
            );
        }
        self.list("Your last plan cannot be used", state.objections.last().into_iter().flatten());
        self.list(
            "Builders",
            config.roles.builders.iter().map(|(name, builder)| format!("{name}: {}", builder.use_for)),
        );
        self.tampering();
    }

    fn for_builder(&mut self, role: &str, round: u32) {
        let state = self.state;
        let findings = state.open_findings();
        let task = if findings.is_empty() {
            "Build this story."
        } else {
            "The story was sent back. Fix the findings below."
        };
        self.paragraph(format_args!("{task} This is build {round} of at most {}.", state.build_cap()));
        if round > 1 || state.head != state.base || state.sessions.contains_key(role) {
            self.paragraph("The worktree holds the work so far. Go on from it; `git diff` from the base commit shows it.");
        }
        if state.setup.config.roles.builders.get(role).is_some_and(|builder| builder.full_checks) {
            self.paragraph("Before you hand over, run the full checks: the `checks` tool with `changed` and without `quick`.");
        } else {
            self.paragraph("Before you hand over, run the `checks` tool with `changed` and `quick`.");
        }
        self.paragraph(
            "Commands can write only to the worktree, the temp folder and tool caches. If the story needs another \
             folder, report it as `blocked`: the owner can add it to `guards.writeAlso`.",
        );
        if state.builds_on_red {
            self.paragraph(
                "A check fails on the base already. The owner wants it to pass once this story is built.",
            );
        }
        if state.protected_files_allowed {
            self.paragraph(
                "The owner sees to any file that Claude Code will not let you write. Build the rest.",
            );
        }
        self.list("Findings to fix", &findings);
        self.plan();
    }

    fn for_judge(&mut self, role: &str) {
        let state = self.state;
        let Some((round, earlier)) = state.rounds.split_last() else { return };
        self.paragraph(format_args!(
            "Judge the commit {head}, which is checked out. `git diff {} {head}` shows the whole change.",
            state.base,
            head = state.head
        ));
        self.files("Changed files", &round.files);
        self.plan();
        if let Some(gate) = round.current_gate() {
            self.list("What the gate ran on this commit", gate.results());
            if role == TESTER {
                self.list(
                    "Flags: each is a blocker unless you list it under `accepted`, with a reason",
                    &gate.flags,
                );
            }
        }
        let last_heard = earlier
            .iter()
            .rposition(|round| round.judgements.get(role).is_some_and(|judged| judged.verdict.is_some()));
        let since = last_heard.map_or(0, |position| position + 1);
        for round in &state.rounds[since..] {
            let heading = format!("What the builder says it did in round {}", round.number);
            self.section(&heading, &round.build.as_ref().map(account).unwrap_or_default());
        }
        if let Some(judged) = last_heard.and_then(|position| earlier[position].judgements.get(role)) {
            self.paragraph(format_args!(
                "## This is a repeat round\n\nYou last judged {commit}. `git diff {commit} {}` shows what has changed since.",
                state.head,
                commit = judged.commit
            ));
            let findings = judged.findings.iter().map(|finding| Raised::by(role, finding.clone()));
            self.list("Your earlier findings: rule on each", findings);
        }
        self.tampering();
        let own_prompt =
            state.setup.config.roles.reviewer(role).and_then(|reviewer| reviewer.prompt.as_deref());
        let usual_prompt = match role {
            TESTER => "Test this change, and report on every criterion by its number.",
            "security" => SECURITY_PROMPT,
            _ => REVIEW_PROMPT,
        };
        self.paragraph(format_args!("## Your task\n\n{}", own_prompt.unwrap_or(usual_prompt)));
    }

    fn plan(&mut self) {
        let Some(plan) = &self.state.plan else { return };
        self.section("Design", &plan.design);
        self.section("Test plan", &plan.test_plan);
        self.files("Files in the plan", &plan.files);
    }

    fn tampering(&mut self) {
        let heading = "This phase is being repeated, since these files were changed in it. Change none";
        self.files(heading, self.state.tampering.last().map_or(&[], Vec::as_slice));
    }

    fn story(&mut self) {
        let story = &self.state.setup.story;
        self.paragraph(format_args!("## Story {}: {}", story.id, story.title));
        if !story.text.is_empty() {
            self.quote(&story.text);
        }
        let lines = self.state.criteria().into_iter().map(|criterion| {
            let proof = criterion.proof.map(|proof| format!("\nProof: {proof}")).unwrap_or_default();
            format!("{}. {}", criterion.id, indented(criterion.text + &proof))
        });
        match lines.collect::<Vec<_>>() {
            lines if lines.is_empty() => self.paragraph("The story has no criteria of its own."),
            lines => self.paragraph(format_args!("Done when:\n\n{}", lines.join("\n"))),
        }
    }
}

/// Four spaces keep any later line from being read as a heading.
fn indented(item: impl Display) -> String {
    item.to_string().replace("\n    ", "\n").replace('\n', "\n    ")
}

fn account(build: &Build) -> String {
    let commands = build
        .commands
        .iter()
        .map(|ran| format!("Ran `{}`: {}", ran.run, if ran.passed { "passed" } else { "failed" }));
    let disputes =
        build.disputes.iter().map(|dispute| format!("Disputes \"{}\": {}", dispute.finding, dispute.reason));
    [build.summary.clone()].into_iter().chain(commands).chain(disputes).collect::<Vec<_>>().join("\n")
}
