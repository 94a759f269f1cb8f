//! `foreman review` and `foreman workflow-args`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use foreman_engine::review::relay::{self, Standing, Text};
use foreman_engine::{Error, Result, pipeline};
use serde_json::{Value, json};

use super::Context;
use crate::print::{Exit, warn};

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("action").required(true).args(["start", "wait", "work"]))]
pub struct Review {
    /// Start a review on the reviewer's engine, and print its id
    #[arg(long, requires_all = ["reviewer", "prompt"])]
    start: bool,
    /// A reviewer in the config that has an engine
    #[arg(long, value_name = "NAME", conflicts_with = "wait")]
    reviewer: Option<String>,
    /// The file with the review text
    #[arg(long, value_name = "FILE", conflicts_with = "wait")]
    prompt: Option<PathBuf>,
    /// Refuse a text whose length is not within 2% of this
    #[arg(long, value_name = "COUNT", conflicts_with = "wait")]
    chars: Option<u64>,
    /// Wait for this review, and print its verdict. Exits 75 while it is still running
    #[arg(long, value_name = "ID")]
    wait: Option<String>,
    /// How long to wait
    #[arg(long = "for", value_name = "SECONDS", default_value_t = 90, conflicts_with = "start")]
    seconds: u64,
    /// Be the worker of this review, whose files are in the state folder `--state`
    #[arg(long, hide = true, requires = "state")]
    work: Option<String>,
    #[arg(long, hide = true)]
    state: Option<PathBuf>,
}

pub async fn run(arguments: Review, context: &Context) -> Result<Exit> {
    let Context { cwd, printer, cancel } = context;
    let standing = match arguments {
        Review { wait: Some(id), seconds, .. } => {
            relay::wait(cwd, &id, Duration::from_secs(seconds), cancel).await?
        }
        Review { work: Some(id), state: Some(state), .. } => {
            return relay::work(&state, &id, cancel).await.map(|()| Exit::Done);
        }
        Review { reviewer: Some(reviewer), prompt: Some(file), chars, .. } => {
            match relay::start(cwd, &reviewer, Text::InFile(&file), chars).await? {
                Ok(id) => {
                    printer.result(&json!({"id": id}), || id.clone());
                    return Ok(Exit::Done);
                }
                Err(reason) => Standing::Unavailable(relay::unavailable(reason)),
            }
        }
        _ => return Err(Error::Usage("give --start with --reviewer and --prompt, or --wait".into())),
    };
    Ok(match standing {
        Standing::Done(verdict) => show(&verdict, context, Exit::Done),
        Standing::Running(status) => show(&status, context, Exit::StillRunning),
        Standing::Unavailable(why) => show(&why, context, Exit::Failed),
    })
}

pub async fn workflow_args(story: &str, context: &Context) -> Result<Exit> {
    let (args, warnings) = pipeline::workflow_args(&context.cwd, story).await?;
    warnings.iter().for_each(warn);
    Ok(show(&args, context, Exit::Done))
}

/// Programs read these answers, so they are JSON even without `--json`.
fn show(answer: &Value, context: &Context, exit: Exit) -> Exit {
    context.printer.result(answer, || answer.to_string());
    exit
}
