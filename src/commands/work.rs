//! What `foreman job` and `task` share, and `foreman flow`, which watches both.

use std::time::Duration;

use clap::{Args, Subcommand};
use foreman_config::Minutes;
use foreman_engine::work::{FlowStatus, Kind, Status, Until, View, Workshop};
use foreman_engine::{Result, alert};

use super::Context;
use crate::cli::as_in_config;
use crate::print::{Exit, note, warn};

#[derive(Debug, Args)]
pub struct Terms {
    /// Its name in lists and alerts
    #[arg(long)]
    pub label: Option<String>,
    /// The flow that it belongs to
    #[arg(long, value_name = "NAME")]
    pub flow: Option<String>,
    /// Its time limit
    #[arg(long, value_parser = as_in_config::<Minutes>)]
    pub minutes: Option<Minutes>,
}

#[derive(Debug, Args)]
pub struct Wait {
    /// Its id or label; a flow's name
    name: String,
    /// Give up after this long, with exit code 75
    #[arg(long)]
    seconds: Option<u32>,
}

impl Wait {
    fn until(&self) -> Until {
        Until { progress: false, patience: self.seconds.map(|seconds| Duration::from_secs(seconds.into())) }
    }
}

#[derive(Debug, Subcommand)]
pub enum Flow {
    /// List the flows
    List,
    /// Wait until nothing in a flow runs any more, or one of its tasks has a question
    Wait(Wait),
}

/// The id alone goes to stdout, for a script to keep.
pub fn started(workshop: &Workshop, work: &View, context: &Context) -> Result<Exit> {
    alert::setup_problem(&workshop.project).into_iter().for_each(warn);
    context.printer.result(work, || work.id.clone());
    let Some(error) = work.error.as_ref().filter(|_| work.has_never_run()) else { return Ok(Exit::Done) };
    note(&format!("error: {error}"));
    Ok(Exit::Failed)
}

pub async fn list(kind: Kind, context: &Context) -> Result<Exit> {
    let all = context.workshop_despite_faults()?.list(kind).await?;
    context.printer.lines(&all, View::line, &format!("There are no {}s.", kind.name()));
    Ok(Exit::Done)
}

pub async fn wait(kind: Kind, arguments: &Wait, context: &Context) -> Result<Exit> {
    let work = context.workshop_despite_faults()?.wait(kind, &arguments.name, arguments.until()).await?;
    context.printer.show(&work);
    Ok(match work.status {
        Status::Done => Exit::Done,
        Status::Error | Status::Crashed => Exit::Failed,
        Status::Blocked => Exit::WaitingOnOwner,
        Status::Starting | Status::Running => Exit::StillRunning,
    })
}

pub async fn stop(kind: Kind, name: &str, context: &Context) -> Result<Exit> {
    context.done(&context.workshop_despite_faults()?.stop(kind, name).await?)
}

pub async fn flow(command: Flow, context: &Context) -> Result<Exit> {
    let workshop = context.workshop_despite_faults()?;
    let Flow::Wait(arguments) = command else {
        context.printer.lines(&workshop.flows().await?, ToString::to_string, "There are no flows.");
        return Ok(Exit::Done);
    };
    let flow = workshop.wait_for_flow(&arguments.name, arguments.until()).await?;
    context.printer.show(&flow);
    Ok(match flow.status {
        FlowStatus::Done => Exit::Done,
        FlowStatus::Failed => Exit::Failed,
        FlowStatus::Blocked => Exit::WaitingOnOwner,
        FlowStatus::Running => Exit::StillRunning,
    })
}
