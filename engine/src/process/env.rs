//! How a child's environment differs from Foreman's own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use super::Command;

#[derive(Debug, Clone, Default)]
pub struct Env(BTreeMap<OsString, Option<OsString>>);

impl Env {
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.0.insert(name.into(), Some(value.as_ref().into()));
    }

    pub fn unset(&mut self, name: impl AsRef<OsStr>) {
        self.0.insert(name.as_ref().into(), None);
    }

    /// For anything but Claude Code itself, which needs its key.
    pub fn without_secrets(mut self) -> Self {
        let secrets =
            std::env::vars_os().map(|(name, _)| name).filter(|name| foreman_hooks::secrets::is_secret(name));
        secrets.for_each(|name| self.unset(name));
        self
    }

    pub fn assignments(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().filter_map(|(name, value)| Some((name.as_os_str(), value.as_deref()?)))
    }

    pub fn apply(&self, command: &mut Command) {
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}
