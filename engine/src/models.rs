//! The model that an agent really ran on, beside the one that its role is set to.

use foreman_config::{Config, Model};
use serde::Serialize;

use crate::agent::{Usage, model_for};

pub(crate) struct Mismatch<'a> {
    pub family: &'static str,
    pub ran_on: &'a str,
}

impl<'a> Mismatch<'a> {
    /// An outside engine runs its own model, so it has none.
    pub fn find(config: &Config, role: &str, usage: &'a Usage) -> Option<Self> {
        let wanted = model_for(config.roles.get(role)?, config).filter(|_| usage.engine.is_none())?;
        let family = family_of(wanted)?;
        usage.models.iter().find(|model| !model.contains(family)).map(|ran_on| Self { family, ran_on })
    }
}

/// As people read it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct RanOn {
    pub model: String,
    /// The outside engine.
    pub via: Option<String>,
    pub mismatch: Option<String>,
}

impl RanOn {
    /// `None` if no model has answered.
    pub(crate) fn of(config: &Config, role: &str, usage: &Usage) -> Option<Self> {
        let name = |id: &String| if usage.engine.is_some() { id.clone() } else { short_name(id) };
        let note = |Mismatch { family, ran_on }| {
            format!("Set to {}, runs on {}", capitalised(family), short_name(ran_on))
        };
        let engine = config
            .roles
            .reviewer(role)
            .and_then(|reviewer| reviewer.engine.as_ref())
            .filter(|_| usage.engine.is_none());
        let fell_back =
            engine.map(|engine| format!("Set to {}, fell back to Claude", capitalised(engine.name.name())));
        (!usage.models.is_empty()).then(|| Self {
            model: usage.models.iter().map(name).collect::<Vec<_>>().join(", "),
            via: usage.engine.map(|engine| capitalised(engine.name())),
            mismatch: fell_back.or(Mismatch::find(config, role, usage).map(note)),
        })
    }
}

impl std::fmt::Display for RanOn {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.model)?;
        self.via.iter().try_for_each(|engine| write!(f, " via {engine}"))
    }
}

fn family_of(id: &str) -> Option<&'static str> {
    Model::ALL.map(Model::name).into_iter().find(|family| id.contains(family))
}

/// An id with no version after its family stays as it is.
fn short_name(id: &str) -> String {
    let named = family_of(id).and_then(|family| {
        let parts = id.split_once(family)?.1.split(['-', '.', '@', '[']).skip(1);
        let version: Vec<_> = parts.take_while(|part| part.parse::<u8>().is_ok()).collect();
        (!version.is_empty()).then(|| format!("{} {}", capitalised(family), version.join(".")))
    });
    named.unwrap_or_else(|| id.into())
}

fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[test]
fn an_id_is_named_by_its_family_and_version() {
    for (id, name) in [
        ("claude-sonnet-5-5", "Sonnet 5.5"),
        ("claude-opus-5[1m]", "Opus 5"),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "Haiku 4.5"),
        ("claude-3-5-sonnet-20241022", "claude-3-5-sonnet-20241022"),
        ("a-gateway-model", "a-gateway-model"),
    ] {
        assert_eq!(short_name(id), name);
    }
}
