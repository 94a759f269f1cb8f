//! What each command asks of the engine, and how its answer is shown.

mod build;
pub mod dashboard;
mod decide;
mod guard;
mod init;
pub mod learn;
pub mod report;
pub mod review;
pub mod run;
mod shaping;
mod stories;
pub mod work;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::CommandFactory;
use foreman_config::paths::env_path;
use foreman_engine::checks::{self, Caller, Request};

use foreman_engine::work::Workshop;
use foreman_engine::{Error, Result, doctor, install, receipt};
use tokio_util::sync::CancellationToken;

use crate::cli::{self, Command};
use crate::print::{Exit, Printer, note};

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
    fn watch_post(&self) -> Result<Workshop> {
        let (workshop, fault) = Workshop::open_despite_faults(&self.cwd, &self.cancel)?;
        fault.iter().for_each(|fault| note(&format!("warning: {fault}")));
        Ok(workshop)
    }
}

pub async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Init { pull_requests } => init::run(pull_requests, context).await,
        Command::Build(arguments) => build::run(arguments, context).await,
        Command::Stories => stories::run(context).await,
        Command::Show { story } => {
            let receipt = receipt::show(&context.cwd, &story).await?;
            context.printer.show(&receipt);
            Ok(Exit::Done)
        }
        Command::Verify { story } => {
            let verified = receipt::verify(&context.cwd, &story, &context.cancel, &show_progress).await?;
            context.printer.show(&verified);
            Ok(if verified.passed { Exit::Done } else { Exit::Failed })
        }
        Command::Checks(arguments) => checks(arguments, context).await,
        Command::Run(arguments) => run::run(arguments, context).await,
        Command::Stop { now } => run::stop(now, context).await,
        Command::Undo { story } => run::undo(&story, context).await,
        Command::Status => work::status(context).await,
        Command::Dashboard(arguments) => dashboard::run(arguments, context).await,
        Command::Report(arguments) => report::run(arguments, context),
        Command::Job(command) => work::job(command, context).await,
        Command::Task(command) => work::task(command, context).await,
        Command::Flow(command) => work::flow(command, context).await,
        Command::Monitor(arguments) => work::monitor(arguments, context).await,
        Command::Alert(command) => work::alert(command, context).await,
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
            context.printer.show(&examination);
            Ok(if examination.ok { Exit::Done } else { Exit::Failed })
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut cli::Cli::command(), "foreman", &mut script);
            let script = String::from_utf8_lossy(&script);
            context.printer.show(&script);
            Ok(Exit::Done)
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
    context.printer.show(&report);
    Ok(if report.passed { Exit::Done } else { Exit::Failed })
}

fn show_progress(what: &str) {
    if std::io::stderr().is_terminal() {
        note(&format!("… {what}"));
    }
}
