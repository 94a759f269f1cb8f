//! A file's test cases, each with its assertions and markers.

use std::ops::Range;

use super::assertion;
use super::languages::{Language, Shape};
use super::pattern::{Pattern, pattern};
use super::source::{Source, hash, tokens};

static TABLE: Pattern = pattern(r"(?i)paramete?rize|\.each|\.for\b|#\[(?:test_)?case");

#[derive(Default)]
pub struct Case {
    pub name: String,
    pub line: usize,
    /// Hashed tokens after the name, without those of the cases inside it.
    pub body: Vec<u64>,
    /// Fingerprints of those that can fail.
    pub assertions: Vec<u64>,
    /// How much of the body is in those.
    pub asserted_tokens: usize,
    pub trivial_assertions: usize,
    /// Whether it runs once for each row of a table.
    pub is_table: bool,
    pub has_subtests: bool,
    pub markers: Vec<Marker>,
}

pub struct Marker {
    pub text: String,
    pub line: usize,
}

impl Marker {
    /// The same for a marker's spellings in JUnit 4 and 5, and with or without its module's name.
    pub fn meaning(&self) -> u64 {
        let word = self.text.rsplit('.').next().unwrap_or_default();
        hash(if word == "Ignore" { "Disabled" } else { word })
    }
}

#[derive(Default)]
pub struct Outline {
    pub cases: Vec<Case>,
    /// Whatever is in no case: helpers, and markers on a whole suite.
    pub outside: Case,
    /// Each function that asserts: its hashed name, and how many times.
    pub helpers: Vec<(u64, usize)>,
}

struct Span {
    whole: Range<usize>,
    name: Range<usize>,
}

impl Outline {
    pub fn of(file: &str, language: &Language, is_test_file: bool) -> Self {
        let inline_start = |text: &[u8]| Some(language.inline.as_ref()?.ranges(text).next()?.start);
        if !is_test_file && inline_start(file.as_bytes()).is_none() {
            return Self::default();
        }
        let source = Source::new(file, language);
        let start = if is_test_file { Some(0) } else { inline_start(&source.code) };
        start.map(|start| Self::read(&source, language, start)).unwrap_or_default()
    }

    /// What comes before `start` is the product, whose assertions are no tests.
    fn read(source: &Source, language: &Language, start: usize) -> Self {
        let spans = spans(source, language);
        let owners = Owners::new(&spans, source.code.len());
        let named = |(index, span): (usize, &Span)| Case {
            is_table: TABLE.is_in(&source.code[span.whole.start..span.name.start]),
            has_subtests: spans.get(index + 1).is_some_and(|next| next.whole.start < span.whole.end),
            name: source.show(span.name.clone()).trim_matches(['"', '\'', '`']).to_owned(),
            line: source.line(span.name.start),
            ..Case::default()
        };
        let mut outline = Self { cases: spans.iter().enumerate().map(named).collect(), ..Self::default() };

        for (range, owner) in owners.stretches() {
            let from = owner.map_or(start, |case| spans[case].name.end).clamp(range.start, range.end);
            outline.case(owner).body.extend(tokens(&source.text[from..range.end]).map(hash));
        }
        for (_, marker) in language.marker.captures(&source.code) {
            let found = Marker { line: source.line(marker.start), text: source.show(marker.clone()) };
            outline.case(owners.at(marker.start)).markers.push(found);
        }
        let heads = language.assertion.captures(&source.code).map(|(_, head)| head);
        let heads: Vec<_> = heads.filter(|head| head.start >= start).collect();
        let mut outside_cases = Vec::new();
        for (index, head) in heads.iter().enumerate() {
            let limit = heads.get(index + 1).map_or(source.code.len(), |next| next.start);
            let owner = owners.at(head.start);
            let Some(compared) = assertion::read(source, head.clone(), limit) else {
                outline.case(owner).trivial_assertions += 1;
                continue;
            };
            let case = outline.case(owner);
            case.asserted_tokens += compared.len();
            case.assertions.push(hash(compared));
            outside_cases.extend(owner.is_none().then_some(head.start));
        }
        if !outside_cases.is_empty() {
            let before = |offset| outside_cases.partition_point(|&at| at < offset);
            let functions = declarations(source, language.function.captures(&source.code), language.shape);
            let counted = functions.into_iter().map(|Span { whole, name }| {
                (hash(&source.text[name]), before(whole.end) - before(whole.start))
            });
            outline.helpers = counted.filter(|&(_, count)| count > 0).collect();
        }
        outline
    }

