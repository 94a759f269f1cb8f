//! `foreman guard`.

use foreman_config::{Project, RoleKind, Stage};
use foreman_engine::{Error, Result};
use foreman_hooks::Guard;
use serde_json::json;

use super::Context;
use crate::cli;
use crate::print::Exit;

pub fn run(cli::Guard::Explain { role, command }: cli::Guard, context: &Context) -> Result<Exit> {
    let (role, verdict) = match Stage::from_env()? {
        Some(stage) => {
            let named = stage.config.roles.named(role.as_deref().unwrap_or(&stage.role));
            let role = named.map_err(Error::Usage)?.name.to_owned();
            (role.clone(), Guard::for_stage(&Stage { role, ..stage }).command(&command))
        }
        None => {
            let project = Project::find(&context.cwd)?;
            let roles = &project.config.roles;
            let first_builder =
                roles.all().find(|role| role.kind == RoleKind::Builder).map_or("", |role| role.name);
            let role = roles.named(role.as_deref().unwrap_or(first_builder)).map_err(Error::Usage)?.name;
            (role.to_owned(), Guard::for_project(&project, role).command(&command))
        }
    };
    let denial = verdict.err();
    let decision = json!({
        "role": role,
        "decision": if denial.is_some() { "deny" } else { "allow" },
        "rule": denial.as_ref().map(|denial| denial.rule),
        "reason": denial.as_ref().map(|denial| &denial.reason),
    });
    context.printer.result(&decision, || match &denial {
        Some(denial) => format!("deny for {role}, by the rule `{}`: {}", denial.rule, denial.reason),
        None => format!("allow for {role}: no rule denies it"),
    });
    Ok(if denial.is_some() { Exit::Failed } else { Exit::Done })
}
