//! Following each check to the scripts and config behind it, to see whether they changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use foreman_config::paths::CONFIG_FILE;
use serde_json::Value;

use super::commands::{self, Command, join};
use super::report::Note;
use super::tools::{Part, TOOLS, name_matches, parse, path_ends_with};
use super::{Context, FileChange, Kind, languages, makefile, split_path};

const SCRIPT_RUNNERS: [&str; 11] =
    ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo", "lerna", "nx", "--run"];
const WORKSPACE_WORDS: [&str; 12] = [
    "-r",
    "--recursive",
    "--filter",
    "-w",
    "-ws",
    "--workspace",
    "--workspaces",
    "workspace",
    "workspaces",
    "turbo",
    "lerna",
    "nx",
];
const MANIFESTS: [&str; 5] = ["package.json", "Cargo.toml", "pyproject.toml", "go.mod", "pom.xml"];
/// Ends a script that calls itself from ever deeper folders.
const DEEPEST: usize = 12;

pub fn notes(changes: &[&FileChange], context: &Context) -> Vec<Note> {
    let mut changed = HashMap::new();
    for change in changes {
        changed.entry(change.old_path()).or_insert([None; 2])[0] = change.before.as_deref();
    }
    for change in changes {
        changed.entry(&*change.path).or_insert([None; 2])[1] = change.after.as_deref();
    }
    let mut trail =
        Trail { context, changed, seen: HashSet::new(), origin: "", is_proof: false, notes: Vec::new() };
    if trail.differs(CONFIG_FILE, &Part::Whole) {
        trail.notes.push(Note::new(Kind::CheckChanged, CONFIG_FILE, 0, "Foreman's own config".into()));
    }
    for (origins, is_proof) in [(context.commands, false), (context.proofs, true)] {
        for origin in origins {
            (trail.origin, trail.is_proof) = (origin, is_proof);
            trail.follow(origin, "", 0);
        }
    }
    trail.notes
}

struct Trail<'a> {
    context: &'a Context<'a>,
    /// The old and new text at each path that the change touches.
    changed: HashMap<&'a str, [Option<&'a str>; 2]>,
    /// Files, each with a part of it, that were followed already.
    seen: HashSet<(String, String)>,
    origin: &'a str,
    is_proof: bool,
    notes: Vec<Note>,
}

