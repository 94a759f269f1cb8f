//! What a project's own files say about how it is installed and checked.

use std::path::{Path, PathBuf};

use foreman_config::Pack;
use foreman_config::text::read_text;
use serde_json::{Value, json};

use super::{make, node, python};

#[derive(Default)]
pub struct Survey {
    pub root: PathBuf,
    /// The files at the top that git ignores, and that a worktree so lacks.
    ignored: Vec<PathBuf>,
    pub kinds: Vec<&'static str>,
    pub pack: Option<Pack>,
    /// As they are written in the config.
    pub checks: Vec<Value>,
    pub installs: Vec<InstallStep>,
    /// Where dependencies' sources are kept, if that is outside the project.
    pub library_folders: Vec<&'static str>,
    pub notes: Vec<String>,
}

pub struct InstallStep {
    pub run: String,
    pub when: Vec<String>,
    pub creates: Option<&'static str>,
}

impl Survey {
    pub fn of(root: &Path, ignored: Vec<PathBuf>) -> Self {
        let mut survey = Self { root: root.into(), ignored, ..Self::default() };
        // Make is last, since its targets often wrap what the others have found.
        for look in [salesforce, cargo, node::look, python::look, go, make::look] {
            look(&mut survey);
        }
        survey
    }

    pub fn has(&self, file: &str) -> bool {
        self.root.join(file).exists()
    }

    /// Whether a worktree will have it too. A library often ignores its lock file.
    pub fn keeps(&self, file: &str) -> bool {
        self.has(file) && !self.ignored.iter().any(|ignored| ignored == Path::new(file))
    }

    pub fn has_any(&self, files: &[&str]) -> bool {
        files.iter().any(|file| self.has(file))
    }

    /// Empty for a file that is missing or unreadable.
    pub fn text(&self, file: impl AsRef<Path>) -> String {
        read_text(&self.root.join(file)).unwrap_or_default()
    }

    pub fn check(&mut self, run: impl Into<String>) {
        self.checks.push(json!({"run": run.into()}));
    }
}

fn salesforce(survey: &mut Survey) {
    if survey.has("sfdx-project.json") {
        survey.kinds.push("Salesforce");
        survey.pack = Some(Pack::Salesforce);
        survey.notes.push("Agents can change no org until you list it in \"salesforce.orgs\".".into());
    }
}

fn cargo(survey: &mut Survey) {
    if !survey.has("Cargo.toml") {
        return;
    }
    survey.kinds.push("Cargo");
    survey.library_folders.push("~/.cargo/registry");
    // A linter that the project never took up would fail on the base.
    if survey.has_any(&["rustfmt.toml", ".rustfmt.toml"]) {
        survey.check("cargo fmt --all --check");
    }
    if survey.has_any(&["clippy.toml", ".clippy.toml"]) || survey.text("Cargo.toml").contains("lints.clippy")
    {
        survey.check("cargo clippy --workspace --all-targets -- -D warnings");
    }
    survey.check("cargo test --workspace");
}

fn go(survey: &mut Survey) {
    if survey.has("go.mod") {
        survey.kinds.push("Go");
        survey.library_folders.push("~/go/pkg/mod");
        survey.check("go vet ./...");
        survey.check("go test ./...");
    }
}
