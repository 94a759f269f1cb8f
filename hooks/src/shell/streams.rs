//! Redirections: where a command's input comes from, and where its output goes.

use std::path::{Path, PathBuf};

use brush_parser::ast;

use super::globs::Globs;
use super::walk::{Output, Walker};
use super::wildcard::UNKNOWN;
use super::{Call, Redirect, Unreadable};
use crate::args::listed;
use crate::effects::Search;

pub(super) struct Streams {
    /// Stands for the shell itself, which is what opens the files.
    call: Call,
    stdin: Option<String>,
    stdout: Option<PathBuf>,
}

impl Streams {
    pub fn new(walker: &Walker, stdin: Option<&str>) -> Self {
        let call = Call { cwd: walker.state.cwd.clone(), unseen: walker.unseen, ..Call::default() };
        Self { call, stdin: stdin.map(str::to_owned), stdout: None }
    }

    pub fn reads_a_file(&self) -> bool {
        self.call.redirects.iter().any(|file| !file.writes)
    }
}

impl Walker {
    pub(super) fn redirect(
        &mut self,
        redirect: &ast::IoRedirect,
        streams: &mut Streams,
    ) -> Result<(), Unreadable> {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
        let (word, writes, is_main) = match redirect {
            IoRedirect::HereString(_, word)
            | IoRedirect::HereDocument(_, ast::IoHereDocument { doc: word, .. }) => {
                streams.stdin = Some(self.text(&word.value)?);
                return Ok(());
            }
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, group)) => {
                return self.subshell(|this| this.list(&group.list, None)).map(drop);
            }
            IoRedirect::File(_, _, Target::Fd(_)) => return Ok(()),
            IoRedirect::File(_, _, Target::Duplicate(word))
                if word.value.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '$') =>
            {
                return self.substitutions(&word.value).map(drop);
            }
            IoRedirect::File(descriptor, kind, Target::Filename(word) | Target::Duplicate(word)) => {
                let writes = !matches!(kind, Kind::Read | Kind::DuplicateInput);
                (word, writes, descriptor.is_none_or(|number| number == i32::from(writes)))
            }
            IoRedirect::OutputAndError(word, _) => (word, true, true),
        };
        for target in self.fields(&word.value, Globs::All)? {
            let path = streams.call.path(&target);
            match (is_main, writes) {
                (true, true) => streams.stdout = Some(path),
                (true, false) => streams.stdin = Some(self.contents(&path)),
                (false, _) => {}
            }
            streams.call.redirects.push(Redirect { target, writes });
        }
        Ok(())
    }

    /// What the script has written to `file`, if it has.
    pub(super) fn contents(&self, file: &Path) -> String {
        self.written.get(file).cloned().unwrap_or_else(|| UNKNOWN.into())
    }

    pub(super) fn with_streams(
        &mut self,
        Streams { mut call, stdin, stdout }: Streams,
        run: impl FnOnce(&mut Self, Option<String>) -> Output,
    ) -> Output {
        let first_call = self.calls.len();
        let output = run(self, stdin)?;
        if !call.redirects.is_empty() {
            // Whether an input file is shown depends on who reads it.
            let is_quiet = |reader: &Call| {
                listed("wc : true", &reader.program)
                    || Search::of(reader).is_some_and(|search| !search.prints)
            };
            call.unseen |= self.calls.get(first_call).is_none_or(is_quiet);
            if let [only] = &mut self.calls[first_call..]
                && Search::of(only).is_some()
            {
                only.unseen |= stdout.as_deref() == Some(Path::new("/dev/null"));
            }
            self.calls.push(call);
        }
        let Some(file) = stdout else { return Ok(output) };
        self.written.entry(file).or_default().push_str(&output);
        Ok(String::new())
    }
}
