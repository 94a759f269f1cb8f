//! `foreman.config.json` and its layers, roles, traits, and where things are kept.
//!
//! The guard loads this crate on every tool call, so it has no runtime and does no needless work.

mod closing;
mod diagnose;
mod globs;
mod keywords;
mod layers;
mod model;
mod pack;
pub mod paths;
mod problem;
mod project;
mod roles;
mod rules;
mod schema;
mod ship;
mod source;
mod stage;
pub mod text;
mod traits;
mod unattended;
mod values;

pub use closing::Closings;
pub use globs::PathMatcher;
pub use model::*;
pub use pack::Pack;
pub use problem::{ConfigError, Problem};
pub use project::Project;
pub use roles::*;
pub use schema::schema;
pub use ship::*;
pub use source::parse_jsonc;
pub use stage::{STAGE_VARIABLE, Stage, StageError};
pub use traits::{Learned, Traits, learned_entries, tag_number};
pub use unattended::*;
pub use values::*;
