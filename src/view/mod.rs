//! Progress on stderr: live rows for one story, and a log for a run's many.

mod live;
mod log;
mod wording;

pub use live::View;
pub use log::log_line;
