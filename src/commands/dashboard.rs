//! `foreman dashboard`.

use clap::Args;
use foreman_dashboard::Server;
use foreman_engine::Result;
use serde_json::json;

use super::Context;
use crate::print::{Exit, note};

#[derive(Debug, Args)]
pub struct Dashboard {
    /// The port on 127.0.0.1. The default is any free one
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub async fn run(Dashboard { port }: Dashboard, context: &Context) -> Result<Exit> {
    let server = Server::open(&context.cwd, port, &context.cancel).await?;
    let url = server.url();
    context.printer.result(&json!({"url": url}), || url.clone());
    note("Open that address in a browser, and keep it to yourself: it can change settings. Ctrl-C ends it.");
    context.cancel.run_until_cancelled(server.serve()).await.transpose()?;
    Ok(Exit::Done)
}
