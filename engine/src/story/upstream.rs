//! What the base says of the stories, where the checkout lags behind it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use foreman_config::Project;

use super::{Status, Story};
use crate::error::Result;
use crate::git::{Git, base_refs};

/// A story that has been closed, taken or edited on the base must not be built from the checkout's older
/// copy. Returns a problem if the base has story files that the checkout lacks.
pub(super) async fn catch_up(project: &Project, stories: &mut [Story]) -> Result<Option<String>> {
    let (git, config) = (Git::new(&project.root), &project.config);
    let Ok(branch) = git.base_branch(config).await else { return Ok(None) };
    let (folder, [base, _]) = (project.stories_dir(), base_refs(config, &branch));
    let is_checked_out = git.points_at("HEAD").await?.as_ref() == Some(&base);
    let Some(folder) = folder.strip_prefix(&project.root).ok().filter(|_| !is_checked_out) else {
        return Ok(None);
    };
    let Some(fork) = git.ask(&["merge-base", "HEAD", &base]).await? else { return Ok(None) };

    let is_inside = |file: &&Path| file.is_relative() && !file.starts_with("..");
    let sprint_files = stories.iter().filter_map(|story| story.source.sprint_file.as_deref());
    let places: BTreeSet<_> =
        sprint_files.chain([folder]).filter(is_inside).map(|path| Path::new(".").join(path)).collect();
    if places.is_empty() {
        return Ok(None);
    }
    let changes = git.changes_in(&fork, &base, places).await?;
    let by_old_path: HashMap<_, _> = changes
        .iter()
        .map(|change| (PathBuf::from(change.renamed_from.as_ref().unwrap_or(&change.path)), change))
        .collect();
    let name = base.splitn(3, '/').last().unwrap_or_default();
    for story in stories.iter_mut().filter(|story| !by_old_path.is_empty() && story.status.is_open()) {
        for file in story.own_files() {
            let Some(change) = by_old_path.get(&file) else { continue };
            let [before, after] =
                [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
            let [was, is] = [before, after].map(|text| story.status_in(&file, text.as_bytes()));
            story.status = story.status.max(is.filter(|_| is != was).unwrap_or_default());
            let is_edited = || {
                let [old, new] = [before, after].map(|text| Some(story.within(text, &file)?.story));
                let is_as = |other: &Story| new.as_ref().is_some_and(|new| new.asks_the_same(other));
                change.renamed_from.is_some() || !old.iter().chain([&*story]).any(is_as)
            };
            if story.status.is_open() && story.file.as_ref() == Some(&file) && is_edited() {
                (story.status, story.blocker) =
                    (Status::Blocked, Some(format!("its file has changed on {name}; pull that in first")));
            }
        }
    }
    let is_new = |path: &&String| path.ends_with(".md") && !project.root.join(path).exists();
    let new = changes.iter().filter(|change| change.before.is_none()).map(|change| &change.path).find(is_new);
    Ok(new.map(|file| {
        format!(
            "{name} has stories that your checkout lacks, such as {file}; pull them in to have them built"
        )
    }))
}
