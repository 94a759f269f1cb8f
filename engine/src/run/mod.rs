//! Working through the backlog unattended.

mod control;
mod pick;
mod report;
mod settings;
mod terms;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use foreman_config::{Name, Project, ShipStep, Whole};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::agent::Claude;
use crate::alert::{self, Alert};
use crate::decision::{self, Question};
use crate::error::{Error, Result};
use crate::git::Git;
use crate::pipeline::{self, Errand, Outcome, Ownership, Progress, Seat, Shift, Standing, State, Summary};
use crate::story::Story;
use crate::work::Workshop;
use crate::{learn, programs, ship};

pub use control::{Detached, Stopped, detach, is_under_way, stop};
pub use pick::{Forecast, dry_run};
pub use report::{Ending, Report};
use settings::Settings;
pub use terms::{RUN, parse_until};
pub(crate) use terms::{budget_answered, budget_left};

/// How often a run looks for a stop or an answer, and for stories that have been added or edited.
const LOOK_EVERY: Duration = Duration::from_millis(250);
const REREAD_EVERY: Duration = Duration::from_secs(15);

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

    let mut run = Run { workshop, settings, shift, watch, order, tally: Tally::default() };
    let spent_before = store.spent_usd()?;
    let ending = run.work().await?;
    if !cancel.is_cancelled() {
        match learn::after_run(workshop).await {
            Ok(learned) if learned.is_empty() => {}
            Ok(learned) => watch("", Progress::Doing { role: None, what: &learned.to_string() }),
            Err(error) => watch("", Progress::Warning(&format!("nothing was learned: {error}"))),
        }
    }
    let mut report = run.report(ending, store.spent_usd()? - spent_before).await?;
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

struct Run<'a> {
    workshop: &'a Workshop,
    settings: &'a Settings,
    shift: &'a Shift,
    watch: Watch<'a>,
    order: Order,
    tally: Tally,
}

/// What has become of stories since this process started. Each is known by its lower-case id.
#[derive(Default)]
struct Tally {
    running: HashSet<String>,
    /// Those that it has taken up, and how each then stood at its last event.
    tried: HashMap<String, Standing>,
    /// Those that count towards `most`.
    counted: HashSet<String>,
    /// Those that trying again would not help, and why.
    given_up: HashMap<String, String>,
    failures_in_a_row: u32,
    ended: Vec<report::Ended>,
}

impl<'a> Run<'a> {
    async fn work(&mut self) -> Result<Ending> {
        let (workshop, shift) = (self.workshop, self.shift);
        let mut stories = FuturesUnordered::new();
        let (mut closed, mut failure) = (None, None);
        // When there was last nothing to start, and what was waiting on the owner then.
        let mut idle: Option<(Instant, Vec<String>)> = None;
        loop {
            let questions =
                || Ok::<_, Error>(decision::list(&workshop.store)?.into_iter().map(|open| open.id).collect());
            // A fault of the run's own must not drop the stories that are at work.
            match self.reason_to_close() {
                Ok(reason) => closed = closed.filter(|reason| *reason != Ending::Budget).or(reason),
                Err(error) => failure = Some(error),
            }
            if failure.is_some() || closed.is_some_and(|reason| reason != Ending::Budget) {
                shift.closing.cancel();
            }
            let may_start = closed.is_none() && failure.is_none();
            if !may_start && stories.is_empty() {
                return failure.map_or(Ok(closed.unwrap_or(Ending::Stopped)), Err);
            }
            idle.take_if(|(since, asked)| {
                since.elapsed() > REREAD_EVERY || questions().is_ok_and(|now: Vec<_>| now != *asked)
            });
            tokio::select! {
                biased;
                Some((id, ended)) = stories.next() => {
                    idle = None;
                    failure = self.note_end(id, ended).err().or(failure);
                }
                seat = shift.seat(), if may_start && idle.is_none() => {
                    let asked = questions().unwrap_or_default();
                    // The stories go on meanwhile, as one of them may hold what the picker needs.
                    let mut ended = Vec::new();
                    let picked = tokio::select! {
                        biased;
                        picked = self.pick() => picked,
                        never = async {
                            while let Some(end) = stories.next().await {
                                ended.push(end);
                            }
                            std::future::pending().await
                        } => never,
                    };
                    match picked {
                        Ok(pick::Pick::Start(story, owner)) => stories.push(self.carry(*story, owner, seat?)),
                        Ok(pick::Pick::Nothing) if stories.is_empty() && ended.is_empty() => {
                            return Ok(if self.has_its_count() { Ending::Count } else { Ending::Drained });
                        }
                        Ok(_) => idle = ended.is_empty().then(|| (Instant::now(), asked)),
                        Err(error) => failure = Some(error),
                    }
                    for (id, end) in ended {
                        failure = self.note_end(id, end).err().or(failure);
                    }
                }
                () = tokio::time::sleep(LOOK_EVERY) => {}
            }
        }
    }

