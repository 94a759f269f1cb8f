//! The sections that end every brief: checks, traits and learned skills.

use std::fmt::Write;

use indexmap::IndexMap;

use crate::text::ReadError;
use crate::{Check, Project, RoleKind};

const CHALLENGE_LEARNED: &str = "If a learned trait or skill is wrong for this project, raise a finding that says why, \
and put its `[L-n]` tag in the finding's `rule`.";

/// The end of each role's brief, by role name, and what the user should be told about the traits.
#[derive(Debug, Default)]
pub struct Closings {
    pub by_role: IndexMap<String, String>,
    pub warnings: Vec<String>,
}

impl Project {
    pub fn closings(&self) -> Result<Closings, ReadError> {
        let roles = self.config.roles.all().map(|role| Ok((role, self.traits(role)?)));
        let roles: Vec<_> = roles.collect::<Result<_, ReadError>>()?;
        let skills = self.learned_skills();
        let anything_learned = !skills.is_empty() || roles.iter().any(|(_, traits)| traits.has_learned);
        let checks = or_none(self.config.checks.iter().map(check_line).collect());
        let mut skills: String = skills.iter().map(|path| format!("- {}\n", path.display())).collect();
        if !skills.is_empty() {
            skills.insert_str(0, "Read those that bear on this story:\n");
        }
        let skills = or_none(skills);

        let mut closings = Closings::default();
        for (role, traits) in roles {
            let mut text = format!(
                "## Checks\n\n{checks}\n\n## Project traits\n\n{}\n\n## Learned skills\n\n{skills}\n",
                or_none(traits.text)
            );
            if anything_learned && matches!(role.kind, RoleKind::Tester | RoleKind::Reviewer) {
                let _ = writeln!(text, "\n{CHALLENGE_LEARNED}");
            }
            closings.by_role.insert(role.name.into(), text);
            closings.warnings.extend(traits.warnings);
        }
        Ok(closings)
    }
}

fn or_none(text: String) -> String {
    if text.is_empty() { "None.".into() } else { text.trim_end().into() }
}

fn check_line(check: &Check) -> String {
    let name = check.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    let when = if check.runs_always() {
        "always".into()
    } else {
        format!("when {} changes", check.when.iter().map(|glob| &**glob).collect::<Vec<_>>().join(" or "))
    };
    let quick = check.quick.as_ref().map(|quick| format!("; quick: `{quick}`")).unwrap_or_default();
    format!("- {name}`{}` ({when}{quick})\n", check.run)
}
