//! Starting a story, or picking it up where it was left.

use std::path::Path;

use foreman_config::paths::UserDirs;
use foreman_config::text::read_text;
use foreman_config::{Project, ShipStep};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::background::owner_file;
use super::driver::{Driver, Journal, Watch};
use super::{Ending, Event, Outcome, Progress, Setup, State, Step, Summary, next};
use crate::agent::answers::Finding;
use crate::agent::{self, Claude, Crew};
use crate::decision::{self, Cause};
use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::git::Git;
use crate::process::Identity;
use crate::receipt::stories_on;
use crate::store::Store;
use crate::story::{self, Backlog, Status, Story};
use crate::worktree::{Slot, Worktree};

pub(super) const ONLY_LOCAL_SHIPPING: &str =
    "this version runs only the `merge` step of ship.steps, so the story stays on its branch for you to push";

/// What `foreman build` was asked for.
pub struct Order<'a> {
    /// An id, a file or a sentence.
    pub story: &'a str,
    /// Start with a fix round on these findings.
    pub fix: Option<Vec<Finding>>,
    /// Read the story, config and traits again, though the story has started.
    pub reload: bool,
}

/// Reads a list of findings, or any object that has one under `findings`.
pub fn read_findings(file: &Path) -> Result<Vec<Finding>> {
    let wrong = |cause: String| {
        let shape =
            r#"[{"severity": "major", "rule": "", "where": "file:line", "observed": "…", "fix": ""}]"#;
        Error::Usage(format!("{}: {cause}; findings look like {shape}", file.display()))
    };
    let mut json = foreman_config::parse_jsonc(&read_text(file)?).map_err(wrong)?;
    let mut list = json.get_mut("findings").map(Value::take).unwrap_or(json);
    for finding in list.as_array_mut().into_iter().flatten() {
        if let Some(Value::String(severity)) = finding.get_mut("severity") {
            *severity = severity.trim().to_lowercase();
        }
    }
    let findings: Vec<Finding> = serde_json::from_value(list).map_err(|error| wrong(error.to_string()))?;
    if findings.is_empty() { Err(wrong("it holds no finding".into())) } else { Ok(findings) }
}

/// A story given as a sentence, or whose file the checked-out branch lacks, is found in the store.
pub(super) fn find_story(
    project: &Project,
    store: &Store,
    backlog: &Backlog,
    cwd: &Path,
    wanted: &str,
) -> Result<Story> {
    backlog.find(project, cwd, wanted).or_else(|error| {
        Ok(Some(State::load(store, wanted)?).filter(State::has_started).ok_or(error)?.setup.story)
    })
}

/// Takes one story as far as it can go.
pub async fn build(
    cwd: &Path,
    order: Order<'_>,
    cancel: &CancellationToken,
    watch: Watch<'_>,
) -> Result<Summary> {
    let project = &crate::open_project(cwd)?;
    let user = &crate::user_dirs()?;
    let store = &Store::open(&project.state_dir)?;
    let backlog = Backlog::read(project, store).await?;
    let story = find_story(project, store, &backlog, cwd, order.story)?;
    let id = story.id.clone();
    let lock = project.state_dir.join(format!("locks/story-{}", story::slug(&id)));
    let _owner =
        Lock::try_take(&lock)?.ok_or_else(|| Error::Busy(format!("another Foreman is building {id}")))?;
    files::write(
        &owner_file(&project.state_dir, &id),
        Identity::own().map(|own| own.to_string()).unwrap_or_default(),
    )?;
    let journal = &Journal::open(store, &id, watch)?;
    if let Some(summary) = refuse(project, &journal.state(), &story, &backlog, &order)? {
        return Ok(summary);
    }

    match (PickUp { project, user, journal, cancel }).run(story, order).await {
        Err(Error::Stopped(_)) if journal.state().has_started() => {}
        other => other?,
    }
    Ok(journal.state().summary(decision::open_for(store, &id)?))
}

