//! `foreman decide`.

use foreman_engine::Result;
use foreman_engine::decision::{self, Decision};
use serde_json::json;

use super::Context;
use crate::cli::Decide;
use crate::print::Exit;

pub fn run(command: Decide, context: &Context) -> Result<Exit> {
    let (_, store) = foreman_engine::open_records(&context.cwd)?;
    match command {
        Decide::List => {
            let open = decision::list(&store)?;
            context.printer.result(&open, || {
                let describe = |decision| format!("{decision}\n{}\n\n", how_to_answer(decision));
                if open.is_empty() {
                    "Nothing is waiting on you.".into()
                } else {
                    open.iter().map(describe).collect()
                }
            });
        }
        Decide::Answer { item, option, note } => {
            let (Decision { id, story, .. }, option) = decision::answer(&store, &item, &option, note)?;
            let answered = json!({"id": id, "story": story, "option": option});
            context
                .printer
                .result(&answered, || format!("{id}: {option}. `foreman build {story}` goes on from here."));
        }
    }
    Ok(Exit::Done)
}

pub fn how_to_answer(decision: &Decision) -> String {
    format!("Answer with: foreman decide answer {} <number> [--note TEXT]", decision.id)
}
