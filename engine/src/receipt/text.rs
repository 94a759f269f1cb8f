//! The receipt as people read it.

use std::fmt::{self, Display, Formatter};

use super::{Judged, Proven, Receipt, RuledFlag, Spending};
use crate::checks::CheckStatus;
use crate::pipeline::Outcome;
use crate::words::{count, duration, fenced, section, short};

impl Display for Receipt {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}: {}\n{}", self.story, self.title, self.outcome.name())?;
        if let Some(commit) = &self.commit {
            write!(f, " as {}", short(commit))?;
        }
        match &self.spending {
            Some(Spending { rounds, cost_usd, seconds, .. }) => {
                writeln!(
                    f,
                    ", {}, ${cost_usd:.2}, {}",
                    count(*rounds as usize, "round"),
                    duration(*seconds)
                )?;
            }
            None => writeln!(f, " (read from the commit, which holds only the receipt's core)")?,
        }
        self.note.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        section(f, "Criteria", &self.criteria)?;
        section(
            f,
            "Checks",
            self.checks.iter().map(|check| format!("{}: {}", check.status.word(), check.run)),
        )?;
        section(f, "Flags", &self.flags)?;
        section(
            f,
            "Sent back by the gate",
            self.gate_failures.iter().map(|failure| format!("{} {}", failure.round, failure.rule)),
        )?;
        section(f, "Verdicts", &self.verdicts)?;
        section(f, "Findings", &self.findings)?;
        section(
            f,
            "Disputed by the builder",
            self.disputes.iter().map(|dispute| format!("{}\n    {}", dispute.finding, dispute.reason)),
        )?;
        let stages = self.spending.iter().flat_map(|spending| &spending.stages).map(|stage| {
            let usage = &stage.usage;
            let tokens = format!("{} in, {} out", usage.tokens_in(), usage.output_tokens);
            let (models, time) = (usage.ran_on(), duration(usage.seconds));
            format!(
                "{} {:12} {models:20} {tokens:22} ${:<6.2} {time}",
                stage.round, stage.role, usage.cost_usd
            )
        });
        section(f, "Stages", stages)
    }
}

impl Receipt {
    /// For a pull request. Fenced, so that nothing in it can mention a person or close an issue. It ends
    /// with the trailers, which then survive a squash that takes its message from here.
    pub(crate) fn as_description(&self) -> String {
        const MOST_BYTES: usize = 30_000;
        let text = crate::output::plain(&Self { outcome: Outcome::Built, ..self.clone() }.to_string());
        let trailers = self.added_to("-");
        let trailers = trailers.split_once("\n\n").map_or("", |(_, trailers)| trailers);
        let trailers = Some(trailers)
            .filter(|all| all.len() <= MOST_BYTES)
            .or(trailers.lines().next())
            .unwrap_or_default();
        let receipt = fenced(&text[..text.floor_char_boundary(MOST_BYTES)]);
        format!(
            "{receipt}\n\n`foreman verify` runs the proofs again from these lines:\n\n{}\n",
            fenced(trailers)
        )
    }
}

impl Display for Proven {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "{}. {}\n    proof: {}",
            self.id,
            self.text,
            self.proof.as_deref().unwrap_or("none; by observation only")
        )?;
        let after =
            self.after.map(|status| if status == CheckStatus::Passed { "green after" } else { "red after" });
        let shown: Vec<_> =
            self.on_base.iter().map(ToString::to_string).chain(after.map(String::from)).collect();
        if !shown.is_empty() {
            write!(f, "\n    {}", shown.join("; "))?;
        }
        self.evidence
            .iter()
            .try_for_each(|evidence| write!(f, "\n    tester: {}", evidence.replace('\n', "\n    ")))
    }
}

impl Display for RuledFlag {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.accepted {
            Some(reason) => write!(f, "{}\n    accepted: {reason}", self.flag),
            None => write!(f, "{}\n    not accepted", self.flag),
        }
    }
}

impl Display for Judged {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let ruling = if self.approved { "approved" } else { "sent back" };
        write!(f, "{} {:12} {ruling:9} tree {}", self.round, self.role, short(&self.tree))?;
        let stopping = self.findings.iter().filter(|finding| finding.stops());
        stopping.into_iter().try_for_each(|finding| {
            write!(f, "\n    {}", finding.observed.lines().next().unwrap_or_default())
        })
    }
}
