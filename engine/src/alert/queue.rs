//! An alert in the queue, and which route may deliver it.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Alert;
use super::route::Route;
use crate::time::since;

/// Its own route's courier has this long to start.
const HEAD_START: Duration = Duration::from_secs(30);
const REFUSED_ARE_KEPT: Duration = Duration::from_hours(7 * 24);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Queued {
    pub alert: Alert,
    pub(super) target: Option<String>,
    /// The fingerprint of the way that its work started with. `None` if any will do.
    pub(super) way: Option<String>,
    pub(super) at: Timestamp,
    pub(super) failure: Option<Failure>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Failure {
    pub cause: String,
    pub tries: u32,
    /// The route that refused it for good. It waits for another, or for a test that passes.
    pub refused_by: Option<String>,
}

impl Queued {
    fn refused_by(&self) -> Option<&String> {
        self.failure.as_ref()?.refused_by.as_ref()
    }

    /// Another way takes it only once its own has refused it, or is no longer trying.
    pub(super) fn may_go_by(&self, route: &Route, is_trying: impl FnOnce(&str) -> bool) -> bool {
        match (self.refused_by(), &self.way) {
            (Some(refuser), _) => *refuser != route.fingerprint(),
            (None, Some(way)) if *way != route.way_fingerprint() => {
                since(self.at) > HEAD_START && !is_trying(way)
            }
            (None, _) => true,
        }
    }

    /// A target that was refused may have been mistyped, so the route's own comes first then.
    pub(super) fn target_on(&self, route: &Route) -> Option<String> {
        route.target.clone().filter(|_| self.refused_by().is_some()).or(self.target.clone())
    }

    /// For a route that has just passed a test.
    pub(super) fn adopted_by(self, route: &Route) -> Self {
        Self { target: self.target_on(route), way: Some(route.way_fingerprint()), failure: None, ..self }
    }

    pub(super) fn has_expired(&self) -> bool {
        self.refused_by().is_some() && since(self.at) > REFUSED_ARE_KEPT
    }
}
