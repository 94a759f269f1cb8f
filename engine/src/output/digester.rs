//! Reads a stream of output in constant memory.

use memchr::memrchr;
use regex_automata::Input;

use super::digest::{DIGEST_BYTES, Findings};
use super::excerpt::Window;
use super::rules::{MATCHER, Meaning, RULES, may_hold_verdict};
use super::tally::Tally;
use super::text::{append_visible, line_end, line_start, visible};

/// Output is read in blocks of this size, so the result does not depend on how it arrived.
const BLOCK: usize = 96 << 10;
/// How much stays in view on each side of the line being read.
const CONTEXT: usize = 8 << 10;
/// How much is kept of each end of a line that is longer than a block.
const LONG_LINE_END: usize = 1 << 10;
const ENDING_LINES: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    /// At most 3,800 bytes of plain text: the first failures, the summary and the last lines.
    pub digest: String,
    /// A test runner reported that no test ran, and none reported one that did.
    pub no_test_ran: bool,
    /// The runner, or the test file it was given, is missing. Tests that fail to build or load did start.
    pub could_not_start: bool,
}

#[derive(Default)]
pub struct Digester {
    block: Vec<u8>,
    window: Window,
    /// Where in the window the lines that no rule has seen begin.
    unread: usize,
    findings: Findings,
    tally: Tally,
}

impl Digester {
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(BLOCK - self.block.len()));
            self.block.extend_from_slice(now);
            if self.block.len() == BLOCK {
                self.read_block();
            }
            bytes = later;
        }
    }

    pub fn finish(mut self) -> Reading {
        append_visible(&mut self.window.text, &self.block);
        let whole = self.whole();
        if whole.as_deref().is_none_or(may_hold_verdict) {
            self.read_lines_before(self.window.text.len());
        }
        Reading {
            no_test_ran: self.tally.no_test_ran(),
            could_not_start: self.tally.could_not_start(),
            digest: whole.unwrap_or_else(|| self.findings.digest(&self.window.ending(ENDING_LINES))),
        }
    }

    /// All of the output, if it fits in a digest.
    fn whole(&self) -> Option<String> {
        let Window { text, offset } = &self.window;
        if *offset > 0 || text.len() > CONTEXT {
            return None;
        }
        let lines: Vec<String> = text.split(|&byte| byte == b'\n').map(visible).collect();
        Some(lines.join("\n").trim_end().to_owned()).filter(|whole| whole.len() <= DIGEST_BYTES)
    }

    fn read_block(&mut self) {
        let Some(newline) = memrchr(b'\n', &self.block) else {
            self.block.drain(LONG_LINE_END..BLOCK - LONG_LINE_END);
            return;
        };
        append_visible(&mut self.window.text, &self.block[..=newline]);
        self.block.drain(..=newline);

        let context_before = |text: &[u8], at: usize| line_start(text, at.saturating_sub(CONTEXT));
        self.read_lines_before(context_before(&self.window.text, self.window.text.len()));
        let done = context_before(&self.window.text, self.unread);
        self.window.text.drain(..done);
        self.window.offset += done as u64;
        self.unread -= done;
    }

    fn read_lines_before(&mut self, limit: usize) {
        while self.unread < limit {
            match MATCHER.search(&Input::new(&self.window.text).range(self.unread..)) {
                Some(found) if found.start() < limit => {
                    self.read_line(found.start(), RULES[found.pattern()].0);
                    self.unread = line_end(&self.window.text, found.start()) + 1;
                }
                _ => self.unread = limit,
            }
        }
    }

    fn read_line(&mut self, at: usize, meaning: Meaning) {
        let window = &self.window;
        self.tally.note(meaning, || window.follows_indented_line(at), || numbers(window, at));
        match meaning {
            Meaning::Failure(rank, before, after) => self.findings.failure(window, at, rank, before, after),
            Meaning::Routine | Meaning::NodeFile | Meaning::GoPass | Meaning::GoSkip | Meaning::GoPackage => {
            }
            _ => self.findings.summary(window.line(at)),
        }
    }
}

/// The two groups of the rule that matches at `at`, with 0 for one that is absent.
fn numbers(window: &Window, at: usize) -> [u64; 2] {
    let mut groups = MATCHER.create_captures();
    MATCHER.search_captures(&window.input(at), &mut groups);
    let number = |group| str::from_utf8(&window.text[groups.get_group(group)?.range()]).ok()?.parse().ok();
    [1, 2].map(|group| number(group).unwrap_or(0))
}
