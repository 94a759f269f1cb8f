//! Parameter expansion: `$name`, `$1`, and the forms of `${…}` that bear on a path.

use std::env;
use std::path::Path;

use brush_parser::word::{Parameter, ParameterExpr, SpecialParameter, SubstringMatchKind as Match};
use glob::Pattern;

use super::Unreadable;
use super::lift::PLACEHOLDER;
use super::state::PARAMETERS;
use super::walk::Walker;
use super::wildcard::{NAME, PROCESS, UNKNOWN};
use crate::secrets::is_secret;

/// A parameter's values, or `None` if they are not known.
pub(super) type Values = Result<Option<Vec<String>>, Unreadable>;

impl Walker {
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

    fn values(&mut self, parameter: &Parameter) -> Values {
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

    pub(super) fn parameter(&mut self, expression: &ParameterExpr) -> Values {
        use ParameterExpr as E;
        match expression {
            E::Parameter { parameter, indirect: false } => self.values(parameter),
            E::UseDefaultValues { parameter, default_value, indirect: false, .. }
            | E::AssignDefaultValues { parameter, default_value, indirect: false, .. } => {
                let default = self.text(default_value.as_deref().unwrap_or_default())?;
                let set = self.values(parameter)?.filter(|values| !values.concat().is_empty());
                if let (None, E::AssignDefaultValues { .. }, Parameter::Named(name)) =
                    (&set, expression, parameter)
                {
                    self.state.set(name, &default);
                }
                Ok(set.or(Some(vec![default])))
            }
            E::IndicateErrorIfNullOrUnset { parameter, error_message, indirect: false, .. } => {
                self.substitutions(error_message.as_deref().unwrap_or_default())?;
                self.values(parameter)
            }
            E::LowercasePattern { parameter, pattern, indirect: false }
                if pattern.as_ref().is_none_or(String::is_empty) =>
            {
                self.changed(parameter, str::to_lowercase)
            }
            E::UppercasePattern { parameter, pattern, indirect: false }
                if pattern.as_ref().is_none_or(String::is_empty) =>
            {
                self.changed(parameter, str::to_uppercase)
            }
            E::ReplaceSubstring { parameter, pattern, replacement, match_kind, indirect: false }
                if !pattern.contains(['*', '?', '[']) =>
            {
                let old = self.text(pattern)?;
                let new = self.text(replacement.as_deref().unwrap_or_default())?;
                self.changed(parameter, |value| replace(value, &old, &new, match_kind))
            }
            E::ParameterLength { parameter, .. } => self.values(parameter).map(|_| Some(vec![NAME.into()])),
            E::RemoveSmallestSuffixPattern { parameter, pattern, .. } => {
                self.trimmed(parameter, pattern, Side::End, false)
            }
            E::RemoveLargestSuffixPattern { parameter, pattern, .. } => {
                self.trimmed(parameter, pattern, Side::End, true)
            }
            E::RemoveSmallestPrefixPattern { parameter, pattern, .. } => {
                self.trimmed(parameter, pattern, Side::Start, false)
            }
            E::RemoveLargestPrefixPattern { parameter, pattern, .. } => {
                self.trimmed(parameter, pattern, Side::Start, true)
            }
            _ => Ok(None),
        }
    }

    fn changed(&mut self, parameter: &Parameter, change: impl Fn(&str) -> String) -> Values {
        Ok(self.values(parameter)?.map(|values| values.iter().map(|value| change(value)).collect()))
    }

    fn trimmed(
        &mut self,
        parameter: &Parameter,
        pattern: &Option<String>,
        side: Side,
        longest: bool,
    ) -> Values {
        let Ok(pattern) = Pattern::new(&self.text(pattern.as_deref().unwrap_or_default())?) else {
            return Ok(None);
        };
        self.changed(parameter, |value| trim(value, &pattern, side, longest).into())
    }
}

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

/// `value` without the shortest or the longest part at that side that `pattern` matches.
fn trim<'a>(value: &'a str, pattern: &Pattern, side: Side, longest: bool) -> &'a str {
    let cuts = (0..=value.len().min(1024)).filter_map(|index| value.split_at_checked(index));
    let mut kept = cuts.filter_map(|(start, end)| match side {
        Side::Start => pattern.matches(start).then_some(end),
        Side::End => pattern.matches(end).then_some(start),
    });
    let kept = match (side, longest) {
        (Side::Start, false) | (Side::End, true) => kept.next(),
        (Side::Start, true) | (Side::End, false) => kept.next_back(),
    };
    kept.unwrap_or(value)
}

fn replace(value: &str, old: &str, new: &str, kind: &Match) -> String {
    match kind {
        _ if old.is_empty() || value.len().saturating_mul(new.len()) > 1 << 20 => UNKNOWN.into(),
        Match::Anywhere => value.replace(old, new),
        Match::FirstOccurrence => value.replacen(old, new, 1),
        Match::Prefix => value.strip_prefix(old).map_or(value.into(), |end| format!("{new}{end}")),
        Match::Suffix => value.strip_suffix(old).map_or(value.into(), |start| format!("{start}{new}")),
    }
}
