//! The bodies of package scripts, make targets and shell scripts.

use std::path::Path;

use foreman_config::text::read_text;
use serde_json::Value;

use super::runners::{self, Kind, Runner};
use crate::args::{Args, listed};
use crate::makefile::{self, Makefile};

const MAX_SCRIPT_BYTES: u64 = 4096;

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

/// The text of a shell script of the project.
pub(super) fn shell_script(file: &Path, package: &Path) -> Option<String> {
    let is_small = file.metadata().is_ok_and(|about| about.is_file() && about.len() < MAX_SCRIPT_BYTES);
    let text = (is_small && file.starts_with(package)).then(|| read_text(file).ok())??;
    let is_shell = file.extension().is_some_and(|end| end == "sh") || text.lines().next()?.ends_with("sh");
    is_shell.then_some(text)
}

/// A target's prerequisites, as commands of `program`, and then its own lines.
pub(super) fn recipe(program: &str, package: &Path, target: &str) -> Option<String> {
    let files: &[_] = if program == "make" { &makefile::NAMES } else { &["justfile", "Justfile"] };
    let makefile = Makefile::new(&files.iter().find_map(|file| read_text(&package.join(file)).ok())?);
    let makefile::Rule { prerequisites, recipe } = makefile.rule(target)?;
    let before = prerequisites.iter().map(|target| format!("{program} {target}"));
    Some(makefile.with_variables(&before.chain(recipe).collect::<Vec<_>>().join("\n")))
}
