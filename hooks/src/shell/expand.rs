//! Word expansion: braces, `~`, variables, substitutions, splitting and globs.

use std::env;
use std::path::{Path, PathBuf};

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember as Member, BraceExpressionOrText as Braced, Parameter, ParameterExpr,
    SpecialParameter, SubstringMatchKind as Match, TildeExpr, WordPiece, WordPieceWithSource,
};
use foreman_config::paths::CONFIG_FILE;
use glob::{MatchOptions, Pattern};

use super::Unreadable;
use super::lift::{Lifted, PLACEHOLDER};
use super::walk::{Output, PARAMETERS, Walker};
use super::wildcard::{NAME, PROCESS, UNKNOWN};
use crate::secrets::is_secret;

const MAX_FIELDS: usize = 4096;
/// How many of a glob's matches, or of a range's numbers, stand for the rest.
const SAMPLE: usize = 12;
/// In a longer heredoc the substitutions are still followed, but variables stay as written.
const MAX_EXPANDED_DOCUMENT: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Globs {
    All,
    /// For a loop, where each value costs a walk through the body.
    Sample,
}

#[derive(Default)]
struct Field {
    text: String,
    /// The same text as a glob, with its quoted parts escaped.
    pattern: String,
    is_glob: bool,
    is_quoted: bool,
}

/// The fields of one word so far.
#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    current: Field,
}

impl Fields {
    fn push(&mut self, text: &str, quoted: bool) {
        let field = &mut self.current;
        field.text.push_str(text);
        field.is_quoted |= quoted;
        field.is_glob |= !quoted && text.contains(['*', '?', '[']);
        // No path is that long, so such text is no glob.
        if text.len() < 4096 {
            field.pattern.push_str(&if quoted { Pattern::escape(text) } else { text.into() });
        }
    }

    fn end_field(&mut self) {
        if self.current.is_quoted || !self.current.text.is_empty() {
            self.done.push(std::mem::take(&mut self.current));
        }
    }

    fn push_values(&mut self, values: &[String], quoted: bool) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.end_field();
            }
            for (index, part) in value.split(|c: char| !quoted && c.is_ascii_whitespace()).enumerate() {
                if index > 0 {
                    self.end_field();
                }
                self.push(part, quoted);
            }
        }
    }

    fn finish(mut self) -> Vec<Field> {
        self.end_field();
        self.done
    }
}

fn parse(word: &str) -> Result<Vec<WordPieceWithSource>, Unreadable> {
    word::parse(word, &ParserOptions::default()).map_err(Unreadable::syntax)
}

impl Walker {
    /// The arguments that one word becomes.
    pub(super) fn fields(&mut self, word: &str, globs: Globs) -> Result<Vec<String>, Unreadable> {
        if !word.contains(['\'', '"', '\\', '$', '~', '{', '*', '?', '[']) {
            return Ok(vec![word.into()]);
        }
        let mut arguments = Vec::new();
        for word in brace_words(word)? {
            let mut fields = Fields::default();
            self.pieces(&parse(&word)?, false, &mut fields)?;
            for field in fields.finish() {
                let matches =
                    if field.is_glob { matches(&self.state.cwd, &field, globs) } else { Vec::new() };
                arguments.extend(matches.is_empty().then_some(field.text).into_iter().chain(matches));
            }
        }
        self.spend(arguments.len() / 16)?;
        Ok(arguments)
    }

    /// A word's value where it is neither split nor globbed.
    pub(super) fn text(&mut self, word: &str) -> Output {
        self.joined(&parse(word)?)
    }

    fn joined(&mut self, pieces: &[WordPieceWithSource]) -> Output {
        let mut fields = Fields::default();
        self.pieces(pieces, true, &mut fields)?;
        Ok(fields.finish().into_iter().map(|field| field.text).collect::<Vec<_>>().join(" "))
    }

    /// Follows the substitutions in text whose value does not matter.
    pub(super) fn substitutions(&mut self, text: &str) -> Output {
        for after in text.split(PLACEHOLDER).skip(1) {
            self.lifted_value(after.split('}').next().unwrap_or_default())?;
        }
        Ok(String::new())
    }

