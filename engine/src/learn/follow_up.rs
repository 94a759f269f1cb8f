//! The minor findings that a shipped story left, as a story of their own.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;

use serde_json::json;

use super::citation::objects_to_a_rule;
use super::lesson::one_line;
use super::{Report, Sighting, proposal};
use crate::decision::{self, Cause};
use crate::error::{IoContext, Result};
use crate::pipeline::{Raised, State};
use crate::story::{Backlog, slug};
use crate::words::{count, truncated};
use crate::work::Workshop;

/// Before a story's id, this names the decision, and the note that the story has been looked at.
const SUBJECT: &str = "follow-up:";
const ID_ENDING: &str = "-follow-up";
/// So that a first `learn` on a long history does not bury the owner.
const MOST_AT_ONCE: usize = 5;
const MOST_CRITERIA: usize = 20;

/// The latest stories first. A follow-up gets none of its own, or they would never end.
pub(super) fn propose(workshop: &Workshop, sightings: &[Sighting], report: &mut Report) -> Result<()> {
    let Workshop { project, store, .. } = workshop;
    let mut shipped: HashSet<_> = store.shipped_ids()?.iter().map(|id| id.to_lowercase()).collect();
    let with_minors =
        sightings.iter().rev().filter(|seen| !seen.raised.finding.stops()).map(|seen| &seen.story);
    for story in
        with_minors.filter(|story| shipped.remove(&story.to_lowercase()) && !story.contains(ID_ENDING))
    {
        let subject = format!("{SUBJECT}{story}");
        if report.follow_ups.len() == MOST_AT_ONCE {
            break;
        }
        if store.note::<bool>(&subject.to_lowercase())?.is_some() {
            continue;
        }
        let criteria = criteria(&State::load(store, story)?);
        store.atomically(|| {
            store.set_note(&subject.to_lowercase(), &true)?;
            if !criteria.is_empty() {
                let summary = format!(
                    "Write a follow-up story for the {} of {story}",
                    count(criteria.len(), "minor finding")
                );
                let hint = &format!("write it into {}, as a story to do", project.config.stories.dir);
                decision::ask(
                    project,
                    store,
                    &subject,
                    proposal::question(Cause::FollowUp, summary, criteria.join("\n"), hint),
                )?;
                report.follow_ups.push(subject);
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Each is a list item on one line, so that no finding can add a heading or a criterion.
fn criteria(state: &State) -> Vec<String> {
    let criterion = |raised: &Raised| {
        let fix = truncated(&raised.finding.fix, 300);
        let suggested = if fix.is_empty() { fix } else { format!(" (suggested: {fix})") };
        format!("- This is put right: {}{suggested}", one_line(raised))
    };
    let findings = state.findings();
    let minor =
        findings.iter().filter(|raised| !raised.finding.stops() && !objects_to_a_rule(&raised.finding));
    let distinct: indexmap::IndexSet<_> = minor.map(criterion).collect();
    distinct.into_iter().take(MOST_CRITERIA).collect()
}

/// `criteria` are those that the owner was shown.
pub(super) fn write_story(workshop: &Workshop, subject: &str, criteria: &str) -> Result<()> {
    let Workshop { project, store, .. } = workshop;
    let story = subject.strip_prefix(SUBJECT).unwrap_or(subject);
    let folder = project.stories_dir();
    let backlog = Backlog::in_folder(&project.root, &folder)?;
    let stem = format!("{}{ID_ENDING}", &story[..story.floor_char_boundary(80)]);
    let file_of = |id: &str| folder.join(format!("{}.md", slug(id)));
    let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    let id = ids.find(|id| !backlog.has(id) && file_of(id).symlink_metadata().is_err()).unwrap_or_default();

    let title = format!("Follow up on {}", truncated(&State::load(store, story)?.setup.story.title, 100));
    let text = format!(
        "---\nid: {}\ntitle: {}\nstatus: todo\n---\n\nThe review of {story} left these minor findings. \
         The code may have changed since, so confirm each first.\n\n## Done when\n\n{criteria}\n",
        json!(id),
        json!(title)
    );
    let path = file_of(&id);
    fs::create_dir_all(&folder)
        .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()))
        .while_trying("create", &path)
}
