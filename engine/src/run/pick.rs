//! Which story a run takes up next, from the backlog and from what Foreman has done so far.

use std::collections::HashMap;

use foreman_config::Project;
use indexmap::IndexMap;

use super::Tally;
use super::forecast::{Forecast, Listed};
use crate::decision::{self, Cause, Decision};
use crate::error::{Error, Result, Stop};
use crate::pipeline::{Ownership, Standing, State, is_being_built};
use crate::ship;
use crate::store::Store;
use crate::story::{Backlog, Claim, Status, Story, slug};
use crate::work::Workshop;
use crate::worktree::Slot;

pub(super) enum Pick {
    Start(Box<Story>, Ownership),
    /// Another Foreman has a story that others wait for.
    Later,
    Nothing,
}

pub(super) struct Survey {
    backlog: Backlog,
    /// Foreman's own unfinished stories, by lower-case id, oldest first.
    started: IndexMap<String, Started>,
    given_up: HashMap<String, String>,
}

struct Started {
    state: State,
    claim: Claim,
    /// It is taken up only to see whether what it waits for has changed, which costs no tokens.
    is_a_look: bool,
}

impl Survey {
    pub async fn take(workshop: &Workshop, tally: &Tally) -> Result<Self> {
        let Workshop { project, store, .. } = workshop;
        let backlog = Backlog::read(project, store).await?;
        decision::withdraw_moot(workshop, &backlog)?;
        let decisions = decision::list(store)?;
        let mut ids: Vec<_> = store.unshipped_stories()?.into_iter().map(|row| row.story).collect();
        if tally.tried.is_empty() {
            ids.extend(shipped_in_a_slot(project, store)?);
        }
        let (is_halted, mut started) = (ship::is_halted(store)?, IndexMap::new());
        for id in ids {
            let (key, state) = (id.to_lowercase(), State::load(store, &id)?);
            let standing = state.standing();
            let is_edited = standing == Standing::Waiting
                && backlog.get(&id).is_some_and(|story| !story.asks_the_same(&state.setup.story));
            let is_a_look = !is_edited
                && matches!(standing, Standing::Waiting | Standing::AwaitingApproval | Standing::Shipped);
            let claim = match standing {
                _ if tally.running.contains(&key) || is_being_built(&project.state_dir, &id) => {
                    Claim::Underway
                }
                Standing::Deferred => Claim::After(state.deferred.clone()),
                Standing::Open | Standing::AwaitingCi => {
                    held_up(&state, &decisions).map_or(Claim::Resumable, Claim::Stuck)
                }
                _ if is_edited => Claim::Resumable,
                Standing::Halted if !is_halted => Claim::Resumable,
                _ if is_a_look && !tally.tried.contains_key(&key) => Claim::Resumable,
                _ => Claim::Stuck(standing.describe().into()),
            };
            started.insert(key, Started { state, claim, is_a_look });
        }
        let mut given_up = tally.given_up.clone();
        // One that has shipped and still reads as open would be taken up for ever.
        let shipped = tally.tried.iter().filter(|(_, standing)| **standing == Standing::Shipped);
        given_up
            .extend(shipped.map(|(key, _)| (key.clone(), "it has shipped, but is not on this base".into())));
        Ok(Self { backlog, started, given_up })
    }

    fn claim(&self, story: &Story, tally: &Tally, counts_looks: bool) -> Claim {
        let key = story.id.to_lowercase();
        match (self.started.get(&key), self.given_up.get(&key)) {
            _ if tally.running.contains(&key) => Claim::Underway,
            (_, Some(why)) => Claim::Stuck(why.clone()),
            (Some(started), _)
                if started.is_a_look && !counts_looks && !matches!(started.claim, Claim::Underway) =>
            {
                Claim::Stuck(started.state.standing().describe().into())
            }
            (Some(started), _) => started.claim.clone(),
            (None, None) => Claim::None,
        }
    }

    /// Foreman's own that the backlog does not offer: a sentence, or one whose file says done since its merge.
    fn unlisted(&self) -> impl Iterator<Item = &Story> {
        self.started.iter().filter_map(|(key, Started { state, claim, .. })| {
            let story = &state.setup.story;
            let is_unlisted =
                story.file.is_none() || (state.ship_commit.is_some() && self.backlog.is_done(&story.id));
            (is_unlisted && matches!(claim, Claim::Resumable) && !self.given_up.contains_key(key))
                .then_some(story)
        })
    }

