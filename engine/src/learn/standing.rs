//! How a lesson is proposed, comes into force, and leaves it.
//!
//! Its file is changed before its record, so a crash between the two is mended by doing it again.

use foreman_config::{Project, Role};
use jiff::Timestamp;

use super::citation::{calls_wrong, cites_a_rule};
use super::{Form, Lesson, Report, Sighting, Status, proposal, shelf};
use crate::decision::{self, Cause, Question};
use crate::error::{Error, Result};
use crate::work::Workshop;

/// Puts each newly worded lesson in force, or to the owner.
pub(super) fn place_worded(workshop: &Workshop, report: &mut Report) -> Result<()> {
    let Workshop { project, store, .. } = workshop;
    for mut lesson in store.lessons()?.into_iter().filter(|lesson| lesson.status == Status::Worded) {
        store.atomically(|| {
            if lesson.form == Form::Nothing {
                record(workshop, &mut lesson, Status::Dropped)
            } else if project.config.learning.auto && !lesson.follows_rejection {
                enact(workshop, &mut lesson, Status::Learned)
            } else {
                record(workshop, &mut lesson, Status::Proposed)?;
                decision::ask(project, store, &lesson.id, question(&lesson))
            }
        })?;
        if lesson.status == Status::Learned {
            report.warnings.extend(reasons_to_miss_a_brief(project, &lesson)?);
        }
        report.lessons.push(lesson);
    }
    Ok(())
}

fn question(lesson: &Lesson) -> Question {
    let hint = match &lesson.form {
        Form::Trait { .. } => "add it to the project's traits, as `foreman traits add` does",
        _ => "list it in every brief, among the learned skills",
    };
    let evidence: String = lesson.evidence.iter().map(|sighting| format!("\n- {sighting}")).collect();
    let explanation = format!("{}\n\nIt comes from these findings:{evidence}", lesson.text);
    let summary = format!("Learn {}: {}", lesson.what(), crate::words::truncated(&lesson.text, 120));
    proposal::question(Cause::Lesson, summary, explanation, hint)
}

fn reasons_to_miss_a_brief(project: &Project, lesson: &Lesson) -> Result<Vec<String>> {
    Ok(match &lesson.form {
        _ if !project.config.learning.apply => {
            vec![format!("learning.apply is false, so no brief will carry {}", lesson.id)]
        }
        Form::Trait { role } => {
            project.traits(project.config.roles.get(role).unwrap_or(Role::EVERY))?.warnings
        }
        _ => Vec::new(),
    })
}

pub(super) fn settle(workshop: &Workshop, id: &str, is_approved: bool) -> Result<()> {
    let lesson = &mut find(workshop, id)?;
    if is_approved {
        enact(workshop, lesson, Status::Approved)
    } else {
        record(workshop, lesson, Status::Declined)
    }
}

fn enact(workshop: &Workshop, lesson: &mut Lesson, status: Status) -> Result<()> {
    (lesson.status, lesson.file) = (status, shelf::file_for(&workshop.project, &lesson.form, status));
    shelf::put(&workshop.project, lesson)?;
    record(workshop, lesson, status)
}

pub(super) fn retire(workshop: &Workshop, sightings: &[Sighting], report: &mut Report) -> Result<()> {
    let citing: Vec<_> = sightings.iter().filter(|seen| cites_a_rule(&seen.raised.finding)).collect();
    workshop.store.atomically(|| {
        for mut lesson in workshop.store.lessons()?.into_iter().filter(Lesson::is_tagged) {
            let objects =
                |seen: &&Sighting| seen.at >= lesson.since && calls_wrong(&seen.raised.finding, &lesson.id);
            lesson.objections = citing.iter().copied().filter(objects).cloned().collect();
            if !lesson.objections.is_empty() {
                withdraw(workshop, lesson, Status::Retired, report)?;
            }
        }
        Ok(())
    })
}

pub(super) fn undo(workshop: &Workshop, id: &str) -> Result<Report> {
    let mut report = Report::default();
    workshop.store.atomically(|| match find(workshop, id)? {
        lesson if lesson.status.is_in_force() => withdraw(workshop, lesson, Status::Undone, &mut report),
        Lesson { id, status: Status::Proposed, .. } => Err(Error::Usage(format!(
            "{id} is only proposed; refuse it with `foreman decide answer {id} decline`"
        ))),
        Lesson { id, status, .. } => {
            Err(Error::Usage(format!("{id} is not in force: it is {}", status.name())))
        }
    })?;
    Ok(report)
}

fn withdraw(workshop: &Workshop, mut lesson: Lesson, status: Status, report: &mut Report) -> Result<()> {
    let was_there = shelf::take_out(&workshop.project, &lesson)?;
    if let Some(file) = lesson.file.take().filter(|_| !was_there) {
        let (id, file) = (&lesson.id, file.display());
        report.warnings.push(format!(
            "{file} no longer has {id} as it was written; if you reworded it, delete it there"
        ));
    }
    record(workshop, &mut lesson, status)?;
    report.lessons.push(lesson);
    Ok(())
}

fn record(workshop: &Workshop, lesson: &mut Lesson, status: Status) -> Result<()> {
    (lesson.status, lesson.since) = (status, Timestamp::now());
    workshop.store.save_lesson(lesson)
}

fn find(workshop: &Workshop, id: &str) -> Result<Lesson> {
    let unknown =
        || Error::Usage(format!("Foreman has learned no `{id}`; `foreman learn list` shows the ids"));
    workshop.store.lesson(id)?.ok_or_else(unknown)
}
