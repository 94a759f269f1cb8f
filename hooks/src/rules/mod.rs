//! One module for each rule of docs/guards.md. `foreman` and `gh` serve the rules that they name.

pub(crate) mod checks;
pub(crate) mod destroy;
mod env_files;
pub(crate) mod foreman;
pub(crate) mod gh;
pub(crate) mod git;
pub(crate) mod keys;
pub(crate) mod production;
pub(crate) mod protected;
pub(crate) mod read_only;
pub(crate) mod search;
pub(crate) mod stop;
