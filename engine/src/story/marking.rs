//! Writing a story's status in its file's own spelling, with every other byte as it was.

use std::convert::Infallible;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foreman_config::text::{line_end, rewrite};

use super::parse::{Parsed, Place, stories_in};
use super::sprint::Sprint;
use super::{Status, Story, Style, id};
use crate::front_matter::{self, Slot};
use crate::words::{NO_BREAK_SPACE, with_plain_spaces};

impl Story {
    /// The files that hold its status, from the project's root. Other stories may share them.
    pub fn status_files(&self) -> Vec<PathBuf> {
        let own = self.file.iter().filter(|_| !self.source.is_only_in_sprint);
        own.chain(&self.source.sprint_file).cloned().collect()
    }

    /// What one of its [`Self::status_files`] says, if that holds these bytes.
    pub fn status_in(&self, file: &Path, bytes: &[u8]) -> Option<Status> {
        let text = plain(&decoded(bytes)?);
        if self.source.sprint_file.as_deref() == Some(file) {
            return Sprint::parse(text).word_for(&self.id)?.parse().ok();
        }
        Some(self.within(&text, file)?.story.status)
    }

    /// The bytes of one of its [`Self::status_files`], with the story done or todo. They come back
    /// unchanged if they say so already, or if the status cannot be written there.
    pub fn marked(&self, file: &Path, bytes: &[u8], status: Status) -> Vec<u8> {
        if self.status_in(file, bytes) == Some(status) {
            return bytes.into();
        }
        let marked = rewrite(bytes, |text| {
            let (range, new) = self.edit(file, &plain(text), status).ok_or(())?;
            let (start, end) = (offset_in(text, range.start), offset_in(text, range.end));
            Ok::<_, ()>([&text[..start], &new.replace('\n', line_end(text)), &text[end..]].concat())
        });
        let reads_back = |marked: &Vec<u8>| self.status_in(file, marked) == Some(status);
        marked.ok().filter(|marked| decoded(bytes).is_some() && reads_back(marked)).unwrap_or(bytes.into())
    }

    pub(super) fn within(&self, text: &str, file: &Path) -> Option<Parsed> {
        if self.file.as_deref() != Some(file) {
            return None;
        }
        let key = id::key(&self.id);
        stories_in(text, file).into_iter().flatten().find(|parsed| id::key(&parsed.story.id) == key)
    }

    /// The part of the text to replace, and what with.
    fn edit(&self, file: &Path, text: &str, status: Status) -> Option<(Range<usize>, String)> {
        let over = |old: Range<usize>, word: &str| Some((old.clone(), in_case_of(&text[old], word)));
        if self.source.sprint_file.as_deref() == Some(file) {
            // BMAD calls a story ready once it has a file of its own.
            let is_in_backlog = status == Status::Todo && self.source.style == Style::BmadEpic;
            let word = if is_in_backlog { "backlog" } else { word_for(status, Style::Bmad) };
            return over(Sprint::parse(text.into()).place_of(&self.id)?, word);
        }
        let Parsed { story, place, .. } = self.within(text, file)?;
        let word = word_for(status, story.source.style);
        match place {
            Place::Body { word: old, has_heading: true } if word == "ready-for-dev" => over(old, "approved"),
            Place::Body { word: old, .. } => over(old, word),
            Place::BelowHeading { heading_end: at } => {
                let gap = if text[at..].starts_with("\n\n") { "" } else { "\n" };
                Some((at..at, format!("\n\nStatus: {word}{gap}")))
            }
            Place::Front { key } => match front_matter::slot(text, key)? {
                Slot::Value(old) => over(old, word),
                Slot::Empty(old) => Some((old, format!(" {word}"))),
                Slot::NoKey { at, indent } => Some((at..at, format!("{indent}{key}: {word}\n"))),
                Slot::NoFrontMatter => Some((0..0, format!("---\n{key}: {word}\n---\n"))),
            },
        }
    }
}

fn word_for(status: Status, style: Style) -> &'static str {
    match (status, style) {
        (Status::Done, Style::Issue) => "closed",
        (Status::Todo, Style::Issue) => "open",
        (Status::Todo, Style::BacklogMd) => "to do",
        (Status::Todo, Style::SpecKit) => "draft",
        (Status::Todo, Style::Bmad | Style::BmadEpic | Style::BmadSpec) => "ready-for-dev",
        _ => status.name(),
    }
}

fn in_case_of(old: &str, word: &str) -> String {
    if !old.starts_with(char::is_uppercase) {
        word.into()
    } else if old.contains(char::is_lowercase) {
        word.split_inclusive(' ').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
    } else {
        word.to_uppercase()
    }
}

/// The file's text, if writing that out again gives the same bytes.
fn decoded(bytes: &[u8]) -> Option<String> {
    let mut decoded = String::new();
    let Ok(same) = rewrite(bytes, |text| {
        decoded = text.into();
        Ok::<_, Infallible>(decoded.clone())
    });
    (same == bytes).then_some(decoded)
}

/// The text as the reader sees it.
fn plain(text: &str) -> String {
    with_plain_spaces(text).replace("\r\n", "\n").replace('\r', "\n")
}

/// Where in `text` an offset into [`plain`] of it is. Each replacement there saved one byte.
fn offset_in(text: &str, plain_offset: usize) -> usize {
    let mut shortened: Vec<_> =
        text.match_indices("\r\n").chain(text.match_indices(NO_BREAK_SPACE)).collect();
    shortened.sort_unstable();
    shortened.into_iter().fold(plain_offset, |offset, (at, _)| offset + usize::from(at < offset))
}
