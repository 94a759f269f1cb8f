//! The report for a terminal.

use std::fmt::{self, Display, Formatter};

use jiff::tz::TimeZone;

use super::{ModelUse, MorningReport, Reported, Spent, Tally};
use crate::learn::Lesson;
use crate::words::{count, duration, short, truncated};

const MOST_LISTED: usize = 20;
const NAME_WIDTH: usize = 24;

impl Display for MorningReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let since = self.window.since.to_zoned_datetime(TimeZone::system());
        writeln!(f, "Report on {}, from {}", self.window.covers, since.strftime("%a %-d %b %Y %H:%M"))?;
        let waiting = self.waiting.iter().map(|open| {
            format!("{} ({}): {}", open.id, open.story.trim_matches(['(', ')']), open.question.summary)
        });
        section(f, "Waiting on you (see `foreman decide list`)", waiting)?;
        section(f, "Shipped, but worth a look", &self.worth_a_look)?;
        section(f, "Shipped and proven", &self.proven)?;
        section(f, "Not shipped", &self.unfinished)?;
        let lesson = |lesson: &Lesson| {
            format!("{} {}: {}", lesson.id, lesson.status.name(), truncated(&lesson.text, 200))
        };
        section(f, "Learned or retired (see `foreman learn list`)", self.learned.iter().map(lesson))?;

        let mut stories: Vec<_> =
            self.worth_a_look.iter().chain(&self.proven).chain(&self.unfinished).collect();
        if stories.is_empty() {
            return writeln!(f, "\nNo story was worked on in this time. Look further back with --since 7d.");
        }
        stories.sort_by(|a, b| b.spent.cost_usd.total_cmp(&a.spent.cost_usd));
        let rounds: u32 = stories.iter().map(|story| story.rounds).sum();
        let by_story = stories.iter().map(|story| spending(&story.story, story.rounds, &story.spent));
        section(f, &header("By story"), by_story)?;
        writeln!(f, "  {}", spending("total", rounds, &self.total))?;
        section(
            f,
            &header("By role"),
            self.roles.iter().map(|role| spending(&role.role, role.rounds, &role.spent)),
        )?;
        section(f, "Models", &self.models)?;
        section(f, "Commonest findings", &self.findings)?;
        section(f, "Commonest denials", &self.denials)
    }
}

fn section(f: &mut Formatter, heading: &str, items: impl IntoIterator<Item = impl Display>) -> fmt::Result {
    let mut items = items.into_iter();
    let listed: Vec<_> = items.by_ref().take(MOST_LISTED).collect();
    crate::words::section(f, heading, listed)?;
    match items.count() {
        0 => Ok(()),
        more => writeln!(f, "  and {more} more, which --json lists"),
    }
}

fn header(name: &str) -> String {
    format!(
        "{name:NAME_WIDTH$}  {}",
        columns(["rounds", "tokens in", "out", "time", "cost"].map(String::from))
    )
}

fn spending(name: &str, rounds: impl ToString, spent: &Spent) -> String {
    let Spent { cost_usd, tokens_in, tokens_out, seconds } = *spent;
    let figures = [
        rounds.to_string(),
        tokens_in.to_string(),
        tokens_out.to_string(),
        duration(seconds),
        format!("${cost_usd:.2}"),
    ];
    format!("{:NAME_WIDTH$}{}", truncated(name, NAME_WIDTH), columns(figures))
}

fn columns([rounds, tokens_in, tokens_out, time, cost]: [String; 5]) -> String {
    format!("{rounds:>7} {tokens_in:>11} {tokens_out:>9} {time:>9} {cost:>9}")
}

impl Display for Reported {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let commit =
            self.commit.as_deref().map(|commit| format!(" as {}", short(commit))).unwrap_or_default();
        write!(f, "{}: {} ({}{commit})", self.story, self.title, self.standing)?;
        self.concerns
            .iter()
            .try_for_each(|concern| write!(f, "\n  {}: {}", concern.kind, truncated(&concern.text, 300)))
    }
}

impl Display for ModelUse {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:12} {}, {}", self.role, self.ran_on, count(self.stages, "stage"))?;
        self.ran_on.mismatch.iter().try_for_each(|mismatch| write!(f, ". {mismatch}"))
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let stories = if self.stories == 1 { "story" } else { "stories" };
        write!(f, "{} in {} {stories}: {}", count(self.count, "time"), self.stories, self.what)
    }
}
