//! Config values that check themselves as they are read.
//!
//! Each error ends in ", expected …", which `diagnose` turns into the hint.

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

fn checked<'de, D: Deserializer<'de>, T>(
    input: D,
    expected: impl fmt::Display,
    accept: impl Fn(&Value) -> Option<T>,
) -> Result<T, D::Error> {
    let value = Value::deserialize(input)?;
    accept(&value)
        .ok_or_else(|| D::Error::custom(refusal(&value, &expected, &|other| accept(other).is_some())))
}

/// Not generic, so that the guard holds one copy of it.
fn refusal(value: &Value, expected: &dyn fmt::Display, accepts: &dyn Fn(&Value) -> bool) -> String {
    let shown: String = value.to_string().chars().take(60).collect();
    let number = value.as_str().and_then(|text| text.parse::<f64>().ok());
    let quotes = if number.is_some_and(|number| accepts(&number.into())) { ", without quotes" } else { "" };
    format!("{shown} is not allowed here, expected {expected}{quotes}")
}

/// A whole number within limits.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Whole<const MIN: u32, const MAX: u32>(pub u32);

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Whole<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, format_args!("a whole number from {MIN} to {MAX}"), |value| {
            let number = value.as_f64().filter(|number| number.fract() == 0.0)?;
            (MIN.into()..=MAX.into()).contains(&number).then_some(Self(number as u32))
        })
    }
}

/// A time limit. Fractions are allowed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Minutes(pub f64);

impl Minutes {
    pub(crate) const MOST: f64 = 10_080.0;

    pub fn duration(self) -> Duration {
        Duration::from_secs_f64(self.0 * 60.0)
    }
}

impl<'de> Deserialize<'de> for Minutes {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, "a number of minutes above 0, at most 10080 (a week)", |value| {
            value.as_f64().filter(|minutes| *minutes > 0.0 && *minutes <= Self::MOST).map(Self)
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Usd(pub f64);

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, "a number of dollars above 0, or null for no cap", |value| {
            value.as_f64().filter(|dollars| *dollars > 0.0).map(Self)
        })
    }
}

macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $expected:literal, $accept:expr $(, $tidy:expr)?) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
        pub struct $name(pub String);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let accept: fn(&str) -> bool = $accept;
                checked(input, $expected, |value| {
                    value.as_str()$(.map($tidy))?.filter(|text| accept(text)).map(|text| Self(text.into()))
                })
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

checked_string!(
    /// A string with something in it.
    Text,
    "a string that is not empty",
    |text| !text.trim().is_empty() && !text.contains('\0')
);

checked_string!(
    /// A name that is passed to git or Claude Code as an argument, so it must not look like an option.
    Name,
    "a name with no spaces that does not start with a hyphen",
    |text| !text.is_empty()
        && !text.starts_with('-')
        && !text.contains(|c: char| c.is_whitespace() || c == '\0')
);

checked_string!(
    /// A path that stays inside the project.
    InnerPath,
    "a path inside the project, relative to it and without `..`",
    |text| !text.trim_matches(['.', '/']).is_empty()
        && !text.starts_with('/')
        && !text.split('/').any(|part| part == "..")
);

checked_string!(
    /// A glob over paths from the project's root. `*` stays within a folder; `**` crosses folders.
    Glob,
    "a glob such as \"src/**/*.ts\" (`!` is not supported)",
    |text| !text.is_empty() && !text.starts_with('!') && globset::Glob::new(text).is_ok()
);

checked_string!(
    SessionModel,
    "`haiku`, `sonnet`, `opus`, `fable` or the full id of a Claude model",
    |text| {
        let family = text.trim_end_matches("[1m]");
        let full_id = (text.contains("claude") || text.starts_with("arn:")) && !text.starts_with('-');
        full_id || Model::ALL.iter().any(|model| model.name() == family)
    },
    |text: &str| {
        let names = Model::ALL.map(Model::name);
        names
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(text.trim()))
            .unwrap_or(text.trim())
            .to_owned()
    }
);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum Model {
    Haiku,
    Sonnet,
    Opus,
    Fable,
}

impl Model {
    pub const ALL: [Self; 4] = [Self::Haiku, Self::Sonnet, Self::Opus, Self::Fable];

    pub fn name(self) -> &'static str {
        match self {
            Self::Haiku => "haiku",
            Self::Sonnet => "sonnet",
            Self::Opus => "opus",
            Self::Fable => "fable",
        }
    }
}

/// A list that may be written as its only item.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OneOrMore<T>(pub Vec<T>);

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for OneOrMore<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(input)? {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        let read = |item: Value| T::deserialize(item.into_deserializer()).map_err(D::Error::custom);
        items.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }
}
