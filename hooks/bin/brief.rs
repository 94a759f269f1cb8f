//! `foreman-brief`: Claude Code's SubagentStart hook.

fn main() {
    foreman_hooks::brief::run();
}
