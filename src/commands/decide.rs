//! `foreman decide`.

use foreman_engine::decision::{self, Cause, Decision};
use foreman_engine::{Result, run};
use serde_json::json;

use super::Context;
use crate::cli::Decide;
use crate::print::Exit;

pub async fn run(command: Decide, context: &Context) -> Result<Exit> {
    let workshop = &context.workshop()?;
    match command {
        Decide::List => {
            let describe = |decision: &Decision| format!("{decision}\n{}\n", decision.how_to_answer());
            context.printer.lines(
                &decision::current(workshop).await?,
                describe,
                "Nothing is waiting on you.",
            );
        }
        Decide::Answer { item, option, note } => {
            let (Decision { id, story, question }, option) =
                decision::answer(workshop, &item, &option, note).await?;
            let next = match question.cause {
                Cause::Worker => String::new(),
                _ if option == decision::SHELVE => {
                    format!(" It is left alone until you run `foreman build {story}`.")
                }
                Cause::Lesson => " `foreman learn list` shows how it stands.".into(),
                Cause::FollowUp => " `foreman stories` shows the backlog.".into(),
                _ if run::is_under_way(&workshop.project.state_dir) => " The run goes on from here.".into(),
                Cause::Smoke | Cause::RunBudget => " `foreman run` goes on from here.".into(),
                _ => format!(" `foreman build {story}` goes on from here."),
            };
            context.printer.result(&json!({"id": id, "story": story, "option": option}), || {
                format!("{id}: {option}.{next}")
            });
        }
    }
    Ok(Exit::Done)
}
