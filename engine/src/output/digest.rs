//! Keeps the best excerpts as they come, and fits them into a digest.

use std::collections::{BTreeMap, VecDeque};

use super::excerpt::{Excerpt, Line, Window};
use super::rules::Rank;
use super::text::line_end;

pub(super) const DIGEST_BYTES: usize = 3800;
const GAP: &str = "…\n";
const SUMMARIES: usize = 4;
const SHAPE_LETTERS: usize = 64;

#[derive(Default)]
pub(super) struct Findings {
    /// The first failures of each rank.
    ranks: [Kept; 4],
    summaries: VecDeque<Line>,
    /// The first letters of each doubtful line kept, so that a message logged over and over counts once.
    shapes: Vec<Vec<u8>>,
}

#[derive(Default)]
struct Kept {
    lines: Vec<Line>,
    bytes: usize,
}

impl Findings {
    pub fn failure(&mut self, window: &Window, at: usize, rank: Rank, before: usize, after: usize) {
        if self.ranks[rank as usize].bytes > DIGEST_BYTES {
            return;
        }
        if matches!(rank, Rank::Likely | Rank::Hint) {
            let line = &window.text[at..line_end(&window.text, at)];
            let shape: Vec<u8> =
                line.iter().copied().filter(u8::is_ascii_alphabetic).take(SHAPE_LETTERS).collect();
            if self.shapes.contains(&shape) {
                return;
            }
            self.shapes.push(shape);
        }
        let kept = &mut self.ranks[rank as usize];
        for line in window.failure(at, before, after) {
            if kept.lines.iter().all(|other| other.start != line.start) {
                kept.bytes += line.text.len() + 1;
                kept.lines.push(line);
            }
        }
    }

    pub fn summary(&mut self, line: Line) {
        if self.summaries.len() == SUMMARIES {
            self.summaries.pop_back();
        }
        self.summaries.push_front(line);
    }

    /// The chosen lines in the order that they were printed, with a mark for each gap.
    pub fn digest(mut self, ending: &Excerpt) -> String {
        let [details, names, likely, hints] = &self.ranks;
        let unexplained = details.lines.is_empty();
        let mut page = Page::default();
        page.add(self.summaries.make_contiguous(), 500);
        page.add(ending, 500);
        page.add(&details.lines, DIGEST_BYTES - page.bytes - names.bytes.min(400));
        page.add(&names.lines, 800);
        page.add(&likely.lines, if unexplained { 1600 } else { 600 });
        if unexplained {
            page.add(&hints.lines, 1400);
            page.add(ending, DIGEST_BYTES);
        }
        page.render()
    }
}

#[derive(Default)]
struct Page<'a> {
    lines: BTreeMap<u64, &'a Line>,
    bytes: usize,
}

impl<'a> Page<'a> {
    /// Adds lines until they have used `allowance` bytes or the page is full.
    fn add(&mut self, lines: &'a [Line], allowance: usize) {
        let limit = DIGEST_BYTES.min(self.bytes + allowance);
        for line in lines {
            if self.lines.contains_key(&line.start) {
                continue;
            }
            self.lines.insert(line.start, line);
            let bytes = self.render().len();
            if bytes > limit {
                self.lines.remove(&line.start);
                return;
            }
            self.bytes = bytes;
        }
    }

    fn render(&self) -> String {
        let (mut text, mut reached) = (String::new(), 0);
        for line in self.lines.values() {
            text.extend([if line.start > reached { GAP } else { "" }, &line.text, "\n"]);
            reached = line.end;
        }
        text.pop();
        text
    }
}
