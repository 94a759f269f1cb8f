//! What programs would do to files and hosts, as far as their arguments tell.

mod archives;
mod copies;
mod files;
mod git;
pub(crate) mod hosts;
mod network;
mod search;
mod toolchains;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) use git::Git;
pub(crate) use search::{Search, name_matching};

use crate::args::listed;
use crate::resolve::{Link, follow};
use crate::shell::Call;
use crate::shell::wildcard::{self, SWEPT};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Act {
    /// Uses or copies the contents without showing them.
    Read,
    Print,
    Search,
    /// Creates or changes the file, or something inside the folder.
    Write,
    /// Deletes a file, or moves a file or a whole folder away.
    Remove,
    /// Deletes recursively.
    Destroy,
}

#[derive(Debug)]
pub(crate) struct Access {
    pub act: Act,
    /// The directory entry that is named, which may be a link.
    pub entry: PathBuf,
    /// What is acted on. Deleting a link leaves its target alone; everything else goes through it.
    pub path: PathBuf,
}

impl Access {
    pub fn new(act: Act, path: &Path, new_links: &[Link]) -> Self {
        let bytes = path.as_os_str().as_bytes();
        let names_entry = !bytes.ends_with(b"/") && !bytes.ends_with(b"/.");
        let (folder, name) = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if names_entry => (folder, Path::new(name)),
            _ => (path, Path::new("")),
        };
        let folder = follow(PathBuf::new(), folder, new_links);
        let entry: PathBuf = folder.join(name).components().collect();
        let removes = matches!(act, Act::Remove | Act::Destroy);
        Self { act, path: if removes { entry.clone() } else { follow(folder, name, new_links) }, entry }
    }

    pub fn changes(&self) -> bool {
        matches!(self.act, Act::Write | Act::Remove | Act::Destroy)
    }

    pub fn shown(&self) -> String {
        wildcard::shown(&self.path.to_string_lossy())
    }
}

/// The accesses of one call, as they are collected.
struct Effects<'a> {
    call: &'a Call,
    accesses: &'a mut Vec<Access>,
    links: &'a mut Vec<Link>,
    /// Each copy made so far, and its source: printing one prints the other.
    copies: &'a mut Vec<Link>,
}

impl Effects<'_> {
    fn add(&mut self, act: Act, word: &str) {
        let act =
            if act == Act::Print && (self.call.unseen || word.contains(SWEPT)) { Act::Read } else { act };
        if !word.is_empty() && word != "-" && word != "/dev/null" {
            let access = Access::new(act, &self.call.path(&word.replace(SWEPT, "")), self.links);
            let copied = self.copies.iter().rfind(|(copy, _)| act == Act::Print && *copy == access.path);
            self.accesses.extend(copied.map(|(_, source)| Access::new(act, source, self.links)));
            self.accesses.push(access);
        }
    }

    fn add_all(&mut self, act: Act, words: &[&str]) {
        words.iter().for_each(|word| self.add(act, word));
    }

    /// As `add_all`, where no operand means the current folder.
    fn add_all_or_here(&mut self, act: Act, words: &[&str]) {
        self.add_all(act, if words.is_empty() { &["."] } else { words });
    }
}

/// Programs that open no file named in their arguments, and reach no host.
pub(crate) fn is_inert(program: &str) -> bool {
    let inert = "echo printf test [ : true false exit return sleep which type stat file du df basename dirname \
                 realpath readlink pwd date seq kill wait jobs ps pgrep tr expr";
    program.is_empty() || listed(inert, program)
}

/// Each returns whether the program is one of its own.
const FAMILIES: [fn(&mut Effects) -> bool; 6] =
    [git::collect, search::collect, copies::collect, archives::collect, network::collect, files::collect];

pub(crate) fn accesses(calls: &[Call]) -> Vec<Access> {
    let (mut accesses, mut links, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    for call in calls {
        let effects = &mut Effects { call, accesses: &mut accesses, links: &mut links, copies: &mut copies };
        for redirect in &call.redirects {
            effects.add(if redirect.writes { Act::Write } else { Act::Print }, &redirect.target);
        }
        let asks_for_help = matches!(&call.args[..], [only] if listed("--help --version", only));
        if is_inert(&call.program) || asks_for_help {
            continue;
        }
        if !FAMILIES.iter().any(|collect| collect(effects)) {
            toolchains::collect(effects);
        }
    }
    accesses
}
