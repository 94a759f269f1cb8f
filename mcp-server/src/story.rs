//! The `story` tool: the pipeline, from inside a conversation.

use foreman_engine::pipeline::Background;
use foreman_engine::{receipt, run, ship, status};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Progress, Server, guard, needed, patience};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StoryCall {
    action: Action,
    /// Its id. For start, also a file or a sentence
    story: Option<String>,
    /// For answer: the label or number that the user chose
    option: Option<String>,
    /// For answer: more for the agents
    note: Option<String>,
    /// How long to follow it (50)
    seconds: Option<f64>,
    /// For run: most stories
    #[schemars(with = "Option<f64>")]
    count: Option<u32>,
    /// For run: as 07:00
    until: Option<String>,
    now: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Action {
    List,
    Start,
    Wait,
    Answer,
    Stop,
    Show,
    Plan,
    Run,
    Undo,
}

#[tool_router(router = story_tools, vis = "pub(crate)")]
impl Server {
    /// Have Foreman's agents build a story and merge it. `start` (also resumes), `answer` and `run` (the whole backlog; `plan` previews it) spend tokens and outlive this conversation. `stop` with no story stops the run. `show` gives the receipt.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn story(
        &self,
        Parameters(call): Parameters<StoryCall>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        guard("story", &call)?;
        let progress = Progress::of(&context);
        let workshop = &self.workshop(&context)?;
        let stories = Background { workshop, progress: &|what| progress.tell(what) };
        let (story, patience) = (|| needed("story", &call.story), patience(call.seconds));
        let work = async {
            match call.action {
                Action::List => self.reply(status::status(workshop).await),
                Action::Plan => self.reply(run::dry_run(&self.project_dir, call.count, &context.ct).await),
                Action::Run if call.story.is_some() => {
                    Err("`run` builds the whole backlog; for one story use `start`".into())
                }
                Action::Run => {
                    let until = call.until.as_deref().map(run::parse_until).transpose();
                    let until = until.map_err(|error| error.to_string())?;
                    let order = run::Order { most: call.count, workers: None, until };
                    self.reply(run::detach(workshop, order).await)
                }
                Action::Stop if call.story.is_none() => {
                    self.reply(run::stop(workshop, call.now.unwrap_or(false)).await)
                }
                Action::Undo => self.reply(ship::undo(&self.project_dir, story()?, &context.ct).await),
                Action::Start => self.reply(stories.start(story()?, patience).await),
                Action::Wait => self.reply(stories.wait(story()?, patience).await),
                Action::Answer => {
                    let (story, option) = (story()?, needed("option", &call.option)?);
                    self.reply(stories.answer(story, option, call.note.clone(), patience).await)
                }
                Action::Stop => self.reply(stories.stop(story()?).await),
                Action::Show => self.reply(receipt::show(&self.project_dir, story()?).await),
            }
        };
        progress.during(work).await
    }
}
