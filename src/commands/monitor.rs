//! `foreman monitor`.

use std::path::PathBuf;

use clap::Args;
use foreman_engine::{Result, monitor};
use serde_json::json;

use super::Context;
use crate::print::Exit;

#[derive(Debug, Args)]
pub struct Monitor {
    /// Also watch the status files that other tools write here
    #[arg(long = "dir", value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Pass over every project in which you have started work
    #[arg(long)]
    all: bool,
    /// Put a line into your crontab that runs the monitor
    #[arg(long, conflicts_with = "remove")]
    install: bool,
    /// Take that line out
    #[arg(long)]
    remove: bool,
}

pub async fn run(arguments: Monitor, context: &Context) -> Result<Exit> {
    let printer = context.printer;
    let folders: Vec<_> =
        arguments.folders.iter().map(|folder| foreman_config::paths::resolve(&context.cwd, folder)).collect();
    if arguments.remove {
        let removed = monitor::remove().await?;
        let said = if removed {
            "The monitor's line is out of your crontab."
        } else {
            "Your crontab has no line for the monitor."
        };
        printer.result(&json!({"removed": removed}), || said.into());
    } else if arguments.install {
        let line = monitor::install(&context.workshop()?.project, &folders).await?;
        let advice = "Cron has none of your shell's variables: export those for alerts in ~/.profile.";
        printer.result(&json!({"line": line}), || format!("Your crontab has this line:\n{line}\n{advice}"));
    } else {
        printer.show(&monitor::pass(&context.workshop_despite_faults()?, &folders, arguments.all).await?);
    }
    Ok(Exit::Done)
}
