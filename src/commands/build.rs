//! `foreman build`.

use foreman_engine::Result;
use foreman_engine::decision::Decision;
use foreman_engine::pipeline::{self, Order, Outcome};

use super::Context;
use crate::cli;
use crate::print::Exit;
use crate::view::View;

pub async fn run(arguments: cli::Build, context: &Context) -> Result<Exit> {
    let fix = arguments.findings.as_deref().map(pipeline::read_findings).transpose()?;
    let order = Order { story: &arguments.story, fix, reload: arguments.reload };
    let view = View::new();
    let built = pipeline::build(&context.cwd, order, &context.cancel, &|progress| view.show(progress)).await;
    view.close();
    let summary = built?;
    context.printer.result(&summary, || {
        format!("\n{summary}\n{}", summary.decision.as_ref().map(Decision::how_to_answer).unwrap_or_default())
    });
    Ok(match summary.outcome {
        Outcome::Shipped => Exit::Done,
        Outcome::Built if summary.decision.is_none() => Exit::Done,
        Outcome::Built | Outcome::Blocked => Exit::WaitingOnOwner,
        Outcome::Failed | Outcome::Stopped => Exit::Failed,
        Outcome::Running => Exit::StillRunning,
    })
}