    pub fn assertions(&self) -> usize {
        self.cases.iter().chain([&self.outside]).map(|case| case.assertions.len()).sum()
    }

    fn case(&mut self, index: Option<usize>) -> &mut Case {
        index.and_then(|index| self.cases.get_mut(index)).unwrap_or(&mut self.outside)
    }
}

fn spans(source: &Source, language: &Language) -> Vec<Span> {
    let found = language.case.captures(&source.code);
    match language.shape {
        Shape::Call => found.filter_map(|(_, callee)| call(source, callee)).collect(),
        shape => declarations(source, found, shape),
    }
}

/// `it("name", body)`, also after a table or a condition: `it.each(rows)("name", body)`.
fn call(source: &Source, callee: Range<usize>) -> Option<Span> {
    let (mut open, _) = source.level(callee.end).find(|&(_, byte)| byte == b'(')?;
    if source.code.get(source.past(open)) == Some(&b'(') {
        open = source.past(open);
    }
    let arguments = source.arguments(open);
    let name = arguments.first()?.clone();
    let is_quoted = matches!(source.code[name.clone()].trim_ascii().first(), Some(b'"' | b'\'' | b'`'));
    // A lone argument that is no title is a body, or a call to something else named `test`.
    let name = if is_quoted || arguments.len() > 1 { name } else { open..open };
    (!name.is_empty() || source.past(open) - open > 40)
        .then(|| Span { whole: callee.start..source.past(open), name })
}

fn declarations(
    source: &Source,
    found: impl Iterator<Item = (Range<usize>, Range<usize>)>,
    shape: Shape,
) -> Vec<Span> {
    let found: Vec<_> = found.collect();
    let spans = found.iter().enumerate().filter_map(|(index, (header, name))| {
        let limit = found.get(index + 1).map_or(source.code.len(), |(next, _)| next.start);
        let end = match shape {
            Shape::Indented => source.indented_end(header.start),
            _ => source.braces_end(name.end, limit)?,
        };
        Some(Span { whole: source.with_attributes(header.start)..end, name: name.clone() })
    });
    spans.collect()
}

/// The offsets at which the innermost case changes, in order.
struct Owners(Vec<(usize, Option<usize>)>);

impl Owners {
    fn new(spans: &[Span], length: usize) -> Self {
        let (mut edges, mut open) = (vec![(0, None)], Vec::<usize>::new());
        let starts = spans.iter().enumerate().map(|(index, span)| (span.whole.start, Some(index)));
        for (start, case) in starts.chain([(length, None)]) {
            while let Some(closed) = open.pop_if(|inner| spans[*inner].whole.end <= start) {
                edges.push((spans[closed].whole.end, open.last().copied()));
            }
            edges.push((start, case));
            open.extend(case);
        }
        // Broken syntax can make spans overlap.
        edges.sort_by_key(|&(at, _)| at);
        Self(edges)
    }

    fn at(&self, offset: usize) -> Option<usize> {
        self.0[..self.0.partition_point(|&(at, _)| at <= offset)].last()?.1
    }

    fn stretches(&self) -> impl Iterator<Item = (Range<usize>, Option<usize>)> {
        self.0.array_windows().map(|[from, to]| (from.0..to.0, from.1))
    }
}
