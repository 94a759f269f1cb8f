//! Turns what a terminal would be sent into text.

use anstream::adapter::strip_str;
use memchr::{memchr, memchr2, memrchr};

/// `text` without escape sequences and control characters, other than newlines and tabs.
pub fn plain(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    // Line by line, so that a sequence that never ends hides only the rest of its own line.
    for line in text.split('\n') {
        kept.extend(strip_str(line));
        kept.push('\n');
    }
    kept.pop();
    kept.retain(|c| !c.is_control() || c == '\n' || c == '\t');
    kept
}

/// What is left of a line once progress bars have drawn over each other.
pub(super) fn visible(line: &[u8]) -> String {
    let mut drawn = line.rsplit(|&byte| byte == b'\r').map(|part| plain(&String::from_utf8_lossy(part)));
    drawn.find(|part| !part.is_empty()).unwrap_or_default()
}

/// Appends `lines` with colour and progress bars gone. Lines that have neither are copied in bulk.
pub(super) fn append_visible(text: &mut Vec<u8>, mut lines: &[u8]) {
    while let Some(at) = memchr2(0x1b, b'\r', lines) {
        let (start, end) = (line_start(lines, at), line_end(lines, at));
        text.extend_from_slice(&lines[..start]);
        text.extend_from_slice(visible(&lines[start..end]).as_bytes());
        lines = &lines[end..];
    }
    text.extend_from_slice(lines);
}

pub(super) fn line_start(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}