    fn has_its_count(&self) -> bool {
        self.order.most.is_some_and(|most| self.tally.counted.len() >= most as usize)
    }

    fn reason_to_close(&self) -> Result<Option<Ending>> {
        let Workshop { project, store, cancel, .. } = self.workshop;
        Ok(Some(match () {
            () if cancel.is_cancelled() => Ending::Interrupted,
            () if control::is_asked_to_stop(store)? => Ending::Stopped,
            () if self.shift.is_over() => Ending::Deadline,
            () if self.tally.failures_in_a_row >= project.config.limits.failures_in_a_row.0 => {
                Ending::Failures
            }

            // By the cap that stops the stories, or one that it has stopped would be taken up for ever.
            () if budget_left(&self.settings.latest(), store)?.is_some_and(|left| left <= 0.0) => {
                Ending::Budget
            }
            () => return Ok(None),
        }))
    }

    fn carry(
        &self,
        story: Story,
        owner: Ownership,
        seat: Seat,
    ) -> impl Future<Output = (String, Result<Summary>)> + use<'a> {
        let Self { workshop, settings, shift, watch, .. } = *self;
        async move {
            let (id, Workshop { store, cancel, .. }) = (story.id.clone(), workshop);
            let project = &settings.now(|warning| watch(&id, Progress::Warning(warning)));
            let errand = Errand { project, store, shift, cancel, watch: &|progress| watch(&id, progress) };
            let built = errand
                .carry(owner, story, pipeline::Order { story: &id, fix: None, reload: false }, Some(seat))
                .await;
            (id, built)
        }
    }

    fn note_end(&mut self, id: String, ended: Result<Summary>) -> Result<()> {
        let (key, tally) = (id.to_lowercase(), &mut self.tally);
        tally.running.remove(&key);
        let state = State::load(&self.workshop.store, &id)?;
        let before = tally.tried.insert(key.clone(), state.standing());
        let summary = match ended {
            Ok(summary) => summary,
            Err(Error::Stopped(_)) => return Ok(()),
            Err(error) => {
                (self.watch)(&id, Progress::Warning(&error.to_string()));
                tally.failures_in_a_row += 1;
                tally.given_up.insert(key, error.to_string());
                tally.ended.push(report::Ended::by_error(id, &state, &error));
                return Ok(());
            }
        };
        if before == Some(state.standing()) && !tally.counted.contains(&key) {
            return Ok(());
        }
        match summary.outcome {
            Outcome::Failed => tally.failures_in_a_row += 1,
            Outcome::Shipped | Outcome::Built => tally.failures_in_a_row = 0,
            Outcome::Stopped
                if state.stopped_for.as_deref().is_some_and(|why| why.starts_with(pipeline::WITHDRAWN)) =>
            {
                tally.given_up.insert(key, pipeline::WITHDRAWN.into());
            }
            _ => {}
        }
        tally.ended.retain(|earlier| earlier.story != id);
        tally.ended.push(summary.into());
        Ok(())
    }
}
