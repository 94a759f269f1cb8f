//! `foreman decide`.

use foreman_engine::Result;
use foreman_engine::decision::{self, Decision};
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
            let (decision, option) = decision::answer(workshop, &item, &option, note).await?;
            let answer = json!({"id": decision.id, "story": decision.story, "option": option});
            context.printer.result(&answer, || decision.answered(&option, &workshop.project.state_dir));
        }
    }
    Ok(Exit::Done)
}
