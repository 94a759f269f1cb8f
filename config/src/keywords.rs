//! The config's keywords, such as `haiku` or `merge`, are read in any letter case.

use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Channel, EngineName, MergeMethod, Model, Pack, ShipStep, StoryAdapter};

/// Each enum has `#[serde(remote = "Self")]`, which leaves the derived code for these to call.
macro_rules! in_any_case {
    ($($name:ident),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                $name::deserialize(String::deserialize(input)?.trim().to_lowercase().into_deserializer())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                $name::serialize(self, output)
            }
        }
    )*};
}

in_any_case!(Channel, EngineName, MergeMethod, Model, Pack, ShipStep, StoryAdapter);
