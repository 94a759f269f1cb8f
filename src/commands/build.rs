//! `foreman build`.

use foreman_engine::Result;
use foreman_engine::pipeline::{self, Order, Outcome, Summary};

use foreman_engine::words::{count, short};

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
    context.printer.result(&summary, || describe(&summary));
    Ok(match summary.outcome {
        Outcome::Shipped => Exit::Done,
        Outcome::Built if summary.decision.is_none() => Exit::Done,
        Outcome::Built | Outcome::Blocked => Exit::WaitingOnOwner,
        Outcome::Failed | Outcome::Stopped => Exit::Failed,
        Outcome::Running => Exit::StillRunning,
    })
}

fn describe(summary: &Summary) -> String {
    let Summary { story, branch, base_branch, .. } = summary;
    let commit = short(summary.commit.as_deref().unwrap_or_default());
    let outcome = match summary.outcome {
        Outcome::Shipped => format!("shipped as {commit} on {base_branch}"),
        Outcome::Built => format!("built as {commit} on {branch}"),
        Outcome::Failed => format!("failed, and its work is on {branch}"),
        Outcome::Blocked | Outcome::Running => format!("is {}", summary.outcome.name()),
        Outcome::Stopped => "stopped; the same command resumes it".into(),
    };
    let mut parts = vec![format!(
        "{story} {outcome} ({}, ${:.2})",
        count(summary.rounds as usize, "round"),
        summary.cost_usd
    )];
    parts.extend(summary.reason.clone());
    parts.extend(summary.findings.iter().map(ToString::to_string));
    parts.extend(
        summary
            .decision
            .iter()
            .map(|decision| format!("Waiting on you:\n{}", super::decide::options(decision))),
    );
    format!("\n{}", parts.join("\n\n"))
}
