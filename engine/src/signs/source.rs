//! Just enough syntax to find where things end: comments, strings and brackets.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::languages::Language;

const LONGEST_NAME: usize = 400;

/// Two views of a file, each with the file's own offsets.
pub struct Source {
    /// Comments are blanked.
    pub text: Vec<u8>,
    /// The insides of strings are blanked too.
    pub code: Vec<u8>,
    /// For a bracket, where its partner is; for any other byte, its own offset.
    partners: Vec<usize>,
    newlines: Vec<usize>,
}

impl Source {
    pub fn new(file: &str, language: &Language) -> Self {
        let file = file.as_bytes();
        let (mut text, mut code) = (file.to_vec(), file.to_vec());
        for range in language.prose.ranges(file) {
            if matches!(file[range.start], b'/' | b'#') {
                text[range.clone()].fill(b' ');
                code[range].fill(b' ');
            } else if range.len() > 2 {
                code[range.start + 1..range.end - 1].fill(b' ');
            }
        }
        let mut partners: Vec<_> = (0..code.len()).collect();
        let mut open = Vec::new();
        for (at, byte) in code.iter().enumerate() {
            match byte {
                b'(' | b'[' | b'{' => open.push(at),
                b')' | b']' | b'}' => partners.swap(at, open.pop().unwrap_or(at)),
                _ => {}
            }
        }
        // An unclosed bracket runs to the end, or each one would make a scan of all the rest.
        open.into_iter().for_each(|at| partners[at] = code.len() - 1);
        Self { text, code, partners, newlines: memchr::memchr_iter(b'\n', file).collect() }
    }

    pub fn line(&self, at: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < at) + 1
    }

    pub fn show(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.text[range.start..range.end.min(range.start + LONGEST_NAME)])
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The offset after this byte, or after the whole bracket that it opens.
    pub fn past(&self, at: usize) -> usize {
        self.partners.get(at).map_or(at, |&partner| partner.max(at) + 1)
    }

    /// The bytes from here to the end of the enclosing bracket. An inner bracket shows only its opening.
    pub fn level(&self, from: usize) -> impl Iterator<Item = (usize, u8)> {
        std::iter::successors(Some(from), |&at| Some(self.past(at)))
            .map_while(|at| Some((at, *self.code.get(at)?)))
            .take_while(|(_, byte)| !b")]}".contains(byte))
    }

    /// The comma-separated parts of the bracket that opens here.
    pub fn arguments(&self, open: usize) -> Vec<Range<usize>> {
        let commas = self.level(open + 1).filter(|&(_, byte)| byte == b',').map(|(at, _)| at);
        let edges: Vec<_> = [open].into_iter().chain(commas).chain([self.past(open) - 1]).collect();
        let parts = edges.array_windows().map(|&[from, to]| from + 1..to.max(from + 1));
        parts.filter(|part| !self.text[part.clone()].trim_ascii().is_empty()).collect()
    }

    /// The end of the braces that follow, if they open before `limit`.
    pub fn braces_end(&self, from: usize, limit: usize) -> Option<usize> {
        let mut header = self.level(from).take_while(|&(at, byte)| at < limit && byte != b';');
        header.find(|&(_, byte)| byte == b'{').map(|(at, _)| self.past(at))
    }

    /// The end of the lines that are indented further than the one starting here.
    pub fn indented_end(&self, start: usize) -> usize {
        let blank = |byte: &&u8| b" \t\r".contains(byte);
        let depth = self.code[..start].iter().rev().take_while(blank).count();
        let dedents = |&(at, byte): &(usize, u8)| {
            byte == b'\n' && {
                let indent = self.code[at + 1..].iter().take_while(blank).count();
                indent <= depth && self.code.get(at + 1 + indent) != Some(&b'\n')
            }
        };
        self.level(start).find(dedents).map_or(self.code.len(), |(at, _)| at)
    }

    /// Moves back over the decorators, annotations or attributes that come before `start`.
    pub fn with_attributes(&self, mut start: usize) -> usize {
        loop {
            let mut at = self.code[..start].trim_ascii_end().len();
            if at > 0 && b")]".contains(&self.code[at - 1]) {
                at = self.partners[at - 1];
            }
            at -= self.code[..at].iter().rev().take_while(|&&byte| is_word(byte) || byte == b'.').count();
            match self.code[..at].last() {
                Some(b'@' | b'#') => start = at - 1,
                _ => return start,
            }
        }
    }
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Words and operators, without whatever a formatter may add, drop or swap.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.chunk_by(|&left, &right| is_word(left) && is_word(right))
        .filter(|token| !token[0].is_ascii_whitespace() && !b"()[]{},;:.'\"`\\".contains(&token[0]))
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn fingerprint(text: &[u8]) -> u64 {
    tokens(text).fold(0, |sum, token| hash((sum, token)))
}
