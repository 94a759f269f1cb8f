//! The files that differ between two commits, with their text before and after.

use std::collections::HashMap;

use super::{Git, records};
use crate::error::Result;
use crate::signs::FileChange;

/// A larger file is generated or is data, and is treated as a binary one is.
const MOST_BYTES_READ: usize = 1 << 20;

impl Git {
    pub async fn changes(&self, from: &str, to: &str) -> Result<Vec<FileChange>> {
        self.changes_in(from, to, &[]).await
    }

    /// `places` are pathspecs. With none, anywhere.
    pub async fn changes_in(&self, from: &str, to: &str, places: &[String]) -> Result<Vec<FileChange>> {
        let raw =
            self.call(&["diff-tree", "-r", "-z", "-M", "--raw", from, to, "--"]).args(places).bytes().await?;
        if raw.is_empty() {
            return Ok(Vec::new());
        }
        let mut fields = records(&raw).map(String::from_utf8_lossy);
        let mut changes = Vec::new();
        while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
            let [_, _, before, after, status] = header.split(' ').collect::<Vec<_>>()[..] else { continue };
            let new_path = status.starts_with('R').then(|| fields.next()).flatten();
            // Until the texts are read, these hold the blobs' ids.
            changes.push(FileChange {
                renamed_from: new_path.as_ref().map(|_| path.to_string()),
                path: new_path.unwrap_or(path).into(),
                before: (status != "A").then(|| before.into()),
                after: (status != "D").then(|| after.into()),
            });
        }
        let ids: String = changes
            .iter()
            .flat_map(|change| [&change.before, &change.after])
            .flatten()
            .flat_map(|id| [id, "\n"])
            .collect();
        let texts = self.texts(&ids).await?;
        for side in changes.iter_mut().flat_map(|change| [&mut change.before, &mut change.after]).flatten() {
            *side = texts.get(side).cloned().unwrap_or_default();
        }
        Ok(changes)
    }

    /// The text of each blob that is small and is text, by id. `ids` has one on each line.
    async fn texts(&self, ids: &str) -> Result<HashMap<String, String>> {
        let sizes = self.call(&["cat-file", "--batch-check"]).stdin(ids.as_bytes()).text().await?;
        let small = sizes.lines().filter_map(|line| {
            let (id, size) = line.split_once(" blob ")?;
            Some((id, size.parse::<usize>().ok().filter(|size| *size <= MOST_BYTES_READ)?))
        });
        let small: Vec<_> = small.collect();
        let ids: String = small.iter().flat_map(|(id, _)| [id, "\n"]).collect();
        let output = self.call(&["cat-file", "--batch="]).stdin(ids.as_bytes()).bytes().await?;
        let mut rest = &output[..];
        let texts = small.into_iter().filter_map(|(id, size)| {
            // Each blob comes between an empty header line and a newline.
            let (blob, after) = rest.split_at_checked(size + 2)?;
            rest = after;
            let blob = &blob[1..=size];
            (!blob.contains(&0)).then(|| (id.to_owned(), String::from_utf8_lossy(blob).into()))
        });
        Ok(texts.collect())
    }
}
