//! The command line. It parses, calls the engine and prints.

mod cli;
mod commands;
mod demo;
#[cfg(test)]
mod manual;
mod print;
mod view;

use std::process::ExitCode;

use clap::Parser;
use foreman_config::Stage;
use foreman_engine::{Error, Result, cancel_on_signal};

use crate::cli::Cli;
use crate::print::{Exit, Printer};

fn main() -> ExitCode {
    // SAFETY: no other thread has started.
    unsafe { foreman_engine::alert::reclaim() };
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        let wants_json = std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
        if wants_json && error.use_stderr() {
            Printer { json: true }.result(&serde_json::json!({"error": error.to_string()}), String::new);
        }
        error.exit()
    });
    if std::env::var_os("FOREMAN_DEBUG").is_some() {
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_max_level(tracing_subscriber::filter::LevelFilter::DEBUG)
            .init();
    }
    let printer = Printer { json: cli.json };
    let exit = run(cli, printer).unwrap_or_else(|error| printer.error(&error));
    ExitCode::from(exit as u8)
}

fn run(cli: Cli, printer: Printer) -> Result<Exit> {
    // Claude Code starts the server in a stage. It guards each of its tools itself.
    if !matches!(cli.command, cli::Command::Mcp)
        && let Some(stage) = Stage::from_env()?
    {
        let arguments: Vec<_> =
            std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into()).collect();
        foreman_hooks::Guard::for_stage(&stage).foreman_args(&arguments)?;
    }
    let cannot_start = |error: std::io::Error| Error::Failed(format!("cannot start: {error}"));
    let cwd = std::env::current_dir().map_err(cannot_start)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
    let exit = runtime.block_on(async {
        let cancel = cancel_on_signal().map_err(cannot_start)?;
        commands::run(cli.command, &commands::Context { cwd, printer, cancel }).await
    });
    // A pending read of stdin would keep an orderly shutdown waiting.
    runtime.shutdown_background();
    exit
}
