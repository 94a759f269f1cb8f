//! What one turn of learning changed.

use std::fmt;

use serde::Serialize;

use super::Lesson;
use crate::words::count;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// Each as it stands now.
    pub lessons: Vec<Lesson>,
    /// The subjects of the decisions about follow-up stories.
    pub follow_ups: Vec<String>,
    /// How many recurring findings are left for a later call.
    pub deferred: usize,
    pub cost_usd: f64,
    pub warnings: Vec<String>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("Nothing to learn: no new finding has come up in three stories.");
        }
        let mut parts: Vec<_> = self.lessons.iter().map(Lesson::to_string).collect();
        let proposed = self.lessons.iter().filter(|lesson| lesson.status == super::Status::Proposed);
        let waiting: Vec<_> = proposed.map(|lesson| &lesson.id).chain(&self.follow_ups).cloned().collect();
        if !waiting.is_empty() {
            parts.push(format!("Waiting on you: {}. See `foreman decide list`.", waiting.join(", ")));
        }
        if self.deferred > 0 {
            parts.push(format!(
                "Left for a later `foreman learn`: {}.",
                count(self.deferred, "recurring finding")
            ));
        }
        if self.cost_usd > 0.0 {
            parts.push(format!("The model call cost ${:.4}.", self.cost_usd));
        }
        parts.extend(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        f.write_str(&parts.join("\n\n"))
    }
}
