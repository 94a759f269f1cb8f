//! The bodies of package scripts and make targets.

use std::path::Path;

use foreman_config::text::read_text;
use serde_json::Value;

use super::runners::{self, Kind, Runner};
use crate::args::{Args, listed};

/// The script that a package manager's arguments name, and the words that it is given.
pub(super) fn invoked<'a>(
    manager: &str,
    words: &'a [String],
    valued: &str,
) -> Option<(&'a str, Vec<String>)> {
    let (verb, rest) = Args::leading(words, valued).1.split_first()?;
    let (name, rest) = match verb.as_str() {
        "run" | "run-script" | "rum" | "urn" => {
            Args::leading(rest, valued).1.split_first().map(|(name, rest)| (name.as_str(), rest))?
        }
        verb if listed("test t tst it cit install-test", verb) => ("test", rest),
        _ if manager == "npm" => return None,
        name => (name, rest),
    };
    Some((name, rest.iter().filter(|word| *word != "--").cloned().collect()))
}

pub(super) fn package_script(package: &Path, name: &str) -> Option<String> {
    let manifest: Value = serde_json::from_str(&read_text(&package.join("package.json")).ok()?).ok()?;
    manifest["scripts"][name].as_str().map(String::from)
}

/// The program that gets the words after a script's name.
pub(super) fn runner_of(package: &Path, name: &str) -> &'static Runner {
    let body = package_script(package, name).unwrap_or_default();
    let known = body
        .rsplit(' ')
        .map(runners::of)
        .find(|runner| matches!(runner.kind, Kind::Paths | Kind::Subcommands));
    known.unwrap_or(&runners::ANY)
}

/// A target's prerequisites, as `make` commands, and then its own lines. Make's variables are left out.
pub(super) fn make_recipe(package: &Path, target: &str) -> Option<String> {
    let makefile = read_text(&package.join("Makefile")).ok()?.replace("\\\n", " ");
    let mut lines = makefile.lines();
    let prerequisites = lines.find_map(|line| {
        let (targets, rest) = line.split_once(':').filter(|_| !line.starts_with('\t'))?;
        (listed(targets, target) && !rest.starts_with('='))
            .then(|| rest.split('#').next().unwrap_or_default())
    })?;
    let recipe = lines.map_while(|line| line.strip_prefix('\t')).map(|line| {
        let line = line.trim_start_matches(['@', '-', '+']).replace("$(MAKE)", "make");
        line.split(' ').filter(|word| !word.starts_with("$(")).collect::<Vec<_>>().join(" ")
    });
    let before = prerequisites.split_whitespace().map(|target| format!("make {target}"));
    Some(before.chain(recipe).collect::<Vec<_>>().join("\n"))
}
