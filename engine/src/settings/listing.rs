//! The config as a flat list of dotted keys, each with the layer that it came from.

use foreman_config::{Config, Project, RoleKind};
use serde::Serialize;
use serde_json::{Map, Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Default,
    Pack,
    Team,
    Personal,
}

#[derive(Debug, Clone, Serialize)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    pub layer: Layer,
    pub group: String,
}

impl Setting {
    pub(super) fn new(key: &str, value: Value, layer: Layer) -> Self {
        let group = match key.split_once('.') {
            Some(("roles", _)) if key.ends_with(".model") || key.ends_with(".engine") => "models",
            Some((section, _)) => section,
            None => "general",
        };
        Self { key: key.into(), value, layer, group: group.into() }
    }

    /// As it would be typed.
    pub fn shown_value(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), String::from)
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&table(std::slice::from_ref(self)))
    }
}

pub fn table(settings: &[Setting]) -> String {
    let width = settings.iter().map(|setting| setting.key.len()).max().unwrap_or(0);
    let row = |setting: &Setting| {
        let value = if setting.value.is_null() { "unset".into() } else { setting.shown_value() };
        format!("{:width$} = {value}  ({})", setting.key, json!(setting.layer).as_str().unwrap_or_default())
    };
    settings.iter().map(row).collect::<Vec<_>>().join("\n")
}

/// The config as JSON, with each role's agent filled in.
pub fn spelled_out(config: &Config) -> Value {
    let mut json = json!(config);
    let mut reviewers = 0..;
    for role in config.roles.all() {
        let entry = match role.kind {
            RoleKind::Architect | RoleKind::Tester => &mut json["roles"][role.name],
            RoleKind::Builder => &mut json["roles"]["builders"][role.name],
            RoleKind::Reviewer => &mut json["roles"]["reviewers"][reviewers.next().unwrap_or(0)],
        };
        entry["agent"] = role.agent.into();
    }
    json
}

/// `team` and `personal` are the two files as written.
pub fn all(project: &Project, team: &Value, personal: &Value) -> Vec<Setting> {
    let config = &project.config;
    let (team, personal, defaults) = (flat(team), flat(personal), flat(&spelled_out(&Config::default())));
    let layer = |key: &str, value: &Value| {
        let sets = |layer: &Map<String, Value>| {
            layer.contains_key(key) || layer.keys().any(|set| is_within(set, key))
        };
        let is_usual = defaults.get(key).map_or(value.is_null(), |default| default == value);
        if sets(&personal) {
            Layer::Personal
        } else if sets(&team) {
            Layer::Team
        } else if is_usual || config.pack.is_none() {
            Layer::Default
        } else {
            Layer::Pack
        }
    };
    let values = flat(&spelled_out(config));
    values
        .iter()
        .filter(|(key, value)| *key != "$schema" || !value.is_null())
        .map(|(key, value)| {
            Setting::new(key, in_effect(project, key).unwrap_or(value.clone()), layer(key, value))
        })
        .collect()
}

/// For the keys whose default is worked out, what applies.
fn in_effect(project: &Project, key: &str) -> Option<Value> {
    let config = &project.config;
    match key {
        "project.name" => Some(project.name().into()),
        "slots" => Some(config.warm_slots().into()),
        "checkRuns.maxParallel" => Some(config.check_runs.at_once().into()),
        _ => None,
    }
}

fn is_within(key: &str, outer: &str) -> bool {
    key.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'))
}

/// One setting, or a whole section as an object of its dotted keys.
pub fn find(settings: &[Setting], key: &str) -> Option<Setting> {
    if let Some(setting) = settings.iter().find(|setting| setting.key == key) {
        return Some(setting.clone());
    }
    let inside: Vec<_> = settings.iter().filter(|setting| is_within(&setting.key, key)).collect();
    let layer = inside.iter().map(|setting| setting.layer).max()?;
    Some(Setting::new(
        key,
        inside.iter().map(|setting| (&setting.key[key.len() + 1..], setting.value.clone())).collect(),
        layer,
    ))
}

/// A reviewer goes by its name, and its engine is one value, `name:model`.
fn flat(json: &Value) -> Map<String, Value> {
    fn add(flat: &mut Map<String, Value>, key: String, value: &Value) {
        match value {
            Value::Array(reviewers) if key == "roles.reviewers" && !reviewers.is_empty() => {
                for reviewer in reviewers {
                    let name = reviewer["name"].as_str().unwrap_or_default();
                    let fields =
                        reviewer.as_object().into_iter().flatten().filter(|(field, _)| *field != "name");
                    fields.for_each(|(field, value)| add(flat, format!("{key}.{name}.{field}"), value));
                }
            }
            Value::Object(engine) if key.starts_with("roles.reviewers.") && key.ends_with(".engine") => {
                let part = |name| engine.get(name).and_then(Value::as_str).unwrap_or_default();
                flat.insert(key.clone(), format!("{}:{}", part("name"), part("model")).into());
                flat.extend(engine.get("minutes").map(|minutes| (format!("{key}.minutes"), minutes.clone())));
            }
            Value::Object(fields) if !fields.is_empty() => {
                fields.iter().for_each(|(field, value)| add(flat, format!("{key}.{field}"), value));
            }
            _ => drop(flat.insert(key, value.clone())),
        }
    }
    let mut flat = Map::new();
    json.as_object().into_iter().flatten().for_each(|(key, value)| add(&mut flat, key.clone(), value));
    flat
}
