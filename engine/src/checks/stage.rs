//! The checks as an agent asks for them, inside a stage.

use std::path::PathBuf;

use foreman_config::{RoleKind, Stage};
use tokio_util::sync::CancellationToken;

use super::{Caller, CheckResult, Mode, Report, Request, Runner, Shell};
use crate::error::{Error, Result};
use crate::gate::{Gate, GateReport};
use crate::pipeline::State;
use crate::process::Env;
use crate::signs::is_snapshot;
use crate::store::Store;
use crate::worktree::{Slot, Worktree};
use crate::{git, story};

pub async fn run(
    stage: &Stage,
    caller: Caller,
    request: Request,
    mode: Mode,
    cancel: &CancellationToken,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Report> {
    let Stage { config, state_dir, .. } = stage;
    let is_server = caller == Caller::Server;
    let store = &if is_server { Store::open(state_dir) } else { Store::open_read_only(state_dir) }?;
    if !stage.worktree.join(".git").exists() {
        return Err(Error::Usage(
            "checks need a git repository; run the command yourself, and filter its output".into(),
        ));
    }
    let state = &State::load(store, &stage.story)?;
    if stage.kind().judges()
        && let Some(gate) = state.rounds.last().and_then(|round| round.current_gate())
    {
        return Ok(as_the_gate_found(gate));
    }

    let worktree = &Worktree::new(Slot::at(&stage.worktree), &stage.main_checkout, config);
    let shell = if is_server {
        worktree.recover_draft().await?;
        let build = format!("{}-{}", state.builds() + 1, stage.role);
        worktree.shell(stage, state_dir.join("logs").join(story::slug(&stage.story)).join(build))?
    } else {
        Shell::plain(&stage.worktree, Env::default(), std::env::temp_dir().join("foreman-checks"))
    };
    let runner = Runner {
        shell: &shell,
        config,
        state_dir,
        store,
        records: is_server,
        judges_rewrites: false,
        cancel,
        progress,
    };
    let ran = runner.run(request.selection(Some(&stage.base_commit)), mode).await?;
    let mut report = Report::new(ran.results);
    report.notes.extend(remove_litter(worktree, state, &ran.litter)?);

    if stage.kind() == RoleKind::Builder && state.has_started() && mode != Mode::Recorded {
        if is_server {
            Gate { state, state_dir, worktree, shell, store, cancel, progress }.preview(&mut report).await?;
        } else {
            report
                .notes
                .push("The `checks` tool also runs the story's proofs and shows the gate's flags.".into());
        }
    }
    Ok(report)
}

fn as_the_gate_found(gate: &GateReport) -> Report {
    let results = gate.results().into_iter().map(|result| CheckResult { reused: true, ..result });
    let mut report = Report::new(results.collect());
    report
        .notes
        .push(format!("Foreman ran these itself, fresh, on the commit that you judge ({}).", gate.commit));
    report
}

/// Returns a note for the agent, if anything was removed.
fn remove_litter(worktree: &Worktree, state: &State, created: &[PathBuf]) -> Result<Option<String>> {
    let mut litter = worktree.without_provided(created);
    // A new snapshot is a part of its test.
    litter.retain(|file| file.to_str().is_none_or(|file| !state.names(file) && !is_snapshot(file)));
    worktree.remove_files(&litter)?;
    Ok((!litter.is_empty()).then(|| {
        format!(
            "Removed what the checks left behind, so that it is not committed: {}",
            git::first_names(&litter)
        )
    }))
}
