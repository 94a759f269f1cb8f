//! Stories built through the real Claude Code, with a scripted model in place of Claude.

#![allow(clippy::unwrap_used)]

mod alerts;
mod careless;
mod checks;
mod conversation;
mod crashes;
mod dashboard;
mod disks;
mod doctor;
mod engines;
mod faults;
mod first_use;
mod guards;
mod init;
mod input;
mod jobs;
mod learning;
mod limits;
mod meddling;
mod monitor;
mod receipts;
mod remote;
mod report;
mod roles;
mod rounds;
mod runner;
mod runs;
mod salesforce;
mod settings;
mod starts;
mod support;
mod tasks;
mod weak_tests;
mod worktree;
