//! A story's criteria, read from its Markdown.

use pulldown_cmark::HeadingLevel;

use super::markdown::{Block, Kind, after_label, after_words, checkbox, range_in, without_bold};
use super::one_line;

const LABELS: [&str; 3] = ["done when", "acceptance criteria", "acceptance scenarios"];
/// What a GitHub form leaves in a field that was not filled in.
const UNANSWERED: &str = "_No response_";

/// What a list has in place of `-` once it is pasted from a word processor or a web page.
const PASTED_BULLETS: [char; 7] = ['–', '•', '◦', '▪', '●', '・', '\u{f0b7}'];

/// What opened the criteria, which decides what closes them.
#[derive(Clone, Copy)]
enum Opener {
    Heading(HeadingLevel),
    /// A line such as `**Done when:**`. Its criteria are the list or the scenarios right after it.
    Label {
        is_bare: bool,
    },
}

#[derive(Default)]
struct Found {
    criteria: Vec<String>,
    /// Counts only where there is nothing else: beside a list, it is the list's introduction.
    prose: Vec<String>,
    /// The step that the last criterion ends with, if it is a scenario that may go on.
    last_step: Option<Step>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Step {
    Given,
    When,
    Then,
    And,
}

pub fn read(blocks: &[Block]) -> Vec<String> {
    let mut found = Found::default();
    let mut within = None;
    for block in blocks {
        let text = block.text();
        match (block.kind, within) {
            (Kind::Heading(level), _) => {
                found.last_step = None;
                if let Some(rest) = after_label(text, &LABELS) {
                    within = Some(Opener::Heading(level));
                    found.paragraph(rest);
                } else if !matches!(within, Some(Opener::Heading(outer)) if level > outer) {
                    within = None;
                }
            }
            (Kind::Item, None) => {}
            (Kind::Item, Some(opener)) => {
                found.criterion(checkbox(text).map_or(text, |(_, rest)| rest));
                if let Opener::Label { .. } = opener {
                    within = Some(Opener::Label { is_bare: false });
                }
            }
            (Kind::Paragraph, Some(Opener::Heading(_))) => found.paragraph(text),
            (Kind::Paragraph, Some(Opener::Label { is_bare }))
                if text.lines().any(|line| step(line) == Some(Step::Given))
                    || text.starts_with(PASTED_BULLETS)
                    || (found.last_step.is_some() && step(text).is_some())
                    || (is_bare && !text.starts_with("**") && labelled(text).is_none()) =>
            {
                found.paragraph(text);
                within = Some(Opener::Label { is_bare: false });
            }
            (Kind::Paragraph, _) => {
                let rest = labelled(text);
                within = rest.map(|rest| Opener::Label { is_bare: rest.trim().is_empty() });
                found.last_step = None;
                found.paragraph(rest.unwrap_or_default());
            }
        }
    }
    if found.criteria.is_empty() { found.prose } else { found.criteria }
}

/// All that follows the label, on whichever line of the paragraph that is.
fn labelled(paragraph: &str) -> Option<&str> {
    paragraph.lines().find_map(|line| after_label(&paragraph[range_in(paragraph, line).start..], &LABELS))
}

fn step(text: &str) -> Option<Step> {
    use Step::{And, Given, Then, When};
    let text = text.trim_start().trim_start_matches(['*', '_']);
    // In lower case the word is the middle of a wrapped sentence.
    let steps = [("given", Given), ("when", When), ("then", Then), ("and", And), ("but", And)];
    let (_, step) = steps.into_iter().find(|(word, _)| after_words(text, word).is_some())?;
    text.starts_with(char::is_uppercase).then_some(step)
}

impl Found {
    fn paragraph(&mut self, text: &str) {
        // Further down a paragraph of prose, a dash only goes on with its sentence.
        let is_item = |line: &&str| {
            let line = line.trim_start();
            line.starts_with(PASTED_BULLETS) && (text.starts_with('–') || !line.starts_with('–'))
        };
        if text.lines().any(|line| is_item(&line)) {
            return self.criteria_from(text, is_item);
        }
        let goes_on = self.last_step.is_some() && step(text).is_some();
        if !goes_on && text.lines().find_map(step) != Some(Step::Given) {
            self.last_step = None;
            return self.prose.extend(tidy(text));
        }
        self.criteria_from(text, |line| step(line).is_some());
    }

    /// Each runs from a line that starts one to the next such line.
    fn criteria_from(&mut self, text: &str, starts_one: impl Fn(&&str) -> bool) {
        let mut starts = text.lines().filter(starts_one).map(|line| range_in(text, line).start).peekable();
        while let Some(start) = starts.next() {
            let end = starts.peek().copied().unwrap_or(text.len());
            self.criterion(text[start..end].trim_start().trim_start_matches(PASTED_BULLETS));
        }
    }

    /// The steps of one Given/When/Then scenario are one criterion, however they are laid out.
    fn criterion(&mut self, source: &str) {
        let Some(text) = tidy(source) else { return };
        let step = step(&text);
        let says_then = || text.split(' ').any(|word| word.eq_ignore_ascii_case("then"));
        let before = self.last_step;
        self.last_step = match step {
            Some(Step::And) => before,
            Some(step) if step == Step::Given || before.is_some() => {
                Some(if says_then() { Step::Then } else { step })
            }
            _ => None,
        };
        match self.criteria.last_mut() {
            Some(scenario) if before.is_some() && step > before => scenario.extend([" ", &text]),
            _ => self.criteria.push(text),
        }
    }
}

fn tidy(text: &str) -> Option<String> {
    Some(without_bold(one_line(text))).filter(|text| !text.is_empty() && text != UNANSWERED)
}
