//! Brace expansion. The two ends of a range of numbers stand for all of it.

use brush_parser::ParserOptions;
use brush_parser::word::{self, BraceExpressionMember as Member, BraceExpressionOrText as Braced};

use super::Unreadable;

const MAX_WORDS: usize = 4096;

pub(crate) fn brace_words(word: &str) -> Result<Vec<String>, Unreadable> {
    let overflows_the_parser = || word.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 18);
    if !word.contains('{') || !(word.contains(',') || word.contains("..")) || overflows_the_parser() {
        return Ok(vec![word.into()]);
    }
    match word::parse_brace_expansions(word, &ParserOptions::default()) {
        Ok(Some(parts)) => combinations(&parts),
        _ => Ok(vec![word.into()]),
    }
}

fn combinations(parts: &[Braced]) -> Result<Vec<String>, Unreadable> {
    let mut words = vec![String::new()];
    for part in parts {
        let endings = match part {
            Braced::Text(text) => vec![text.clone()],
            Braced::Expr(members) => members.iter().map(choices).collect::<Result<Vec<_>, _>>()?.concat(),
        };
        if words.len() * endings.len() > MAX_WORDS {
            return Err(Unreadable::Limit("4,096 words from one brace expansion"));
        }
        words = words.iter().flat_map(|word| endings.iter().map(move |end| format!("{word}{end}"))).collect();
    }
    Ok(words)
}

fn choices(member: &Member) -> Result<Vec<String>, Unreadable> {
    Ok(match member {
        Member::Child(parts) => combinations(parts)?,
        Member::NumberSequence { start, end, .. } => vec![start.to_string(), end.to_string()],
        Member::CharSequence { start, end, .. } => {
            (*start.min(end)..=*start.max(end)).filter(char::is_ascii_alphabetic).map(String::from).collect()
        }
    })
}
