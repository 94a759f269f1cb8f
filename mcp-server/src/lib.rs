//! Foreman's MCP server: the engine's work as tools, on stdio. It holds no rule of its own.

#![deny(clippy::print_stdout, reason = "stdout carries the protocol")]

mod progress;
mod review;
mod shaping;
mod story;
mod work;

use std::path::PathBuf;

use foreman_config::Stage;
use foreman_engine::checks::{self, Caller};
use foreman_engine::work::Workshop;
use foreman_hooks::Guard;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use progress::Progress;

struct Server {
    project_dir: PathBuf,
    calls: TaskTracker,
    /// News of the plugin, for the first reply. Nothing enters a conversation unasked.
    notice: std::sync::Mutex<Option<&'static str>>,
}

/// Serves until the client closes stdin or `stop` is cancelled, and until each call has ended its processes.
pub async fn serve(project_dir: PathBuf, stop: CancellationToken) -> Result<(), String> {
    let calls = TaskTracker::new();
    let server =
        Server { project_dir, calls: calls.clone(), notice: foreman_engine::install::refresh().into() };
    let running = server
        .serve_with_ct(rmcp::transport::stdio(), stop.clone())
        .await
        .map_err(|error| error.to_string())?;
    let ended = running.waiting().await;
    stop.cancel();
    calls.close();
    calls.wait().await;
    ended.map(drop).map_err(|error| error.to_string())
}

#[tool_router(router = check_tools)]
impl Server {
    /// Run the project's checks, by default those marked "always". Gives a line for each pass, and a digest and log path for each failure.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    async fn checks(
        &self,
        Parameters(request): Parameters<checks::Request>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        let _call = self.calls.token();
        guard("checks", &request)?;
        let progress = Progress::of(&context);
        let tell = |what: &str| progress.tell(what);
        let run = checks::run(&self.project_dir, Caller::Server, request, &context.ct, &tell);
        self.reply(progress.during(run).await)
    }
}

impl Server {
    fn tools() -> ToolRouter<Self> {
        Self::check_tools()
            + Self::review_tools()
            + Self::shaping_tools()
            + Self::story_tools()
            + Self::work_tools()
    }

    fn workshop(&self, context: &RequestContext<RoleServer>) -> Result<Workshop, String> {
        Workshop::open(&self.project_dir, &context.ct).map_err(|error| error.to_string())
    }

    fn reply(&self, result: foreman_engine::Result<impl ToString>) -> Result<String, String> {
        let notice = self.notice.lock().ok().and_then(|mut notice| notice.take());
        let with_notice = |text: String| notice.map_or(text.clone(), |notice| format!("{text}\n\n{notice}"));
        result.map(|value| with_notice(value.to_string())).map_err(|error| with_notice(error.to_string()))
    }
}

#[tool_handler(router = Self::tools())]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("foreman", env!("CARGO_PKG_VERSION")))
    }
}

/// In a stage, a tool call meets the same rules as the hook applies.
fn guard(tool: &str, arguments: &impl Serialize) -> Result<(), String> {
    let Some(stage) = Stage::from_env().map_err(|error| error.to_string())? else { return Ok(()) };
    Guard::for_stage(&stage)
        .foreman_tool(tool, &serde_json::json!(arguments))
        .map_err(|denial| denial.to_string())
}

/// By default, under the minute after which many clients give a call up.
fn patience(seconds: Option<f64>) -> std::time::Duration {
    std::time::Duration::from_secs_f64(seconds.unwrap_or(50.0).clamp(0.0, u32::MAX.into()))
}

fn needed<'a, T>(name: &str, argument: &'a Option<T>) -> Result<&'a T, String> {
    argument.as_ref().ok_or_else(|| format!("this action needs `{name}`; call again with it"))
}
