//! `foreman-guard`: Claude Code's PreToolUse hook.

use std::process::ExitCode;

fn main() -> ExitCode {
    foreman_hooks::hook::run().into()
}
