//! Slots: the numbered worktrees that stories take turns in, and what is kept beside each.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use foreman_config::paths::UserDirs;
use tokio_util::sync::CancellationToken;

use crate::error::{IoContext, Result};
use crate::files::{self, Lock, short_hash};
use crate::process::Scope;

#[derive(Debug, Clone)]
pub struct Slot {
    pub number: u32,
    /// The worktree.
    pub dir: PathBuf,
    /// Foreman's notes on it, out of the agents' reach.
    pub notes: PathBuf,
}

impl Slot {
    pub fn numbered(pool: &Path, number: u32) -> Self {
        Self { number, dir: pool.join(format!("w{number}")), notes: pool.join(format!("w{number}.notes")) }
    }

    /// The slot whose worktree is `dir`.
    pub fn at(dir: &Path) -> Self {
        let number = dir.file_name().and_then(|name| name.to_str()?.strip_prefix('w')?.parse().ok());
        Self { number: number.unwrap_or(1), dir: dir.into(), notes: dir.with_extension("notes") }
    }

    /// Locks the slot that `story` was in when its Foreman died, else the first free one. A slot
    /// stays with such a story, since the work in it may not be committed.
    pub async fn claim(
        user: &UserDirs,
        root: &Path,
        story: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<(Self, Lock)> {
        let pool = pool_of(user, root)?;
        if let Some(own) =
            Self::all(user, root)?.into_iter().find(|slot| story.is_some_and(|story| slot.is_held_by(story)))
        {
            let lock = Lock::take_any(&[own.notes.join("lock")], cancel, || ()).await?;
            own.scope().end_all().await;

            return Ok((own, lock));
        }
        let mut number = 0;
        loop {
            number += 1;
            let slot = Self::numbered(&pool, number);
            // Even a moment's lock on another story's slot would keep that story waiting.
            if slot.holder().is_some() {
                continue;
            }
            let Some(lock) = Lock::try_take(&slot.notes.join("lock"))? else { continue };
            slot.scope().end_all().await;
            if slot.holder().is_none() {
                return Ok((slot, lock));
            }
        }
    }

    /// A task's own, which is outside every pool and is not kept.
    pub fn for_task(user: &UserDirs, id: &str) -> Result<Self> {
        Ok(Self::at(&real_folder(&user.state.join("worktrees/tasks"))?.join(format!("t{}", &id[..8]))))
    }

    /// Ends what a killed Foreman left running in the project's slots. Their files stay for the stories that resume.
    pub async fn end_orphans(user: &UserDirs, root: &Path) -> Result<()> {
        for slot in Self::all(user, root)? {
            if let Some(_lock) = Lock::try_take(&slot.notes.join("lock"))? {
                slot.scope().end_all().await;
            }
        }
        Ok(())
    }

    pub fn all(user: &UserDirs, root: &Path) -> Result<Vec<Self>> {
        let pool = pool_of(user, root)?;
        Ok((1..).map(|number| Self::numbered(&pool, number)).take_while(|slot| slot.notes.exists()).collect())
    }

    pub fn holder(&self) -> Option<String> {
        fs::read_to_string(self.notes.join("holder")).ok()
    }

    /// Such as `w1`.
    pub fn name(&self) -> &OsStr {
        self.notes.file_stem().unwrap_or_default()
    }

    pub fn is_held_by(&self, story: &str) -> bool {
        self.holder().is_some_and(|holder| holder == story)
    }

    pub fn prepare(&self) -> Result<()> {
        files::private_dir(&self.notes.join("children"))?;
        files::remove(&self.temp())?;
        // Not recursive: if another user has made this folder, that must be an error.
        fs::DirBuilder::new().mode(0o700).create(self.temp()).while_trying("create", &self.temp())
    }

    pub fn hold_for(&self, story: &str) -> Result<()> {
        self.prepare()?;
        files::write(&self.notes.join("holder"), story)
    }

    pub fn let_go(&self) -> Result<()> {
        // A test may leave read-only folders there, and they are no reason to keep the slot.
        let _ = files::remove(&self.temp());
        files::remove(&self.notes.join("holder"))
    }

    pub fn scope(&self) -> Scope {
        Scope::recorded_in(self.notes.join("children"))
    }

    /// The `TMPDIR` of all that runs in this slot.
    pub fn temp(&self) -> PathBuf {
        let own = format!("foreman-{}", short_hash(self.notes.as_os_str().as_encoded_bytes()));
        let system = std::env::temp_dir();
        // A stage's own programs already have it as their temp folder.
        if system.ends_with(&own) { system } else { system.join(own) }
    }
}

fn pool_of(user: &UserDirs, root: &Path) -> Result<PathBuf> {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
    real_folder(
        &user
            .state
            .join("worktrees")
            .join(format!("{name}-{}", short_hash(root.as_os_str().as_encoded_bytes()))),
    )
}

fn real_folder(path: &Path) -> Result<PathBuf> {
    files::private_dir(path)?;
    path.canonicalize().while_trying("find", path)
}
