//! `foreman run`, `stop` and `undo`.

use clap::Args;
use foreman_config::Whole;
use foreman_engine::run::{self, Ending, Order};
use foreman_engine::{Result, ship};

use super::Context;
use crate::cli::as_in_config;
use crate::print::{Exit, note};
use crate::view;

#[derive(Debug, Args)]
pub struct Run {
    /// Take up no more stories than this
    #[arg(value_name = "N")]
    most: Option<u32>,
    /// Stories at once, in place of the config's `workers`
    #[arg(long, value_parser = as_in_config::<Whole<1, 32>>)]
    workers: Option<Whole<1, 32>>,
    /// Start no stage after this time, such as 07:00 or 8h
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Show the order and what cannot be reached, and build nothing
    #[arg(long, conflicts_with = "detach")]
    dry_run: bool,
    /// Go on in the background, even once this terminal has closed
    #[arg(long)]
    detach: bool,
}

pub async fn run(arguments: Run, context: &Context) -> Result<Exit> {
    let Context { cwd, printer, cancel } = context;
    let Run { most, workers, until, .. } = arguments;
    let order = Order { most, workers, until: until.as_deref().map(run::parse_until).transpose()? };
    let warn = |problems: &[String]| problems.iter().for_each(|problem| note(&format!("warning: {problem}")));
    if arguments.dry_run {
        let forecast = run::dry_run(cwd, most, cancel).await?;
        warn(&forecast.problems);
        printer.show(&forecast);
        return Ok(Exit::Done);
    }
    if arguments.detach {
        printer.show(&run::detach(&context.workshop()?, order).await?);
        return Ok(Exit::Done);
    }
    let report = run::run(cwd, order, cancel, &view::log_line).await?;
    warn(&report.problems);
    printer.show(&report);
    Ok(match report.ending {
        Ending::Interrupted => Exit::Failed,
        _ if report.decisions.iter().any(|open| !open.question.cause.is_a_proposal()) => Exit::WaitingOnOwner,
        _ if report.stories.iter().any(|story| story.is_error) => Exit::Failed,
        _ => Exit::Done,
    })
}

pub async fn stop(now: bool, context: &Context) -> Result<Exit> {
    context.printer.show(&run::stop(&context.watch_post()?, now).await?);
    Ok(Exit::Done)
}

pub async fn undo(story: &str, context: &Context) -> Result<Exit> {
    context.printer.show(&ship::undo(&context.cwd, story, &context.cancel).await?);
    Ok(Exit::Done)
}
