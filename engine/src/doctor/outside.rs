//! The doctor's lines about what jobs, alerts and pull requests need.

use foreman_config::{Project, ShipStep};

use super::Line;
use crate::error::Result;
use crate::git::Git;
use crate::ship::GitHub;
use crate::{alert, programs};

pub fn supervisor() -> Line {
    let found = programs::beside_own(programs::SUPERVISOR);
    Line::of("supervisor", found.map(|path| Line::ok("supervisor", path.display())))
}

pub fn alerts(project: &Project) -> Line {
    match alert::destination(project) {
        Ok(Some(way)) => Line::ok("alerts", format!("they go to {way}; `foreman alert test` sends one")),
        Ok(None) => Line::ok("alerts", "none are set up"),
        Err(fix) => Line::warn("alerts", "they are only half set up, so none will be sent", &fix),
    }
}

/// `None` unless stories ship by pull request.
pub async fn github(project: &Project) -> Option<Line> {
    let signed_in = async || -> Result<Line> {
        GitHub(&Git::new(&project.root)).require_sign_in().await?;
        Ok(Line::ok("gh", "installed and signed in"))
    };
    if project.config.ship.has(ShipStep::Pr) { Some(Line::of("gh", signed_in().await)) } else { None }
}
