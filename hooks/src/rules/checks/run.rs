//! A command reduced to what it runs and on what, so that two spellings compare equal.

use std::path::{Path, PathBuf};

use super::runners::{self, Kind, Runner};
use super::scripts;
use crate::args::{Args, listed};
use crate::resolve::{is_unknown, real, without_dots};
use crate::shell::Call;

const MANIFESTS: &str = "package.json Cargo.toml pyproject.toml go.mod Makefile pom.xml build.gradle \
                         build.gradle.kts Gemfile composer.json";
/// Options without which the program does another job, such as formatting instead of checking.
const MODES: &str = "--check --check-only --noEmit --dry-run --test --verify-no-changes";
const RUNS_NOTHING: &str = "--help -h --version --list -list --listTests --collect-only --co --no-run --init \
                            --print-config --showConfig --show-config --fixtures --markers --explain --clearCache";
/// Switches that narrow a test run as a name does.
const SUBSETS: &str = "--lib --doc --bins --examples --lf --last-failed --onlyFailures";
const CHECKING_WORDS: [&str; 6] = ["test", "lint", "check", "verify", "types", "spec"];

#[derive(Debug, PartialEq)]
pub(super) enum Overlap {
    None,
    /// The same program, narrowed to some tests or files.
    Part,
    Whole,
}

#[derive(Debug, Clone)]
pub(super) struct Run {
    runner: &'static Runner,
    program: String,
    /// The subcommand, script or target.
    task: String,
    /// The words after a script's name, or all the arguments of any other program.
    words: Vec<String>,
    /// The nearest folder with a manifest.
    pub package: PathBuf,
    /// The files, tests and packages that it is narrowed to. None means all.
    selection: Vec<PathBuf>,
    /// The program's file, when it is named by its path.
    script: Option<PathBuf>,
}

