//! `foreman traits` and `foreman settings`.

use foreman_engine::settings::{self, Layer};
use foreman_engine::{Result, traits};

use super::Context;
use crate::cli::{Settings, SettingsAction, Traits};
use crate::print::{Exit, note};

pub fn traits(command: Traits, Context { cwd, printer, .. }: &Context) -> Result<Exit> {
    match command {
        Traits::Add { role, text, more } => {
            printer.show(&traits::add(cwd, &role, &[vec![text], more].concat().join(" "))?)
        }
        Traits::Show { role } => printer.show(&traits::show(cwd, &role)?),
    }
    Ok(Exit::Done)
}

pub fn settings(Settings { action, team }: Settings, Context { cwd, printer, .. }: &Context) -> Result<Exit> {
    let changed = match action {
        SettingsAction::List { group } => {
            let all = settings::list(cwd, group.as_deref(), team)?;
            printer.result(&all, || settings::table(&all));
            return Ok(Exit::Done);
        }
        SettingsAction::Get { key } => {
            let setting = settings::get(cwd, &key, team)?;
            printer.result(&setting, || setting.shown_value());
            return Ok(Exit::Done);
        }
        SettingsAction::Schema => {
            let schema = foreman_config::schema();
            printer.result(&schema, || format!("{schema:#}"));
            return Ok(Exit::Done);
        }
        SettingsAction::Set { key, value } => settings::set(cwd, &key, &value, team)?,
        SettingsAction::Reset { key } => settings::reset(cwd, &key, team)?,
    };
    if team && changed.layer == Layer::Personal {
        note(&format!(
            "The team's file is changed, but your own setting still wins. `foreman settings reset {}` drops it.",
            changed.key
        ));
    }
    printer.show(&changed);
    Ok(Exit::Done)
}
