//! The shell model: from a command line to the programs that it would run.
//!
//! Wrappers, variables, `cd`, loops and substitutions are worked out here, once, for every rule.
//! Nothing is run. `lift` flattens the text for the parser, `walk` follows its syntax, `expand` turns
//! words into arguments, and `builtins` and `wrappers` carry each command through to a [`Call`].

mod braces;
mod builtins;
mod expand;
mod find;
mod globs;
mod inline;
mod lift;
mod output;
mod parameters;
mod simple;
mod state;
mod streams;
mod tokens;
mod walk;
pub(crate) mod wildcard;
mod wrappers;

use std::path::{Path, PathBuf};

pub(crate) use braces::brace_words;
pub(crate) use find::Find;

const MAX_DEPTH: usize = 64;

/// One program that would run.
#[derive(Debug, Clone, Default)]
pub(crate) struct Call {
    /// The usual name of the program, without its folder.
    pub program: String,
    /// The word that named the program.
    pub spelling: String,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// The values of the variables that the command line hands to the program, by name.
    pub env: Vec<(String, String)>,
    /// What is piped or redirected into it.
    pub stdin: Option<String>,
    /// Its output goes into the environment, as in `export $(cat .env)`, so nobody sees it.
    pub unseen: bool,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug, Clone)]
pub(crate) struct Redirect {
    pub target: String,
    pub writes: bool,
}

impl Call {
    pub fn path(&self, word: &str) -> PathBuf {
        wildcard::join(&self.cwd, word)
    }
}

/// Why a command line cannot be judged.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("the command is not valid bash ({0}). Correct it, or split it into simpler commands")]
    Syntax(String),
    #[error("the command is over the limit of {0}. Split it into simpler commands")]
    Limit(&'static str),
}

impl Unreadable {
    const TOO_DEEP: Self = Self::Limit("64 levels of nesting");

    fn syntax(cause: impl ToString) -> Self {
        Self::Syntax(wildcard::shown(&cause.to_string()))
    }
}

/// Every program that `script` may run when started in `cwd`. `root` is the top of the project.
pub(crate) fn calls(script: &str, cwd: &Path, root: &Path) -> Result<Vec<Call>, Unreadable> {
    // The parser may panic on odd input.
    std::panic::catch_unwind(|| {
        let mut walker = walk::Walker::new(cwd, root);
        walker.subshell(|this| this.script(script, None))?;
        Ok(walker.calls)
    })
    .unwrap_or_else(|_| Err(Unreadable::syntax("the parser gave up on it")))
}
