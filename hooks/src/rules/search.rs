//! Searches stay in the project, the state folder, `~/.claude`, temp and `guards.searchAlso`.

use foreman_config::paths;

use crate::Guard;
use crate::denial::{Rule, Verdict};
use crate::effects::{Access, Act};
use crate::places::Zone;
use crate::resolve::real;
use crate::shell::wildcard::UNKNOWN;

pub(crate) fn judge(guard: &Guard, access: &Access) -> Verdict {
    if access.act != Act::Search {
        return Ok(());
    }
    let (places, path) = (guard.places(), &access.path);
    let is_added =
        |folder: &std::path::PathBuf| path.starts_with(real(&paths::resolve(&places.main_checkout, folder)));
    let may_be_anywhere = path.iter().nth(1).is_some_and(|top| top.to_string_lossy().starts_with(UNKNOWN));
    if !matches!(places.zone(path), Zone::Elsewhere | Zone::MainCheckout)
        || may_be_anywhere
        || path.starts_with("/dev/fd")
        || guard.config.guards.search_also.iter().any(is_added)
    {
        return Ok(());
    }
    let also: String =
        guard.config.guards.search_also.iter().map(|folder| format!(" or {}", folder.display())).collect();
    Rule::Search.deny(format!(
        "{} is outside the project. Search in {}{also}, or read a file by its path. \
         The owner can add folders to `guards.searchAlso`",
        access.shown(),
        places.project.display()
    ))
}
