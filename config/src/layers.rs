//! Laying one layer of settings over another.

use serde_json::{Map, Value, json};

use crate::problem::{KeyPath, Mistake};

/// Each step nests the config one level deeper, and reading it recurses.
const MOST_STEPS_IN_A_KEY: usize = 16;

/// Objects merge by key. Lists, plain values and `roles.builders` replace.
pub(crate) fn merge(
    under: &mut Map<String, Value>,
    over: Map<String, Value>,
    at: &KeyPath,
    mistakes: &mut Vec<Mistake>,
) {
    for (key, value) in over {
        let path = at.clone().key(&key);
        match (under.get_mut(&key), value) {
            (Some(Value::Object(inner)), Value::Object(value)) if path.to_string() != "roles.builders" => {
                merge(inner, value, &path, mistakes);
            }
            // Serde would read a list as an object's fields in order, and `[]` as its defaults.
            (Some(Value::Object(inner)), Value::Array(_)) => {
                let example = inner.keys().next().map(|key| format!(", such as {{\"{key}\": …}}"));
                let hint = format!("use an object{}", example.unwrap_or_default());
                mistakes.push(Mistake::new(path, "a list is not allowed here", hint));
            }
            (_, value) => drop(under.insert(key, value)),
        }
    }
}

/// Sets one of the personal file's dotted keys, and returns where in the config it landed.
pub(crate) fn set_dotted(config: &mut Value, dotted: &str, value: Value) -> Result<KeyPath, Mistake> {
    let refuse = |message: String, hint: &str| Mistake::new(KeyPath::default().key(dotted), message, hint);
    if dotted.split('.').count() > MOST_STEPS_IN_A_KEY {
        let message = format!("a key is over the limit of {MOST_STEPS_IN_A_KEY} dotted parts");
        return Err(Mistake::new(KeyPath::default(), message, "remove it"));
    }
    let mut path = KeyPath::default();
    let mut place = config;
    let mut keys = dotted.split('.').peekable();
    while let Some(key) = keys.next() {
        let list = path.to_string();
        let no_such_role =
            || refuse(format!("{list} has no `{key}`"), "remove this setting, or add that role");
        if place.is_null() {
            *place = json!({});
        }
        (place, path) = match place {
            Value::Array(reviewers) if list == "roles.reviewers" => {
                let index =
                    reviewers.iter().position(|reviewer| reviewer["name"] == key).ok_or_else(no_such_role)?;
                (&mut reviewers[index], path.index(index))
            }
            Value::Object(entries) => {
                if list == "roles.builders" && keys.peek().is_some() && !entries.contains_key(key) {
                    return Err(no_such_role());
                }
                (entries.entry(key).or_insert(Value::Null), path.key(key))
            }
            _ => return Err(refuse(format!("{list} has no keys inside it"), "set that value as a whole")),
        };
    }
    let value = match value {
        Value::String(text) if dotted.starts_with("roles.reviewers.") && dotted.ends_with(".engine") => {
            engine(&text)
        }
        other => other,
    };
    match (place, value) {
        (Value::Object(under), Value::Object(over)) if dotted != "roles.builders" => {
            let mut mistakes = Vec::new();
            merge(under, over, &path, &mut mistakes);
            mistakes.pop().map_or(Ok(path), |mistake| Err(refuse(mistake.message, &mistake.hint)))
        }
        (Value::Object(_), Value::Array(_)) => {
            Err(refuse("a list is not allowed here".into(), "use an object"))
        }
        (place, value) => {
            *place = value;
            Ok(path)
        }
    }
}

/// An engine written as `name:model`. An empty one removes the engine.
fn engine(text: &str) -> Value {
    match text.split_once(':') {
        Some((name, model)) => json!({"name": name, "model": model}),
        None if text.is_empty() => Value::Null,
        None => json!({"name": text}),
    }
}
