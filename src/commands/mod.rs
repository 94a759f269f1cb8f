//! What each command asks of the engine, and how its answer is shown.

pub mod alert;
mod build;
pub mod dashboard;
mod decide;
mod guard;
pub mod job;
pub mod learn;
pub mod monitor;
pub mod report;
pub mod review;
pub mod run;
mod shaping;
mod stories;
pub mod task;
pub mod work;

use std::fmt::Display;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::CommandFactory;
use foreman_config::paths::env_path;
use foreman_engine::checks::{self, Caller, Request};
use foreman_engine::work::Workshop;
use foreman_engine::{Error, Result, doctor, init, install, receipt, ship, status};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::cli::{self, Command};
use crate::print::{Exit, Printer, note, warn};

pub struct Context {
    pub cwd: PathBuf,
    pub printer: Printer,
    pub cancel: CancellationToken,
}

impl Context {
    fn workshop(&self) -> Result<Workshop> {
        Workshop::open(&self.cwd, &self.cancel)
    }

    /// For looking after work that has begun, whatever has become of the config.
    fn workshop_despite_faults(&self) -> Result<Workshop> {
        let (workshop, fault) = Workshop::open_despite_faults(&self.cwd, &self.cancel)?;
        fault.into_iter().for_each(warn);
        Ok(workshop)
    }

    /// For a command that has succeeded by having a result.
    fn done(&self, result: &(impl Serialize + Display)) -> Result<Exit> {
        self.judged(result, true)
    }

    fn judged(&self, result: &(impl Serialize + Display), has_passed: bool) -> Result<Exit> {
        self.printer.show(result);
        Ok(if has_passed { Exit::Done } else { Exit::Failed })
    }
}

pub async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Init { pull_requests } => context.done(&init::init(&context.cwd, pull_requests).await?),
        Command::Build(arguments) => build::run(arguments, context).await,
        Command::Stories => stories::run(context).await,
        Command::Show { story } => context.done(&receipt::show(&context.cwd, &story).await?),
        Command::Verify { story } => {
            let verified = receipt::verify(&context.cwd, &story, &context.cancel, &show_progress).await?;
            context.judged(&verified, verified.passed)
        }
        Command::Checks(arguments) => checks(arguments, context).await,
        Command::Run(arguments) => run::run(arguments, context).await,
        Command::Stop { now } => run::stop(now, context).await,
        Command::Undo { story } => context.done(&ship::undo(&context.cwd, &story, &context.cancel).await?),
        Command::Status => context.done(&status::status(&context.workshop()?).await?),
        Command::Dashboard(arguments) => dashboard::run(arguments, context).await,
        Command::Report(arguments) => report::run(arguments, context),
        Command::Job(command) => job::run(command, context).await,
        Command::Task(command) => task::run(command, context).await,
        Command::Flow(command) => work::flow(command, context).await,
        Command::Monitor(arguments) => monitor::run(arguments, context).await,
        Command::Alert(command) => alert::run(command, context).await,
        Command::Decide(command) => decide::run(command, context).await,
        Command::Review(arguments) => review::run(arguments, context).await,
        Command::WorkflowArgs { story } => review::workflow_args(&story, context).await,
        Command::Guard(command) => guard::run(command, context),
        Command::Traits(command) => shaping::traits(command, context),
        Command::Learn(arguments) => learn::run(arguments, context).await,
        Command::Settings(command) => shaping::settings(command, context),
        Command::Install { remove } => {
            let done = if remove { install::remove().await } else { install::install().await }?;
            let installed =
                "Foreman's plugin is installed. In a new Claude Code conversation, start with /foreman:init.";
            context
                .printer
                .result(&done, || if remove { "Foreman's plugin is removed." } else { installed }.into());
            Ok(Exit::Done)
        }
        Command::Doctor { deep } => {
            let examination = doctor::examine(&context.cwd, deep, &context.cancel, &show_progress).await?;
            context.judged(&examination, examination.ok)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut cli::Cli::command(), "foreman", &mut script);
            context.done(&String::from_utf8_lossy(&script))
        }
        Command::Demo { keep } => crate::demo::run(keep, context.printer).await,
        Command::Mcp => {
            let project_dir = env_path("CLAUDE_PROJECT_DIR").unwrap_or(context.cwd.clone());
            foreman_mcp::serve(project_dir, context.cancel.clone())
                .await
                .map(|()| Exit::Done)
                .map_err(Error::Failed)
        }
    }
}

async fn checks(arguments: cli::Checks, context: &Context) -> Result<Exit> {
    let cli::Checks { changed, all, quick, reuse, recorded } = arguments;
    let request = Request { changed, all, quick, reuse, recorded };
    let report =
        checks::run(&context.cwd, Caller::CommandLine, request, &context.cancel, &show_progress).await?;
    context.judged(&report, report.passed)
}

fn show_progress(what: &str) {
    if std::io::stderr().is_terminal() {
        note(&format!("… {what}"));
    }
}
