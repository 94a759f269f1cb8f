//! The doctor's lines about the project.

use foreman_config::paths::{CONFIG_FILE, UserDirs};
use foreman_config::{EngineName, Project};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};

use super::Line;
use crate::agent::Agent;
use crate::error::Result;
use crate::git::Git;
use crate::models::Mismatch;
use crate::pipeline::{Event, State};
use crate::review;
use crate::store::Store;
use crate::story::Backlog;
use crate::words::{count, short};

const OLDEST_GIT: [u32; 2] = [2, 30];

pub async fn lines(project: &Project, user: &UserDirs) -> Vec<Line> {
    let store = || crate::open_records(&project.root).map(|(_, store)| store);
    let mut lines = vec![
        config(project),
        Line::of("git", git(project).await),
        Line::of(
            "records",
            store()
                .and_then(|store| store.examine())
                .map(|()| Line::ok("records", project.state_dir.display())),
        ),
        Line::of("story files", async { stories(project, &store()?).await }.await),
        Line::of("traits", traits(project)),
        Line::of("role agents", role_agents(project, user)),
        Line::of("agent models", store().and_then(|store| agent_models(&store))),
    ];
    let engines = project.config.roles.reviewers.iter().flat_map(|reviewer| &reviewer.engine);
    let mut engines: Vec<_> = engines.map(|engine| engine.name).collect();
    engines.sort_by_key(|engine| engine.name());
    engines.dedup();
    for engine in engines {
        lines.push(review_engine(project, engine).await);
    }
    lines
}

async fn review_engine(project: &Project, engine: EngineName) -> Line {
    let name = format!("review engine {}", engine.name());
    let (trouble, fix) = match (review::probe(engine).await, review::quota::down(&project.state_dir, engine))
    {
        (Ok(version), None) => return Line::ok(&name, version),
        (Ok(_), Some(down)) => (down.to_string(), "wait until then, or choose another engine"),
        (Err(why), _) => (why, "install its CLI, sign in, and open a new terminal"),
    };
    Line::warn(&name, format!("{trouble}, so its reviews fall back to the Claude reviewer"), fix)
}

fn config(project: &Project) -> Line {
    let missing = project.config.env_file.iter().find(|file| !project.root.join(&***file).is_file());
    match (missing, project.config.checks.len()) {
        (Some(file), _) => Line::fail(
            "config",
            format!("the envFile {file} is missing"),
            "create it, or take it out of envFile",
        ),
        (None, 0) if !project.root.join(CONFIG_FILE).exists() => {
            Line::warn("config", format!("there is no {CONFIG_FILE}"), "run `foreman init`")
        }
        (None, 0) => Line::warn(
            "config",
            "it has no checks, so only proofs stand between a story and the base",
            "add your test and lint commands under \"checks\"",
        ),
        (None, checks) => Line::ok("config", count(checks, "check")),
    }
}

async fn git(project: &Project) -> Result<Line> {
    let git = Git::new(&crate::open_project(&project.root)?.root);
    let version = git.run(&["--version"]).await?;
    if super::claude::version_in(&version).is_some_and(|found| found[..2] < OLDEST_GIT[..]) {
        return Ok(Line::fail("git", version, "install git 2.30 or later"));
    }
    git.require_identity().await?;
    let base = git.base_branch(&project.config).await?;
    let tip = git.base_tip(&project.config, &base).await?;
    Ok(Line::ok("git", format!("{version}; stories start from {base} ({})", short(&tip))))
}

async fn stories(project: &Project, store: &Store) -> Result<Line> {
    let backlog = Backlog::read(project, store).await?;
    let stories = backlog.list();
    let found = format!(
        "{} in {}, {} ready",
        stories.len(),
        project.config.stories.dir,
        stories.iter().filter(|story| story.ready).count()
    );
    Ok(Line::unless("story files", &backlog.problems(), "correct those files", found))
}

fn traits(project: &Project) -> Result<Line> {
    let fix = "keep traits short, in files named all.md or <role>.md";
    Ok(Line::unless("traits", &project.closings()?.warnings, fix, "they can all be read"))
}

fn role_agents(project: &Project, user: &UserDirs) -> Result<Line> {
    let mut missing = Vec::new();
    for role in project.config.roles.all() {
        if let Agent::Missing(name) = Agent::of(role, project, user)? {
            missing.push(format!("{} names the agent `{name}`, which cannot be found", role.name));
        }
    }
    let found = format!("{} have their agents", count(project.config.roles.all().count(), "role"));
    Ok(Line::unless(
        "role agents",
        &missing,
        "add it to .claude/agents/, or correct the role's `agent`",
        found,
    ))
}

/// Only each role's latest run counts, so a right one clears the warning.
fn agent_models(store: &Store) -> Result<Line> {
    let since = Timestamp::now() - SignedDuration::from_hours(7 * 24);
    let mut latest = IndexMap::<String, (i64, Option<String>)>::new();
    for story in store.stories_updated_since(since)?.into_iter().map(|row| row.story) {
        let mut state = State::default();
        for logged in store.events(&story)? {
            state.apply(&logged.event);
            let Event::StageEnded { role, usage, .. } = &logged.event else { continue };
            if logged.at < since
                || usage.models.is_empty()
                || usage.engine.is_some()
                || latest.get(role).is_some_and(|(id, _)| *id > logged.id)
            {
                continue;
            }
            let mismatch =
                Mismatch::find(&state.setup.config, role, usage).map(|Mismatch { family, ran_on }| {
                    format!("{role} is set to {family}, but ran on {ran_on} in {story}")
                });
            latest.insert(role.clone(), (logged.id, mismatch));
        }
    }
    let mismatches: Vec<_> = latest.values().filter_map(|(_, mismatch)| mismatch.clone()).collect();
    let fine = if latest.is_empty() {
        "no agent has run in the last 7 days"
    } else {
        "each role last ran on the model that it is set to"
    };
    let fix = "look for an ANTHROPIC_DEFAULT_*_MODEL variable, a gateway or a plan that swaps the model";
    Ok(Line::unless("agent models", &mismatches, fix, fine))
}
