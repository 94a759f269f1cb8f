//! Keeping the alerts' secrets out of logs and messages, and out of a job's reach.

use std::borrow::Cow;

use memchr::memmem;

use super::route::{BOT_TOKEN, WEBHOOK, variable};
use crate::process::{Command, Identity};

const MASK: &str = "[secret]";
const VARIABLES: [&str; 2] = [WEBHOOK, BOT_TOKEN];
/// Names the process that holds what a job was not given.
const KEEPER_VARIABLE: &str = "FOREMAN_JOB_SUPERVISOR";

/// A script may print its environment, so it gets no secret. A `foreman` that it runs can [`reclaim`] them.
pub(crate) fn withhold(command: &mut Command) {
    for name in VARIABLES {
        command.env_remove(name);
    }
    command.envs(Identity::own().map(|own| (KEEPER_VARIABLE, own.to_string())));
}

/// Lets work that a job starts send its alerts.
///
/// # Safety
///
/// It changes the environment, so no other thread may have started.
pub unsafe fn reclaim() {
    let Some(keeper) = variable(KEEPER_VARIABLE).and_then(|keeper| Identity::parse(&keeper)) else { return };
    // SAFETY: the caller's promise.
    unsafe {
        // Or an agent's own `foreman` could reclaim them too.
        std::env::remove_var(KEEPER_VARIABLE);
        for name in VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_none()) {
            keeper.variable(name).iter().for_each(|value| std::env::set_var(name, value));
        }
    }
}

/// A log or a server's complaint may quote a secret.
pub(super) fn without_secrets(text: &str) -> String {
    Masker::default().secrets.iter().fold(text.into(), |text, secret| text.replace(secret, MASK))
}

/// Masks this process's secrets in a stream, wherever that is cut into pieces.
pub(crate) struct Masker {
    secrets: Vec<String>,
    /// The end of the last piece, if a secret may begin with it.
    held: Vec<u8>,
}

impl Default for Masker {
    fn default() -> Self {
        let names =
            std::env::vars_os().map(|(name, _)| name).filter(|name| foreman_hooks::secrets::is_secret(name));
        let values = names.filter_map(|name| variable(name.to_str()?));
        // Of a webhook, the path alone is enough to use it.
        let path = variable(WEBHOOK).and_then(|url| Some(url.splitn(4, '/').nth(3)?.to_owned()));
        Self { secrets: values.chain(path).filter(|secret| secret.len() >= 8).collect(), held: Vec::new() }
    }
}

impl Masker {
    pub fn feed<'a>(&mut self, piece: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = Cow::from(piece);
        if !self.held.is_empty() {
            text = [&std::mem::take(&mut self.held), piece].concat().into();
        }
        for secret in &self.secrets {
            if memmem::find(&text, secret.as_bytes()).is_some() {
                text = bstr::ByteSlice::replace(&*text, secret, MASK).into();
            }
        }
        let starts =
            self.secrets.iter().flat_map(|secret| (1..secret.len()).map(|end| &secret.as_bytes()[..end]));
        if let Some(length) = starts.filter(|start| text.ends_with(start)).map(<[u8]>::len).max() {
            let kept = text.len() - length;
            self.held = text.to_mut().split_off(kept);
        }
        text
    }

    pub fn finish(self) -> Vec<u8> {
        self.held
    }
}

#[test]
fn a_secret_is_masked_wherever_the_stream_is_cut() {
    let text = "xo xoxb-12345678 and xoxb-12345678\nxoxb-1";
    for size in 1..=text.len() {
        let mut masker = Masker { secrets: vec!["xoxb-12345678".into()], held: Vec::new() };
        let mut masked: Vec<_> =
            text.as_bytes().chunks(size).flat_map(|piece| masker.feed(piece).into_owned()).collect();
        masked.extend(masker.finish());
        assert_eq!(masked, b"xo [secret] and [secret]\nxoxb-1");
    }
}
