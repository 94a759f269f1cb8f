//! From one file's text to its stories.

use std::ops::Range;
use std::path::Path;

use pulldown_cmark::HeadingLevel;

use super::id::is_number;
use super::markdown::{self, Block, range_in};
use super::style::{bmad_heading, spec_folder, spec_heading};
use super::{Source, Status, Story, Style, Unreadable, criteria, mentions, one_line, status_line};
use crate::front_matter::{DEPENDENCY_KEYS, FrontMatter, plain_key};
use crate::words::with_plain_spaces;

pub struct Parsed {
    pub story: Story,
    pub place: Place,
    /// Whether a status is written at `place`, rather than assumed.
    pub has_status: bool,
}

/// Where in its file a story's status is, or would go.
pub enum Place {
    Front { key: &'static str },
    Body { word: Range<usize>, has_heading: bool },
    BelowHeading { heading_end: usize },
}

/// The part of a file that is one story.
struct Part<'a> {
    file: &'a Path,
    file_text: &'a str,
    front: &'a FrontMatter,
    text: &'a str,
    blocks: &'a [Block<'a>],
    heading: &'a str,
    style: Style,
}

/// There is always at least one.
pub fn stories_in(file_text: &str, file: &Path) -> Vec<Result<Parsed, Unreadable>> {
    let file_text = &*with_plain_spaces(file_text);
    let (front, text) = match FrontMatter::read(file_text) {
        Ok(_) if file_text.trim().is_empty() => {
            return vec![
                Err(format!("{}: it is empty; write the story or remove it", file.display()).into()),
            ];
        }
        Ok(read) => read,
        Err(cause) => return vec![Err(format!("{}: {cause}", file.display()).into())],
    };
    let blocks = markdown::blocks(text);
    let heading = title_heading(&blocks);
    let style = Style::of(&front, heading, text, file);
    let whole = Part { file, file_text, front: &front, text, blocks: &blocks, heading, style };
    if !whole.is_epics() {
        return vec![whole.parse()];
    }
    let front = &FrontMatter::default();
    let sections = (0..blocks.len()).filter(|start| starts_story(&blocks[*start])).map(|start| {
        let (first, rest) = (&blocks[start], &blocks[start + 1..]);
        let ends = |block: &Block| block.level().is_some() && block.level() <= first.level();
        let length = rest.iter().take_while(|block| !ends(block) && !starts_story(block)).count();
        let end = rest.get(length).map_or(text.len(), |next| range_in(text, next.source).start);
        let text = &text[range_in(text, first.source).start..end];
        let blocks = &blocks[start..=start + length];
        Part { front, text, blocks, heading: first.text(), style: Style::BmadEpic, ..whole }.parse()
    });
    sections.collect()
}

fn starts_story(block: &Block) -> bool {
    block.level().is_some() && bmad_heading(block.text()).is_some()
}

fn title_heading<'a>(blocks: &[Block<'a>]) -> &'a str {
    let first = blocks.first().filter(|block| starts_story(block));
    let is_title = |block: &&Block| {
        block.level() == Some(HeadingLevel::H1) && status_line::after_status(block.text()).is_none()
    };
    first.or_else(|| blocks.iter().find(is_title)).map_or("", Block::text)
}

