//! Changing one key in a settings file's text, and nothing around it.

use foreman_config::Config;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::listing::spelled_out;
use crate::error::{Error, Result};

fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let broken = |cause: String| {
        Error::Usage(format!("the settings file cannot be edited until it is valid JSON: {cause}"))
    };
    let root =
        CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| broken(error.to_string()))?;
    change(&root.object_value_or_create().ok_or_else(|| broken("it does not hold an object".into()))?)?;
    Ok(root.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

fn put(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

fn take_out(object: &CstObject, key: &str) {
    object.get(key).into_iter().for_each(|property| property.remove());
}

/// Keys inside this one go, since they would override part of the new value. An engine's `minutes` stays.
pub fn set_personal(text: &str, key: &str, value: &Value) -> Result<String> {
    let keeps_minutes = key.ends_with(".engine") && value.is_string();
    edit(text, |settings| {
        if !keeps_minutes {
            remove_inside(settings, key);
        }
        put(settings, key, value);
        Ok(())
    })
}

pub fn remove_personal(text: &str, key: &str) -> Result<String> {
    if text.trim().is_empty() {
        return Ok(text.into());
    }
    edit(text, |settings| {
        remove_inside(settings, key);
        take_out(settings, key);
        Ok(())
    })
}

fn remove_inside(settings: &CstObject, key: &str) {
    let inside = settings
        .properties()
        .into_iter()
        .filter(|property| property.decoded_name().is_some_and(|name| name.starts_with(&format!("{key}."))));
    inside.for_each(|property| property.remove());
}

/// `below` is the team's config as it stands. A role's block is copied from it if the file lacks one,
/// since a block of builders or reviewers replaces the whole default set.
pub fn set_for_team(text: &str, key: &str, value: &Value, below: &Config) -> Result<String> {
    let steps: Vec<_> = key.split('.').collect();
    edit(text, |config| {
        if let ["roles", block, _, ..] = steps[..] {
            let roles = config.object_value_or_set("roles");
            let mut copy = spelled_out(below)["roles"][block].take();
            if roles.get(block).is_none() && !copy.is_null() {
                drop_unset(&mut copy);
                put(&roles, block, &copy);
            }
        }
        let no_such_role = || Error::Usage(format!("`{key}` names a role that the config does not have"));
        let (holder, last) = holder(config, &steps, true).ok_or_else(no_such_role)?;
        match (&steps[..], value) {
            (["roles", ..], Value::Null) => take_out(&holder, last),
            (["roles", "reviewers", _, "engine"], Value::String(engine)) => {
                let (name, model) = engine.split_once(':').unwrap_or((engine, ""));
                let block = holder.object_value_or_set(last);
                [("name", name), ("model", model)]
                    .into_iter()
                    .for_each(|(key, text)| put(&block, key, &text.into()));
            }
            _ => put(&holder, last, value),
        }
        Ok(())
    })
}

pub fn remove_for_team(text: &str, key: &str) -> Result<String> {
    if key.strip_prefix("roles.reviewers.").is_some_and(|name| !name.contains('.')) {
        return Err(Error::Usage(format!(
            "`{key}` is a whole reviewer; reset one of its keys, or edit `roles.reviewers` to drop it"
        )));
    }
    if text.trim().is_empty() {
        return Ok(text.into());
    }
    edit(text, |config| {
        holder(config, &key.split('.').collect::<Vec<_>>(), false)
            .into_iter()
            .for_each(|(holder, last)| take_out(&holder, last));
        Ok(())
    })
}

/// The object that holds the last step. A builder or reviewer is never made along the way.
fn holder<'a>(config: &CstObject, steps: &[&'a str], creates: bool) -> Option<(CstObject, &'a str)> {
    let (last, path) = steps.split_last()?;
    let (start, rest) = match path {
        ["roles", "reviewers", name, rest @ ..] => {
            let reviewers = config.object_value("roles")?.array_value("reviewers")?.elements();
            let named = reviewers
                .iter()
                .find(|reviewer| reviewer.to_serde_value().is_some_and(|reviewer| reviewer["name"] == *name));
            (named?.as_object()?, rest)
        }
        ["roles", "reviewers"] => return None,
        ["roles", "builders", name, rest @ ..] => {
            (config.object_value("roles")?.object_value("builders")?.object_value(name)?, rest)
        }
        _ => (config.clone(), path),
    };
    let descend = |object: CstObject, step: &&str| {
        if creates { Some(object.object_value_or_set(step)) } else { object.object_value(step) }
    };
    Some((rest.iter().try_fold(start, descend)?, last))
}

/// Leaves out what says nothing, so that a copied block stays short.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(fields) => {
            fields.retain(|_, value| {
                !(value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty))
            });
            fields.values_mut().for_each(drop_unset);
        }
        _ => {}
    }
}