impl Trail<'_> {
    fn follow(&mut self, script: &str, folder: &str, depth: usize) {
        if depth > DEEPEST {
            return;
        }
        for command in commands::parse(script, folder) {
            self.tool_config(&command);
            if let Some(names) = command.after(&SCRIPT_RUNNERS) {
                let mut manifests = BTreeSet::from([join(&command.folder, "package.json")]);
                if command.words.iter().any(|word| WORKSPACE_WORDS.contains(word)) {
                    manifests.extend(self.changed_like("package.json"));
                }
                manifests.iter().for_each(|path| self.package_scripts(path, names, depth + 1));
            }
            if let Some(goals) = command.after(&["make", "gmake", "$(MAKE"]) {
                for name in command.values(&["-f", "--file"]).chain(foreman_hooks::makefile::NAMES) {
                    self.make(&join(&command.folder, name), goals, &command.folder, depth + 1);
                }
            }
            command.files().for_each(|path| self.file(&path, &command.folder, depth + 1));
        }
    }

    fn tool_config(&mut self, command: &Command) {
        for tool in TOOLS.iter().filter(|tool| command.after(tool.programs).is_some()) {
            if !self.first_visit("", tool.programs[0]) {
                continue;
            }
            for (end, part) in tool.files {
                for path in self.changed_like(end) {
                    if self.differs(&path, part) {
                        self.note(&path, &format!("the settings of {}", tool.programs[0]));
                    }
                }
            }
        }
    }

    fn package_scripts(&mut self, path: &str, words: &[&str], depth: usize) {
        let [old, new] = self.texts(path).map(|text| parse(&text.unwrap_or_default())["scripts"].clone());
        let wanted = |name: &str| {
            let mut words = words.iter().take_while(|word| **word != "--");
            words.any(|&word| name_matches(name, if word == "t" { "test" } else { word }))
        };
        let names = |scripts: &Value| {
            scripts.as_object().into_iter().flat_map(|all| all.keys().cloned()).collect::<Vec<_>>()
        };
        // A script that only the build has is the story's own, and weakens nothing that was there.
        for main in names(&old).into_iter().filter(|name| wanted(name)) {
            for name in [format!("pre{main}"), format!("post{main}"), main] {
                if !self.first_visit(path, &name) {
                    continue;
                }
                if old[&name] != new[&name] {
                    self.note(
                        path,
                        &format!("script `{name}`, {}", change_of(old[&name].as_str(), new[&name].as_str())),
                    );
                }
                self.follow(old[&name].as_str().unwrap_or_default(), split_path(path).0, depth);
            }
        }
    }

    fn make(&mut self, path: &str, goals: &[&str], folder: &str, depth: usize) {
        if !self.first_visit(path, &goals.join(" ")) {
            return;
        }
        let texts = self.texts(path).map(Option::unwrap_or_default);
        let [old, new] = [0, 1].map(|side| makefile::reached(&texts[side], goals));
        let is_own_goal = |goal: &&str| new.contains_key(goal) && !old.contains_key(goal);
        if self.is_proof && goals.iter().any(is_own_goal) {
            return;
        }
        for name in old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)) {
            self.note(path, &format!("`{name}`"));
        }
        old.values().flatten().for_each(|line| self.follow(line, folder, depth));
    }

    fn file(&mut self, path: &str, folder: &str, depth: usize) {
        if path.is_empty() || !self.first_visit(path, "") {
            return;
        }
        let [Some(text), _] = self.texts(path) else { return };
        let is_shell = path.ends_with(".sh")
            || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"));
        let is_under = |folders: &[&str]| path.split('/').any(|part| folders.contains(&part));
        // A proof may run the product or its own test, and those are meant to change.
        let is_setup = if self.context.tests.matches(path) {
            !self.is_proof && (languages::of(path).is_none() || split_path(path).1.starts_with("run"))
        } else if self.is_proof {
            path.contains("config") && !is_under(&["src", "lib"])
                || is_under(&["scripts"]) && path.contains("test")
        } else {
            !is_under(&["src", "lib"])
        };
        if is_setup && self.differs(path, &Part::Whole) {
            self.note(path, "this file");
        }
        if is_shell && is_setup {
            self.follow(&text, folder, depth);
        }
    }

    /// Changed files with such a name, except those of a fixture or of a package that the change adds.
    fn changed_like(&self, end: &str) -> Vec<String> {
        let is_new = |path: String| matches!(self.changed.get(&*path), Some([None, _]));
        let counts = |path: &str| {
            let folder = split_path(path).0;
            !folder.split('/').any(|part| matches!(part, "fixtures" | "testdata" | "node_modules"))
                && (folder.is_empty() || !MANIFESTS.iter().any(|manifest| is_new(join(folder, manifest))))
        };
        self.changed
            .keys()
            .filter(|path| path_ends_with(path, end) && counts(path))
            .map(|&path| path.to_owned())
            .collect()
    }

    fn texts(&self, path: &str) -> [Option<String>; 2] {
        match self.changed.get(path) {
            Some(texts) => texts.map(|text| text.map(str::to_owned)),
            None => {
                let text = (self.context.read)(path);
                [text.clone(), text]
            }
        }
    }

    fn differs(&self, path: &str, part: &Part) -> bool {
        self.changed
            .get(path)
            .is_some_and(|[old, new]| part.differs(old.unwrap_or_default(), new.unwrap_or_default()))
    }

    fn first_visit(&mut self, path: &str, part: &str) -> bool {
        self.seen.insert((path.to_owned(), part.to_owned()))
    }

    fn note(&mut self, path: &str, what: &str) {
        self.notes.push(Note::new(Kind::CheckChanged, path, 0, format!("`{}` uses {what}", self.origin)));
    }
}

/// A flag is short, so it leaves out a long start that the two scripts share.
fn change_of(old: Option<&str>, new: Option<&str>) -> String {
    const WORDS_OF_CONTEXT: usize = 2;
    let words = |script: Option<_>| str::split(script.unwrap_or_default(), ' ');
    let shared = words(old).zip(words(new)).take_while(|(old, new)| old == new).count();
    let left_out = shared.saturating_sub(WORDS_OF_CONTEXT);
    let shown = |script| match script {
        None => "nothing".to_owned(),
        Some(whole) if left_out == 0 => format!("`{whole}`"),
        Some(_) => format!("`… {}`", words(script).skip(left_out).collect::<Vec<_>>().join(" ")),
    };
    format!("now {} (was {})", shown(new), shown(old))
}
