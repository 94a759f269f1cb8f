//! Which files are `.env` and its kin.

use std::path::Path;

use crate::Guard;
use crate::args::listed;
use crate::effects::Access;
use crate::places::Zone;

const HARMLESS: &str = "example examples sample samples template tmpl tpl dist defaults schema md ts";

pub(super) fn is_env_file(guard: &Guard, access: &Access) -> bool {
    let is_one = |path: &Path| {
        let is_named = |file: &str| guard.places().checkouts().iter().any(|root| root.join(file) == path);
        let is_configured = guard.config.env_file.iter().any(|file| is_named(file));
        // A folder of that name is a Python environment, and a file in temp is the agent's own.
        is_configured || has_env_name(path) && !path.is_dir() && guard.places().zone(path) != Zone::Temp
    };
    is_one(&access.entry) || is_one(&access.path)
}

fn has_env_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_kin = listed(".env .envrc .dev.vars .flaskenv", &name)
        || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start));
    is_kin && !name.split(['.', '-', '_']).any(|part| listed(HARMLESS, part))
}
