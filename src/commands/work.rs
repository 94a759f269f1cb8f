//! `foreman job`, `task`, `flow`, `monitor`, `alert` and `status`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use foreman_config::{Minutes, SessionModel};
use foreman_engine::work::{FlowStatus, Kind, Status, Until, View, Workshop};
use foreman_engine::{Error, Result, alert, job, monitor, status, task};
use serde_json::json;

use super::Context;
use crate::cli::as_in_config;
use crate::print::{Exit, note};

#[derive(Debug, Args)]
pub struct Terms {
    /// Its name in lists and alerts
    #[arg(long)]
    label: Option<String>,
    /// The flow that it belongs to
    #[arg(long, value_name = "NAME")]
    flow: Option<String>,
    /// Its time limit
    #[arg(long, value_parser = as_in_config::<Minutes>)]
    minutes: Option<Minutes>,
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
pub enum Job {
    /// Start a command that outlives this terminal, and print its id
    Run {
        #[command(flatten)]
        terms: Terms,
        /// A program and its arguments, or one line for the shell
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
    /// List the jobs
    List,
    /// Wait until a job has ended. Exits 1 unless it exited 0
    Wait(Wait),
    /// Print a job's output
    Logs {
        /// Its id or label
        job: String,
        /// Go on until the job has ended
        #[arg(short, long)]
        follow: bool,
    },
    /// Say how far a job has come, from inside it or with its id first
    Progress {
        /// What the next heartbeat says
        #[arg(required = true, value_name = "[ID] TEXT", allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// End a job and all that it has started
    Stop {
        /// Its id or label
        job: String,
    },
}

#[derive(Debug, Subcommand)]
pub enum Task {
    /// Give a Claude worker something to do in the background, and print its id
    Start {
        /// All that the worker needs to know
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        terms: Terms,
        /// The default is tasks.model, which is sonnet
        #[arg(long, value_parser = as_in_config::<SessionModel>)]
        model: Option<SessionModel>,
    },
    /// List the tasks
    List,
    /// Wait until a task has ended or has a question
    Wait(Wait),
    /// Answer a blocked task, which then goes on
    Answer {
        /// Its id or label
        task: String,
        /// Your answer
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// End a task, and keep what it has done
    Stop {
        /// Its id or label
        task: String,
    },
    #[command(hide = true)]
    Supervise { task: String },
}

#[derive(Debug, Subcommand)]
pub enum Flow {
    /// List the flows
    List,
    /// Wait until nothing in a flow runs any more, or one of its tasks has a question
    Wait(Wait),
}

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

#[derive(Debug, Subcommand)]
pub enum Alert {
    /// Send one alert now
    Test,
    #[command(hide = true)]
    Deliver,
    #[command(hide = true)]
    Send {
        #[arg(long)]
        target: Option<String>,
    },
}

pub async fn job(command: Job, context: &Context) -> Result<Exit> {
    let Context { cwd, printer, .. } = context;
    match command {
        Job::Run { terms: Terms { label, flow, minutes }, command } => {
            let (workshop, label, flow) = (&context.workshop()?, label.as_deref(), flow.as_deref());
            started(
                workshop,
                &job::start(workshop, job::Order { command: &command, cwd, label, flow, minutes }).await?,
                context,
            )
        }
        Job::List => list(Kind::Job, context).await,
        Job::Wait(arguments) => wait(Kind::Job, &arguments, context).await,
        Job::Logs { job, follow } if printer.json => {
            let mut log = Vec::new();
            job::copy_log(&context.watch_post()?, &job, follow, &mut log).await?;
            printer.result(&json!({"log": String::from_utf8_lossy(&log)}), String::new);
            Ok(Exit::Done)
        }
        Job::Logs { job, follow } => {
            job::copy_log(&context.watch_post()?, &job, follow, &mut std::io::stdout())
                .await
                .map(|()| Exit::Done)
        }
        Job::Progress { words } => {
            match job::report_progress(cwd, &words) {
                Ok(job) if printer.json => printer.show(&job),
                // It runs inside scripts, whose logs it should not clutter, and which it must not break off.
                Ok(_) => {}
                Err(error) if job::is_inside_one() => note(&format!("warning: {error}")),
                Err(error) => return Err(error),
            }
            Ok(Exit::Done)
        }
        Job::Stop { job } => stop(Kind::Job, &job, context).await,
    }
}

pub async fn task(command: Task, context: &Context) -> Result<Exit> {
    match command {
        Task::Start { text, terms: Terms { label, flow, minutes }, model } => {
            let (workshop, label, flow) = (&context.workshop()?, label.as_deref(), flow.as_deref());
            let order = task::Order { text: &text, cwd: &context.cwd, label, flow, model, minutes };
            started(workshop, &task::start(workshop, order).await?, context)
        }
        Task::List => list(Kind::Task, context).await,
        Task::Wait(arguments) => wait(Kind::Task, &arguments, context).await,
        Task::Answer { task, text } => {
            context.printer.show(&task::answer(&context.workshop()?, &task, &text.join(" ")).await?);
            Ok(Exit::Done)
        }
        Task::Stop { task } => stop(Kind::Task, &task, context).await,
        Task::Supervise { task } => task::supervise(&context.workshop()?, &task).await.map(|()| Exit::Done),
    }
}

/// The id alone goes to stdout, for a script to keep.
fn started(workshop: &Workshop, work: &View, context: &Context) -> Result<Exit> {
    alert::setup_problem(&workshop.project).iter().for_each(|problem| note(&format!("warning: {problem}")));
    context.printer.result(work, || work.id.clone());
    let Some(error) = work.error.as_ref().filter(|_| work.has_never_run()) else { return Ok(Exit::Done) };
    note(&format!("error: {error}"));
    Ok(Exit::Failed)
}

async fn list(kind: Kind, context: &Context) -> Result<Exit> {
    let all = context.watch_post()?.list(kind).await?;
    context.printer.lines(&all, View::line, &format!("There are no {}s.", kind.name()));
    Ok(Exit::Done)
}

async fn wait(kind: Kind, arguments: &Wait, context: &Context) -> Result<Exit> {
    let work = context.watch_post()?.wait(kind, &arguments.name, arguments.until()).await?;
    context.printer.show(&work);
    Ok(match work.status {
        Status::Done => Exit::Done,
        Status::Error | Status::Crashed => Exit::Failed,
        Status::Blocked => Exit::WaitingOnOwner,
        Status::Starting | Status::Running => Exit::StillRunning,
    })
}

async fn stop(kind: Kind, name: &str, context: &Context) -> Result<Exit> {
    context.printer.show(&context.watch_post()?.stop(kind, name).await?);
    Ok(Exit::Done)
}

pub async fn flow(command: Flow, context: &Context) -> Result<Exit> {
    let workshop = context.watch_post()?;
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

pub async fn monitor(arguments: Monitor, context: &Context) -> Result<Exit> {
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
        printer.show(&monitor::pass(&context.watch_post()?, &folders, arguments.all).await?);
    }
    Ok(Exit::Done)
}

pub async fn alert(command: Alert, context: &Context) -> Result<Exit> {
    match command {
        Alert::Test => {
            let Workshop { project, store, .. } = &context.workshop()?;
            let way = alert::send_test(project, store).await?;
            context.printer.result(&json!({"sent": true, "through": way}), || format!("Sent through {way}."));
        }
        Alert::Deliver => {
            let Workshop { project, store, .. } = &context.watch_post()?;
            match alert::deliver(project, store, &context.cancel).await {
                Err(Error::Stopped(_)) => {}
                other => other?,
            }
        }
        Alert::Send { target } => {
            let text =
                std::io::read_to_string(std::io::stdin()).map_err(|error| Error::Usage(error.to_string()))?;
            alert::send_now(&context.cwd, target.as_deref(), &text).await?;
        }
    }
    Ok(Exit::Done)
}

pub async fn status(context: &Context) -> Result<Exit> {
    context.printer.show(&status::status(&context.workshop()?).await?);
    Ok(Exit::Done)
}
