//! The engine.

pub mod output;
