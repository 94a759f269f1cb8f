//! Writing a lesson where briefs find it, and taking it out again. Either can be repeated.

use std::fs;
use std::path::{Path, PathBuf};

use foreman_config::paths::TRAITS_DIR;
use foreman_config::text::{line_end, read_optional};
use foreman_config::{Project, learned_entries, tag_number};

use super::{Form, Lesson, Status};
use crate::error::Result;
use crate::{files, traits};

/// Where a lesson goes once it has this status. An approved trait becomes the project's own.
pub(super) fn file_for(project: &Project, form: &Form, status: Status) -> Option<PathBuf> {
    let file = match form {
        Form::Trait { role } if status == Status::Approved => {
            Path::new(TRAITS_DIR).join(format!("{role}.md"))
        }
        Form::Trait { role } => project.learned_traits_dir().join(format!("{role}.md")),
        Form::Skill { name } => project.learned_skills_dir().join(format!("{name}.md")),
        Form::Nothing => return None,
    };
    Some(file.strip_prefix(&project.root).unwrap_or(&file).into())
}

/// Writes it to its `file`.
pub(super) fn put(project: &Project, lesson: &Lesson) -> Result<()> {
    let Lesson { id, text, file: Some(file), .. } = lesson else { return Ok(()) };
    let path = project.root.join(file);
    match &lesson.form {
        Form::Trait { role } if lesson.status == Status::Approved => {
            let is_there = read_optional(&path)?.is_some_and(|old| old.lines().any(|line| line == text));
            if is_there { Ok(()) } else { traits::add(&project.root, role, text).map(drop) }
        }
        Form::Trait { .. } => edit_entries(&path, id, Some(format!("[{id}] {text}"))),
        Form::Skill { name } => {
            let rank = "Learned by Foreman. CLAUDE.md and the project's traits win over it.";
            files::write(&path, format!("# [{id}] {name}\n\n{rank}\n\n{text}\n"))
        }
        Form::Nothing => Ok(()),
    }
}

/// Returns false for a trait of the project's that is no longer there as it was written.
pub(super) fn take_out(project: &Project, lesson: &Lesson) -> Result<bool> {
    let Some(path) = lesson.file.as_ref().map(|file| project.root.join(file)) else { return Ok(true) };
    match &lesson.form {
        Form::Trait { .. } if lesson.status == Status::Approved => {
            remove_paragraph(project, &path, &lesson.text)
        }
        Form::Trait { .. } => edit_entries(&path, &lesson.id, None).map(|()| true),
        Form::Skill { .. } | Form::Nothing => files::remove(&path).map(|()| true),
    }
}

/// The highest `[L-n]` in the learned files, which the user may have written or copied in.
pub(super) fn highest_tag(project: &Project) -> u64 {
    let folders = [project.learned_traits_dir(), project.learned_skills_dir()];
    let files = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let texts = files.filter_map(|file| read_optional(&file.path()).ok()?);
    texts.filter_map(|text| text.lines().filter_map(tag_number).max()).max().unwrap_or(0)
}

fn edit_entries(path: &Path, id: &str, new: Option<String>) -> Result<()> {
    let number = tag_number(&format!("[{id}]"));
    let others = learned_entries(&read_optional(path)?.unwrap_or_default()).into_iter();
    let entries: Vec<_> =
        others.filter(|entry| entry.number != number).map(|entry| entry.text).chain(new).collect();
    if entries.is_empty() { files::remove(path) } else { files::write(path, entries.join("\n\n") + "\n") }
}

fn remove_paragraph(project: &Project, path: &Path, text: &str) -> Result<bool> {
    let _turn = files::Lock::wait_for(&project.root)?;
    let (mut was_there, mut is_empty) = (false, false);
    files::edit_text(path, |old| {
        let mut lines: Vec<_> = old.split_inclusive(line_end(old)).collect();
        if let Some(at) = lines.iter().rposition(|line| line.trim() == text) {
            lines.remove(at);
            // The blank line that set it apart goes with it.
            let blank = at.saturating_sub(1);
            if lines.get(blank).is_some_and(|line| line.trim().is_empty()) {
                lines.remove(blank);
            }
            (was_there, is_empty) = (true, lines.is_empty());
        }
        Ok(lines.concat())
    })?;
    if is_empty && !path.is_symlink() {
        files::remove(path)?;
    }
    Ok(was_there)
}
