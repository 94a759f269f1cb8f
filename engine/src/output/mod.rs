//! Reads a command's output: what failed, whether a test ran, and a bounded copy on disk.

mod capped_log;
mod digest;
mod digester;
mod excerpt;
mod rules;
mod tally;
#[cfg(test)]
mod tests;
mod text;

pub use capped_log::CappedLog;
pub use digester::{Digester, Reading};
pub use text::plain;