impl Run {
    /// One for each target of a `make`-like command, and none for a command that runs nothing.
    pub fn all_of(call: &Call, root: &Path) -> Vec<Self> {
        let runner = runners::of(&call.program);
        let mut words: Vec<_> = call.args.iter().filter(|word| !word.starts_with('+')).cloned().collect();
        if runner.kind != Kind::Scripts {
            words.retain(|word| word != "--");
        }
        let valued = [runner.valued, runner.narrowing, runner.folder].join(" ");
        let args = Args::parse(&words, &valued);
        let is_idle = args.has(runner.idle) && args.value(runner.idle) != Some("false");
        if is_idle || words.iter().any(|word| listed(RUNS_NOTHING, word)) {
            return Vec::new();
        }
        let mut cwd = real(&call.path(args.value(runner.folder).unwrap_or_default()));
        if cwd.ends_with("Cargo.toml") {
            cwd.pop();
        }
        // Checks are run where they work, so a folder that cannot be worked out is most likely the project.
        if cwd.iter().nth(1).is_some_and(is_unknown) {
            cwd = root.into();
        }
        let has_manifest = |folder: &&Path| {
            *folder == root || MANIFESTS.split(' ').any(|manifest| folder.join(manifest).is_file())
        };
        let Some(package) = cwd.ancestors().take_while(|folder| folder.starts_with(root)).find(has_manifest)
        else {
            return Vec::new();
        };
        let run =
            |runner: &'static Runner, program: &str, task: &str, words: &[String], selected: &[&str]| {
                let selection = selection(runner, selected, &cwd, package);
                Self {
                    runner,
                    program: program.into(),
                    task: task.into(),
                    words: words.into(),
                    package: package.into(),
                    selection,
                    script: None,
                }
            };
        let filters = args.values(runner.narrowing);
        match runner.kind {
            Kind::Scripts if call.program == "bun" && args.operand(0) == "test" => {
                let args = Args::parse(&words, runners::ANY.narrowing);
                let selected = [args.operands_from(1), &args.values(runners::ANY.narrowing)].concat();
                vec![run(&runners::ANY, "bun", "test", &words, &selected)]
            }
            Kind::Scripts => {
                let Some((name, extra)) = scripts::invoked(&call.program, &words, &valued) else {
                    return Vec::new();
                };
                let inner = scripts::runner_of(package, name);
                let passed = Args::parse(&extra, &[inner.valued, inner.narrowing, runner.valued].join(" "));
                let selected = [filters, passed.values(inner.narrowing), passed.operands].concat();
                vec![run(runner, "npm", name, &extra, &selected)]
            }
            Kind::Targets => {
                let (settings, mut targets): (Vec<&str>, Vec<&str>) =
                    args.operands.iter().partition(|word| word.contains('='));
                let selected =
                    [filters, settings.into_iter().filter(|setting| names_tests(setting)).collect()].concat();
                targets.extend(targets.is_empty().then_some(""));
                let target =
                    |name: &&str| run(runner, &call.program, name.trim_start_matches(':'), &[], &selected);
                targets.iter().map(target).collect()
            }
            Kind::Subcommands | Kind::Paths | Kind::Unknown => {
                let (task, operands) = runner.task_and_operands(&args.operands);
                // Given no package, Go takes the one that it is in.
                let operands = if call.program == "go" && operands.is_empty() { &["."] } else { operands };
                let script = (call.spelling.contains('/') || call.program.ends_with(".sh"))
                    .then(|| call.path(&call.spelling));
                let runs_tests = task == "test" || runner.kind == Kind::Paths && !runner.lints;
                let subsets: Vec<_> = words
                    .iter()
                    .map(String::as_str)
                    .filter(|word| runs_tests && listed(SUBSETS, word))
                    .collect();
                vec![Self {
                    script,
                    ..run(runner, &call.program, task, &words, &[operands, &filters, &subsets].concat())
                }]
            }
        }
    }

    /// Whether this is a test or a lint in its own right, and not a step that prepares for one.
    pub fn is_checking(&self) -> bool {
        self.runner.kind == Kind::Paths
            || listed("clippy vet fmt format", &self.task)
            || CHECKING_WORDS.iter().any(|word| self.task.contains(word) || self.program.contains(word))
    }

    pub fn is_known_runner(&self) -> bool {
        self.runner.kind != Kind::Unknown || self.words.iter().any(|word| word == "--test")
    }

    pub fn is_script_file(&self) -> bool {
        self.script.is_some()
    }

    /// The commands behind a package script, a make target or a shell script.
    pub fn body(&self) -> Option<String> {
        match self.program.as_str() {
            "npm" => {
                let extra = shlex::try_join(self.words.iter().map(String::as_str)).ok()?;
                Some(format!("{} {extra}", scripts::package_script(&self.package, &self.task)?))
            }
            "make" | "just" => scripts::recipe(&self.program, &self.package, &self.task),
            _ if self.words.is_empty() => scripts::shell_script(self.script.as_ref()?, &self.package),
            _ => None,
        }
    }

    pub fn overlap(&self, check: &Self) -> Overlap {
        if (&self.program, &self.task, &self.package) != (&check.program, &check.task, &check.package) {
            return Overlap::None;
        }
        let is_unknown = self.runner.kind == Kind::Unknown;
        let mut needed =
            check.words.iter().filter(|word| listed(MODES, word) || is_unknown && word.starts_with('-'));
        if needed.any(|word| !self.words.contains(word)) {
            return Overlap::None;
        }
        let has_all = check.selection.iter().all(|path| self.selection.contains(path));
        let covers = !check.selection.is_empty()
            && check.selection.iter().all(|path| self.selection.iter().any(|own| path.starts_with(own)));
        // A program that Foreman does not know is the check only when given the check's arguments.
        if is_unknown && !check.words.iter().any(|word| word == "--test") {
            return match has_all {
                true if self.selection.len() == check.selection.len() => Overlap::Whole,
                true if !check.selection.is_empty() || self.is_checking() => Overlap::Part,
                _ => Overlap::None,
            };
        }
        let adds_filter = has_all && self.selection.len() > check.selection.len();
        if self.selection.is_empty() || covers && !adds_filter { Overlap::Whole } else { Overlap::Part }
    }
}

/// Drops what does not narrow a run: numbers, switches, the whole package, and its whole test folder.
fn selection(runner: &Runner, words: &[&str], cwd: &Path, package: &Path) -> Vec<PathBuf> {
    let named = words
        .iter()
        .filter(|word| !word.is_empty() && word.parse::<f64>().is_err() && !listed("true false .*", word));
    let paths = named.map(|word| without_dots(&cwd.join(word.trim_end_matches("..."))));
    let is_everything = |path: &PathBuf| {
        let is_test_folder =
            || ["test", "tests", "spec", "__tests__"].iter().any(|name| *path == package.join(name));
        path == package || !runner.lints && is_test_folder()
    };
    paths.filter(|path| !is_everything(path)).collect()
}

/// A variable such as `TEST=parser` or `ARGS="-k slug"`, as against `CI=1`.
fn names_tests(setting: &str) -> bool {
    let name = setting.split('=').next().unwrap_or_default().to_uppercase();
    listed("T K RUN ONLY", &name)
        || ["TEST", "FILE", "FILTER", "ARGS", "PKG", "SPEC"].iter().any(|word| name.contains(word))
}
