//! The `story` tool: the pipeline, from inside a conversation.

use std::time::Duration;

use foreman_engine::pipeline::Background;
use foreman_engine::receipt;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::{Server, guard, needed, with_progress};

/// Under the minute after which many clients give a call up.
const USUAL_SECONDS: u32 = 50;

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
    #[schemars(with = "Option<f64>")]
    seconds: Option<u32>,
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
}

#[tool_router(router = story_tools, vis = "pub(crate)")]
impl Server {
    /// Have Foreman's agents build a story and merge it. `start` (which also resumes) and `answer` spend tokens; the work outlives this conversation. `show` gives the receipt.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn story(
        &self,
        Parameters(call): Parameters<StoryCall>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        guard("story", &call)?;
        let (sender, messages) = mpsc::unbounded_channel();
        let progress = |what: &str| drop(sender.send(what.to_owned()));
        let stories =
            Background::open(&self.project_dir, &context.ct, &progress).map_err(|error| error.to_string())?;
        let (story, patience) = (
            || needed("story", &call.story),
            Duration::from_secs(call.seconds.unwrap_or(USUAL_SECONDS).into()),
        );
        let work = async {
            match call.action {
                Action::List => self.reply(stories.overview().await),
                Action::Start => self.reply(stories.start(story()?, patience).await),
                Action::Wait => self.reply(stories.wait(story()?, patience).await),
                Action::Answer => self.reply(
                    stories
                        .answer(story()?, needed("option", &call.option)?, call.note.clone(), patience)
                        .await,
                ),
                Action::Stop => self.reply(stories.stop(story()?).await),
                Action::Show => self.reply(receipt::show(&self.project_dir, story()?).await),
            }
        };
        with_progress(work, messages, &context).await
    }
}
