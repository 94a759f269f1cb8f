//! What is wrong with a backlog, in words.

use super::backlog::{Need, known};
use super::graph::{self, Edges};
use super::id::key;
use super::{Backlog, Status};

/// A message is repeated for each story that it holds up, so it must not grow with the backlog.
const MOST_NAMED: usize = 8;

impl Backlog {
    /// What a done or retired story depends on no longer matters, and is left out.
    pub fn problems(&self) -> Vec<String> {
        let mut problems: Vec<_> = self.unreadable.iter().map(|file| file.problem.clone()).collect();
        problems.extend(self.repeats.keys().filter_map(|first| self.repeated(*first)));
        let mut waits: Edges = vec![Vec::new(); self.stories.len()];
        for (position, story) in self.stories.iter().enumerate() {
            if self.statuses[position].is_open() {
                let needs = &self.needs[position];
                let hopeless = needs.iter().filter_map(|need| self.never_met(need));
                problems.extend(hopeless.map(|why| format!("{} {why}", story.id)));
                waits[position] = known(needs).collect();
            }
        }
        problems.extend(graph::cycles(&waits).iter().map(|cycle| self.circular(cycle)));
        problems
    }

    pub(super) fn repeated(&self, position: usize) -> Option<String> {
        let first = self.index.firsts[position];
        let positions = &self.repeats.get(&first)?.positions;
        let files = positions.iter().map(|position| {
            self.stories[*position].file.as_ref().map_or("a story".into(), |file| file.display().to_string())
        });
        let mut files = named(files);
        if positions.len() == 1 {
            files.push_str(" and a file that cannot be read");
        }
        Some(format!("{files} have the same id, {}; give each its own", self.stories[first].id))
    }

    /// Why no amount of building meets this need. It goes after the name of the story that has it.
    pub(super) fn never_met(&self, need: &Need) -> Option<String> {
        match need {
            Need::Missing(id) if self.unreadable_ids.contains(&key(id)) => {
                Some(format!("depends on {id}, which cannot be read; correct that story"))
            }
            Need::Missing(id) => {
                Some(format!("depends on {id}, but no story has that id; correct or remove the dependency"))
            }
            Need::Story(needed) if self.is_met(*needed) => None,
            Need::Story(needed) if self.repeats.contains_key(needed) => {
                let id = &self.stories[*needed].id;
                Some(format!("depends on {id}, but several files have that id; give each its own"))
            }
            Need::Story(needed) => (self.statuses[*needed] == Status::Retired).then(|| {
                format!("depends on {}, which is retired; remove the dependency", self.stories[*needed].id)
            }),
        }
    }

    pub(super) fn circular(&self, cycle: &[usize]) -> String {
        let ids = named(cycle.iter().map(|position| self.stories[*position].id.clone()));
        let depend = if cycle.len() == 1 { "depends on itself" } else { "depend on each other" };
        format!("{ids} {depend} in a cycle; remove a dependency to break it")
    }
}

fn named(names: impl ExactSizeIterator<Item = String>) -> String {
    let left_out = names.len().saturating_sub(MOST_NAMED);
    let mut names: Vec<_> = names.take(MOST_NAMED).collect();
    let last = if left_out > 0 { format!("{left_out} more") } else { names.pop().unwrap_or_default() };
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
