//! The `job`, `task` and `progress` tools.

use foreman_config::{Minutes, SessionModel};
use foreman_engine::work::{Kind, Until, View, Workshop};
use foreman_engine::{Result as EngineResult, job, task};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Progress, Server, guard, needed, patience};

const MOST_LISTED: usize = 30;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobCall {
    action: JobAction,
    /// For run: a shell line
    command: Option<String>,
    id: Option<String>,
    label: Option<String>,
    flow: Option<String>,
    #[schemars(with = "Option<f64>")]
    minutes: Option<Minutes>,
    /// To wait (50)
    seconds: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum JobAction {
    Run,
    List,
    Wait,
    Logs,
    Stop,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskCall {
    action: TaskAction,
    /// The whole task, or the answer
    text: Option<String>,
    id: Option<String>,
    label: Option<String>,
    flow: Option<String>,
    #[schemars(with = "Option<String>")]
    model: Option<SessionModel>,
    #[schemars(with = "Option<f64>")]
    minutes: Option<Minutes>,
    /// To wait (50)
    seconds: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum TaskAction {
    Start,
    List,
    Wait,
    Answer,
    Stop,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgressCall {
    step: String,
    percent: Option<f64>,
}

#[tool_router(router = work_tools, vis = "pub(crate)")]
impl Server {
    /// Run a long shell command that outlives this conversation, with alerts. `wait` (on an id or a flow) returns on progress or the end.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn job(
        &self,
        Parameters(call): Parameters<JobCall>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        guard("job", &call)?;
        let (workshop, id) = (&self.workshop(&context)?, || needed("id", &call.id));
        let (label, flow) = (call.label.as_deref(), call.flow.as_deref());
        match call.action {
            JobAction::Run => {
                let command = std::slice::from_ref(needed("command", &call.command)?);
                let order =
                    job::Order { command, cwd: &self.project_dir, label, flow, minutes: call.minutes };
                self.reply(job::start(workshop, order).await)
            }
            JobAction::List => self.reply(list(workshop, Kind::Job).await),
            JobAction::Wait => self.wait(workshop, Kind::Job, (&call.id, flow), call.seconds, &context).await,
            JobAction::Logs => self.reply(job::digest(workshop, id()?)),
            JobAction::Stop => self.reply(workshop.stop(Kind::Job, id()?).await),
        }
    }

    /// Have a fresh Claude worker do something in the background; it spends tokens, and leaves its result on a branch. `wait` returns on progress, a question or the end.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn task(
        &self,
        Parameters(call): Parameters<TaskCall>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        guard("task", &call)?;
        let (workshop, id, text) =
            (&self.workshop(&context)?, || needed("id", &call.id), || needed("text", &call.text));
        let (label, flow) = (call.label.as_deref(), call.flow.as_deref());
        match call.action {
            TaskAction::Start => {
                let (model, minutes) = (call.model.clone(), call.minutes);
                let order =
                    task::Order { text: text()?, cwd: &self.project_dir, label, flow, model, minutes };
                self.reply(task::start(workshop, order).await)
            }
            TaskAction::List => self.reply(list(workshop, Kind::Task).await),
            TaskAction::Wait => {
                self.wait(workshop, Kind::Task, (&call.id, flow), call.seconds, &context).await
            }
            TaskAction::Answer => self.reply(task::answer(workshop, id()?, text()?).await),
            TaskAction::Stop => self.reply(workshop.stop(Kind::Task, id()?).await),
        }
    }

    /// For a task's worker: report your current step.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    async fn progress(&self, Parameters(call): Parameters<ProgressCall>) -> Result<String, String> {
        guard("progress", &call)?;
        self.reply(task::report_progress(&call.step, call.percent).map(|()| "Noted."))
    }
}

impl Server {
    async fn wait(
        &self,
        workshop: &Workshop,
        kind: Kind,
        (id, flow): (&Option<String>, Option<&str>),
        seconds: Option<f64>,
        context: &RequestContext<RoleServer>,
    ) -> Result<String, String> {
        let until = Until { progress: true, patience: Some(patience(seconds)) };
        let wait = async {
            match flow.filter(|_| id.is_none()) {
                Some(flow) => self.reply(workshop.wait_for_flow(flow, until).await),
                None => self.reply(workshop.wait(kind, needed("id", id)?, until).await),
            }
        };
        let progress = Progress::of(context);
        progress.tell("waiting");
        progress.during(wait).await
    }
}

/// The latest first.
async fn list(workshop: &Workshop, kind: Kind) -> EngineResult<String> {
    let lines: Vec<_> = workshop.list(kind).await?.iter().rev().take(MOST_LISTED).map(View::line).collect();
    Ok(if lines.is_empty() { format!("There are no {}s.", kind.name()) } else { lines.join("\n") })
}