/// Why the story is not to be started, if it is not.
fn refuse(
    project: &Project,
    state: &State,
    story: &Story,
    backlog: &Backlog,
    order: &Order,
) -> Result<Option<Summary>> {
    let id = &story.id;
    if let Some(other) = state.setup.story.file.as_ref().filter(|other| story.file.as_ref() != Some(other))
        && Story::read(&project.root, &project.root.join(other))
            .is_ok_and(|other| other.id.eq_ignore_ascii_case(id))
    {
        return Err(Error::Usage(format!(
            "the id {id} is taken by {}; give this story an `id` of its own",
            other.display()
        )));
    }
    if state.is_shipped && order.fix.is_some() {
        return Err(Error::Usage(format!(
            "{id} is on the base already; write a new story for these findings"
        )));
    }
    match story.status {
        Status::Retired if !state.is_shipped => {
            return Err(Error::Usage(format!("{id} is retired; set its status to todo to build it")));
        }
        Status::Done if !state.has_started() => {
            return Err(Error::Usage(format!("{id} is done already; set its status to todo to build it")));
        }
        _ => {}
    }
    let describe =
        |id: &str| if backlog.has(id) { id.to_owned() } else { format!("{id} (no story has that id)") };
    let unmet: Vec<_> = backlog.unmet(story).into_iter().map(describe).collect();
    Ok((!state.has_started() && !unmet.is_empty()).then(|| {
        let reason = format!("It depends on {}, which must be done and on the base first.", unmet.join(", "));
        Summary { story: id.clone(), outcome: Outcome::Blocked, reason: Some(reason), ..state.summary(None) }
    }))
}

struct PickUp<'a> {
    project: &'a Project,
    user: &'a UserDirs,
    journal: &'a Journal<'a>,
    cancel: &'a CancellationToken,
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
    async fn run(&self, story: Story, order: Order<'_>) -> Result<()> {
        let Self { project, user, journal, cancel } = *self;
        let key = story::slug(&story.id);
        let (slot, _slot_lock) = Slot::claim(user, &project.root, Some(&key), cancel).await?;
        let was_held = slot.is_held_by(&key) && self.recover(&slot).await?;
        self.notice_unshipping(&story).await?;
        let state = &journal.state();
        let survey = self.survey(state, story, &order, was_held).await?;
        let has_news = survey.has_changed || order.fix.is_some() || survey.foreign_work.is_some();
        let retries = state
            .waiting
            .as_ref()
            .is_some_and(|question| has_news || may_retry(question.cause, survey.base_tip != state.base));
        if (state.is_shipped || (state.waiting.is_some() && !retries)) && !was_held {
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

        let worktree = Worktree::new(slot, &project.root, &setup.config);
        if let Some(commit) = &survey.foreign_work {
            adopt(journal, &worktree.main, commit, &survey.base_tip).await?;
        }
        let driver = Driver { journal, state_dir: &project.state_dir, worktree, crew, cancel };
        driver.enter(&key, was_held).await?;
        let result = catch_up_and_drive(&driver, state.has_started(), survey, order.fix).await;
        let left = driver.leave().await;
        if let Err(error) = &result {
            journal.record(Event::Stopped {
                reason: error.to_string(),
                needs_fix: matches!(error, Error::Usage(_)),
            })?;
        }
        result.and(left)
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
        if state.is_shipped && story.status != Status::Done {
            let on_base = stories_on(&Git::new(&self.project.root), &state.setup.base_branch).await?;
            if !on_base.contains(&story.id.to_lowercase()) {
                self.journal.record(Event::Unshipped)?;
            }
        }
        Ok(())
    }

    async fn survey(&self, state: &State, story: Story, order: &Order<'_>, was_held: bool) -> Result<Survey> {
        let main = Git::new(&self.project.root);
        let (mut fresh, warnings) = Setup::read(self.project, self.user, story)?;
        if state.has_started() {
            (fresh.base_branch, fresh.branch) = (state.setup.base_branch.clone(), state.setup.branch.clone());
        } else {
            fresh.base_branch = main.base_branch(&fresh.config).await?;
        }
        let starts_anew = order.reload || order.fix.is_some() || state.starts_anew();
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
        (self.journal.watch)(Progress::Starting { state, sign_in, models: &models.collect::<Vec<_>>() });
        let notes = [
            (
                survey.has_changed && !survey.starts_anew,
                "the story, config or traits have changed since this story started; add --reload to take that in",
            ),
            (config.checks.is_empty(), "the config has no checks, so the gate runs only the story's proofs"),
            (config.ship.steps.iter().any(|step| *step != ShipStep::Merge), ONLY_LOCAL_SHIPPING),
        ];
        let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note);
        survey
            .warnings
            .iter()
            .map(String::as_str)
            .chain(notes)
            .for_each(|warning| (self.journal.watch)(Progress::Warning(warning)));
    }
}

async fn catch_up_and_drive(
    driver: &Driver<'_>,
    resumes: bool,
    survey: Survey,
    fix: Option<Vec<Finding>>,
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
    driver.drive().await
}

/// Whether a waiting story goes on without an answer. More rounds or money need the owner's word.
fn may_retry(cause: Cause, base_has_moved: bool) -> bool {
    cause.is_free_to_retry()
        || (base_has_moved && matches!(cause, Cause::Unbuildable | Cause::Protected | Cause::BuilderBlocked))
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
