//! Git's command line, and the files that it touches.

use std::path::PathBuf;

use super::search::HIDES_LINES;
use super::{Act, Effects};
use crate::args::{Args, listed};
use crate::shell::Call;
use crate::shell::wildcard::{self, NAME};

pub(crate) struct Git<'a> {
    /// Where it runs, after `-C`.
    pub folder: PathBuf,
    pub verb: &'a str,
    pub args: Args<'a>,
}

impl<'a> Git<'a> {
    pub fn of(call: &'a Call) -> Option<Self> {
        if call.program != "git" {
            return None;
        }
        let (global, rest) =
            Args::leading(&call.args, "-C -c --git-dir --work-tree --namespace --config-env");
        let (verb, words) = rest.split_first().filter(|_| !global.has("--help -h --version"))?;
        let alias = global.values("-c").into_iter().find_map(|setting| {
            setting.strip_prefix("alias.")?.strip_prefix(verb.as_str())?.strip_prefix('=')?.split(' ').next()
        });
        let verb = alias.unwrap_or(verb);
        let valued = match verb {
            "tag" | "branch" => "--contains --no-contains --merged --no-merged --points-at --sort --format",
            "commit" | "stash" | "merge" => "-m -F --message",
            "clean" => "-e --exclude",
            "restore" => "-s --source",
            "config" => "-f --file --type --default",
            "clone" | "init" => "-b -o -c --branch --depth --origin --filter --initial-branch",
            "grep" => "-e -f -A -B -C",
            "archive" | "format-patch" | "diff" | "log" | "show" => "-o -S -G --output --output-directory",
            _ => "",
        };
        let folder = global.values("-C").iter().fold(call.cwd.clone(), |at, step| wildcard::join(&at, step));
        let args = Args::parse(words, valued);
        (!args.has("--help -h") || verb == "grep").then_some(Self { folder, verb, args })
    }

    /// The files that a `checkout` restores. With none, it switches branch.
    pub fn checked_out_paths(&self) -> &[&'a str] {
        let is_path = |word: &str| {
            let has_extension =
                word.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
            self.folder.join(word).symlink_metadata().is_ok()
                || has_extension && !word.ends_with(".x")
                || word.contains(['*', ':'])
                || word.contains(NAME)
        };
        match self.args.dashes {
            _ if self.args.has("-b -B --orphan --detach -t --track") => &[],
            Some(revisions) => self.args.operands_from(revisions),
            None => self.args.operands_from(usize::from(!is_path(self.args.operand(0)))),
        }
    }

    /// Whether a `tag` or a `branch` acts on a name, and does not list those that match it.
    pub fn names_a_ref(&self) -> bool {
        let lists = self.args.has("-l --list --contains --no-contains --points-at --merged --no-merged");
        !self.args.operands.is_empty() && !lists
    }

    fn sets_config(&self) -> bool {
        let args = &self.args;
        args.has("--unset --unset-all --add --replace-all --remove-section --rename-section -e --edit")
            || listed("set unset edit", args.operand(0))
            || args.operands.len() > 1
                && !listed("get list", args.operand(0))
                && !args.has("--get --get-all --get-regexp --get-urlmatch")
    }
}

pub(super) fn collect(effects: &mut Effects) -> bool {
    let Some(git) = Git::of(effects.call) else { return effects.call.program == "git" };
    let args = &git.args;
    let mut add = |act, words: &[&str]| {
        words.iter().for_each(|word| effects.add(act, &wildcard::join(&git.folder, word).to_string_lossy()));
    };
    let is_dry_run = args.has("-n --dry-run");
    match git.verb {
        "checkout" => add(Act::Write, git.checked_out_paths()),
        "restore" if args.has("-S --staged") && !args.has("-W --worktree") => add(Act::Write, &["."]),
        "restore" => add(Act::Write, &args.operands),
        "rm" if args.has("--cached") && !is_dry_run => add(Act::Write, &["."]),
        "rm" if !is_dry_run => add(Act::Remove, &args.operands),
        "mv" if !is_dry_run => {
            let (sources, target) = args.operands.split_at(args.operands.len().saturating_sub(1));
            add(Act::Remove, sources);
            add(Act::Write, target);
        }
        "apply" if args.has("--apply") || !args.has("--check --stat --numstat --summary") => {
            add(Act::Write, &["."])
        }
        "reset" => add(Act::Write, &["."]),
        "branch" if git.names_a_ref() => add(Act::Write, &["."]),
        "blame" | "annotate" => add(Act::Print, &args.operands),
        "submodule" if listed("update add init deinit", args.operand(0)) => add(Act::Write, &["."]),
        "init" => add(Act::Write, &[args.operands.first().unwrap_or(&".")]),
        "clone" => add(Act::Write, &[args.operands.get(1).unwrap_or(&".")]),
        "format-patch" if !args.has("--stdout") => {
            add(Act::Write, &[args.value("-o --output-directory").unwrap_or(".")]);
        }
        "config" if git.sets_config() && !args.has("--global --system") => {
            add(Act::Write, &[args.value("-f --file").unwrap_or(".git/config")]);
        }
        "remote" if listed("add remove rm rename set-url", args.operand(0)) => {
            add(Act::Write, &[".git/config"])
        }
        "grep" => {
            add(Act::Search, &["."]);
            let places = args.operands_from(usize::from(!args.has("-e -f")));
            if args.has("--no-index") {
                add(Act::Search, places);
            }
            if !args.has(HIDES_LINES) {
                add(Act::Print, places);
            }
        }
        "archive" | "diff" | "log" | "show" | "cat-file" => {
            add(Act::Write, &args.values("-o --output"));
            let shows_patch = listed("diff show", git.verb) || args.has("-p --patch");
            if shows_patch && !args.has("--stat --numstat --shortstat --name-only --name-status --quiet") {
                add(Act::Print, &args.operands);
            }
            for (_revision, file) in args.operands.iter().filter_map(|word| word.split_once(':')) {
                add(Act::Print, &[file]);
            }
        }
        _ => {}
    }
    true
}
