//! `foreman init`.

use foreman_engine::{Result, init};

use super::Context;
use crate::print::Exit;

pub async fn run(pull_requests: bool, context: &Context) -> Result<Exit> {
    let report = init::init(&context.cwd, pull_requests).await?;
    context.printer.result(&report, || report.to_string());
    Ok(Exit::Done)
}
