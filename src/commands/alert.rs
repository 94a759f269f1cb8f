//! `foreman alert`.

use clap::Subcommand;
use foreman_engine::work::Workshop;
use foreman_engine::{Error, Result, alert};
use serde_json::json;

use super::Context;
use crate::print::Exit;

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

pub async fn run(command: Alert, context: &Context) -> Result<Exit> {
    match command {
        Alert::Test => {
            let Workshop { project, store, .. } = &context.workshop()?;
            let way = alert::send_test(project, store).await?;
            context.printer.result(&json!({"sent": true, "through": way}), || format!("Sent through {way}."));
        }
        Alert::Deliver => {
            let Workshop { project, store, .. } = &context.workshop_despite_faults()?;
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
