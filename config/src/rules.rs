//! Rules that span several values of the config, or that look at the project's files.

use std::collections::HashSet;
use std::path::Path;

use crate::problem::{KeyPath, Mistake};
use crate::traits::Entry;
use crate::{Config, RoleKind, ShipStep};

/// `all` names the traits of every role, and `worker` the role of a background task.
const RESERVED_NAMES: [&str; 4] = ["all", "architect", "tester", "worker"];

pub(crate) fn mistakes(config: &Config, root: &Path) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    let mut names = HashSet::new();
    let mut reviewers = 0;
    for role in config.roles.all() {
        let (entry, name_path) = match role.kind {
            RoleKind::Architect | RoleKind::Tester => (KeyPath::dotted("roles").key(role.name), None),
            RoleKind::Builder => {
                let entry = KeyPath::dotted("roles.builders").key(role.name);
                (entry.clone(), Some(entry))
            }
            RoleKind::Reviewer => {
                let entry = KeyPath::dotted("roles.reviewers").index(reviewers);
                reviewers += 1;
                (entry.clone(), Some(entry.key("name")))
            }
        };
        if let Some(path) = name_path {
            mistakes.extend(name_mistake(role.name, !names.insert(role.name), path));
        }
        for (index, text) in role.traits.iter().enumerate() {
            if let Entry::MissingFile = Entry::of(text, root) {
                mistakes.push(Mistake::new(
                    entry.clone().key("traits").index(index),
                    format!("the trait file `{text}` does not exist"),
                    "give its path from the project's root, or end a written rule with a full stop",
                ));
            }
        }
    }
    if config.roles.builders.is_empty() {
        let hint = "this key replaces the default set, so list at least one, such as \"developer\": {}";
        mistakes.push(Mistake::new(KeyPath::dotted("roles.builders"), "there is no builder", hint));
    }
    if !is_branch_prefix(&config.branch_prefix) {
        let message = format!("`{}` cannot start a branch name", config.branch_prefix);
        mistakes.push(Mistake::new(
            KeyPath::dotted("branchPrefix"),
            message,
            "use something like \"story/\"",
        ));
    }
    mistakes.extend(unattended_mistakes(config));
    mistakes
}

fn unattended_mistakes(config: &Config) -> impl Iterator<Item = Mistake> {
    let ship = &config.ship;
    let rules = [
        (
            ship.has(ShipStep::Ci) && !ship.has(ShipStep::Pr),
            "ship.steps",
            "`ci` reads a pull request's checks",
            "add \"pr\"",
        ),
        (
            ship.has(ShipStep::Smoke) && ship.smoke.urls.is_empty(),
            "ship.steps",
            "`smoke` has no address to try",
            "list some in ship.smoke.urls",
        ),
        (
            matches!(&config.notify.command[..], [script] if script.contains("{message}")),
            "notify.command",
            "an alert's text is never put into a shell command",
            "write the command as a list of words, or use \"$FOREMAN_ALERT_TEXT\"",
        ),
    ];
    let broken = rules.into_iter().filter(|(is_broken, ..)| *is_broken);
    broken.map(|(_, key, message, hint)| Mistake::new(KeyPath::dotted(key), message, hint))
}

fn name_mistake(name: &str, taken: bool, path: KeyPath) -> Option<Mistake> {
    let is_slug =
        !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let (message, hint) = if !is_slug {
        ("is not a slug", "use only lower-case letters, digits and hyphens")
    } else if RESERVED_NAMES.contains(&name) {
        ("is a reserved name", "choose another name")
    } else if taken {
        ("is used twice", "give each builder and reviewer a name of its own")
    } else {
        return None;
    };
    Some(Mistake::new(path, format!("`{name}` {message}"), hint))
}

fn is_branch_prefix(prefix: &str) -> bool {
    prefix.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
        && !prefix.starts_with(['-', '/', '.'])
        && !["..", "//", "/.", ".lock/"].iter().any(|bad| prefix.contains(bad))
}