    fn pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        quoted: bool,
        out: &mut Fields,
    ) -> Result<(), Unreadable> {
        for WordPieceWithSource { piece, .. } in pieces {
            match piece {
                WordPiece::Text(text) => out.push(text, quoted),
                WordPiece::SingleQuotedText(text) | WordPiece::AnsiCQuotedText(text) => out.push(text, true),
                WordPiece::EscapeSequence(text) => out.push(text.get(1..).unwrap_or_default(), true),
                WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    out.current.is_quoted |= inner.is_empty();
                    self.pieces(inner, true, out)?;
                }
                WordPiece::TildeExpansion(tilde) => out.push(&self.tilde(tilde), true),
                WordPiece::ParameterExpansion(expression) => {
                    let values = self.parameter(expression)?.unwrap_or_else(|| vec![UNKNOWN.into()]);
                    self.spend(values.iter().map(String::len).sum::<usize>() / 4096)?;
                    out.push_values(&values, quoted);
                }
                WordPiece::CommandSubstitution(script) | WordPiece::BackquotedCommandSubstitution(script) => {
                    out.push_values(&[self.subshell(|this| this.script(script, None))?], quoted);
                }
                WordPiece::ArithmeticExpression(_) => out.push(NAME, true),
            }
        }
        Ok(())
    }

    fn tilde(&self, tilde: &TildeExpr) -> String {
        let variable = |name| self.variable(name).map(|values| values.concat());
        let folder = match tilde {
            TildeExpr::Home => variable("HOME"),
            TildeExpr::UserHome(user) if variable("USER").as_ref() == Some(user) => variable("HOME"),
            TildeExpr::UserHome(user) if user == "root" => Some("/root".into()),
            TildeExpr::UserHome(user) => Some(format!("/home/{user}")),
            TildeExpr::WorkingDir => variable("PWD"),
            TildeExpr::OldWorkingDir => variable("OLDPWD"),
            _ => None,
        };
        folder.unwrap_or_else(|| UNKNOWN.into())
    }

    /// `None` when neither the script nor the environment sets it.
    pub(super) fn variable(&self, name: &str) -> Option<Vec<String>> {
        if let Some(values) = self.state.variables.get(name) {
            return Some(values.to_vec());
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let value = match name {
            "PWD" => text(&self.state.cwd),
            "OLDPWD" => text(self.state.previous_dir.as_ref()?),
            "CLAUDE_PROJECT_DIR" => text(&self.root),
            "TMPDIR" => text(&env::temp_dir()),
            "PPID" | "CLAUDE_PID" => format!("{PROCESS}claude"),
            "RANDOM" | "SRANDOM" | "BASHPID" | "SECONDS" | "UID" | "EPOCHSECONDS" => NAME.into(),
            // A denial quotes the words that it is about.
            _ if is_secret(name.as_ref()) => return None,
            _ => env::var(name).ok()?,
        };
        Some(vec![value])
    }

    fn values(&mut self, parameter: &Parameter) -> Result<Option<Vec<String>>, Unreadable> {
        let element = |values: Option<Vec<String>>, index: Option<usize>| {
            values.and_then(|values| Some(vec![values.get(index?)?.clone()]))
        };
        Ok(match parameter {
            Parameter::Named(name) => match name.strip_prefix(PLACEHOLDER) {
                Some(index) => self.lifted_value(index)?,
                None => element(self.variable(name), Some(0)),
            },
            Parameter::NamedWithAllIndices { name, .. } => self.variable(name),
            Parameter::NamedWithIndex { name, index } => {
                self.substitutions(index)?;
                match index.parse() {
                    Ok(index) => element(self.variable(name), Some(index)),
                    Err(_) => self.variable(name),
                }
            }
            Parameter::Positional(number) => {
                element(self.variable(PARAMETERS), (*number as usize).checked_sub(1))
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => self.variable(PARAMETERS),
            Parameter::Special(SpecialParameter::ShellName) => self.variable("0"),
            Parameter::Special(_) => Some(vec![NAME.into()]),
        })
    }

    fn parameter(&mut self, expression: &ParameterExpr) -> Result<Option<Vec<String>>, Unreadable> {
        use ParameterExpr as E;
        let (parameter, pattern, from_end, longest) = match expression {
            E::Parameter { parameter, indirect: false } => return self.values(parameter),
            E::UseDefaultValues { parameter, default_value, indirect: false, .. }
            | E::AssignDefaultValues { parameter, default_value, indirect: false, .. } => {
                let default = self.text(default_value.as_deref().unwrap_or_default())?;
                let set = self.values(parameter)?.filter(|values| !values.concat().is_empty());
                if let (None, E::AssignDefaultValues { .. }, Parameter::Named(name)) =
                    (&set, expression, parameter)
                {
                    self.state.set(name, &default);
                }
                return Ok(set.or(Some(vec![default])));
            }
            E::IndicateErrorIfNullOrUnset { parameter, error_message, indirect: false, .. } => {
                self.substitutions(error_message.as_deref().unwrap_or_default())?;
                return self.values(parameter);
            }
            E::LowercasePattern { parameter, pattern, indirect: false }
                if pattern.as_ref().is_none_or(String::is_empty) =>
            {
                return self.changed(parameter, str::to_lowercase);
            }
            E::UppercasePattern { parameter, pattern, indirect: false }
                if pattern.as_ref().is_none_or(String::is_empty) =>
            {
                return self.changed(parameter, str::to_uppercase);
            }
            E::ReplaceSubstring { parameter, pattern, replacement, match_kind, indirect: false }
                if !pattern.contains(['*', '?', '[']) =>
            {
                let (old, new) =
                    (self.text(pattern)?, self.text(replacement.as_deref().unwrap_or_default())?);
                return self.changed(parameter, |value| match match_kind {
                    _ if old.is_empty() || value.len().saturating_mul(new.len()) > 1 << 20 => UNKNOWN.into(),
                    Match::Anywhere => value.replace(&old, &new),
                    Match::FirstOccurrence => value.replacen(&old, &new, 1),
                    Match::Prefix => {
                        value.strip_prefix(&old).map_or(value.into(), |end| format!("{new}{end}"))
                    }
                    Match::Suffix => {
                        value.strip_suffix(&old).map_or(value.into(), |start| format!("{start}{new}"))
                    }
                });
            }
            E::ParameterLength { parameter, .. } => {
                return self.values(parameter).map(|_| Some(vec![NAME.into()]));
            }
            E::RemoveSmallestSuffixPattern { parameter, pattern, .. } => (parameter, pattern, true, false),
            E::RemoveLargestSuffixPattern { parameter, pattern, .. } => (parameter, pattern, true, true),
            E::RemoveSmallestPrefixPattern { parameter, pattern, .. } => (parameter, pattern, false, false),
            E::RemoveLargestPrefixPattern { parameter, pattern, .. } => (parameter, pattern, false, true),
            _ => return Ok(None),
        };
        let Ok(pattern) = Pattern::new(&self.text(pattern.as_deref().unwrap_or_default())?) else {
            return Ok(None);
        };
        self.changed(parameter, |value| trim(value, &pattern, from_end, longest).into())
    }

    fn changed(
        &mut self,
        parameter: &Parameter,
        change: impl Fn(&str) -> String,
    ) -> Result<Option<Vec<String>>, Unreadable> {
        Ok(self.values(parameter)?.map(|values| values.iter().map(|value| change(value)).collect()))
    }

    fn lifted_value(&mut self, index: &str) -> Result<Option<Vec<String>>, Unreadable> {
        let lifted = index.parse().ok().and_then(|index: usize| self.lifted.get(index)).cloned();
        let value = match lifted.as_deref() {
            None => return Ok(None),
            Some(Lifted::Command(script)) => {
                self.subshell(|this| this.flat_script(script, None))?.trim_end_matches('\n').to_owned()
            }
            Some(Lifted::Process(script)) => {
                let output = self.subshell(|this| this.flat_script(script, None))?;
                let pipe = format!("/dev/fd/{index}");
                self.written.insert(PathBuf::from(&pipe), output);
                pipe
            }
            Some(Lifted::Parameter(text)) => return self.deeper(|this| this.braced_parameter(text)),
            Some(Lifted::Expression(text)) => self.deeper(|this| this.substitutions(text))? + NAME,
            Some(Lifted::Document { body, expands: false }) => body.clone(),
            Some(Lifted::Document { body, .. }) => self.deeper(|this| {
                if body.len() > MAX_EXPANDED_DOCUMENT {
                    return Ok(this.substitutions(body)? + body);
                }
                this.joined(
                    &word::parse_heredoc(body, &ParserOptions::default()).map_err(Unreadable::syntax)?,
                )
            })?,
        };
        Ok(Some(vec![value]))
    }

    fn braced_parameter(&mut self, text: &str) -> Result<Option<Vec<String>>, Unreadable> {
        if let Ok([WordPieceWithSource { piece: WordPiece::ParameterExpansion(expression), .. }]) =
            parse(text).as_deref()
            && let Some(values) = self.parameter(expression)?
        {
            return Ok(Some(values));
        }
        self.substitutions(text).map(|_| None)
    }
}

fn trim<'a>(value: &'a str, pattern: &Pattern, from_end: bool, longest: bool) -> &'a str {
    let cuts = (0..=value.len().min(1024)).filter_map(|index| value.split_at_checked(index));
    let mut kept = cuts.filter_map(|(start, end)| match from_end {
        true => pattern.matches(end).then_some(start),
        false => pattern.matches(start).then_some(end),
    });
    if from_end == longest { kept.next() } else { kept.next_back() }.unwrap_or(value)
}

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
        let mut endings = Vec::new();
        match part {
            Braced::Text(text) => endings.push(text.clone()),
            Braced::Expr(members) => {
                for member in members {
                    match member {
                        Member::Child(parts) => endings.extend(combinations(parts)?),
                        Member::NumberSequence { start, end, .. } => {
                            endings.extend([start, end].map(ToString::to_string));
                        }
                        Member::CharSequence { start, end, .. } => {
                            endings.extend(
                                (*start.min(end)..=*start.max(end))
                                    .filter(char::is_ascii_alphabetic)
                                    .map(String::from),
                            );
                        }
                    }
                }
            }
        }
        if words.len() * endings.len() > MAX_FIELDS {
            return Err(Unreadable::Limit("4,096 words from one brace expansion"));
        }
        words = words.iter().flat_map(|word| endings.iter().map(move |end| format!("{word}{end}"))).collect();
    }
    Ok(words)
}

