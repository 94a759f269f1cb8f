//! `foreman task`.

use clap::Subcommand;
use foreman_config::SessionModel;
use foreman_engine::work::Kind;
use foreman_engine::{Result, task};

use super::Context;
use super::work::{Terms, Wait, list, started, stop, wait};
use crate::cli::as_in_config;
use crate::print::Exit;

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

pub async fn run(command: Task, context: &Context) -> Result<Exit> {
    match command {
        Task::Start { text, terms: Terms { label, flow, minutes }, model } => {
            let (workshop, label, flow) = (&context.workshop()?, label.as_deref(), flow.as_deref());
            let order = task::Order { text: &text, cwd: &context.cwd, label, flow, model, minutes };
            started(workshop, &task::start(workshop, order).await?, context)
        }
        Task::List => list(Kind::Task, context).await,
        Task::Wait(arguments) => wait(Kind::Task, &arguments, context).await,
        Task::Answer { task, text } => {
            context.done(&task::answer(&context.workshop()?, &task, &text.join(" ")).await?)
        }
        Task::Stop { task } => stop(Kind::Task, &task, context).await,
        Task::Supervise { task } => task::supervise(&context.workshop()?, &task).await.map(|()| Exit::Done),
    }
}
