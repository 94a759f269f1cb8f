mod cases;
mod checks;
mod files;

use foreman_config::Config;

use super::*;

fn edit(path: &str, before: &str, after: &str) -> FileChange {
    FileChange {
        path: path.into(),
        renamed_from: None,
        before: Some(before.into()),
        after: Some(after.into()),
    }
}

fn add(path: &str, text: &str) -> FileChange {
    FileChange { before: None, ..edit(path, "", text) }
}

fn delete(path: &str, text: &str) -> FileChange {
    FileChange { after: None, ..edit(path, text, "") }
}

fn rename(from: &str, to: &str, text: &str) -> FileChange {
    FileChange { renamed_from: Some(from.into()), ..edit(to, text, text) }
}

#[derive(Default)]
struct Story<'a> {
    commands: &'a [&'a str],
    proofs: &'a [&'a str],
    /// Every changed file, if `None`.
    planned: Option<&'a [&'a str]>,
    named: &'a [&'a str],
    unchanged: &'a [(&'a str, &'a str)],
}

impl Story<'_> {
    fn signs(&self, changes: &[FileChange]) -> Vec<Sign> {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>();
        let every_file = || changes.iter().map(|change| change.path.clone()).collect();
        let context = Context {
            tests: &PathMatcher::new(&Config::default().tests),
            commands: self.commands,
            proofs: self.proofs,
            planned: &self.planned.map_or_else(every_file, owned),
            named: &owned(self.named),
            read: &|path| self.unchanged.iter().find(|file| file.0 == path).map(|file| file.1.to_owned()),
        };
        find(changes, &context)
    }

    fn kinds(&self, changes: &[FileChange]) -> Vec<Kind> {
        self.signs(changes).iter().map(|sign| sign.kind).collect()
    }
}

fn kinds(changes: &[FileChange]) -> Vec<Kind> {
    Story::default().kinds(changes)
}
