//! Landlock.

use std::io;
use std::path::PathBuf;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

/// Before its second version (Linux 5.19), Landlock refuses every move between folders, which breaks builds.
pub fn available() -> bool {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    required.handle_access(AccessFs::from_write(ABI::V2)).is_ok()
}

/// From now on this process and its children can write only to `paths`. Missing ones are skipped.
pub fn restrict_writes(paths: &[PathBuf]) -> io::Result<()> {
    let writes = AccessFs::from_write(ABI::V3);
    let restrict = || -> Result<_, RulesetError> {
        Ruleset::default()
            .handle_access(writes)?
            .create()?
            .add_rules(path_beneath_rules(paths, writes))?
            .restrict_self()
    };
    match restrict().map_err(io::Error::other)?.ruleset {
        landlock::RulesetStatus::NotEnforced => Err(io::Error::other("the kernel did not enforce the rules")),
        _ => Ok(()),
    }
}
