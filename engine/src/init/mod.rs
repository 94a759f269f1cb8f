//! `foreman init`: a first config and an example story, from what the project already has.

mod config_text;
mod make;
mod node;
mod python;
mod survey;

use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use foreman_config::Project;
use foreman_config::paths::CONFIG_FILE;
use serde::Serialize;

use self::config_text::{PULL_REQUEST_STEPS, Shipping};
use self::survey::Survey;
use crate::error::{Error, IoContext, Result};
use crate::git::Git;

const EXAMPLE_STORY: &str = include_str!("example.md");

#[derive(Debug, Serialize)]
pub struct Report {
    /// The kinds of project found.
    pub detected: Vec<&'static str>,
    /// Files, from the project's root.
    pub written: Vec<PathBuf>,
    pub kept: Vec<PathBuf>,
    /// The rest is what the config now says, whoever wrote it.
    pub base_branch: String,
    pub install: Option<String>,
    pub checks: Vec<String>,
    /// The remote is on GitHub, and the config does not open pull requests.
    pub offers_pull_requests: bool,
    pub notes: Vec<String>,
}

pub async fn init(cwd: &Path, pull_requests: bool) -> Result<Report> {
    let project = crate::open_project(cwd)?;
    let (git, remote) = (Git::new(&project.root), &project.config.remote);
    let base_branch = git.base_branch(&project.config).await?;
    let url = git.ask(&["config", "--get", &format!("remote.{remote}.url")]).await?;
    if pull_requests && url.is_none() {
        return Err(Error::Usage(format!(
            "pull requests need the remote `{remote}`; add it with `git remote add`, or leave out --pull-requests"
        )));
    }
    let on_github = url.is_some_and(|url| is_on_github(&url));
    let shipping = match (pull_requests, on_github) {
        (true, _) => Shipping::PullRequests,
        (false, true) => Shipping::Offered,
        (false, false) => Shipping::Local,
    };
    let ignored =
        ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", ":(glob)*.*"];
    let survey = Survey::of(&project.root, git.call(&ignored).paths().await?);
    let text = config_text::render(&survey, &base_branch, shipping);
    let wrote_config = create(&project.root.join(CONFIG_FILE), &text)?;

    // Read again, since the report is of the config as it now stands.
    let project = crate::open_project(cwd)?;
    let config = &project.config;
    let offers_pull_requests = on_github && !config.ship.pushes();
    let (mut written, kept, mut notes) = if wrote_config {
        (vec![CONFIG_FILE.into()], Vec::new(), survey.notes)
    } else {
        (Vec::new(), vec![CONFIG_FILE.into()], Vec::new())
    };
    written.extend(write_example(&project)?);
    if config.checks.is_empty() {
        notes.push(format!("There are no checks. Add your test command to \"checks\" in {CONFIG_FILE}."));
    }
    if pull_requests && config.ship.pushes() {
        notes.push("Stories ship by pull request.".into());
    } else if pull_requests || offers_pull_requests {
        notes.push(format!("To ship by pull request, put {PULL_REQUEST_STEPS} in {CONFIG_FILE}."));
    }
    Ok(Report {
        detected: survey.kinds,
        written,
        kept,
        base_branch,
        install: config.install.as_ref().map(|install| install.run.to_string()),
        checks: config.checks.iter().map(|check| check.run.to_string()).collect(),
        offers_pull_requests,
        notes,
    })
}

fn is_on_github(url: &str) -> bool {
    let address = url.split_once("://").map_or(url, |(_, address)| address);
    let authority = address.split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
    host.is_some_and(|host| host == "github.com" || host.ends_with(".github.com"))
}

fn write_example(project: &Project) -> Result<Option<PathBuf>> {
    let folder = project.stories_dir();
    let is_story = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "md") && !path.ends_with("README.md")
    };
    if walkdir::WalkDir::new(&folder).into_iter().flatten().any(|file| is_story(file.path())) {
        return Ok(None);
    }
    fs::create_dir_all(&folder).while_trying("create", &folder)?;
    let path = folder.join("example.md");
    let created = create(&path, EXAMPLE_STORY)?;
    Ok(created.then(|| path.strip_prefix(&project.root).unwrap_or(&path).into()))
}

/// Returns whether it did: whatever is already at `path` stays.
fn create(path: &Path, text: &str) -> Result<bool> {
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        other => other.while_trying("write", path).map(|()| true),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.detected.iter().try_for_each(|kind| writeln!(f, "found    {kind}"))?;
        self.written.iter().try_for_each(|file| writeln!(f, "wrote    {}", file.display()))?;
        self.kept.iter().try_for_each(|file| writeln!(f, "kept     {}", file.display()))?;
        writeln!(f, "base     {}", self.base_branch)?;
        self.install.iter().try_for_each(|run| writeln!(f, "install  {run}"))?;
        self.checks.iter().try_for_each(|run| writeln!(f, "check    {run}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "\n{note}"))?;
        writeln!(f, "\nNext: `foreman doctor --deep`, then `foreman stories` and `foreman build <id>`.")
    }
}
