//! `foreman job`.

use clap::Subcommand;
use foreman_engine::work::Kind;
use foreman_engine::{Result, job};
use serde_json::json;

use super::Context;
use super::work::{Terms, Wait, list, started, stop, wait};
use crate::print::{Exit, warn};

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

pub async fn run(command: Job, context: &Context) -> Result<Exit> {
    let Context { cwd, printer, .. } = context;
    match command {
        Job::Run { terms: Terms { label, flow, minutes }, command } => {
            let (workshop, label, flow) = (&context.workshop()?, label.as_deref(), flow.as_deref());
            let order = job::Order { command: &command, cwd, label, flow, minutes };
            started(workshop, &job::start(workshop, order).await?, context)
        }
        Job::List => list(Kind::Job, context).await,
        Job::Wait(arguments) => wait(Kind::Job, &arguments, context).await,
        Job::Logs { job, follow } if printer.json => {
            let mut log = Vec::new();
            job::copy_log(&context.workshop_despite_faults()?, &job, follow, &mut log).await?;
            printer.result(&json!({"log": String::from_utf8_lossy(&log)}), String::new);
            Ok(Exit::Done)
        }
        Job::Logs { job, follow } => {
            job::copy_log(&context.workshop_despite_faults()?, &job, follow, &mut std::io::stdout())
                .await
                .map(|()| Exit::Done)
        }
        Job::Progress { words } => {
            match job::report_progress(cwd, &words) {
                Ok(job) if printer.json => printer.show(&job),
                // It runs inside scripts, whose logs it should not clutter, and which it must not break off.
                Ok(_) => {}
                Err(error) if job::is_inside_one() => warn(error),
                Err(error) => return Err(error),
            }
            Ok(Exit::Done)
        }
        Job::Stop { job } => stop(Kind::Job, &job, context).await,
    }
}
