//! Starting a story, or picking it up where it was left.

use foreman_config::paths::UserDirs;
use foreman_config::{Project, Whole};
use tokio_util::sync::CancellationToken;

use super::driver::Driver;
use super::journal::Journal;
use super::shift::{Seat, Shift};
use super::{Ending, Event, Order, Progress, Setup, State, Step, next};
use crate::agent::answers::Finding;
use crate::agent::{self, Claude, Crew};
use crate::decision::Cause;
use crate::error::{Error, Result};
use crate::git::Git;
use crate::story::{self, Status, Story};
use crate::worktree::{Slot, Worktree};
use crate::{alert, ship};

pub(super) struct PickUp<'a> {
    pub project: &'a Project,
    pub user: &'a UserDirs,
    pub journal: &'a Journal<'a>,
    pub shift: &'a Shift,
    pub cancel: &'a CancellationToken,
}

/// How things stand outside the store as a story is picked up.
struct Survey {
    /// The setup that is in force from here on.
    setup: Setup,
    starts_anew: bool,
    /// Whether the story, config or traits differ from those that the story has had.
    has_changed: bool,
    base_tip: String,
    /// The tip of the story's branch, if someone else has committed there.
    foreign_work: Option<String>,
    warnings: Vec<String>,
}

impl PickUp<'_> {
    pub async fn run(&self, story: Story, order: Order<'_>, seat: &mut Option<Seat>) -> Result<()> {
        let Self { project, user, journal, shift, cancel } = *self;
        let key = story::slug(&story.id);

        let (slot, _slot_lock) = Slot::claim(user, &project.root, Some(&key), cancel).await?;
        let was_held = slot.is_held_by(&key) && self.recover(&slot).await?;
        self.notice_unshipping(&story).await?;
        let state = journal.state();
        if state.has_started() && !was_held {
            Worktree::rescue_from_old_slot(&project.root, &project.config, &state.setup.branch, &slot)
                .await?;
        }
        let state = &Some(journal.state()).filter(|state| !state.is_undone).unwrap_or_default();
        let survey = self.survey(state, story, &order, was_held).await?;
        let retries = self.retries(state, &survey, &order);
        if (state.is_shipped || (state.is_held_up() && !retries)) && !was_held {
            return Ok(());
        }

        let setup = &survey.setup;
        let claude = Claude::find(user, &project.root)?;
        let sign_in = claude.sign_in(&project.root).await?;
        let crew = Crew::assemble(claude, user, &setup.config, &setup.agents)?;
        if !state.has_started() {
            journal.record(Event::Started { setup: setup.clone().into(), base: survey.base_tip.clone() })?;
        } else if retries {
            journal.record(Event::Withdrawn)?;
        }
        self.announce(&survey, &crew, &sign_in);

        let mut worktree = Worktree::new(slot, &project.root, &setup.config);
        // As many stay warm as are in use now, whatever the story started with.
        worktree.config.slots =
            project.config.slots.or(Some(Whole(project.config.workers.0.max(shift.workers as u32))));
        if let Some(commit) = &survey.foreign_work {
            adopt(journal, &worktree.main, commit, &survey.base_tip).await?;
        }
        let driver = Driver {
            journal,
            state_dir: &project.state_dir,
            worktree,
            crew,
            shift,
            cancel,
            listed_as: journal.backlog().await?.get(journal.story).map(|story| story.status),
        };
        driver.enter(&key, was_held).await?;
        let result = catch_up_and_drive(&driver, state.has_started(), survey, order.fix, seat).await;
        let left = driver.leave().await;
        if let Err(error) = &result {
            journal.record(Event::Stopped { why: error.into() })?;
        }
        result.and(left)
    }

    /// Whether a story that is held up goes on without an answer. More rounds or money need the owner's word.
    fn retries(&self, state: &State, survey: &Survey, order: &Order) -> bool {
        let has_news = survey.has_changed || order.fix.is_some() || survey.foreign_work.is_some();
        let (has_moved, is_run) = (survey.base_tip != state.base, self.shift.is_run());
        match state.waiting.as_ref().map(|question| question.cause) {
            // In a run the base moves all night, and that is no reason to pay for the same question again.
            Some(Cause::Unbuildable | Cause::Protected | Cause::BuilderBlocked) => {
                has_news || (has_moved && !is_run)
            }
            Some(cause) => has_news || cause.is_free_to_retry(),
            None => !state.deferred.is_empty() && (has_news || has_moved || is_run),
        }
    }

    /// Settles accounts with a Foreman that died in this slot. Returns whether its story goes on there.
    async fn recover(&self, slot: &Slot) -> Result<bool> {
        let state = self.journal.state();
        if !state.has_started() {
            return Worktree::new(slot.clone(), &self.project.root, &self.project.config)
                .rescue()
                .await
                .map(|()| false);
        }
        for (role, session) in state.sessions {
            let Some(round) = session.running else { continue };
            let usage = agent::unreported_usage(&self.user.claude, &session.id, session.cost_usd);
            let ending = Ending::Interrupted("Foreman was killed".into());
            self.journal.record(Event::StageEnded {
                role,
                round,
                usage,
                ending,
                refused_writes: Vec::new(),
            })?;
        }
        Ok(true)
    }

    /// A story that the user has reset off the base can be shipped again.
    async fn notice_unshipping(&self, story: &Story) -> Result<()> {
        let state = self.journal.state();
        if !state.is_shipped || ship::is_on_base(&Git::new(&self.project.root), &state).await? {
            return Ok(());
        }
        if story.status == Status::Done {
            return Err(Error::Usage(format!(
                "{} is marked done, but its commit is no longer on {}; set its status to todo to ship it again",
                story.id, state.setup.base_branch
            )));
        }
        self.journal.record(Event::Unshipped)
    }

    async fn survey(&self, state: &State, story: Story, order: &Order<'_>, was_held: bool) -> Result<Survey> {
        let main = Git::new(&self.project.root);
        let (mut fresh, warnings) = Setup::read(self.project, self.user, story)?;
        if state.has_started() {
            (fresh.base_branch, fresh.branch) = (state.setup.base_branch.clone(), state.setup.branch.clone());
        } else {
            fresh.base_branch = match self.shift.base_branch().filter(|_| fresh.config.base_branch.is_none())
            {
                Some(branch) => branch.into(),
                None => main.base_branch(&fresh.config).await?,
            };
        }
        // A run has nobody to say --reload, and must not mark an edited story done on its old criteria.
        let is_edited = self.shift.is_run() && !fresh.story.asks_the_same(&state.setup.story);
        let starts_anew = order.reload || is_edited || order.fix.is_some() || state.starts_anew();
        let has_changed = state.has_started() && fresh.differs_from(&state.setup);
        let setup = if starts_anew { fresh } else { state.setup.clone() };
        let branch = format!("refs/heads/{}", setup.branch);
        let (base_tip, branch_tip, ()) = tokio::try_join!(
            main.base_tip(&setup.config, &setup.base_branch),
            main.commit_of(&branch),
            main.require_identity()
        )?;
        let foreign_work = branch_tip.filter(|commit| {
            !was_held && *commit != state.head && Some(commit) != state.ship_commit.as_ref()
        });
        Ok(Survey { setup, starts_anew, has_changed, base_tip, foreign_work, warnings })
    }

    fn announce(&self, survey: &Survey, crew: &Crew, sign_in: &str) {
        let setup = &survey.setup;
        let config = &setup.config;
        let default = crew.claude.setting("ANTHROPIC_MODEL").or_else(|| crew.claude.setting("model"));
        let models = config.roles.all().map(|role| {
            if let Some(engine) = config.roles.reviewer(role.name).and_then(|own| own.engine.as_ref()) {
                return (role.name, agent::Usage::default().by_engine(engine).ran_on());
            }
            let model = agent::model_for(role, config).or(default.as_deref());
            (role.name, model.unwrap_or("Claude Code's default").to_owned())
        });
        let state = &State { setup: setup.clone(), ..self.journal.state() };
        self.journal.tell(Progress::Starting { state, sign_in, models: &models.collect::<Vec<_>>() });
        let warn = |warning: &str| self.journal.tell(Progress::Warning(warning));
        survey.warnings.iter().chain(&alert::setup_problem(self.project)).for_each(|warning| warn(warning));
        if survey.has_changed && !survey.starts_anew {
            warn(
                "the story, config or traits have changed since this story started; `build --reload` takes that in",
            );
        }
        if config.checks.is_empty() {
            warn("the config has no checks, so the gate runs only the story's proofs");
        }
    }
}

