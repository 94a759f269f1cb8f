//! Reading one assertion: what it says, and whether it can fail.

use std::ops::Range;

use super::pattern::{Pattern, pattern};
use super::source::{Source, is_word, tokens};

/// Words with which equal operands or a constant can fail: `assertNotEqual(a, a)`, `assertFalse(true)`.
static CAN_FAIL: Pattern =
    pattern(r"(?i)not|_ne\b|false|fail|fatal|error|throw|raise|reject|less|greater|called|match|nil|null");
static COMPARISON: Pattern = pattern(r"===?|\bis\b");
static OR_TRUE: Pattern = pattern(r"(?:\|\||\bor)\s*[tT]rue\s*\z");

/// The tokens of what the assertion at `head` compares, or `None` if it holds whatever the code does.
/// Nothing past `limit`, where the next one starts, is read.
pub fn read(source: &Source, head: Range<usize>, limit: usize) -> Option<Vec<&[u8]>> {
    let (operands, words) = if is_statement(source, &head) {
        statement(source, head.end, limit)
    } else {
        call_chain(source, head.start, limit)
    };
    let mut operands: Vec<_> =
        operands.into_iter().map(|part| part.start.min(limit)..part.end.min(limit)).collect();
    // Go passes the test itself first.
    if operands.len() > 1 && source.text[operands[0].clone()].trim_ascii() == b"t" {
        operands.remove(0);
    }
    if always_holds(source, &operands, &words) && !CAN_FAIL.is_in(&words) {
        return None;
    }
    // Without its message and its library's wording, an assertion is still known after a move.
    operands.truncate(2);
    Some(operands.into_iter().flat_map(|part| tokens(&source.text[part])).collect())
}

fn is_statement(source: &Source, head: &Range<usize>) -> bool {
    &source.code[head.clone()] == b"assert" && source.code.get(head.end) == Some(&b' ')
}

/// The operands, and the words outside brackets.
type Parts = (Vec<Range<usize>>, Vec<u8>);

fn statement(source: &Source, from: usize, limit: usize) -> Parts {
    let condition = source.level(from).take_while(|&(at, byte)| at < limit && !b"\n,;".contains(&byte));
    let end = condition.last().map_or(from, |(at, _)| source.past(at));
    (std::iter::once(from..end).collect(), b"assert".to_vec())
}

fn call_chain(source: &Source, start: usize, limit: usize) -> Parts {
    let (mut end, mut operands, mut words) = (start, Vec::new(), Vec::new());
    for (at, byte) in source.level(start).take_while(|&(at, _)| at < limit) {
        match byte {
            _ if byte.is_ascii_whitespace() => continue,
            b'(' => operands.extend(source.arguments(at)),
            b'.' | b'!' => words.push(byte),
            _ if is_word(byte) && (at == start || at == end || words.last() == Some(&b'.')) => {
                words.push(byte)
            }
            _ => break,
        }
        end = source.past(at);
    }
    (operands, words)
}

fn always_holds(source: &Source, operands: &[Range<usize>], words: &[u8]) -> bool {
    static TAKES_ONE: Pattern = pattern(r"(?i)(?:assert_?!?|true|truthy|ok)\z");
    let Some(first) = operands.first() else { return false };
    let text = |range: Range<usize>| source.text[range].trim_ascii();
    if !TAKES_ONE.is_in(words) {
        return operands.get(1).is_some_and(|second| text(first.clone()) == text(second.clone()));
    }
    let code = &source.code[first.clone()];
    matches!(text(first.clone()), b"true" | b"True" | b"1")
        || OR_TRUE.is_in(code)
        || COMPARISON.ranges(code).next().is_some_and(|sign| {
            text(first.start..first.start + sign.start) == text(first.start + sign.end..first.end)
        })
}
