//! `foreman run` and `stop`.

use clap::Args;
use foreman_config::Whole;
use foreman_engine::Result;
use foreman_engine::run::{self, Ending, Order};

use super::Context;
use crate::cli::as_in_config;
use crate::print::{Exit, warn};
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
    if arguments.dry_run {
        let forecast = run::dry_run(cwd, most, cancel).await?;
        forecast.problems.iter().for_each(warn);
        return context.done(&forecast);
    }
    if arguments.detach {
        return context.done(&run::detach(&context.workshop()?, order).await?);
    }
    let report = run::run(cwd, order, cancel, &view::log_line).await?;
    report.problems.iter().for_each(warn);
    printer.show(&report);
    Ok(match report.ending {
        Ending::Interrupted => Exit::Failed,
        _ if report.decisions.iter().any(|open| !open.question.cause.is_a_proposal()) => Exit::WaitingOnOwner,
        _ if report.stories.iter().any(|story| story.is_error) => Exit::Failed,
        _ => Exit::Done,
    })
}

pub async fn stop(now: bool, context: &Context) -> Result<Exit> {
    context.done(&run::stop(&context.workshop_despite_faults()?, now).await?)
}