async fn catch_up_and_drive(
    driver: &Driver<'_>,
    resumes: bool,
    survey: Survey,
    fix: Option<Vec<Finding>>,
    seat: &mut Option<Seat>,
) -> Result<()> {
    let Survey { setup, starts_anew, has_changed, base_tip, .. } = survey;
    let journal = driver.journal;
    if resumes {
        journal.record(Event::Resumed { setup: (starts_anew && has_changed).then(|| setup.into()) })?;
    }
    if let Some(findings) = fix {
        journal.record(Event::FixRequested { findings })?;
    }
    // A build that is under judgement stays on its base until it ships.
    let state = journal.state();
    let may_move = (state.rounds.is_empty() || starts_anew) && state.ship_commit.is_none();
    if base_tip != state.base && may_move && next(&state) != Step::Rest {
        driver.merge_base(&state, &base_tip).await?;
    }
    let state = journal.state();
    if resumes && matches!(next(&state), Step::Design | Step::Build | Step::Commit | Step::Judge(_)) {
        driver.install(&state).await?;
    }
    driver.drive(seat).await
}

/// Takes commits that someone else put on the story's branch as work to build on and judge.
async fn adopt(journal: &Journal<'_>, main: &Git, commit: &str, tip: &str) -> Result<()> {
    let state = journal.state();
    let unrelated = || {
        Error::Usage(format!(
            "the branch {} shares no history with the base; rename or delete it",
            state.setup.branch
        ))
    };
    let mut base = main.ask(&["merge-base", commit, tip]).await?.ok_or_else(unrelated)?;
    if base == commit && state.head == state.base {
        return Ok(());
    }
    // Commits that the user has dropped from the base are still no part of the story.
    if main.is_ancestor(&base, &state.base).await? && main.is_ancestor(&state.base, commit).await? {
        base = state.base;
    }
    journal.record(Event::Adopted { commit: commit.into(), base })
}
