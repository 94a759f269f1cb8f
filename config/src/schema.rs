//! The JSON Schema of `foreman.config.json`. No hook calls this, so the linker leaves it out of them.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::{Config, Glob, InnerPath, Minutes, Model, Name, OneOrMore, SessionModel, Text, Usd, Whole};

/// In draft 7, which every editor reads.
pub fn schema() -> Value {
    let settings = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(drop_idle_default));
    let mut schema = settings.into_generator().into_root_schema_for::<Config>();
    schema.insert("title".into(), crate::paths::CONFIG_FILE.into());
    // Without these, VS Code marks each comment and trailing comma as a mistake.
    schema.insert("allowComments".into(), true.into());
    schema.insert("allowTrailingCommas".into(), true.into());
    schema.into()
}

/// A section's default only repeats those of its keys, and null only says that a key is unset.
fn drop_idle_default(schema: &mut Schema) {
    if schema.get("properties").is_some() || schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
}

macro_rules! described_as {
    ($([$($generics:tt)*] $name:ty: |$generator:pat_param| $schema:tt)*) => {$(
        impl<$($generics)*> JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

described_as! {
    [const MIN: u32, const MAX: u32] Whole<MIN, MAX>: |_| {"type": "integer", "minimum": MIN, "maximum": MAX}
    [] Minutes: |_| {"type": "number", "exclusiveMinimum": 0, "maximum": Minutes::MOST}
    [] Usd: |_| {"type": "number", "exclusiveMinimum": 0}
    [] Text: |_| {"type": "string", "pattern": r"\S"}
    [] Name: |_| {"type": "string", "pattern": r"^[^\s-]\S*$"}
    [] InnerPath: |_| {"type": "string", "pattern": "^[^/]"}
    [] Glob: |_| {"type": "string", "pattern": "^[^!]"}
    [] SessionModel: |_| {"type": "string", "examples": Model::ALL}
    [T: JsonSchema] OneOrMore<T>: |generator| {
        "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Option<Vec<T>>>()]
    }
}
