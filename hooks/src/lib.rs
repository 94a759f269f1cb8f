//! The guard, which judges an agent's tool calls, and write confinement, which holds whatever they run.
//!
//! The guard starts once for every tool call, so this crate has no runtime and no database.
//! `shell` finds the programs that a command line runs, `effects` says what each would touch, and
//! `rules` judges that. docs/guards.md states the policy.

mod args;
pub mod brief;
pub mod confine;
mod denial;
mod effects;
mod failsafe;
mod guard;
pub mod hook;
pub mod makefile;
mod places;
mod resolve;
mod rules;
mod salesforce;
pub mod secrets;
mod shell;
mod tools;

pub use denial::{DENIAL_PREFIX, Denial, Rule};
pub use guard::Guard;
pub use tools::MCP_TOOL_PREFIX;
