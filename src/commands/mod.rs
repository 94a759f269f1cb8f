//! What each command asks of the engine, and how its answer is shown.

mod build;
mod decide;
mod guard;
mod init;
pub mod review;
mod shaping;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::CommandFactory;
use foreman_config::paths::env_path;
use foreman_engine::checks::{self, Caller, Request};
use foreman_engine::story::{Backlog, Listed};
use foreman_engine::{Error, Result, doctor, install, receipt};
use tokio_util::sync::CancellationToken;

use crate::cli::{self, Command};
use crate::print::{Exit, Printer, note};

pub struct Context {
    pub cwd: PathBuf,
    pub printer: Printer,
    pub cancel: CancellationToken,
}

pub async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Init { pull_requests } => init::run(pull_requests, context).await,
        Command::Build(arguments) => build::run(arguments, context).await,
        Command::Stories => stories(context).await,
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
        Command::Decide(command) => decide::run(command, context),
        Command::Review(arguments) => review::run(arguments, context).await,
        Command::WorkflowArgs { story } => review::workflow_args(&story, context).await,
        Command::Guard(command) => guard::run(command, context),
        Command::Traits(command) => shaping::traits(command, context),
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

async fn stories(context: &Context) -> Result<Exit> {
    let (project, store) = foreman_engine::open_records(&context.cwd)?;
    let backlog = Backlog::read(&project, &store).await?;
    backlog.problems().iter().for_each(|problem| note(&format!("warning: {problem}")));
    let stories = backlog.list();
    context.printer.result(&stories, || {
        let width = stories.iter().map(|story| story.id.chars().count()).max().unwrap_or(0);
        let line = |story: &Listed| {
            let status = story.standing();
            format!("{:width$}  {status:11}  {}\n", story.id, story.title)
        };
        let none = format!("There are no stories in {}.", project.stories_dir().display());
        if stories.is_empty() { none } else { stories.iter().map(line).collect() }
    });
    Ok(Exit::Done)
}

fn show_progress(what: &str) {
    if std::io::stderr().is_terminal() {
        note(&format!("… {what}"));
    }
}
