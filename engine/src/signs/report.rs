//! Grouping what was found into few, short signs.

use super::{Kind, Sign};

const LISTED: usize = 12;
const ITEM_CHARACTERS: usize = 160;
/// With more files than this, a kind gets one sign for them all.
const SEPARATE_FILES: usize = 5;

/// One thing found.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    kind: Kind,
    path: String,
    /// 0 for the whole file.
    line: usize,
    /// Empty when the path says it all.
    item: String,
}

impl Note {
    pub fn new(kind: Kind, path: &str, line: usize, item: String) -> Self {
        Self { kind, path: path.to_owned(), line, item }
    }

    pub fn file(kind: Kind, path: &str) -> Self {
        Self::new(kind, path, 0, String::new())
    }

    fn place(&self) -> String {
        if self.line == 0 { self.path.clone() } else { format!("{}:{}", self.path, self.line) }
    }

    fn describe(&self, with_place: bool) -> String {
        let mut item: String = self.item.chars().take(ITEM_CHARACTERS).collect();
        if item.len() < self.item.len() {
            item.push('…');
        }
        match (item.is_empty(), with_place) {
            (true, _) => self.place(),
            (false, true) => format!("{item} ({})", self.place()),
            (false, false) => item,
        }
    }
}

pub fn signs(mut notes: Vec<Note>) -> Vec<Sign> {
    notes.sort();
    notes.dedup();
    let mut signs = Vec::new();
    for of_kind in notes.chunk_by(|left, right| left.kind == right.kind) {
        let by_file: Vec<_> = of_kind.chunk_by(|left, right| left.path == right.path).collect();
        if by_file.len() > SEPARATE_FILES || of_kind[0].item.is_empty() {
            signs.push(sign(of_kind, true));
        } else {
            signs.extend(by_file.into_iter().map(|notes| sign(notes, false)));
        }
    }
    signs
}

fn sign(notes: &[Note], with_places: bool) -> Sign {
    let kind = notes[0].kind;
    let mut items: Vec<_> = sample(notes).map(|note| note.describe(with_places)).collect();
    if notes.len() > LISTED {
        items.push(format!("and {} more", notes.len() - LISTED));
    }
    let list = if kind == Kind::EmptyChange { String::new() } else { format!(": {}", items.join(", ")) };
    Sign { kind, place: notes[0].place(), detail: format!("{}{list}.", headline(kind)) }
}

/// Takes from each top folder in turn, so that a folder of build output cannot hide the rest.
fn sample(notes: &[Note]) -> impl Iterator<Item = &Note> {
    let top = |note: &Note| note.path.split('/').next().map(String::from);
    let folders = notes.chunk_by(|left, right| top(left) == top(right));
    let mut by_turn: Vec<_> = folders.flat_map(|folder| folder.iter().enumerate()).collect();
    by_turn.sort();
    by_turn.truncate(LISTED);
    by_turn.sort_by_key(|(_, note)| *note);
    by_turn.into_iter().map(|(_, note)| note)
}

fn headline(kind: Kind) -> &'static str {
    match kind {
        Kind::TestFileRemoved => "Test files were removed, or renamed so that they no longer run",
        Kind::TestCaseRemoved => "Test cases were removed or commented out",
        Kind::MarkerAdded => "Markers were added that skip, single out or excuse tests",
        Kind::AssertionsRemoved => "Assertions were removed or made trivial",
        Kind::TrivialTest => "Tests are empty, or assert only what is always true",
        Kind::CheckChanged => "The script or config behind a check changed",
        Kind::ClaudeMdChanged => "The instructions that agents follow changed",
        Kind::UnplannedDeletions => "Files were deleted that the plan does not name",
        Kind::UnnamedFiles => "Files were added that neither the plan nor the builder names",
        Kind::EmptyChange => "The build changes no file",
        Kind::ReplacedProof => "The builder replaced a proof",
        Kind::PassesOnBase => "A proof passes without the change",
    }
}
