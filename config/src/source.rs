//! One settings file: JSON with comments, and the line of any key in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::{Map, Value};

use crate::problem::{ConfigError, KeyPath, Mistake, Problem, Step};

const COMMENTS_AND_TRAILING_COMMAS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads JSON as the config is read: with comments and trailing commas. An empty text is `null`.
pub fn parse_jsonc(text: &str) -> Result<Value, String> {
    let source = Source::new(Path::new(""), Some(text.into()));
    source.tree().map(|tree| tree.map_or(Value::Null, Value::from)).map_err(|error| error.to_string())
}

pub(crate) struct Source {
    pub file: PathBuf,
    pub text: String,
}

impl Source {
    pub fn new(file: &Path, text: Option<String>) -> Self {
        Self { file: file.into(), text: text.unwrap_or_default() }
    }

    fn tree(&self) -> Result<Option<ast::Value<'_>>, ParseError> {
        let parsed =
            jsonc_parser::parse_to_ast(&self.text, &CollectOptions::default(), &COMMENTS_AND_TRAILING_COMMAS);
        parsed.map(|parsed| parsed.value)
    }

    /// The file's keys. A key written twice is added to `problems`, since one of the two would be lost.
    pub fn parse(&self, problems: &mut Vec<Problem>) -> Result<Map<String, Value>, ConfigError> {
        let whole_file = |offset, message: &str, hint: &str| {
            ConfigError::Invalid(vec![self.problem(offset, Mistake::new(KeyPath::default(), message, hint))])
        };
        let tree = self.tree().map_err(|error| {
            let hint =
                "the file is JSON, with straight double quotes; comments and trailing commas are allowed";
            whole_file(error.range().start, &error.kind().to_string(), hint)
        })?;
        let Some(tree) = tree else { return Ok(Map::new()) };
        self.find_repeats(&tree, &mut KeyPath::default(), problems);
        match tree.into() {
            Value::Object(keys) => Ok(keys),
            _ => Err(whole_file(0, "the file does not hold an object", "put the settings between { and }")),
        }
    }

    fn find_repeats(&self, value: &ast::Value, path: &mut KeyPath, problems: &mut Vec<Problem>) {
        match value {
            ast::Value::Object(object) => {
                let mut seen = HashSet::new();
                for property in &object.properties {
                    path.0.push(Step::Key(property.name.as_str().into()));
                    if !seen.insert(property.name.as_str()) && problems.len() < crate::diagnose::MOST_MISTAKES
                    {
                        let mistake =
                            Mistake::new(path.clone(), "this key is written twice", "merge the two");
                        problems.push(self.problem(property.start(), mistake));
                    }
                    self.find_repeats(&property.value, path, problems);
                    path.0.pop();
                }
            }
            ast::Value::Array(array) => {
                for (index, element) in array.elements.iter().enumerate() {
                    path.0.push(Step::Index(index));
                    self.find_repeats(element, path, problems);
                    path.0.pop();
                }
            }
            _ => {}
        }
    }

    /// Places a mistake at its key, or at the nearest enclosing key that the file has.
    pub fn locate(&self, mistake: Mistake) -> Problem {
        self.problem(self.offsets(&mistake.path).pop().unwrap_or(0), mistake)
    }

    pub fn has(&self, path: &KeyPath) -> bool {
        self.offsets(path).len() == path.0.len()
    }

    /// Where each step of `path` starts, as far as the file has them.
    fn offsets(&self, path: &KeyPath) -> Vec<usize> {
        let Ok(Some(tree)) = self.tree() else { return Vec::new() };
        let descend = |value: &mut &ast::Value, step: &Step| {
            let (start, inner) = match (*value, step) {
                (ast::Value::Object(object), Step::Key(key)) => {
                    object.get(key).map(|p| (p.start(), &p.value))?
                }
                (ast::Value::Array(array), Step::Index(index)) => {
                    array.elements.get(*index).map(|e| (e.start(), e))?
                }
                _ => return None,
            };
            *value = inner;
            Some(start)
        };
        path.0.iter().scan(&tree, descend).collect()
    }

    fn problem(&self, offset: usize, Mistake { path, message, hint }: Mistake) -> Problem {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        Problem { file: self.file.clone(), line, key: path.to_string(), message, hint }
    }
}
