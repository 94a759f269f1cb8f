//! Stories built through the real Claude Code, with a scripted model in place of Claude.

#![allow(clippy::unwrap_used)]

mod careless;
mod checks;
mod conversation;
mod crashes;
mod doctor;
mod engines;
mod first_use;
mod guards;
mod init;
mod receipts;
mod roles;
mod rounds;
mod runner;
mod salesforce;
mod settings;
mod starts;
mod support;
mod weak_tests;
mod worktree;
