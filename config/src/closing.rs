//! The sections that end every brief: checks, traits and learned skills.

use std::fmt::Write;
use std::path::PathBuf;

use indexmap::IndexMap;

use crate::text::ReadError;
use crate::{Check, Project, Role, RoleKind, Traits};

const CHALLENGE_LEARNED: &str = "If a learned trait or skill is wrong for this project, raise a finding that says why, \
with `[L-n] is wrong` as its `rule`, using the real tag. That retires it, so never write it of a rule that the code merely breaks.";

/// The end of each role's brief, by role name, and what the user should be told about the traits.
#[derive(Debug, Default)]
pub struct Closings {
    pub by_role: IndexMap<String, String>,
    pub warnings: Vec<String>,
}

impl Project {
    pub fn closings(&self) -> Result<Closings, ReadError> {
        let (roles, skills) = (self.traits_of_all()?, self.learned_skills());
        let has_learned = roles.iter().any(|(_, traits)| traits.has_learned);
        let mut closings = Closings { warnings: self.unused_trait_files()?, ..Closings::default() };
        for (role, traits) in roles {
            closings
                .by_role
                .insert(role.name.into(), self.render(role.kind, traits.text, &skills, has_learned));
            closings.warnings.extend(traits.warnings);
        }
        Ok(closings)
    }

    /// For one role, which need not be in the config.
    pub fn closing(&self, role: Role) -> Result<String, ReadError> {
        let has_learned = self.traits_of_all()?.iter().any(|(_, traits)| traits.has_learned);
        Ok(self.render(role.kind, self.traits(role)?.text, &self.learned_skills(), has_learned))
    }

    fn traits_of_all(&self) -> Result<Vec<(Role<'_>, Traits)>, ReadError> {
        self.config.roles.all().map(|role| Ok((role, self.traits(role)?))).collect()
    }

    fn render(&self, kind: RoleKind, traits: String, skills: &[PathBuf], has_learned_traits: bool) -> String {
        let checks = or_none(self.config.checks.iter().map(check_line).collect());
        let introduction = (!skills.is_empty()).then(|| "Read those that bear on this story:\n".to_owned());
        let listed = or_none(
            introduction
                .into_iter()
                .chain(skills.iter().map(|path| format!("- {}\n", path.display())))
                .collect(),
        );
        let mut text = format!(
            "## Checks\n\n{checks}\n\n## Project traits\n\n{}\n\n## Learned skills\n\n{listed}\n",
            or_none(traits)
        );
        if (has_learned_traits || !skills.is_empty()) && kind.judges() {
            let _ = writeln!(text, "\n{CHALLENGE_LEARNED}");
            if has_learned_traits {
                let _ = writeln!(
                    text,
                    "The builder's and the other roles' learned traits are in {}.",
                    self.learned_traits_dir().display()
                );
            }
        }
        text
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
