//! A run's loop: it gives each free worker a story, until there is none or a reason to close.

use std::time::{Duration, Instant};

use futures_util::stream::FuturesUnordered;
use futures_util::{Stream, StreamExt};

use super::pick::{Pick, pick};
use super::{Ending, Settings, Tally, Watch, budget_left, control};
use crate::decision;
use crate::error::{Error, Result};
use crate::pipeline::{Errand, Order, Ownership, Progress, Seat, Shift, State, Summary};
use crate::story::Story;
use crate::work::Workshop;

/// How often a run looks for a stop or an answer, and for stories that have been added or edited.
const LOOK_EVERY: Duration = Duration::from_millis(250);
const REREAD_EVERY: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub(super) struct Dispatcher<'a> {
    pub workshop: &'a Workshop,
    pub settings: &'a Settings,
    pub shift: &'a Shift,
    pub watch: Watch<'a>,
}

/// A story's id, and how far it came.
type StoryEnd = (String, Result<Summary>);

/// There was nothing to start at this time, with these decisions open.
struct Idle {
    since: Instant,
    decisions: Vec<String>,
}

impl Dispatcher<'_> {
    pub async fn work(self, tally: &mut Tally) -> Result<Ending> {
        let mut stories = FuturesUnordered::new();
        let mut idle: Option<Idle> = None;
        // A fault of the run's own must not drop the stories that are at work, so it waits here.
        let (mut closed, mut fault) = (None, None);
        loop {
            match self.reason_to_close(tally) {
                // Only a spent budget can be taken back, by the owner's answer.
                Ok(reason) => closed = closed.filter(|reason| *reason != Ending::Budget).or(reason),
                Err(error) => fault = Some(error),
            }
            if fault.is_some() || closed.is_some_and(|reason| reason != Ending::Budget) {
                self.shift.closing.cancel();
            }
            let may_start = closed.is_none() && fault.is_none();
            if !may_start && stories.is_empty() {
                return fault.map_or(Ok(closed.unwrap_or(Ending::Stopped)), Err);
            }
            idle.take_if(|idle| self.may_have_news(idle));

            let seat = tokio::select! {
                biased;
                Some(end) = stories.next() => {
                    (idle, fault) = (None, self.note_end(tally, end).err().or(fault));
                    continue;
                }
                seat = self.shift.seat(), if may_start && idle.is_none() => seat?,
                () = tokio::time::sleep(LOOK_EVERY) => continue,
            };
            let decisions = self.open_decisions().unwrap_or_default();
            // The stories go on meanwhile, as one of them may hold what the picker needs.
            let (picked, ended) = beside(&mut stories, pick(self.workshop, tally)).await;
            match picked {
                Ok(Pick::Start(story, owner)) => stories.push(self.carry(*story, owner, seat)),
                Ok(_) if !ended.is_empty() => {}
                Ok(Pick::Nothing) if stories.is_empty() => {
                    return Ok(if tally.has_its_count() { Ending::Count } else { Ending::Drained });
                }
                Ok(Pick::Nothing | Pick::Later) => idle = Some(Idle { since: Instant::now(), decisions }),
                Err(error) => fault = Some(error),
            }
            for end in ended {
                fault = self.note_end(tally, end).err().or(fault);
            }
        }
    }

    fn reason_to_close(self, tally: &Tally) -> Result<Option<Ending>> {
        let Workshop { project, store, cancel, .. } = self.workshop;
        Ok(Some(match () {
            () if cancel.is_cancelled() => Ending::Interrupted,
            () if control::is_asked_to_stop(store)? => Ending::Stopped,
            () if self.shift.is_over() => Ending::Deadline,
            () if tally.failures_in_a_row >= project.config.limits.failures_in_a_row.0 => Ending::Failures,
            // By the cap that stops the stories, or one that it has stopped would be taken up for ever.
            () if budget_left(&self.settings.latest(), store)?.is_some_and(|left| left <= 0.0) => {
                Ending::Budget
            }
            () => return Ok(None),
        }))
    }

    fn open_decisions(self) -> Result<Vec<String>> {
        Ok(decision::list(&self.workshop.store)?.into_iter().map(|open| open.id).collect())
    }

    fn may_have_news(self, idle: &Idle) -> bool {
        idle.since.elapsed() > REREAD_EVERY || self.open_decisions().is_ok_and(|now| now != idle.decisions)
    }

    async fn carry(self, story: Story, owner: Ownership, seat: Seat) -> StoryEnd {
        let Self { workshop: Workshop { store, cancel, .. }, settings, shift, watch } = self;
        let id = story.id.clone();
        let project = &settings.now(|warning| watch(&id, Progress::Warning(warning)));
        let errand = Errand { project, store, shift, cancel, watch: &|progress| watch(&id, progress) };
        let built = errand.carry(owner, story, Order::plain(&id), Some(seat)).await;
        (id, built)
    }

    fn note_end(self, tally: &mut Tally, (id, ended): StoryEnd) -> Result<()> {
        if let Err(error) = &ended
            && !matches!(error, Error::Stopped(_))
        {
            (self.watch)(&id, Progress::Warning(&error.to_string()));
        }
        tally.note_end(id.clone(), &State::load(&self.workshop.store, &id)?, ended);
        Ok(())
    }
}

/// Awaits `work` while `others` go on. Also returns what they gave meanwhile.
async fn beside<T, S: Stream + Unpin>(others: &mut S, work: impl Future<Output = T>) -> (T, Vec<S::Item>) {
    let mut given = Vec::new();
    tokio::pin!(work);
    loop {
        tokio::select! {
            biased;
            result = &mut work => return (result, given),
            Some(item) = others.next() => given.push(item),
        }
    }
}
