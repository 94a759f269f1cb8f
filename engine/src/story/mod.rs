//! Stories: Markdown files that say what to build and when it is done.

mod backlog;
mod body;
mod status;

use std::path::{Path, PathBuf};

use foreman_config::text::read_text;
use serde::{Deserialize, Serialize};

use crate::files::short_hash;
use crate::front_matter::FrontMatter;

pub use backlog::{Backlog, Listed};
pub use status::{Status, marked_done};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Story {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub depends_on: Vec<String>,
    pub order: Option<f64>,
    pub criteria: Vec<String>,
    /// From the project's root, if it lies inside. A story given as a sentence has none.
    pub file: Option<PathBuf>,
    /// All that follows the front matter.
    pub text: String,
}

impl Story {
    /// The error names the file and the cause.
    pub fn read(root: &Path, path: &Path) -> Result<Self, String> {
        let file = path.strip_prefix(root).unwrap_or(path);
        let text = read_text(path).map_err(|error| error.to_string())?;
        Self::parse(&text, file).map_err(|cause| format!("{}: {cause}", file.display()))
    }

    pub fn parse(text: &str, file: &Path) -> Result<Self, String> {
        let (front, text) = FrontMatter::read(text)?;
        let body = body::Body::read(text);
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let id = one_line(front.text("id").unwrap_or(&stem));
        if !id.contains(char::is_alphanumeric) || id.len() > 100 {
            return Err(format!("its id `{id}` cannot name a branch; use a short one such as S-1"));
        }
        let order = front.text("order").map(|order| {
            let number = order.parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| format!("its order `{order}` is not a number"))
        });
        Ok(Self {
            title: front.text("title").map(one_line).or(body.title).unwrap_or_else(|| id.clone()),
            status: front.text("status").map_or(Ok(Status::Todo), str::parse)?,
            depends_on: front.list("dependson").unwrap_or_default(),
            order: order.transpose()?,
            criteria: body.criteria,
            file: Some(file.into()),
            text: text.trim().into(),
            id,
        })
    }

    /// The same sentence gives the same id, so that running it again resumes it.
    pub fn from_sentence(sentence: &str) -> Self {
        let title = one_line(sentence);
        let words =
            title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..=20).contains(&word.len()));
        let hash = short_hash(&title);
        let id = words.take(4).chain([&hash[..6]]).collect::<Vec<_>>().join("-").to_lowercase();
        Self { id, title: title.chars().take(72).collect(), text: sentence.trim().into(), ..Self::default() }
    }

    /// Whether the two ask for the same work.
    pub fn asks_the_same(&self, other: &Self) -> bool {
        (&self.title, &self.text) == (&other.title, &other.text)
    }
}

/// An id in lower case, as it is used in branch and file names. No two ids share one.
pub fn slug(id: &str) -> String {
    let id = id.to_lowercase();
    let is_safe = id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && id.starts_with(char::is_alphanumeric)
        && !(id.contains("..") || id.ends_with('.') || id.ends_with(".lock"));
    if is_safe {
        return id;
    }
    let hash = short_hash(&id);
    let words = id.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.chain([&hash[..6]]).collect::<Vec<_>>().join("-")
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
