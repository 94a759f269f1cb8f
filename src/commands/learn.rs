//! `foreman learn`.

use clap::{Args, Subcommand};
use foreman_engine::{Result, learn};

use super::Context;
use crate::print::Exit;

#[derive(Debug, Args)]
pub struct Learn {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Show each rule, how it stands, and the findings that it came from
    List,
    /// Take a rule out of the briefs
    Undo {
        /// The rule's id, such as L-3
        id: String,
    },
}

pub async fn run(Learn { action }: Learn, context: &Context) -> Result<Exit> {
    let (workshop, printer) = (context.workshop()?, context.printer);
    match action {
        None => printer.show(&learn::learn(&workshop).await?),
        Some(Action::Undo { id }) => printer.show(&learn::undo(&workshop, &id)?),
        Some(Action::List) => {
            let none = "Foreman has learned nothing yet. `foreman learn` looks for findings that recur.";
            printer.lines(&workshop.store.lessons()?, |lesson| format!("{lesson}\n"), none);
        }
    }
    Ok(Exit::Done)
}
