//! `foreman report`.

use clap::Args;
use foreman_engine::{Result, report};

use super::Context;
use crate::print::Exit;

#[derive(Debug, Args)]
pub struct Report {
    /// Cover all work since then, such as 12h, 7d or 2027-01-31
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
}

pub fn run(Report { since }: Report, context: &Context) -> Result<Exit> {
    context.done(&report::write(&context.cwd, since.as_deref())?)
}
