//! A story's progress on stderr: live rows on a terminal, plain lines anywhere else.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::{Color, style};
use foreman_engine::agent::Usage;
use foreman_engine::pipeline::{Event, Progress, State, Step, Tone, result_of};
use foreman_engine::words::{duration, one_line, short};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::wording::{remarks, stage_of, standing, step_result};

/// The key of the row for Foreman's own steps. No role can have this name.
const OWN_ROW: &str = "";

pub struct View(Mutex<Screen>);

struct Screen {
    live: MultiProgress,
    /// What is at work now, by role.
    rows: HashMap<String, Row>,
    total: Option<ProgressBar>,
    worktree: String,
}

struct Row {
    bar: ProgressBar,
    label: String,
    started: Instant,
}

impl View {
    pub fn new() -> Self {
        Self(Mutex::new(Screen {
            live: MultiProgress::new(),
            rows: HashMap::new(),
            total: None,
            worktree: String::new(),
        }))
    }

    pub fn show(&self, progress: Progress) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).show(progress);
    }

    pub fn close(self) {
        let screen = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        screen.rows.values().map(|row| &row.bar).chain(&screen.total).for_each(ProgressBar::finish_and_clear);
    }
}

impl Screen {
    fn show(&mut self, progress: Progress) {
        match progress {
            // A story starts again after waiting for CI.
            Progress::Starting { .. } if self.total.is_some() => {}
            Progress::Starting { state, sign_in, models } => self.introduce(state, sign_in, models),
            Progress::Warning(warning) => self.line(Tone::Warn, "warning", warning),
            Progress::Step(step) => {
                self.close_row(OWN_ROW);
                match step {
                    Step::CheckBase => self.open_row(OWN_ROW, "base"),
                    Step::Commit => self.open_row(OWN_ROW, "commit"),
                    Step::Gate => self.open_row(OWN_ROW, "gate"),
                    Step::Ship => self.open_row(OWN_ROW, "ship"),
                    _ => {}
                }
            }
            Progress::Model { role, model } => {
                self.rows
                    .get(role)
                    .inspect(|row| row.bar.set_prefix(format!("{:18} {}", row.label, one_line(model))));
            }
            Progress::Doing { role, what } => {
                let Some(row) = self.rows.get(role.unwrap_or(OWN_ROW)) else { return };
                let what = one_line(&what.replace(&self.worktree, ""));
                if self.live.is_hidden() && what != "reporting" {
                    self.print(&format!("  {:18} {}", row.label, console::truncate_str(&what, 120, "…")));
                }
                row.bar.set_message(what);
            }
            Progress::Recorded(event, state) => {
                self.recorded(event, state);
                self.total.iter().for_each(|total| total.set_message(standing(state)));
            }
        }
    }

    fn introduce(&mut self, state: &State, sign_in: &str, models: &[(&str, String)]) {
        let setup = &state.setup;
        let title = one_line(&format!("{}: {}", setup.story.id, setup.story.title));
        self.print(&style(title).for_stderr().bold().to_string());
        let models = match models {
            [(_, first), rest @ ..] if rest.iter().all(|(_, model)| model == first) => {
                format!("{first} for every role")
            }
            _ => models.iter().map(|(role, model)| format!("{role}: {model}")).collect::<Vec<_>>().join(", "),
        };
        let cap = setup
            .config
            .budget
            .story_usd
            .map_or("none".into(), |cap| format!("${:.2} for this story", cap.0));
        let branch = format!("{} from {} ({})", setup.branch, setup.base_branch, short(&state.base));
        for (name, value) in [("branch", &*branch), ("paid by", sign_in), ("models", &models), ("cap", &cap)]
        {
            self.print(&format!("  {} {}", style(format!("{name:8}")).for_stderr().dim(), one_line(value)));
        }
        self.print(" ");
        let total = self.live.add(spinner("  {msg:.dim} {elapsed:.dim}"));
        total.set_message(standing(state));
        self.total = Some(self.ticking(total));
    }

