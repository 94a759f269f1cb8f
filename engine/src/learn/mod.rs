//! Learning: findings that recur across stories become rules for the next ones.
//!
//! Code finds what recurs, one model call words it, and code checks and writes the result.

mod citation;
mod follow_up;
mod group;
mod lesson;
mod proposal;
mod recurring;
mod report;
mod shelf;
mod standing;
mod teacher;
mod terms;
#[cfg(test)]
mod tests;
mod wording;

use crate::error::{Error, Result};
use crate::files::Lock;
use crate::work::Workshop;

pub use lesson::{Form, Lesson, Sighting, Status};
pub(crate) use proposal::carry_out;
pub use report::Report;

/// Retires what findings call wrong, proposes follow-up stories, and words what recurs.
pub async fn learn(workshop: &Workshop) -> Result<Report> {
    let _turn = take_turn(workshop)?;
    let sightings = workshop.store.sightings()?;
    let mut report = Report::default();
    follow_up::propose(workshop, &sightings, &mut report)?;
    revise_rules(workshop, &sightings, report).await
}

/// For the end of a run. It does nothing unless `learning.auto` is on, and proposes no follow-up.
pub async fn after_run(workshop: &Workshop) -> Result<Report> {
    if !workshop.project.config.learning.auto {
        return Ok(Report::default());
    }
    match take_turn(workshop) {
        Ok(_turn) => revise_rules(workshop, &workshop.store.sightings()?, Report::default()).await,
        Err(Error::Busy(_)) => Ok(Report::default()),
        Err(error) => Err(error),
    }
}

async fn revise_rules(workshop: &Workshop, sightings: &[Sighting], mut report: Report) -> Result<Report> {
    standing::retire(workshop, sightings, &mut report)?;
    standing::place_worded(workshop, &mut report)?;
    let patterns = recurring::patterns(sightings, &workshop.store.lessons()?);
    teacher::word(workshop, &patterns, &mut report).await?;
    standing::place_worded(workshop, &mut report)?;
    Ok(report)
}

/// Takes a rule out of the briefs, whether it was approved or learned unasked.
pub fn undo(workshop: &Workshop, id: &str) -> Result<Report> {
    refuse_agents(workshop)?;
    standing::undo(workshop, id.trim().trim_matches(['[', ']']))
}

fn take_turn(workshop: &Workshop) -> Result<Lock> {
    refuse_agents(workshop)?;
    Lock::try_take(&workshop.project.state_dir.join("locks/learn"))?
        .ok_or_else(|| Error::Busy("another Foreman is learning in this project; wait for it to end".into()))
}

fn refuse_agents(workshop: &Workshop) -> Result<()> {
    if workshop.is_read_only {
        return Err(Error::Usage("only the owner changes what Foreman has learned".into()));
    }
    Ok(())
}
