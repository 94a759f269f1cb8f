//! Reading the backlog as it would be after a pull, since Foreman never moves the checkout to a base
//! that is remote or not checked out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use foreman_config::Project;
use foreman_config::text::normalised;

use super::folder::{self, Contents};
use super::sources::Sources;
use super::{Status, Story, sprint};
use crate::error::Result;
use crate::git::{Git, base_refs};

/// A file's text where the checkout left the base, and on the base now.
type Versions = [Option<String>; 2];

pub(super) async fn read(project: &Project) -> Result<Contents> {
    let (mut sources, mut contested) = (Sources::in_checkout(&project.root), HashMap::new());
    for (file, [before, after]) in changes_on_base(project).await? {
        let own = sources.read(&file).ok();
        if own == before {
            sources.newer.insert(file, after);
        } else if own != after {
            contested.insert(file, [before, after]);
        }
    }
    let mut contents = folder::read(&sources, &project.stories_dir())?;
    for story in contents.stories.iter_mut().filter(|_| !contested.is_empty()) {
        for file in story.own_files() {
            contested.get(&file).into_iter().for_each(|versions| settle(story, &file, versions));
        }
    }
    Ok(contents)
}

async fn changes_on_base(project: &Project) -> Result<Vec<(PathBuf, Versions)>> {
    let (git, config, folder) = (Git::new(&project.root), &project.config, project.stories_dir());
    let (Ok(branch), Ok(folder)) = (git.base_branch(config).await, folder.strip_prefix(&project.root)) else {
        return Ok(Vec::new());
    };
    let [base, _] = base_refs(config, &branch);
    if git.points_at("HEAD").await?.as_ref() == Some(&base) {
        return Ok(Vec::new());
    }
    // A shallow clone may not reach back to where the two parted.
    let fork = git.ask(&["merge-base", "HEAD", &base]).await?;
    if fork.is_none() && (git.commit_of("HEAD").await?.is_none() || git.commit_of(&base).await?.is_none()) {
        return Ok(Vec::new());
    }
    let places = [format!(":(literal)./{}", folder.display()), format!(":(glob)**/{}", sprint::FILE_NAME)];
    let changes = git.changes_in(fork.as_deref().unwrap_or("HEAD"), &base, &places).await?;
    let versions = changes.into_iter().flat_map(|change| {
        let [before, after] = [change.before, change.after].map(|text| text.as_deref().map(normalised));
        match change.renamed_from {
            Some(old) => vec![(old.into(), [before, None]), (change.path.into(), [None, after])],
            None => vec![(change.path.into(), [before, after])],
        }
    });
    Ok(versions.filter(|(_, [_, after])| fork.is_some() || after.is_some()).collect())
}

/// For a file that has changed on both sides. The base's status counts; two different texts need the user.
fn settle(story: &mut Story, file: &Path, versions: &Versions) {
    let [was, is] = versions.each_ref().map(|text| story.status_in(file, text.as_ref()?.as_bytes()));
    if let Some(status) = is.filter(|_| is != was) {
        story.status = if was == Some(story.status) { status } else { status.max(story.status) };
    }
    let [old, new] = versions.each_ref().map(|text| Some(story.within(text.as_ref()?, file)?.story));
    if story.file.as_deref() != Some(file) || story.status == Status::Done {
        return;
    }
    match (old, new) {
        (old, Some(new))
            if are_alike(&new, story) || old.as_ref().is_some_and(|old| are_alike(old, &new)) => {}
        // In a file of several stories, the checkout's change was to another one.
        (Some(old), Some(new)) if are_alike(&old, story) => {
            *story = Story { status: story.status, source: story.source.clone(), ..new };
        }
        _ => {
            story.blocker = Some("its file has changed both here and on the base; merge the two first".into())
        }
    }
}

fn are_alike(one: &Story, other: &Story) -> bool {
    one.asks_the_same(other) && (&one.depends_on, &one.blocker) == (&other.depends_on, &other.blocker)
}
