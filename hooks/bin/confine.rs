//! `foreman-confine`: runs a stage's command with its writes confined.

use std::process::ExitCode;

fn main() -> ExitCode {
    let failure = foreman_hooks::confine::exec(&std::env::args_os().skip(1).collect::<Vec<_>>());
    eprintln!("foreman-confine: {failure}");
    failure.exit_code().into()
}
