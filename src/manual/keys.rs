//! Every key of the config is explained, in the schema and on a page.

use std::collections::HashSet;

use serde_json::Value;

use super::{Page, pages};

/// Each key at or under `schema`, as the names that lead to it, with its own schema.
fn keys<'a>(schema: &'a Value, path: &[&'a str]) -> Vec<(Vec<&'a str>, &'a Value)> {
    let mut found = Vec::new();
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        let path = [path, &[name]].concat();
        found.extend(keys(inner, &path));
        found.push((path, inner));
    }
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    let parts = ["items", "additionalProperties"].into_iter().filter_map(|part| schema.get(part));
    found.extend(choices.chain(parts).flat_map(|inner| keys(inner, path)));
    found
}

fn words_in_code(page: &Page) -> HashSet<&str> {
    let code = page.spans.iter().chain(page.blocks.iter().map(|block| &block.text));
    code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '$')).collect()
}

#[test]
fn every_key_is_named_on_a_page_beside_its_section() {
    let (schema, mut pages) = (foreman_config::schema(), pages());
    pages.retain(|page| !page.file.ends_with("commands.md"));
    let pages: Vec<_> = pages.iter().map(words_in_code).collect();
    let mut missing = keys(&schema, &[]);
    assert!(missing.iter().any(|(path, _)| *path == ["roles", "reviewers", "engine", "minutes"]));
    missing.retain(|(path, _)| !pages.iter().any(|words| path.iter().all(|name| words.contains(name))));
    let missing: Vec<_> = missing.iter().map(|(path, _)| path.join(".")).collect();
    assert!(missing.is_empty(), "no page under docs/ has these keys in backticks: {missing:?}");
}

#[test]
fn the_schema_describes_every_key_and_allows_no_other() {
    let schema = foreman_config::schema();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["properties"]["budget"]["properties"]["storyUsd"]["default"], 25.0);
    for (path, key) in keys(&schema, &[]) {
        let path = path.join(".");
        assert!(key["description"].is_string(), "give the field for {path} a doc comment");
        let is_closed = key.get("properties").is_none() || key["additionalProperties"] == false;
        assert!(is_closed, "give the type of {path} `deny_unknown_fields`");
    }
}
