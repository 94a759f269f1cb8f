//! Noticing change. It polls, since file events are lost on network and container mounts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foreman_config::Project;
use foreman_config::paths::{CONFIG_FILE, PERSONAL_FILE};
use walkdir::WalkDir;

use super::listing::Stories;
use super::{Board, Snapshot};
use crate::error::{IoContext, Result};
use crate::limits::Pauses;
use crate::store::Among;
use crate::time::pause;
use crate::work::{Workshop, sweep};

const STORE_POLL: Duration = Duration::from_millis(50);
const UPKEEP: Duration = Duration::from_millis(500);
const CLOCK_TICK: Duration = Duration::from_secs(1);
/// A look at the files is followed by a rest this many times as long, however many there are.
const REST_PER_LOOK: u32 = 200;
const LONGEST_REST: Duration = Duration::from_secs(10);

/// It differs whenever a view may.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Version {
    snapshot: u64,
    /// `None` while the store cannot be read.
    store: Option<(i64, u64)>,
}

/// What the snapshot was made from.
pub(super) struct Seen {
    last_event: i64,
    files: u64,
    next_look: Instant,
}

impl Seen {
    pub fn now(workshop: &Workshop) -> Result<Self> {
        let began = Instant::now();
        let files = fingerprint(&workshop.project);
        let next_look = Instant::now() + (began.elapsed() * REST_PER_LOOK).min(LONGEST_REST);
        Ok(Self { last_event: workshop.store.last_event_id()?, files, next_look })
    }

    /// Brings itself up to date, and says whether the snapshot still holds.
    fn still_holds(&mut self, workshop: &Workshop) -> Result<bool> {
        let last_event = workshop.store.last_event_id()?;
        if workshop.store.has_backlog_moved(self.last_event)? {
            return Ok(false);
        }
        let files = self.files;
        if Instant::now() >= self.next_look {
            *self = Self::now(workshop)?;
        }
        self.last_event = last_event;
        Ok(self.files == files)
    }
}

fn fingerprint(project: &Project) -> u64 {
    let places =
        [project.stories_dir(), project.root.join(CONFIG_FILE), project.state_dir.join(PERSONAL_FILE)];
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut hasher = DefaultHasher::new();
    for place in places {
        for entry in WalkDir::new(place).follow_links(true).into_iter().filter_entry(is_visible).flatten() {
            let facts = entry.metadata().ok().map(|file| (file.len(), file.modified().ok()));
            (entry.file_name(), facts).hash(&mut hasher);
        }
    }
    hasher.finish()
}

impl Board {
    /// On a thread of its own, so that no view waits while the story files are read.
    pub(super) fn keep_fresh(self: Arc<Self>, mut seen: Seen) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.while_trying("watch", &self.root)?;
        let upkeep = async move {
            while pause(UPKEEP, &self.workshop().cancel).await.is_ok() {
                let workshop = self.workshop();
                // This notices crashes. A fault of the store shows in every view, and needs no report from here.
                let _ = sweep(&workshop.project, &workshop.store).await;
                if !seen.still_holds(&workshop).unwrap_or(false) {
                    let _ = self.read_again(&mut seen).await;
                }
            }
        };
        std::thread::spawn(move || runtime.block_on(upkeep));
        Ok(())
    }

    /// With a mistake in the config, the last good one stays.
    async fn read_again(&self, seen: &mut Seen) -> Result<()> {
        let old = self.snapshot();
        let (workshop, mistake) = match Workshop::in_repository(&self.root, &old.workshop.cancel) {
            Ok(workshop) => (Arc::new(workshop), None),
            Err(mistake) => (old.workshop.clone(), Some(mistake.to_string())),
        };
        *seen = Seen::now(&workshop)?;
        let mut stories = Stories::read(&workshop).await;
        stories.problems.splice(..0, mistake.clone());
        *self.snapshot.lock() = Arc::new(Snapshot { workshop, stories, mistake, serial: old.serial + 1 });
        Ok(())
    }

    pub fn version(&self) -> Version {
        let snapshot = self.snapshot();
        Version { snapshot: snapshot.serial, store: snapshot.workshop.store.version().ok() }
    }

    /// Returns once the version differs, or after a second in which clocks on the page have run on.
    pub async fn changed_since(&self, known: Version) -> Version {
        let tick = self.has_running_clocks().unwrap_or(false).then(|| Instant::now() + CLOCK_TICK);
        loop {
            tokio::time::sleep(STORE_POLL).await;
            let version = self.version();
            if version != known || tick.is_some_and(|tick| Instant::now() >= tick) {
                return version;
            }
        }
    }

    fn has_running_clocks(&self) -> Result<bool> {
        let Workshop { project, store, .. } = &*self.workshop();
        let is_paused = Pauses { project, store }.current()?.is_some();
        Ok(is_paused || store.work(Among::Current)?.iter().any(|work| work.status.is_live()))
    }
}
