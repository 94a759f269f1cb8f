//! Alerts through a command of the user's.

use std::path::Path;
use std::time::Duration;

use super::wire::{Setback, shortened, without_mentions};
use crate::process::{Command, Launch};

const TIME_LIMIT: Duration = Duration::from_mins(1);
const MOST_BYTES: usize = 16 << 10;

/// The text goes on stdin, in the environment, and in place of `{message}` in a list of words.
pub(super) async fn send(words: &[String], root: &Path, target: &str, text: &str) -> Result<(), Setback> {
    let text = without_mentions(&shortened(text, MOST_BYTES, char::len_utf8));
    let filled = |word: &String| word.replace("{target}", target).replace("{message}", &text);
    let words: Vec<_> = match words {
        [script] => vec!["sh".into(), "-c".into(), script.clone()],
        _ => words.iter().map(filled).collect(),
    };
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .current_dir(root)
        .env("FOREMAN_ALERT_TEXT", &text)
        .env("FOREMAN_ALERT_TARGET", target);
    match Launch::tool(command, format!("{text}\n").as_bytes(), TIME_LIMIT).capture().await {
        Ok(output) if output.succeeded() => Ok(()),
        Ok(output) => Err(Setback::Outage(format!("it {}. {}", output.end, output.stderr))),
        Err(error) => Err(Setback::Refused(format!("cannot run {}: {error}", words[0]))),
    }
}
