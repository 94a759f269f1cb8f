//! Recording a story's events, with all that follows from each: its state, its row, its alert.

use foreman_config::{Name, Project};
use parking_lot::Mutex;

use super::{Event, Setup, State, Step, Wait};
use crate::alert::{self, Alert};
use crate::decision::Decision;
use crate::error::Result;
use crate::store::Store;
use crate::story::Backlog;
use crate::words::{count, short, truncated};

/// What a front end may show while a story is built.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// Said once, before any tokens are spent.
    Starting {
        state: &'a State,
        sign_in: &'a str,
        models: &'a [(&'a str, String)],
    },
    Warning(&'a str),
    Step(&'a Step),
    /// An event, and the state that it led to.
    Recorded(&'a Event, &'a State),
    Model {
        role: &'a str,
        model: &'a str,
    },
    /// `role` is `None` for Foreman's own steps.
    Doing {
        role: Option<&'a str>,
        what: &'a str,
    },
}

pub type Watch<'a> = &'a (dyn Fn(Progress) + Sync);

pub(crate) struct Journal<'a> {
    pub story: &'a str,
    pub project: &'a Project,
    pub store: &'a Store,
    watch: Watch<'a>,
    /// With the id of the last event in it.
    state: Mutex<(State, i64)>,
}

impl<'a> Journal<'a> {
    pub fn open(project: &'a Project, store: &'a Store, story: &'a str, watch: Watch<'a>) -> Result<Self> {
        let journal = Self { story, project, store, watch, state: Mutex::default() };
        journal.catch_up().map(|()| journal)
    }

    /// The owner's answer comes from another process.
    fn catch_up(&self) -> Result<()> {
        let (state, last) = &mut *self.state.lock();
        for logged in self.store.events_after(self.story, *last)? {
            state.apply(&logged.event);
            *last = logged.id;
        }
        Ok(())
    }

    pub fn state(&self) -> State {
        self.state.lock().0.clone()
    }

    /// The backlog, beside the base that this story has.
    pub async fn backlog(&self) -> Result<Backlog> {
        let Setup { mut config, base_branch, .. } = self.state().setup;
        config.base_branch = Some(Name(base_branch));
        Backlog::read(&Project { config, ..self.project.clone() }, self.store).await
    }

    pub fn record(&self, event: Event) -> Result<()> {
        let Self { story, store, .. } = self;
        let (state, id) = store.atomically(|| {
            self.catch_up()?;
            let (mut state, id) = (self.state(), store.append(story, &event)?);
            state.apply(&event);
            store.sum_up(story, &state)?;
            match &event {
                Event::StageStarted { role, .. } => store.set_doing(story, role, None, None)?,
                Event::StageEnded { role, .. } | Event::FellBack { role, .. } => {
                    store.end_doing(story, Some(role))?
                }
                _ => self.alert(&event, id, &state)?,
            }
            Ok((state, id))
        })?;
        let mut kept = self.state.lock();
        *kept = (state, id);
        (self.watch)(Progress::Recorded(&event, &kept.0));
        Ok(())
    }

    pub fn tell(&self, progress: Progress) {
        let Self { story, store, .. } = self;
        // This is only for whoever watches. If the store has failed, the next event will say so.
        let _ = match progress {
            Progress::Step(_) => store.end_doing(story, None),
            Progress::Model { role, model } => store.set_doing(story, role, Some(model), None),
            Progress::Doing { role, what } => {
                store.set_doing(story, role.unwrap_or_default(), None, Some(&truncated(what, 200)))
            }
            _ => Ok(()),
        };
        (self.watch)(progress);
    }

    /// A story that tries again unasked, and gets no further, does not alert again.
    fn alert(&self, event: &Event, id: i64, state: &State) -> Result<()> {
        let (story, setup) = (self.story, &state.setup);
        let key = format!("last-alert {}", story.to_lowercase());
        let news = |symbol: &str, what: String| {
            let spent = format!("{}, ${:.2}", count(state.builds() as usize, "round"), state.cost_usd);
            let alert =
                Alert::news(story, format!("{symbol} [{story}] {what}\n{} ({spent})", setup.story.title));
            (alert, what)
        };
        let (alert, fact) = match event {
            Event::Asked { question } => {
                (Decision::of(story, id, question.clone()).alert(), question.summary.clone())
            }
            Event::Shipped { commit, .. } => {
                news("✅", format!("shipped as {} on {}", short(commit), setup.base_branch))
            }
            Event::Built => news("✅", format!("built on {}", setup.branch)),
            Event::Awaiting { what: Wait::Approval } => news(
                "👀",
                format!("awaits approval: {}", state.pull_request.as_ref().map_or("", |(_, url)| url)),
            ),
            Event::Answered { .. } | Event::Committed { .. } => return self.store.drop_note(&key),
            _ => return Ok(()),
        };
        if self.store.note::<String>(&key)?.as_ref() == Some(&fact) {
            return Ok(());
        }
        self.store.set_note(&key, &fact)?;
        alert::raise(self.project, self.store, alert)
    }
}
