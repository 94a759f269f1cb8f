//! Reading shell text loosely: which programs it may run, and in which folder.
//!
//! Unlike a guard, this may guess: a word too many only makes one more file worth a look.

const WRAPPERS: [&str; 29] = [
    "sh",
    "bash",
    "zsh",
    "dash",
    "source",
    ".",
    "node",
    "tsx",
    "ts-node",
    "deno",
    "bun",
    "python",
    "python3",
    "ruby",
    "perl",
    "npx",
    "uv",
    "poetry",
    "run",
    "exec",
    "env",
    "cross-env",
    "time",
    "if",
    "then",
    "else",
    "do",
    "!",
    "c8",
];
const FOLDER_OPTIONS: [&str; 5] = ["-C", "--prefix", "--dir", "--cwd", "--directory"];
const CONFIG_OPTIONS: [&str; 7] =
    ["-c", "--config", "--config-file", "--rcfile", "--project", "--require", "--import"];

pub struct Command<'a> {
    pub folder: String,
    pub words: Vec<&'a str>,
}

pub fn parse<'a>(script: &'a str, folder: &str) -> Vec<Command<'a>> {
    let mut folder = folder.to_owned();
    let mut commands = Vec::new();
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    for text in lines.flat_map(|line| line.split(['&', '|', ';'])) {
        let words = text.split_whitespace().map(|word| word.trim_matches(['"', '\'', '(', ')', '`']));
        let words = words.flat_map(|word| word.splitn(if word.starts_with("--") { 2 } else { 1 }, '='));
        let mut command = Command { folder: folder.clone(), words: words.collect() };
        match command.words[..] {
            [] | ["echo" | "printf", ..] => {}
            ["cd", target, ..] if !target.contains('$') => folder = join(&folder, target),
            _ => {
                command.folder = join(&folder, command.values(&FOLDER_OPTIONS).last().unwrap_or_default());
                commands.push(command);
            }
        }
    }
    commands
}

impl<'a> Command<'a> {
    pub fn values(&self, options: &[&str]) -> impl Iterator<Item = &'a str> {
        self.words.array_windows().filter(|[option, _]| options.contains(option)).map(|[_, value]| *value)
    }

    /// The words after the first of these programs, if one is named.
    pub fn after(&self, programs: &[&str]) -> Option<&[&'a str]> {
        let at = self.words.iter().position(|word| programs.contains(&super::split_path(word).1))?;
        self.words.get(at + 1..)
    }

    /// What may be the paths of the file that is run, and of the config that it is given.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let is_program =
            |word: &&str| !WRAPPERS.contains(word) && !word.starts_with('-') && !word.contains('=');
        let program = self.words.iter().copied().find(is_program);
        program.into_iter().chain(self.values(&CONFIG_OPTIONS)).map(|word| {
            // In `$ROOT/scripts/a.sh`, the variable is most likely the current folder.
            let known = word.split_once('/').filter(|_| word.starts_with('$')).map_or(word, |(_, rest)| rest);
            join(&self.folder, known)
        })
    }
}

pub fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
