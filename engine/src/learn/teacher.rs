//! The one model call, under its daily cap, and the lessons that come of it.

use jiff::civil::Date;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::recurring::Pattern;
use super::wording::{self, Answer};
use super::{Form, Lesson, Report, Status, shelf};
use crate::agent::answers::schema;
use crate::agent::{Claude, OneOff};
use crate::error::{Error, Result};
use crate::story::Backlog;
use crate::work::Workshop;

const PATTERNS_PER_CALL: usize = 5;
const CALLS_NOTE: &str = "learning calls";

#[derive(Serialize, Deserialize)]
struct Calls {
    day: Date,
    made: u32,
}

/// Saves a lesson for each pattern that the model words well. The others are asked about again next time.
pub(super) async fn word(workshop: &Workshop, patterns: &[Pattern], report: &mut Report) -> Result<()> {
    let Workshop { project, store, .. } = workshop;
    report.deferred = patterns.len();
    if patterns.is_empty() {
        return Ok(());
    }
    let patterns = &patterns[..patterns.len().min(PATTERNS_PER_CALL)];
    let backlog = Backlog::in_folder(&project.root, &project.stories_dir())?;
    let Some(answer) = ask(workshop, patterns, report).await? else { return Ok(()) };
    for (pattern, number) in patterns.iter().zip(1..) {
        let draft = answer.lessons.iter().find(|draft| draft.group == number);
        match draft.ok_or("it gave none".into()).and_then(|draft| draft.checked(&project.config)) {
            Ok((form, text)) => {
                let lesson = new_lesson(workshop, &backlog, pattern, form, text)?;
                store.save_lesson(&lesson)?;
                report.deferred -= 1;
            }
            Err(why) => {
                let example = pattern.evidence.last().map(ToString::to_string).unwrap_or_default();
                report.warnings.push(format!("the model's rule was refused, as {why}. It was for {example}"));
            }
        }
    }
    Ok(())
}

/// `None` once the day's calls are used up.
async fn ask(workshop: &Workshop, patterns: &[Pattern], report: &mut Report) -> Result<Option<Answer>> {
    let Workshop { project, store, cancel, .. } = workshop;
    let (learning, day) = (&project.config.learning, ZonedDateTime::now().date());
    let made =
        store.note::<Calls>(CALLS_NOTE)?.filter(|calls| calls.day == day).map_or(0, |calls| calls.made);
    let cap = learning.calls_per_day.0;
    if made >= cap {
        report.warnings.push(format!(
            "today's cap on model calls, {cap}, is reached; wait, or raise learning.callsPerDay"
        ));
        return Ok(None);
    }
    let user = crate::user_dirs()?;
    let claude = Claude::find(&user, &project.root)?;
    claude.sign_in(&project.root).await?;
    // Counted first, since a call that fails or is killed may have cost as much.
    store.set_note(CALLS_NOTE, &Calls { day, made: made + 1 })?;
    let call = OneOff {
        system_prompt: wording::SYSTEM_PROMPT,
        brief: &wording::brief(&project.config, patterns, &store.lessons()?),
        schema: &schema::<Answer>(),
        model: &learning.model,
        budget_usd: learning.call_usd.map(|usd| usd.0),
        limit: learning.minutes.duration(),
        limit_keys: ("learning.callUsd", "learning.minutes"),
    };
    let (answer, cost_usd) = call.ask(&claude, &user, &project.root, cancel).await?;
    report.cost_usd = cost_usd;
    serde_json::from_value(answer)
        .map(Some)
        .map_err(|error| Error::Failed(format!("the model's answer has the wrong shape: {error}; try again")))
}

fn new_lesson(
    workshop: &Workshop,
    backlog: &Backlog,
    pattern: &Pattern,
    mut form: Form,
    text: String,
) -> Result<Lesson> {
    let Workshop { project, store, .. } = workshop;
    let lessons = store.lessons()?;
    let numbers = lessons.iter().filter_map(|lesson| lesson.id.strip_prefix("L-")?.parse().ok());
    let highest = numbers.chain([shelf::highest_tag(project)]).max().unwrap_or(0);
    // The id is also the subject of a decision, which must not be taken for a story.
    let id = (1..)
        .map(|step| format!("L-{}", highest.saturating_add(step)))
        .find(|id| !backlog.has(id))
        .unwrap_or_default();

    let is_taken = lessons.iter().any(|lesson| lesson.form == form)
        || shelf::file_for(project, &form, Status::Learned)
            .is_some_and(|file| project.root.join(file).exists());
    if is_taken && let Form::Skill { name } = &mut form {
        *name = format!("{name}.{}", id.to_lowercase());
    }
    Ok(Lesson {
        id,
        status: Status::Worded,
        since: Timestamp::now(),
        form,
        text,
        file: None,
        evidence: pattern.evidence.clone(),
        objections: Vec::new(),
        follows_rejection: pattern.follows_rejection,
    })
}
