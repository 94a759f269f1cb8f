//! Which tool wrote a story. One reader serves them all, and asks only where their meanings differ.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::id::{is_bmad, is_number};
use super::markdown::{after_label, after_words};
use crate::front_matter::FrontMatter;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    #[default]
    Foreman,
    Bmad,
    /// One of the stories in a file of BMAD epics.
    BmadEpic,
    BmadSpec,
    BacklogMd,
    SpecKit,
    Issue,
}

impl Style {
    /// The style of a file that is one story.
    pub fn of(front: &FrontMatter, heading: &str, body: &str, file: &Path) -> Self {
        let has_id = front.has("id");
        let is_named_by_backlog_md = || {
            let name = file.file_name().and_then(|name| name.to_str()?.split_once(" - "));
            name.is_some_and(|(id, _)| id.contains('-'))
        };
        let is_open_or_closed =
            |state: &str| ["open", "closed"].iter().any(|word| state.eq_ignore_ascii_case(word));
        if (front.has("number") && !has_id) || front.text("state").is_some_and(is_open_or_closed) {
            Self::Issue
        } else if bmad_heading(heading).is_some() {
            Self::Bmad
        } else if spec_heading(heading).is_some() || spec_folder(file).is_some_and(is_numbered) {
            Self::SpecKit
        } else if has_id
            && (front.has("dependencies")
                || front.has("createddate")
                || is_named_by_backlog_md()
                || body.contains("<!-- AC:BEGIN"))
        {
            Self::BacklogMd
        } else if !has_id && body.contains("## Tasks & Acceptance") {
            Self::BmadSpec
        } else {
            Self::Foreman
        }
    }
}

/// The id and the title in `Story 1.2: Title`.
pub fn bmad_heading(heading: &str) -> Option<(&str, &str)> {
    let rest = after_words(heading.trim_matches('*'), "story")?.trim_start();
    let (id, title) = rest.split_at(rest.find([':', ' ', '*']).unwrap_or(rest.len()));
    let id = id.trim_end_matches('.');
    is_bmad(id).then(|| (id, title.trim_start_matches([':', ' ', '*', '-', '–', '—'])))
}

/// The title in `Feature Specification: Title`.
pub fn spec_heading(heading: &str) -> Option<&str> {
    after_label(heading, &["feature specification"])
}

/// The name of the folder that a `spec.md` is in.
pub fn spec_folder(file: &Path) -> Option<&str> {
    file.file_name().filter(|name| name.eq_ignore_ascii_case("spec.md"))?;
    file.parent()?.file_name()?.to_str()
}

/// Whether a folder is named as spec-kit names a feature: `006-slugs`, or `20260918-143022-slugs`.
pub fn is_numbered(folder: &str) -> bool {
    folder.split_once('-').is_some_and(|(number, _)| is_number(number) && matches!(number.len(), 3 | 8))
}