    fn recorded(&mut self, event: &Event, state: &State) {
        match event {
            Event::StageStarted { role, round, worktree, .. } => {
                self.worktree = format!("{}/", worktree.display());
                let label = format!("{:6} {role}", stage_of(role, state));
                self.open_row(role, &label);
                if self.live.is_hidden() {
                    self.line(Tone::Busy, &label, &format!("round {round}"));
                }
            }
            Event::StageEnded { role, usage, ending, .. } => {
                let (mark, result) = result_of(role, ending, state);
                self.finish_row(role, mark, &result, Some(usage));
            }
            Event::Denied { role, denial } => {
                let target = one_line(&denial.target.replace(&self.worktree, ""));
                let what = format!("{} `{}`", denial.tool, console::truncate_str(&target, 80, "…"));
                self.line(Tone::Warn, &format!("denied {role}"), &format!("{what}: {}", denial.reason));
            }
            _ => {}
        }
        if let Some((mark, result)) = step_result(event, state) {
            self.finish_row(OWN_ROW, mark, &result, None);
        }
        remarks(event, state).iter().for_each(|(mark, label, text)| self.line(*mark, label, text));
    }

    fn open_row(&mut self, key: &str, label: &str) {
        self.close_row(key);
        let bar = self.live.insert_from_back(
            usize::from(self.total.is_some()),
            spinner("{spinner:.cyan} {prefix} {elapsed:.dim} {wide_msg}"),
        );
        bar.set_prefix(format!("{label:18}"));
        self.rows
            .insert(key.into(), Row { bar: self.ticking(bar), label: label.into(), started: Instant::now() });
    }

    fn ticking(&self, bar: ProgressBar) -> ProgressBar {
        if !self.live.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }

    fn close_row(&mut self, key: &str) -> Option<Row> {
        self.rows.remove(key).inspect(|row| row.bar.finish_and_clear())
    }

    fn finish_row(&mut self, key: &str, mark: Tone, result: &str, usage: Option<&Usage>) {
        let Some(row) = self.close_row(key) else { return };
        let mut facts: Vec<_> =
            usage.iter().map(|usage| one_line(&usage.ran_on())).filter(|models| !models.is_empty()).collect();
        facts.push(duration(row.started.elapsed().as_secs_f64()));
        facts.extend(usage.map(|usage| format!("${:.2}", usage.cost_usd)));
        let facts = style(format!("({})", facts.join(", "))).for_stderr().dim();
        let text = format!("{} {facts}", console::truncate_str(&one_line(result), 200, "…"));
        self.wrap(&format!("{}{text}", marked(mark, &row.label, "")));
    }

    fn line(&self, mark: Tone, label: &str, text: &str) {
        self.wrap(&marked(mark, label, text));
    }

    /// On a terminal, a long line goes on under its text.
    fn wrap(&self, line: &str) {
        let width = console::Term::stderr().size_checked().filter(|_| !self.live.is_hidden());
        let options = textwrap::Options::new(width.map_or(usize::MAX, |(_, columns)| columns.into()));
        self.print(&textwrap::fill(
            line,
            options.word_splitter(textwrap::WordSplitter::NoHyphenation).subsequent_indent(&" ".repeat(21)),
        ));
    }

    fn print(&self, line: &str) {
        self.live.suspend(|| drop(writeln!(std::io::stderr(), "{line}")));
    }
}

fn marked(mark: Tone, label: &str, text: &str) -> String {
    let (symbol, colour) = match mark {
        Tone::Good => ("✓", Color::Green),
        Tone::Bad => ("✗", Color::Red),
        Tone::Warn => ("!", Color::Yellow),
        Tone::Busy | Tone::Quiet => ("›", Color::Cyan),
    };
    format!("{} {label:18} {}", style(symbol).for_stderr().fg(colour), one_line(text))
}

fn spinner(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    ProgressBar::hidden().with_style(style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ "))
}
