//! `foreman stories`. It may list 50,000, so each stream gets few, large writes.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use foreman_engine::Result;
use foreman_engine::story::{Backlog, Listed};

use super::Context;
use crate::print::{Exit, note};

pub async fn run(context: &Context) -> Result<Exit> {
    let (project, store) = foreman_engine::open_records(&context.cwd)?;
    let backlog = Backlog::read(&project, &store).await?;
    let problems = backlog.problems();
    if !problems.is_empty() {
        note(&format!("warning: {}", problems.join("\nwarning: ")));
    }
    let stories = backlog.list();
    if context.printer.json {
        // A closed pipe means that the reader has seen enough.
        let _ = print_json(&stories);
    } else if stories.is_empty() {
        context.printer.show(&format!("There are no stories in {}.", project.stories_dir().display()));
    } else {
        context.printer.show(&table(&stories));
    }
    Ok(Exit::Done)
}

fn print_json(stories: &[Listed]) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer(&mut out, stories)?;
    writeln!(out)?;
    out.flush()
}

fn table(stories: &[Listed]) -> String {
    let width = stories.iter().map(|story| story.id.chars().count()).max().unwrap_or(0);
    stories.iter().fold(String::new(), |mut table, story| {
        let _ = writeln!(table, "{:width$}  {:11}  {}", story.id, story.standing(), story.title);
        table
    })
}
