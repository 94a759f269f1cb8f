//! Every example is given to the code that would read it.

use std::path::Path;

use clap::Parser;
use clap::error::ErrorKind;
use foreman_config::{Project, parse_jsonc};
use foreman_engine::pipeline::read_findings;
use foreman_engine::story::Story;
use serde_json::Value;

use super::{REPOSITORY, assert_every_page};
use crate::cli::Cli;

/// A list is findings, an object with dotted keys is personal settings, and any other is a config.
fn load(json: &str) -> Result<(), String> {
    let config = |team, personal| Project::config_from(Path::new(REPOSITORY), team, personal).map(drop);
    match parse_jsonc(json)? {
        Value::Array(_) => {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, json).unwrap();
            return read_findings(file.path()).map(drop).map_err(|error| error.to_string());
        }
        Value::Object(keys) if keys.keys().any(|key| key.contains('.')) => config("", json),
        _ => config(json, ""),
    }
    .map_err(|error| format!("{error}\nIf the block shows what Foreman prints, open it with ```json output"))
}

#[test]
fn every_json_block_loads() {
    assert_every_page(|page| {
        let tried = page.blocks.iter().filter_map(|block| match &*block.language {
            "json" | "jsonc" => Some(load(&block.text)),
            "json output" => Some(parse_jsonc(&block.text).map(drop)),
            _ => None,
        });
        tried.collect()
    });
}

#[test]
fn every_story_parses_and_has_criteria() {
    assert_every_page(|page| {
        let stories = page.blocks.iter().filter(|block| block.language == "markdown");
        let tried = stories.map(|block| match Story::parse(&block.text, Path::new("example.md"))? {
            story if story.criteria.is_empty() => Err(format!("the story {} has no criteria", story.id)),
            _ => Ok(()),
        });
        tried.collect()
    });
}

/// The words of each `foreman` command in some lines of shell.
fn commands_in(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ");
    let lines = script.lines().filter(|line| line.contains("foreman ")).map(|line| {
        let substituted = line.split_once("$(foreman ").and_then(|(_, rest)| rest.split_once(')'));
        let line = substituted.map_or(line.into(), |(arguments, _)| format!("foreman {arguments}"));
        // Prose and output may hold a lone quote. A command that does is left for the parser to refuse.
        shlex::split(&line).unwrap_or_else(|| line.splitn(2, ' ').map(String::from).collect())
    });
    let separates = |word: &String| ["|", "||", "&&", "&", ";", ">", ">>", "2>&1", "$"].contains(&&**word);
    let without_variables =
        |words: &[String]| words.iter().skip_while(|word| word.contains('=')).cloned().collect::<Vec<_>>();
    let commands = lines.flat_map(|words| words.split(separates).map(without_variables).collect::<Vec<_>>());
    commands.filter(|words| words.first().is_some_and(|program| program == "foreman")).collect()
}

fn parse(words: &[String], is_fault: impl Fn(&clap::Error) -> bool) -> Result<(), String> {
    let fault = Cli::try_parse_from(words).err().filter(is_fault);
    fault.map_or(Ok(()), |error| Err(format!("`{}`: {error}", words.join(" "))))
}

#[test]
fn every_command_in_a_block_is_accepted() {
    assert_every_page(|page| {
        let commands = page.blocks.iter().flat_map(|block| commands_in(&block.text));
        commands.map(|words| parse(&words, clap::Error::use_stderr)).collect()
    });
}

/// A sentence may leave a command's arguments out.
#[test]
fn every_command_and_option_in_a_sentence_exists() {
    let is_unknown = |error: &clap::Error| {
        matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument)
    };
    let is_placeholder = |word: &String| word.starts_with(['<', '[', '…']);
    assert_every_page(|page| {
        let commands = page.spans.iter().flat_map(|span| commands_in(span));
        commands.map(|words| parse(words.split(is_placeholder).next().unwrap(), is_unknown)).collect()
    });
}

#[test]
fn commands_are_found_wherever_a_shell_would_run_them() {
    let script =
        "A=1 foreman run \\\n 3 # why\nid=$(foreman status)\ncd foreman && foreman show 'S 1' > out\n";
    assert_eq!(
        commands_in(script),
        [&["foreman", "run", "3"][..], &["foreman", "status"], &["foreman", "show", "S 1"]]
    );
}
