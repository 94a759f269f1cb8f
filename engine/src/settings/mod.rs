//! Reading and changing settings by dotted key, for one user or for the team.

mod edit;
mod listing;

use std::path::{Path, PathBuf};

use foreman_config::paths::{CONFIG_FILE, PERSONAL_FILE, env_path, project_root};
use foreman_config::text::read_optional;
use foreman_config::{Config, ConfigError, Project, parse_jsonc};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::store::Store;

pub use listing::{Layer, Setting, table};

/// The two files, as text.
#[derive(Clone)]
struct Texts {
    root: PathBuf,
    team: String,
    personal: String,
}

impl Texts {
    /// This works on a config with mistakes too, so that `reset` can remove one.
    fn read(root: &Path) -> Result<(Self, PathBuf)> {
        let team = read_optional(&root.join(CONFIG_FILE))?.unwrap_or_default();
        let named = parse_jsonc(&team).unwrap_or_default();
        let state_dir =
            Project::state_dir_of(root, named["stateDir"].as_str(), env_path("FOREMAN_STATE_DIR").as_deref());
        let personal = read_optional(&state_dir.join(PERSONAL_FILE))?.unwrap_or_default();
        Ok((Self { root: root.into(), team, personal }, state_dir))
    }

    fn config(&self) -> Result<Config, ConfigError> {
        Project::config_from(&self.root, &self.team, &self.personal)
    }

    /// A change to the team's file must hold for those who lack this user's settings too.
    fn check(&self, team: bool) -> Result<(), ConfigError> {
        if team {
            self.without_personal().config()?;
        }
        self.config().map(drop)
    }

    fn without_personal(&self) -> Self {
        Self { personal: String::new(), ..self.clone() }
    }

    fn settings(&self) -> Result<Vec<Setting>> {
        let written = |text| parse_jsonc(text).unwrap_or_default();
        let project = Project { root: self.root.clone(), state_dir: PathBuf::new(), config: self.config()? };
        Ok(listing::all(&project, &written(&self.team), &written(&self.personal)))
    }

    fn with(&self, team: bool, text: &str) -> Self {
        if team {
            Self { team: text.into(), ..self.clone() }
        } else {
            Self { personal: text.into(), ..self.clone() }
        }
    }
}

/// With `team`, as they stand without the user's own settings.
pub fn list(cwd: &Path, group: Option<&str>, team: bool) -> Result<Vec<Setting>> {
    let (texts, _) = Texts::read(&crate::project_for_reading(cwd)?.root)?;
    let mut settings = if team { texts.without_personal() } else { texts }.settings()?;
    if let Some(group) = group {
        let groups: indexmap::IndexSet<_> = settings.iter().map(|setting| setting.group.clone()).collect();
        if !groups.contains(group) {
            return Err(Error::Usage(format!(
                "there is no group `{group}`; the groups are {}",
                Vec::from_iter(groups).join(", ")
            )));
        }
        settings.retain(|setting| setting.group == group);
    }
    Ok(settings)
}

pub fn get(cwd: &Path, key: &str, team: bool) -> Result<Setting> {
    let settings = list(cwd, None, team)?;
    listing::find(&settings, key).ok_or_else(|| unknown(&settings, key))
}

fn unknown(settings: &[Setting], key: &str) -> Error {
    let likeness =
        |setting: &&Setting| (strsim::normalized_damerau_levenshtein(&setting.key, key) * 1000.0) as u32;
    let closest = settings.iter().max_by_key(likeness).filter(|closest| likeness(closest) > 600);
    let hint = closest.map_or("list the settings to see their keys".into(), |closest| {
        format!("did you mean `{}`?", closest.key)
    });
    Error::Usage(format!("there is no setting `{key}`; {hint}"))
}

