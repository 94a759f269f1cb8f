//! Nobody changes Foreman's config and records, Claude Code's settings, `.env`, git's internals or keys.

use std::path::Path;

use foreman_config::paths::CONFIG_FILE;

use super::env_files::is_env_file;
use crate::Guard;
use crate::denial::{Rule, Verdict};
use crate::effects::{Access, Act};
use crate::places::{Places, Zone};
use crate::resolve::real;

/// From the top of a checkout.
const IN_CHECKOUT: [(&str, &str); 5] = [
    (CONFIG_FILE, "Foreman's config"),
    (".claude/settings.json", SETTINGS),
    (".claude/settings.local.json", SETTINGS),
    (".claude/foreman", "part of the project's traits"),
    (".git", GIT),
];
const SETTINGS: &str = "part of Claude Code's settings";
const GIT: &str = "part of git's internals";

pub(crate) fn judge(guard: &Guard, access: &Access) -> Verdict {
    if !access.changes() {
        return Ok(());
    }
    let places = guard.places();
    let what = (is_env_file(guard, access).then_some("an env file"))
        .or_else(|| describe(places, &access.entry))
        .or_else(|| describe(places, &access.path))
        .or_else(|| {
            (access.act != Act::Write && holds_any(places, &access.path))
                .then_some("a folder with protected files")
        });
    let Some(what) = what else { return Ok(()) };
    Rule::Protected.deny(format!(
        "{} is {what}, which only the owner changes. Leave it as it is, and say in your answer what should change",
        access.shown()
    ))
}

fn describe(places: &Places, path: &Path) -> Option<&'static str> {
    let zone = places.zone(path);
    match zone {
        Zone::Temp => return None,
        Zone::State => return Some("part of Foreman's records"),
        Zone::Claude => return Some(SETTINGS),
        Zone::Project | Zone::MainCheckout | Zone::Elsewhere => {}
    }
    let in_checkout = |root: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.parent() == Some(&root.join(".claude"))
            && name.starts_with("settings")
            && name.ends_with(".json")
        {
            return Some(SETTINGS);
        }
        IN_CHECKOUT.iter().find(|(file, _)| path.starts_with(root.join(file))).map(|(_, what)| *what)
    };
    let in_home = || {
        let user = places.user.as_ref().filter(|_| zone == Zone::Elsewhere)?;
        let kept = [
            (real(&user.home.join(".ssh")), "part of the user's keys"),
            (user.home.join(".claude"), SETTINGS),
            (user.home.join(".claude.json"), SETTINGS),
            (user.state.clone(), "part of Foreman's records"),
        ];
        kept.into_iter().find(|(place, _)| path.starts_with(place)).map(|(_, what)| what)
    };
    // Installed packages sometimes bring a repository along, and are deleted with it.
    let in_repository = || path.iter().take_while(|part| *part != "node_modules").any(|part| part == ".git");
    places
        .checkouts()
        .into_iter()
        .find_map(in_checkout)
        .or_else(in_home)
        .or_else(|| in_repository().then_some(GIT))
}

fn holds_any(places: &Places, folder: &Path) -> bool {
    let in_checkouts =
        places.checkouts().into_iter().flat_map(|root| IN_CHECKOUT.map(|(file, _)| root.join(file)));
    let mut kept = in_checkouts.chain(places.landmarks().map(|(place, _)| place.into()));
    kept.any(|place| place.starts_with(folder) && place.symlink_metadata().is_ok())
}
