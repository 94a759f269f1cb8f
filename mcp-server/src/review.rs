//! The tools that carry a review to an outside engine and back.

use std::time::Duration;

use foreman_engine::Error;
use foreman_engine::review::relay::{self, Standing, Text};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Progress, Server, guard};

const USUAL_WAIT_SECONDS: u64 = 540;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Start {
    reviewer: String,
    /// The review text, whole
    prompt: String,
    /// Its length, if you were told it
    chars: Option<u64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wait {
    id: String,
    /// Default 540
    seconds: Option<u64>,
}

#[tool_router(router = review_tools, vis = "pub(crate)")]
impl Server {
    /// Send this checkout's changes to a reviewer's outside engine. Gives an id for review_wait.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = true))]
    async fn review_start(&self, Parameters(start): Parameters<Start>) -> Result<String, String> {
        let _call = self.calls.token();
        guard("review_start", &start)?;
        let started =
            relay::start(&self.project_dir, &start.reviewer, Text::Given(&start.prompt), start.chars).await;
        self.reply(started.and_then(|id| match id {
            Ok(id) => Ok(json!({"id": id})),
            Err(reason) => Err(Error::Failed(relay::unavailable(reason).to_string())),
        }))
    }

    /// Wait for a review's verdict. If it is still running, call again.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn review_wait(
        &self,
        Parameters(wait): Parameters<Wait>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        let _call = self.calls.token();
        guard("review_wait", &wait)?;
        let progress = Progress::of(&context);
        progress.tell("the engine is reviewing");
        let patience = Duration::from_secs(wait.seconds.unwrap_or(USUAL_WAIT_SECONDS));
        let waiting = relay::wait(&self.project_dir, &wait.id, patience, &context.ct);
        self.reply(progress.during(waiting).await.and_then(|standing| match standing {
            Standing::Done(answer) | Standing::Running(answer) => Ok(answer),
            Standing::Unavailable(why) => Err(Error::Failed(why.to_string())),
        }))
    }
}
