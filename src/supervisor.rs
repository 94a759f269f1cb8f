//! `foreman-supervisor <state folder> <job id>`: the process that stays beside a job.
//!
//! It is a program of its own so that hundreds of them, idle for hours, take little memory.

use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let [_, state_dir, id] = &arguments[..] else {
        eprintln!("error: Foreman starts this program itself; use `foreman job run`");
        return ExitCode::from(2);
    };
    match supervise(Path::new(state_dir), &id.to_string_lossy()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}: {error}", id.display());
            ExitCode::FAILURE
        }
    }
}

fn supervise(state_dir: &Path, id: &str) -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        Ok(foreman_engine::job::supervise(state_dir, id, &foreman_engine::cancel_on_signal()?).await?)
    })
}
