//! Word expansion: from one word to its arguments, following the substitutions in it.

use std::path::PathBuf;

use brush_parser::ParserOptions;
use brush_parser::word::{self, TildeExpr, WordPiece, WordPieceWithSource};
use glob::Pattern;

use super::Unreadable;
use super::braces::brace_words;
use super::globs::{Globs, matches};
use super::lift::{Lifted, PLACEHOLDER};
use super::parameters::Values;
use super::walk::{Output, Walker};
use super::wildcard::{NAME, UNKNOWN};

/// In a longer heredoc the substitutions are still followed, but variables stay as written.
const MAX_EXPANDED_DOCUMENT: usize = 32 << 10;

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
                    if field.is_glob { matches(&self.state.cwd, &field.pattern, globs) } else { Vec::new() };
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

    pub(super) fn lifted_value(&mut self, index: &str) -> Values {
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

    fn braced_parameter(&mut self, text: &str) -> Values {
        if let Ok([WordPieceWithSource { piece: WordPiece::ParameterExpansion(expression), .. }]) =
            parse(text).as_deref()
            && let Some(values) = self.parameter(expression)?
        {
            return Ok(Some(values));
        }
        self.substitutions(text).map(|_| None)
    }
}