/// `typed` is JSON, plain text, or a list with commas. An empty one unsets a model or an engine.
pub fn set(cwd: &Path, key: &str, typed: &str, team: bool) -> Result<Setting> {
    if key == "stateDir" && !team {
        return Err(Error::Usage(
            "your own settings are kept in the state folder; set it for the team, or set FOREMAN_STATE_DIR"
                .into(),
        ));
    }
    let readings = readings(key, typed)?;
    change(cwd, key, team, |texts, text| {
        let below = team.then(|| texts.without_personal().config().unwrap_or_default());
        let mut first_refusal = None;
        for value in &readings {
            let new = match &below {
                Some(below) => edit::set_for_team(text, key, value, below)?,
                None => edit::set_personal(text, key, value)?,
            };
            match texts.with(team, &new).check(team) {
                Ok(()) => return Ok(new),
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        Err(first_refusal.map_or(Error::Usage("a value is needed".into()), nothing_changed))
    })
}

/// What the user may have meant, likeliest first. The config takes the first that fits the key.
fn readings(key: &str, typed: &str) -> Result<Vec<Value>> {
    let trimmed = typed.trim();
    if trimmed.is_empty() {
        // Elsewhere a slip, such as an unset shell variable, would switch off reviews, checks or a cap.
        let refusal =
            || Error::Usage(format!("{key} needs a value; write [] or null if you mean that, or reset it"));
        return (key.ends_with(".model") || key.ends_with(".engine"))
            .then(|| vec![Value::Null])
            .ok_or_else(refusal);
    }
    let json = match parse_jsonc(typed) {
        Err(cause)
            if trimmed.starts_with("[\"") || trimmed.starts_with("[{") || trimmed.starts_with("{\"") =>
        {
            return Err(Error::Usage(format!("nothing was changed; the value is not valid JSON: {cause}")));
        }
        parsed => parsed.ok().filter(|json| !json.is_null() || trimmed == "null"),
    };
    // A comma inside a glob's braces separates nothing.
    let mut depth = 0;
    let items: Vec<_> = typed
        .split(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth == 0
        })
        .map(str::trim)
        .collect();
    let is_list = items.len() > 1 && !key.ends_with(".traits") && key != "notify.command";
    let plain = if is_list { [json!(items), json!(typed)] } else { [json!(typed), json!(items)] };
    Ok(json.into_iter().chain(plain).collect())
}

/// Takes the key out of one file, so that the layer below shows.
pub fn reset(cwd: &Path, key: &str, team: bool) -> Result<Setting> {
    change(cwd, key, team, |texts, text| {
        let new = if team { edit::remove_for_team(text, key) } else { edit::remove_personal(text, key) }?;
        match (texts.settings(), texts.with(team, &new).config()) {
            (Ok(settings), _) if new == text && listing::find(&settings, key).is_none() => {
                Err(unknown(&settings, key))
            }
            (Ok(_), Err(refusal)) => Err(nothing_changed(refusal)),
            _ => Ok(new),
        }
    })
}

fn nothing_changed(refusal: ConfigError) -> Error {
    let ConfigError::Invalid(problems) = refusal else { return refusal.into() };
    let problems: Vec<_> = problems
        .iter()
        .map(|problem| format!("{}: {} ({})", problem.key, problem.message, problem.hint))
        .collect();
    Error::Usage(format!("nothing was changed; {}", problems.join("; ")))
}

/// Returns the setting as it now stands, from whichever layer wins.
fn change(
    cwd: &Path,
    key: &str,
    team: bool,
    edit: impl FnOnce(&Texts, &str) -> Result<String>,
) -> Result<Setting> {
    let root = project_root(cwd);
    let _turn = Lock::wait_for(root)?;
    let (texts, state_dir) = Texts::read(root)?;
    let file = if team { root.join(CONFIG_FILE) } else { state_dir.join(PERSONAL_FILE) };
    files::edit_text(&file, |text| {
        let new = edit(&texts, text)?;
        if !team {
            Store::prepare_folder(&state_dir)?;
        }
        Ok(new)
    })?;
    let settings = Texts::read(root)?.0.settings()?;
    Ok(listing::find(&settings, key).unwrap_or_else(|| Setting::new(key, Value::Null, Layer::Default)))
}
