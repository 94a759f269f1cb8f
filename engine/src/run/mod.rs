//! Working through the backlog unattended.

mod control;
mod dispatch;
mod forecast;
mod pick;
mod report;
mod settings;
mod tally;
mod terms;

use std::path::Path;

use foreman_config::{Name, Project, ShipStep, Whole};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::agent::Claude;
use crate::alert::{self, Alert};
use crate::decision::{self, Question};
use crate::error::{Error, Result};
use crate::git::Git;
use crate::pipeline::{Progress, Shift};
use crate::work::Workshop;
use crate::{learn, programs, ship};

pub use control::{Detached, Stopped, detach, is_under_way, stop};
use dispatch::Dispatcher;
pub use forecast::{Forecast, dry_run};
pub use report::{Ending, Report};
use settings::Settings;
use tally::Tally;
pub use terms::{RUN, parse_until};
pub(crate) use terms::{budget_answered, budget_left};

#[derive(Debug, Clone, Copy, Default)]
pub struct Order {
    /// Start no more stories than this.
    pub most: Option<u32>,
    pub workers: Option<Whole<1, 32>>,
    pub until: Option<Timestamp>,
}

/// Is given each story's id with its progress. The id is empty for news of the run itself.
pub type Watch<'a> = &'a (dyn Fn(&str, Progress) + Sync);

pub async fn run(cwd: &Path, order: Order, cancel: &CancellationToken, watch: Watch<'_>) -> Result<Report> {
    let mut workshop = Workshop::in_repository(cwd, cancel)?;
    let _only_one = control::claim(&workshop)?;
    let base_branch = require_ready(&workshop.project).await?;
    let settings = Settings::of(&workshop.project);
    workshop.project.config.base_branch = Some(Name(base_branch.clone()));
    let workshop @ Workshop { project, store, .. } = &workshop;
    let _presence = workshop.attend(control::LABEL).await?;
    let report = work_and_report(workshop, &settings, base_branch, order, watch).await;
    if let Err(error) = &report {
        let alert = Alert::news(RUN, format!("❌ The run has broken off; `foreman run` goes on\n{error}"));
        alert::raise_despite_faults(project, store, alert).await;
    }
    report
}

async fn work_and_report(
    workshop: &Workshop,
    settings: &Settings,
    base_branch: String,
    order: Order,
    watch: Watch<'_>,
) -> Result<Report> {
    let Workshop { project, store, cancel, .. } = workshop;
    let until = terms::begin(project, store, order.until)?;
    let shift =
        &Shift::for_run(order.workers.unwrap_or(project.config.workers).0 as usize, until, base_branch);
    let warnings =
        ship::notice_merges(project, store).await?.into_iter().chain(alert::setup_problem(project));
    warnings.for_each(|warning| watch("", Progress::Warning(&warning)));

    let mut tally = Tally::up_to(order.most);
    let spent_before = store.spent_usd()?;
    let ending = Dispatcher { workshop, settings, shift, watch }.work(&mut tally).await?;
    if !cancel.is_cancelled() {
        match learn::after_run(workshop).await {
            Ok(learned) if learned.is_empty() => {}
            Ok(learned) => watch("", Progress::Doing { role: None, what: &learned.to_string() }),
            Err(error) => watch("", Progress::Warning(&format!("nothing was learned: {error}"))),
        }
    }
    let mut report = Report::of(workshop, tally, ending, store.spent_usd()? - spent_before).await?;
    let ending = report.ending;
    if matches!(ending, Ending::Drained | Ending::Count | Ending::Deadline) {
        terms::end(store)?;
    }
    if ending == Ending::Budget {
        decision::ask(project, store, RUN, Question::run_budget(terms::spent(store)?))?;
        report.decisions = decision::list(store)?;
    } else if ending == Ending::Failures || !report.stories.is_empty() {
        alert::raise(project, store, Alert::news(RUN, report.alert()))?;
    }
    Ok(report)
}

/// What would fail every story alike. Returns the base branch.
async fn require_ready(project: &Project) -> Result<String> {
    let (config, git) = (&project.config, Git::new(&project.root));
    programs::Programs::find()?;
    Claude::find(&crate::user_dirs()?, &project.root)?.sign_in(&project.root).await?;
    git.require_identity().await?;
    if config.ship.has(ShipStep::Pr) {
        ship::GitHub(&git).require_sign_in().await.map_err(|error| Error::Usage(error.to_string()))?;
    }
    let branch = git.base_branch(config).await?;
    git.base_tip(config, &branch).await.map(|_| branch)
}
