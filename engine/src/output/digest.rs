//! Keeps the best excerpts as they come, and fits them into a digest.

use std::collections::{BTreeMap, VecDeque};

use super::excerpt::{Excerpt, Line, Window};
use super::rules::Rank;
use super::text::line_end;

pub(super) const DIGEST_BYTES: usize = 3800;
const GAP: &str = "…\n";
const SUMMARIES: usize = 4;
/// The room for failures that differ only in their numbers. A doubtful line is kept just once.
const REPEAT_BYTES: usize = 1000;

#[derive(Default)]
pub(super) struct Findings {
    /// The first failures of each rank.
    ranks: [Kept; 4],
    summaries: VecDeque<Line>,
}

#[derive(Default)]
struct Kept {
    lines: Vec<Line>,
    bytes: usize,
    by_wording: BTreeMap<u64, usize>,
}

impl Findings {
    pub fn failure(&mut self, window: &Window, at: usize, rank: Rank, before: usize, after: usize) {
        let kept = &mut self.ranks[rank as usize];
        if kept.bytes > DIGEST_BYTES {
            return;
        }
        let spent = kept.by_wording.entry(wording(&window.text[at..line_end(&window.text, at)])).or_default();
        if *spent > if matches!(rank, Rank::Likely | Rank::Hint) { 0 } else { REPEAT_BYTES } {
            return;
        }
        let mut lines = window.failure(at, before, after);
        lines.retain(|line| kept.lines.iter().all(|other| other.start != line.start));
        let bytes = 1 + lines.iter().map(|line| line.text.len()).sum::<usize>();
        *spent += bytes;
        kept.bytes += bytes;
        kept.lines.extend(lines);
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

/// A hash of a line's letters, which is the same each time that a message is logged.
fn wording(line: &[u8]) -> u64 {
    let letters = line.iter().filter(|byte| byte.is_ascii_alphabetic());
    letters.fold(0, |hash, &letter| hash.wrapping_mul(31).wrapping_add(letter.into()))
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
