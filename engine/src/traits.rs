//! Adding to and showing a role's traits.

use std::path::{Path, PathBuf};

use foreman_config::paths::TRAITS_DIR;
use foreman_config::text::line_end;
use foreman_config::{Config, Role};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::files;

#[derive(Debug, Serialize)]
pub struct Added {
    pub role: String,
    /// From the project's root.
    pub file: PathBuf,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Shown {
    pub role: String,
    pub text: String,
    pub warnings: Vec<String>,
}

fn role_named<'a>(config: &'a Config, name: &str) -> Result<Role<'a>> {
    if let Some(role) = [Role::EVERY, Role::WORKER].into_iter().find(|role| role.name == name) {
        return Ok(role);
    }
    config.roles.named(name).map_err(|unknown| Error::Usage(format!("{unknown}, or `all` for every one")))
}

/// Appends `text` to the role's file, as a paragraph.
pub fn add(cwd: &Path, role: &str, text: &str) -> Result<Added> {
    let project = crate::project_for_reading(cwd)?;
    let role = role_named(&project.config, role)?;
    if text.trim().is_empty() || text.contains('\0') {
        return Err(Error::Usage("a trait needs some text; write it as a rule for the agent".into()));
    }
    let file = Path::new(TRAITS_DIR).join(format!("{}.md", role.name));
    let _turn = files::Lock::wait_for(&project.root)?;
    files::edit_text(&project.root.join(&file), |old| {
        let end = line_end(old);
        let blank_lines = if old.trim().is_empty() {
            0
        } else {
            2 - old.rsplit(end).take(2).take_while(|line| line.is_empty()).count()
        };
        let new = format!(
            "{old}{}{}{end}",
            end.repeat(blank_lines),
            text.trim().lines().collect::<Vec<_>>().join(end)
        );
        Ok(new)
    })?;
    Ok(Added { role: role.name.into(), file, warnings: project.traits(role)?.warnings })
}

/// The role's traits from every source, as its brief has them.
pub fn show(cwd: &Path, role: &str) -> Result<Shown> {
    let project = crate::project_for_reading(cwd)?;
    let traits = project.traits(role_named(&project.config, role)?)?;
    let warnings = [traits.warnings, project.unused_trait_files()?].concat();
    Ok(Shown { role: role.into(), text: traits.text, warnings })
}

fn with_warnings(f: &mut std::fmt::Formatter, text: &str, warnings: &[String]) -> std::fmt::Result {
    f.write_str(text)?;
    warnings.iter().try_for_each(|warning| write!(f, "\n\nwarning: {warning}"))
}

impl std::fmt::Display for Added {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let added = format!(
            "Added to {}. It applies from the next story; commit the file to share it.",
            self.file.display()
        );
        with_warnings(f, &added, &self.warnings)
    }
}

impl std::fmt::Display for Shown {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let none = format!("There are no traits for {}.", self.role);
        with_warnings(f, if self.text.is_empty() { &none } else { &self.text }, &self.warnings)
    }
}