    /// While the base is red, only the story that asks about it or is to mend it may start.
    fn on_red_base(&self) -> Option<&str> {
        let found = self.started.iter().find(|(key, Started { state, .. })| {
            let asks = state.waiting.as_ref().is_some_and(|question| question.cause == Cause::RedBase);
            let mends = state.builds_on_red
                && state.standing() == Standing::Open
                && !self.given_up.contains_key(*key);
            asks || (mends && self.backlog.get(key).is_some_and(|story| story.status != Status::Retired))
        });
        found.map(|(_, started)| &*started.state.setup.story.id)
    }

    pub fn forecast(&self, after_a_run: bool) -> Forecast {
        let queue = self.backlog.queue(|story| self.claim(story, &Tally::default(), false));
        let listed =
            |story: &Story, reason| Listed { id: story.id.clone(), title: story.title.clone(), reason };
        let sentences = self
            .unlisted()
            .filter(|story| story.file.is_none() && !self.started[&story.id.to_lowercase()].is_a_look);
        let held_up =
            self.on_red_base().filter(|_| after_a_run).map(|story| format!("the base is red; see {story}"));
        Forecast {
            order: sentences.chain(queue.order).map(|story| listed(story, held_up.clone())).collect(),
            unreachable: queue.unreachable.into_iter().map(|(story, why)| listed(story, Some(why))).collect(),
            problems: self.backlog.problems(),
        }
    }
}

/// A story may have shipped just before a crash, and still hold its slot.
fn shipped_in_a_slot(project: &Project, store: &Store) -> Result<Vec<String>> {
    let holders: Vec<_> =
        Slot::all(&crate::user_dirs()?, &project.root)?.iter().filter_map(Slot::holder).collect();
    let mut ids = if holders.is_empty() { Vec::new() } else { Vec::from_iter(store.shipped_ids()?) };
    ids.retain(|id| holders.contains(&slug(id)));
    Ok(ids)
}

/// Why the story cannot go on, if it waits for another story's decision.
fn held_up(state: &State, open: &[Decision]) -> Option<String> {
    let stop @ Stop::SameTroubleAs(other) = state.stopped_for.as_ref()? else { return None };
    open.iter().any(|decision| decision.story == *other).then(|| stop.to_string())
}

/// Takes the best story that can start, and notes it in `tally`.
pub(super) async fn pick(workshop: &Workshop, tally: &mut Tally) -> Result<Pick> {
    let survey = Survey::take(workshop, tally).await?;
    let queue = survey.backlog.queue(|story| survey.claim(story, tally, true));
    let red = survey.on_red_base();
    let is_any_underway = survey.started.values().any(|started| started.claim == Claim::Underway);
    let mut is_elsewhere = is_any_underway && !queue.later.is_empty();
    // The one on a red base may have left the backlog, and must still be looked at.
    let asks = red
        .map(|id| &survey.started[&id.to_lowercase()])
        .filter(|started| started.is_a_look && started.claim == Claim::Resumable);
    let candidates =
        survey.unlisted().chain(queue.ready).chain(asks.map(|started| &started.state.setup.story));
    for story in candidates.filter(|story| red.is_none_or(|red| red.eq_ignore_ascii_case(&story.id))) {
        let key = story.id.to_lowercase();
        if !tally.has_room_for(&key) {
            continue;
        }
        match Ownership::take(&workshop.project.state_dir, &story.id) {
            Err(Error::Busy(_)) => is_elsewhere = true,
            Err(error) => return Err(error),
            Ok(owner) => {
                let started = survey.started.get(&key);
                let standing = started.map_or(Standing::Open, |started| started.state.standing());
                tally.note_start(key, standing, !started.is_some_and(|started| started.is_a_look));
                return Ok(Pick::Start(story.clone().into(), owner));
            }
        }
    }
    Ok(if is_elsewhere && !tally.has_its_count() { Pick::Later } else { Pick::Nothing })
}
