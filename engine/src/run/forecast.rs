//! What a run would build next, and what it cannot reach.

use std::path::Path;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::Tally;
use super::pick::Survey;
use crate::error::Result;
use crate::work::Workshop;

/// What a run would do, if every story shipped.
#[derive(Debug, Serialize)]
pub struct Forecast {
    pub order: Vec<Listed>,
    pub unreachable: Vec<Listed>,
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

pub async fn dry_run(cwd: &Path, most: Option<u32>, cancel: &CancellationToken) -> Result<Forecast> {
    let mut forecast =
        Survey::take(&Workshop::in_repository(cwd, cancel)?, &Tally::default()).await?.forecast(false);
    forecast.order.truncate(most.map_or(usize::MAX, |most| most as usize));
    Ok(forecast)
}

impl std::fmt::Display for Forecast {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.order.is_empty() {
            writeln!(f, "There is nothing to build.")?;
        }
        self.order
            .iter()
            .zip(1..)
            .try_for_each(|(story, place)| writeln!(f, "{place:3}. {}  {}", story.id, story.title))?;
        if !self.unreachable.is_empty() {
            writeln!(f, "\nCannot be reached")?;
        }
        self.unreachable.iter().try_for_each(|story| {
            writeln!(f, "  {}: {}", story.id, story.reason.as_deref().unwrap_or_default())
        })
    }
}