/// The files that a glob matches now, spelled as the shell would spell them.
fn matches(cwd: &Path, field: &Field, globs: Globs) -> Vec<String> {
    let mut pattern = field.pattern.clone();
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    let mut found = vec![String::from(if pattern.starts_with('/') { "/" } else { "" })];
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    for part in pattern.split_inclusive('/').filter(|part| *part != "/") {
        let (name, slash) = part.strip_suffix('/').map_or((part, ""), |name| (name, "/"));
        let Ok(matcher) = Pattern::new(name) else { return Vec::new() };
        let names_in = |folder: &String| -> Vec<String> {
            if !name.contains(['*', '?', '[']) {
                return vec![name.into()];
            }
            let entries = cwd.join(folder).read_dir().into_iter().flatten().flatten();
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            names.filter(|name| matcher.matches_with(name, options)).collect()
        };
        let paths = found.iter().flat_map(|folder| {
            names_in(folder).into_iter().map(move |name| format!("{folder}{name}{slash}"))
        });
        found = paths.take(MAX_FIELDS).collect();
    }
    found.sort();
    let is_notable =
        |path: &str| path.ends_with(CONFIG_FILE) || path.trim_start_matches("./").starts_with('.');
    let sampled = found.into_iter().filter(|path| cwd.join(path).symlink_metadata().is_ok()).enumerate();
    sampled
        .filter(|(index, path)| globs == Globs::All || *index < SAMPLE || is_notable(path))
        .map(|(_, path)| path)
        .collect()
}
