//! A story's title and criteria, read from its Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::one_line;

const CRITERIA_LABELS: [&str; 2] = ["done when", "acceptance criteria"];

#[derive(Debug, Default)]
pub struct Body {
    pub title: Option<String>,
    pub criteria: Vec<String>,
}

/// What opened the criteria, which decides what closes them.
#[derive(Clone, Copy, PartialEq)]
enum Opener {
    Heading(HeadingLevel),
    /// A line such as `**Done when:**`. Its criteria are the list right after it.
    Label,
}

impl Body {
    pub fn read(text: &str) -> Self {
        let mut body = Self::default();
        // Prose counts only where there is no list: beside one, it is the list's introduction.
        let mut prose = Vec::new();
        let mut within = None;
        for block in blocks(text) {
            let source = &text[block.range];
            match block.kind {
                Kind::Heading(level) => {
                    let heading = source.lines().next().unwrap_or_default().trim_matches(['#', ' ', '\t']);
                    if let Some(rest) = after_label(heading) {
                        within = Some(Opener::Heading(level));
                        prose.extend(non_empty(rest));
                    } else if !matches!(within, Some(Opener::Heading(outer)) if level > outer) {
                        within = None;
                        if level == HeadingLevel::H1 && body.title.is_none() {
                            body.title = non_empty(heading);
                        }
                    }
                }
                Kind::Item if within.is_some() => body.criteria.extend(non_empty(item_text(source))),
                Kind::Paragraph if matches!(within, Some(Opener::Heading(_))) => {
                    prose.extend(non_empty(source))
                }
                Kind::Paragraph => {
                    within = None;
                    let starts = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1));
                    if let Some(rest) = starts.map(|start| &source[start..]).find_map(after_label) {
                        within = Some(Opener::Label);
                        prose.extend(non_empty(rest));
                    }
                }
                Kind::Item => {}
            }
        }
        if body.criteria.is_empty() {
            body.criteria = prose;
        }
        body
    }
}

enum Kind {
    Heading(HeadingLevel),
    Paragraph,
    Item,
}

struct Block {
    kind: Kind,
    range: Range<usize>,
}

/// Top-level headings, paragraphs and list items. An item includes any list inside it.
fn blocks(text: &str) -> impl Iterator<Item = Block> {
    let mut depth = 0;
    Parser::new(text).into_offset_iter().filter_map(move |(event, range)| {
        let at_top = depth == 0;
        let kind = match event {
            Event::Start(Tag::Heading { level, .. }) => Kind::Heading(level),
            Event::Start(Tag::Paragraph) => Kind::Paragraph,
            Event::Start(Tag::Item) => {
                depth += 1;
                Kind::Item
            }
            Event::End(TagEnd::Item) => {
                depth -= 1;
                return None;
            }
            _ => return None,
        };
        at_top.then_some(Block { kind, range })
    })
}

/// What follows "Done when" and its colon, if the text starts so.
fn after_label(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(['*', '_', ' ']);
    let start = text.get(.."done when".len())?.replace('-', " ");
    let label = CRITERIA_LABELS.into_iter().find(|label| {
        start.eq_ignore_ascii_case(label)
            || text.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label))
    })?;
    let rest = text[label.len()..].trim_start_matches(['*', '_', ' ']);
    let bare = rest.trim_matches(['.', '…', '\n']).is_empty().then_some("");
    bare.or_else(|| Some(rest.strip_prefix(':')?.trim_start_matches(['*', '_'])))
}

/// An item without its bullet or number, and its checkbox.
fn item_text(source: &str) -> &str {
    let text = source.trim_start().split_once(char::is_whitespace).map_or("", |(_, text)| text.trim_start());
    ["[ ]", "[x]", "[X]"].iter().find_map(|checkbox| text.strip_prefix(checkbox)).unwrap_or(text)
}

fn non_empty(text: &str) -> Option<String> {
    Some(one_line(text)).filter(|text| !text.is_empty())
}
