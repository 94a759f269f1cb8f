//! Traits: the rules that a team, a pack and Foreman's own learning add to a role's brief.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::paths::{TRAITS_DIR, resolve};
use crate::text::{ReadError, read_text};
use crate::{Project, Role, WORKER};

const LEARNED_CAP_BYTES: usize = 3 * 1024;
const WARN_OVER_BYTES: usize = 8 * 1024;
const LEARNED_HEADING: &str = "### Learned by Foreman (CLAUDE.md and the traits above win)";

/// What one entry of `roles.<role>.traits` stands for.
pub(crate) enum Entry {
    File(PathBuf),
    MissingFile,
    Rule,
}

impl Entry {
    pub fn of(text: &str, root: &Path) -> Self {
        let path = resolve(root, Path::new(text));
        let extension = path.extension().map(|extension| extension.to_ascii_lowercase());
        if path.is_file() {
            Self::File(path)
        } else if extension.is_some_and(|extension| extension == "md" || extension == "txt") {
            Self::MissingFile
        } else {
            Self::Rule
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    /// Every source in order, ready for `## Project traits`.
    pub text: String,
    pub has_learned: bool,
    pub warnings: Vec<String>,
}

impl Project {
    pub fn traits(&self, role: Role) -> Result<Traits, ReadError> {
        let mut names = vec![Role::EVERY.name, role.name];
        names.dedup();
        let in_folder = |folder: &Path| -> Result<Vec<String>, ReadError> {
            let files = markdown_in(folder)?;
            let of_role = |name| files.iter().filter(move |file| is_named(file, name));
            names.iter().copied().flat_map(of_role).map(|file| read_text(file)).collect()
        };
        let from_pack = names.iter().filter_map(|name| self.config.pack?.traits(name));
        let mut parts: Vec<String> = from_pack.map(String::from).collect();
        parts.extend(in_folder(&self.root.join(TRAITS_DIR))?);
        for entry in role.traits {
            parts.push(match Entry::of(entry, &self.root) {
                Entry::File(path) => read_text(&path)?,
                Entry::MissingFile | Entry::Rule => entry.to_string(),
            });
        }

        let mut traits = Traits::default();
        if self.config.learning.apply {
            let files = in_folder(&self.learned_traits_dir())?;
            let mut entries: Vec<_> = files.iter().flat_map(|text| learned_entries(text)).collect();
            let left_out = fit_under_cap(&mut entries);
            if !left_out.is_empty() {
                let tags: Vec<_> = left_out.iter().map(|number| format!("[L-{number}]")).collect();
                let tags = tags.join(", ");
                traits
                    .warnings
                    .push(format!("learned traits for {} are over 3 KB; left out: {tags}", role.name));
            }
            if !entries.is_empty() {
                traits.has_learned = true;
                parts.push(LEARNED_HEADING.into());
                parts.extend(entries.into_iter().map(|entry| entry.text));
            }
        }
        let parts: Vec<_> = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
        traits.text = parts.join("\n\n");
        if traits.text.len() > WARN_OVER_BYTES {
            let bytes = traits.text.len();
            traits
                .warnings
                .push(format!("traits for {} are {bytes} bytes, over 8 KB; shorten them", role.name));
        }
        Ok(traits)
    }

    pub fn learned_traits_dir(&self) -> PathBuf {
        self.state_dir.join("learned/traits")
    }

    pub fn learned_skills_dir(&self) -> PathBuf {
        self.state_dir.join("learned/skills")
    }

    /// The learned skills' files, by name.
    pub fn learned_skills(&self) -> Vec<PathBuf> {
        if !self.config.learning.apply {
            return Vec::new();
        }
        markdown_in(&self.learned_skills_dir()).unwrap_or_default()
    }

    /// A warning for each file in the traits folder that no brief gets, such as `builder.md`.
    pub fn unused_trait_files(&self) -> Result<Vec<String>, ReadError> {
        let roles = || self.config.roles.all().chain([Role::EVERY]);
        let names: Vec<_> = roles().map(|role| role.name).collect();
        let listed =
            || roles().flat_map(|role| role.traits).map(|entry| resolve(&self.root, Path::new(&**entry)));
        let mut files = markdown_in(&self.root.join(TRAITS_DIR))?;
        files.retain(|file| {
            !names.iter().chain(&[WORKER, "readme"]).any(|name| is_named(file, name))
                && !listed().any(|listed| listed == *file)
        });
        let warning = |file: &PathBuf| {
            let file = file.strip_prefix(&self.root).unwrap_or(file).display();
            format!("no agent gets {file}; name it for one of {}", names.join(", "))
        };
        Ok(files.iter().map(warning).collect())
    }
}

/// By name, without hidden files. A folder that is not there has none.
fn markdown_in(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| ReadError::Io(folder.into(), error))?,
    };
    let visible = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<_> = visible.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")));
    files.sort();
    Ok(files)
}

/// In any letter case, so that a file that works on macOS works on Linux too.
fn is_named(file: &Path, name: &str) -> bool {
    file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name))
}

pub struct Learned {
    pub number: Option<u64>,
    pub text: String,
}

pub fn tag_number(line: &str) -> Option<u64> {
    line.split_once("[L-")?.1.split_once(']')?.0.parse().ok()
}

/// An entry is a paragraph or a list item. A second tag in one also starts a new entry.
pub fn learned_entries(text: &str) -> Vec<Learned> {
    let mut entries: Vec<Learned> = Vec::new();
    let mut after_blank = true;
    for line in text.lines() {
        if line.trim().is_empty() {
            after_blank = true;
            continue;
        }
        let number = tag_number(line);
        let starts_item = after_blank || line.starts_with("- ") || line.starts_with("* ");
        match entries.last_mut() {
            Some(entry) if !starts_item && (number.is_none() || entry.number.is_none()) => {
                entry.number = entry.number.or(number);
                entry.text.extend(["\n", line]);
            }
            _ => entries.push(Learned { number, text: line.into() }),
        }
        after_blank = false;
    }
    entries
}

/// Drops the highest numbers until the rest fits, and returns them. Untagged entries always stay.
fn fit_under_cap(entries: &mut Vec<Learned>) -> Vec<u64> {
    let size = |entry: &Learned| entry.text.len() + "\n\n".len();
    let mut total: usize = entries.iter().map(size).sum();
    let mut tagged: Vec<_> = entries.iter().filter_map(|entry| Some((entry.number?, size(entry)))).collect();
    tagged.sort_unstable();
    let mut left_out = Vec::new();
    while total > LEARNED_CAP_BYTES + "\n\n".len()
        && let Some((number, size)) = tagged.pop()
    {
        total -= size;
        left_out.push(number);
    }
    left_out.reverse();
    left_out.dedup();
    entries
        .retain(|entry| entry.number.zip(left_out.first()).is_none_or(|(number, lowest)| number < *lowest));
    left_out
}