impl Part<'_> {
    /// Whether the file is a list of stories, rather than one story that mentions others.
    fn is_epics(&self) -> bool {
        let mut levels = self.blocks.iter().filter(|block| starts_story(block)).map(Block::level);
        let Some(first) = levels.next() else { return false };
        let is_named_so = self.stem().to_lowercase().contains("epic");
        match self.style {
            _ if self.front.has("id") => false,
            Style::Bmad => levels.any(|level| level <= first),
            Style::Foreman => is_named_so || !self.front.has("status"),
            _ => false,
        }
    }

    fn stem(&self) -> &str {
        self.file.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    fn parse(&self) -> Result<Parsed, Unreadable> {
        let id = self.id();
        self.story(id.clone()).map_err(|cause| {
            let section = if self.style == Style::BmadEpic { format!(", story {id}") } else { String::new() };
            Unreadable { problem: format!("{}{section}: {cause}", self.file.display()), id: Some(id) }
        })
    }

    fn story(&self, id: String) -> Result<Parsed, String> {
        if !id.contains(char::is_alphanumeric) || id.len() > 100 {
            return Err(format!("its id `{id}` cannot name a branch; use a short one such as S-1"));
        }
        let order = self.front.text("order").map(|order| {
            let number = order.parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| format!("its order `{order}` is not a number"))
        });
        let (written, place) = self.written_status();
        let mut depends_on: Vec<_> =
            DEPENDENCY_KEYS.iter().filter_map(|key| self.front.list(key)).flatten().collect();
        depends_on.extend(mentions::dependencies(self.blocks, self.style));
        let story = Story {
            title: self.title().unwrap_or_else(|| id.clone()),
            status: self.status(&id, written)?,
            depends_on,
            order: order.transpose()?,
            criteria: self.criteria(),
            file: Some(self.file.into()),
            text: self.text.trim_start_matches('\n').trim_end().into(),
            blocker: ["blocker", "blockedby", "blocked"]
                .iter()
                .find_map(|key| self.front.joined(key))
                .filter(|blocker| {
                    !["", "no", "none", "nothing", "false", "na"]
                        .contains(&&*crate::front_matter::plain_key(blocker))
                }),
            source: Source { style: self.style, ..Source::default() },
            id,
        };
        Ok(Parsed { story, place, has_status: written.is_some() })
    }

    fn id(&self) -> String {
        let (id, number) = (self.front.text("id"), self.front.text("number"));
        let id = match self.style {
            // An export's `id` is GitHub's own, which nobody refers to.
            Style::Issue => number.or(id),
            Style::Bmad | Style::BmadEpic => id.or(bmad_heading(self.heading).map(|(id, _)| id)),
            Style::SpecKit => id.or(spec_folder(self.file)),
            _ => id,
        };
        one_line(id.unwrap_or_else(|| self.stem()).trim_start_matches('#'))
    }

    fn title(&self) -> Option<String> {
        let heading = || {
            let bmad = bmad_heading(self.heading).map(|(_, title)| title);
            bmad.or(spec_heading(self.heading)).unwrap_or(self.heading)
        };
        let title = self.front.text("title").unwrap_or_else(heading);
        let kind = title.strip_prefix('[').and_then(|title| title.split_once("]:"));
        let title = kind.filter(|_| self.style == Style::Issue).map_or(title, |(_kind, title)| title);
        Some(one_line(title)).filter(|title| !title.is_empty())
    }

    fn written_status(&self) -> (Option<&str>, Place) {
        let key = if self.style == Style::Issue && self.front.has("state") { "state" } else { "status" };
        if let Some(written) = self.front.text(key) {
            return (Some(written), Place::Front { key });
        }
        match status_line::find(self.blocks, self.front.is_empty()) {
            Some(line) => {
                let word = range_in(self.file_text, line.word);
                (Some(line.word), Place::Body { word, has_heading: line.has_heading })
            }
            None if self.style == Style::BmadEpic => {
                let heading_end = range_in(self.file_text, self.blocks[0].source.trim_end()).end;
                (None, Place::BelowHeading { heading_end })
            }
            None => (None, Place::Front { key }),
        }
    }

    fn status(&self, id: &str, written: Option<&str>) -> Result<Status, String> {
        let was_dropped = |reason| matches!(&*plain_key(reason), "notplanned" | "duplicate");
        Ok(match (written.map_or(Ok(Status::Todo), str::parse)?, self.style) {
            // The template says Draft, and nothing in spec-kit ever changes it.
            (Status::Draft, Style::SpecKit) => Status::Todo,
            (Status::Todo, Style::BacklogMd) if id.to_lowercase().starts_with("draft-") => Status::Draft,
            (Status::Done, Style::Issue) if self.front.text("statereason").is_some_and(was_dropped) => {
                Status::Retired
            }
            (status, _) => status,
        })
    }

    fn criteria(&self) -> Vec<String> {
        let mut criteria = criteria::read(self.blocks);
        // Anywhere else, `#1` is a link to an issue.
        if self.style == Style::BacklogMd {
            for criterion in &mut criteria {
                let numbered = criterion.strip_prefix('#').and_then(|text| text.split_once(' '));
                if let Some((_, text)) = numbered.filter(|(number, _)| is_number(number)) {
                    *criterion = text.into();
                }
            }
        }
        criteria
    }
}
