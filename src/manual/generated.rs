//! The two files that are written from the code.

use std::fs;
use std::path::Path;

use clap::{Command, CommandFactory};

use super::REPOSITORY;
use crate::cli::Cli;

const UPDATE: &str = "FOREMAN_UPDATE_DOCS";

fn assert_current(file: &str, expected: &str) {
    let path = Path::new(REPOSITORY).join(file);
    if std::env::var_os(UPDATE).is_some() {
        fs::write(&path, expected).unwrap();
    }
    let is_current = fs::read_to_string(&path).is_ok_and(|found| found == expected);
    assert!(
        is_current,
        "{file} is stale. To write it again, run: {UPDATE}=1 cargo test --bin foreman generated"
    );
}

/// The command's help, then that of each command below it.
fn sections(command: &Command, name: &str) -> String {
    let mut shown = command.clone().bin_name(name).disable_help_flag(true).disable_help_subcommand(true);
    let help = shown.render_help().to_string();
    let help: String = help.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    let level = if name.split(' ').count() > 2 { "###" } else { "##" };
    let below = command.get_subcommands().filter(|below| !below.is_hide_set());
    let below: String = below.map(|below| sections(below, &format!("{name} {}", below.get_name()))).collect();
    format!("\n{level} `{name}`\n\n```text\n{help}```\n{below}")
}

#[test]
fn the_command_reference_is_the_real_help() {
    let introduction = format!(
        "# Commands\n\n<!-- Written from the code by: {UPDATE}=1 cargo test --bin foreman generated -->\n\n\
         This is what `--help` prints. A command also takes the options of those above it, such as `--json`.\n"
    );
    assert_current("docs/commands.md", &(introduction + &sections(&Cli::command(), "foreman")));
}

#[test]
fn the_schema_is_that_of_the_configs_types() {
    assert_current("docs/foreman.config.schema.json", &format!("{:#}\n", foreman_config::schema()));
}
