//! A stage: one `claude -p` process that takes a brief and gives a typed answer.

pub mod answers;
mod crew;
mod definition;
mod lost_cost;
mod one_off;
mod outcome;
pub(crate) mod plugin;
mod settings;
mod sign_in;
mod stream;
mod turn;

use foreman_config::{Config, Role};

pub use crew::Crew;
pub use definition::Agent;
pub use lost_cost::unreported_usage;
pub(crate) use one_off::OneOff;
pub use outcome::{Outage, Outcome};
pub use settings::is_protected;
pub use sign_in::Claude;
pub use stream::{Activity, Denial, Usage};
pub use turn::{Finished, Session, Turn};

/// The model that Foreman asks for. With none, Claude Code uses the user's default.
pub fn model_for<'a>(role: Role, config: &'a Config) -> Option<&'a str> {
    role.model.map(|model| model.name()).or(config.session.model.as_deref())
}
