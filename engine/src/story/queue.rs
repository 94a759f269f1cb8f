//! The picker: which stories can start, which come later, and which cannot be reached. No I/O.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::backlog::known;
use super::graph::{self, Edges};
use super::id::{key, natural_order};
use super::{Backlog, Status, Story};

/// What Foreman has had to do with a story.
#[derive(Debug, Clone, PartialEq)]
pub enum Claim {
    None,
    /// Foreman started it, and it can go on.
    Resumable,
    /// A Foreman is at work on it, or it awaits CI. It is in no list, and is expected to ship.
    Underway,
    /// It cannot go on, and why.
    Stuck(String),
    /// Foreman started it, and it can go on once these stories are done.
    After(Vec<String>),
}

#[derive(Debug, Default)]
pub struct Queue<'a> {
    /// Those that can start now, the best first.
    pub ready: Vec<&'a Story>,
    /// Those that can start once others have shipped, as one worker would take them.
    pub later: Vec<&'a Story>,
    /// Each with the cause at the root of it.
    pub unreachable: Vec<(&'a Story, String)>,
    /// `ready` and `later` together, as one worker would take them.
    pub order: Vec<&'a Story>,
}

/// The open stories and what holds each back, by position.
struct Survey {
    /// The stories to be picked, the best first.
    ranked: Vec<usize>,
    underway: Vec<usize>,
    waits: Edges,
    /// What is in a story's own way, whatever else ships.
    obstacles: Vec<Option<String>>,
}

impl Backlog {
    /// `claim` is asked once about each story that is neither done nor retired.
    pub fn queue(&self, claim: impl Fn(&Story) -> Claim) -> Queue<'_> {
        let survey = self.survey(claim);
        let dependents = graph::reversed(&survey.waits);
        let order = survey.as_one_worker_goes(&dependents);
        let is_ready = |position: &usize| survey.waits[*position].is_empty();
        let story = |position: &usize| &self.stories[*position];
        let mut reasons = self.reasons(&survey, &dependents);
        Queue {
            ready: order.iter().filter(|p| is_ready(p)).map(story).collect(),
            later: order.iter().filter(|p| !is_ready(p)).map(story).collect(),
            unreachable: survey.ranked.iter().filter_map(|p| Some((story(p), reasons[*p].take()?))).collect(),
            order: order.iter().map(story).collect(),
        }
    }

    fn survey(&self, claim: impl Fn(&Story) -> Claim) -> Survey {
        let count = self.stories.len();
        let (mut waits, mut obstacles) = (vec![Vec::new(); count], vec![None; count]);
        let (mut ranked, mut underway) = (Vec::new(), Vec::new());
        for (position, story) in self.stories.iter().enumerate().filter(|(p, _)| self.statuses[*p].is_open())
        {
            let claim = claim(story);
            let after: Vec<_> = match &claim {
                Claim::Underway => {
                    underway.push(position);
                    continue;
                }
                Claim::After(ids) => ids.iter().map(|id| self.need(id)).collect(),
                _ => Vec::new(),
            };
            obstacles[position] = self
                .obstacle(position, &claim)
                .or_else(|| after.iter().find_map(|need| Some(format!("it {}", self.never_met(need)?))));
            let needs = known(&self.needs[position]).chain(known(&after));
            waits[position] = needs.filter(|needed| !self.is_met(*needed)).collect();
            let id = natural_order(key(&story.id).as_bytes());
            ranked.push((claim == Claim::None, story.order.unwrap_or(f64::INFINITY), id, position));
        }
        for cycle in graph::cycles(&waits) {
            let why = self.circular(&cycle);
            for position in cycle {
                obstacles[position].get_or_insert_with(|| why.clone());
            }
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then_with(|| a.2.cmp(&b.2)));
        Survey {
            ranked: ranked.into_iter().map(|(.., position)| position).collect(),
            underway,
            waits,
            obstacles,
        }
    }

    /// Why an open story cannot be picked even when all that can ship has shipped.
    pub(super) fn obstacle(&self, position: usize, claim: &Claim) -> Option<String> {
        let own = self.repeated(position).or_else(|| match (self.statuses[position], claim) {
            (_, Claim::Stuck(why)) => Some(why.clone()),
            _ if self.is_reopened(&self.stories[position].id) => Some(
                "it has shipped once, and is open again; build it by name to start afresh, or set it to done"
                    .into(),
            ),
            (Status::Draft, _) => Some("it is a draft; change its status when it is ready".into()),
            (Status::InProgress, Claim::None) => {
                Some("someone has it in progress or in review; set it to todo to hand it to Foreman".into())
            }
            (status, _)
                if (status == Status::Blocked || self.stories[position].blocker.is_some())
                    && self.blocking(position).is_empty() =>
            {
                Some(match &self.stories[position].blocker {
                    Some(blocker) => format!("it is blocked: {blocker}"),
                    None => "it is blocked; set it to todo when it can go on".into(),
                })
            }
            _ => None,
        });
        own.or_else(|| {
            self.needs[position].iter().find_map(|need| Some(format!("it {}", self.never_met(need)?)))
        })
    }

    /// Each obstacle, passed on to all that wait behind it.
    fn reasons(&self, survey: &Survey, dependents: &Edges) -> Vec<Option<String>> {
        let mut reasons = survey.obstacles.clone();
        let roots = survey.ranked.iter().filter_map(|&p| Some((p, p, survey.obstacles[p].as_deref()?)));
        let mut held: VecDeque<_> = roots.collect();
        while let Some((position, root, why)) = held.pop_front() {
            let (id, root_id) = (&self.stories[position].id, &self.stories[root].id);
            let through = if position == root { String::new() } else { format!(", through {id},") };
            for &dependent in &dependents[position] {
                if reasons[dependent].is_none() {
                    reasons[dependent] =
                        Some(format!("it waits{through} for {root_id}, which cannot go on: {why}"));
                    held.push_back((dependent, root, why));
                }
            }
        }
        reasons
    }
}

impl Survey {
    /// Nobody knows when the stories that are underway will ship, so they are counted on last.
    fn as_one_worker_goes(&self, dependents: &Edges) -> Vec<usize> {
        let mut ranks = vec![0; self.waits.len()];
        self.ranked.iter().enumerate().for_each(|(rank, position)| ranks[*position] = rank);
        let mut unmet: Vec<_> = self.waits.iter().map(Vec::len).collect();
        let offer = |position: usize| self.obstacles[position].is_none().then_some(Reverse(ranks[position]));
        let mut free: BinaryHeap<_> =
            self.ranked.iter().filter(|p| unmet[**p] == 0).filter_map(|p| offer(*p)).collect();
        let mut underway = &self.underway[..];
        let mut order = Vec::new();
        loop {
            let shipping = match free.pop() {
                Some(Reverse(rank)) => {
                    order.push(self.ranked[rank]);
                    &self.ranked[rank..=rank]
                }
                None if underway.is_empty() => return order,
                None => std::mem::take(&mut underway),
            };
            for &dependent in shipping.iter().flat_map(|position| &dependents[*position]) {
                unmet[dependent] -= 1;
                free.extend(offer(dependent).filter(|_| unmet[dependent] == 0));
            }
        }
    }
}
