//! A process, told apart from any later one that is given its id.

use rustix::process::{Pid, Signal, getpid, kill_process};
use serde::{Deserialize, Serialize};

use super::table;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Identity {
    pub(super) pid: Pid,
    started: u64,
}

impl Identity {
    /// `None` if it has ended.
    pub(super) fn of(pid: Pid) -> Option<Self> {
        table::start_time(pid).map(|started| Self { pid, started })
    }

    pub fn of_child(child: &tokio::process::Child) -> Option<Self> {
        Self::with_id(child.id()?.into())
    }

    pub fn with_id(id: i64) -> Option<Self> {
        Self::of(Pid::from_raw(i32::try_from(id).ok().filter(|id| *id > 0)?)?)
    }

    pub fn own() -> Option<Self> {
        Self::of(getpid())
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (pid, started) = text.split_once('-')?;
        Some(Self { pid: Pid::from_raw(pid.parse().ok()?)?, started: started.parse().ok()? })
    }

    pub fn is_alive(&self) -> bool {
        Self::of(self.pid) == Some(*self)
    }

    /// From the environment that it started with.
    pub fn variable(&self, name: &str) -> Option<String> {
        let environment = table::environment(self.pid).filter(|_| self.is_alive())?;
        let value = environment
            .split(|byte| *byte == 0)
            .find_map(|pair| pair.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
        String::from_utf8(value.into()).ok()
    }

    pub fn ask_to_end(&self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        if self.is_alive() {
            let _ = kill_process(self.pid, signal);
        }
    }
}

impl From<Identity> for String {
    fn from(identity: Identity) -> Self {
        identity.to_string()
    }
}

impl TryFrom<String> for Identity {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a process's identity")
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}-{}", self.pid.as_raw_pid(), self.started)
    }
}
