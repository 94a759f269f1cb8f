//! Reading the merged layers into a [`Config`], and finding every mistake rather than the first.
//!
//! Serde stops at one error. So each bad value is noted and cut out, and the rest is read again.

use serde_json::Value;
use serde_path_to_error::Segment;

use crate::Config;
use crate::problem::{KeyPath, Mistake, Step};

/// Each mistake costs one more pass over the config.
pub(crate) const MOST_MISTAKES: usize = 50;

/// The mistakes found so far, and the values cut out because of them.
#[derive(Default)]
pub(crate) struct Diagnosis {
    pub mistakes: Vec<Mistake>,
    cuts: Vec<KeyPath>,
}

impl Diagnosis {
    /// What is left of the config once its bad values are gone.
    pub fn read(&mut self, mut merged: Value) -> Config {
        while self.mistakes.len() < MOST_MISTAKES {
            let error = match serde_path_to_error::deserialize(&merged) {
                Ok(config) => return config,
                Err(error) => error,
            };
            let steps = error.path().iter().filter_map(|segment| match segment {
                Segment::Seq { index } => Some(Step::Index(*index)),
                Segment::Map { key } => Some(Step::Key(key.clone())),
                Segment::Enum { .. } | Segment::Unknown => None,
            });
            let path = KeyPath(steps.collect());
            let written = self.as_written(path.clone());
            let text = error.inner().to_string();
            let follows_from_a_cut =
                missing_key(&text).is_some_and(|key| self.cuts.contains(&written.clone().key(key)));
            if !follows_from_a_cut {
                self.mistakes.push(explain(written.clone(), &text));
            }
            if cut(&mut merged, &path).is_none() {
                break;
            }
            self.cuts.push(written);
        }
        Config::default()
    }

    /// Adds a mistake found in what [`read`](Self::read) returned.
    pub fn add(&mut self, mistake: Mistake) {
        let path = self.as_written(mistake.path);
        if self.mistakes.len() < MOST_MISTAKES {
            self.mistakes.push(Mistake { path, ..mistake });
        }
    }

    /// Cutting an item renumbers those after it. This gives the numbers that the file has.
    fn as_written(&self, mut path: KeyPath) -> KeyPath {
        for depth in 0..path.0.len() {
            let Step::Index(index) = path.0[depth] else { continue };
            let was_cut = |index| self.cuts.contains(&KeyPath(path.0[..depth].to_vec()).index(index));
            let written = (0..).filter(|index| !was_cut(*index)).nth(index);
            path.0[depth] = Step::Index(written.unwrap_or(index));
        }
        path
    }
}

fn cut(root: &mut Value, path: &KeyPath) -> Option<Value> {
    let (last, parents) = path.0.split_last()?;
    let parent = parents.iter().try_fold(root, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })?;
    match (parent, last) {
        (Value::Object(keys), Step::Key(key)) => keys.shift_remove(key),
        (Value::Array(items), Step::Index(index)) => Some(items.remove(*index)),
        _ => None,
    }
}

fn missing_key(error: &str) -> Option<&str> {
    error.strip_prefix("missing field `")?.strip_suffix('`')
}

/// Rewords one of serde's errors for someone who edits JSON.
fn explain(path: KeyPath, error: &str) -> Mistake {
    if let Some(key) = missing_key(error) {
        return Mistake::new(path, format!("`{key}` is missing"), format!("add \"{key}\""));
    }
    let (found, expected) = error.rsplit_once(", expected ").unwrap_or((error, "another value"));
    let expected = match expected {
        "a sequence" => "a list in [ ]",
        "a map" => "an object",
        "a boolean" => "true or false, without quotes",
        "path string" => "a string",
        other => other,
    };
    let unknown = [("unknown field ", "key"), ("unknown variant ", "value")]
        .into_iter()
        .find_map(|(prefix, noun)| Some((found.strip_prefix(prefix)?, noun)));
    let Some((name, noun)) = unknown else {
        let found =
            found.replace("invalid type: map", "an object").replace("invalid type: sequence", "a list");
        let found = found.trim_start_matches("invalid type: ").trim_end_matches(" is not allowed here");
        return Mistake::new(path, format!("{found} is not allowed here"), format!("use {expected}"));
    };
    let typed = name.trim_matches('`').to_lowercase();
    let closest = expected
        .split('`')
        .skip(1)
        .step_by(2)
        .map(|known| (strsim::jaro_winkler(&typed, &known.to_lowercase()), known))
        .filter(|(likeness, _)| *likeness > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let hint = match closest {
        Some((_, known)) => format!("did you mean `{known}`?"),
        None => format!("use {}", expected.replace("`$schema`, ", "")),
    };
    Mistake::new(path, format!("unknown {noun} {name}"), hint)
}
