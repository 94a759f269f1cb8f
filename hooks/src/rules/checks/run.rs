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
        let cwd = working_folder(&call.path(args.value(runner.folder).unwrap_or_default()), root);
        let Some(package) = package_of(&cwd, root) else { return Vec::new() };
        let invocation =
            Invocation { call, runner, words: &words, valued: &valued, args, cwd: &cwd, package };
        match runner.kind {
            Kind::Scripts if call.program == "bun" && invocation.args.operand(0) == "test" => {
                vec![invocation.bun_test()]
            }
            Kind::Scripts => invocation.package_script().into_iter().collect(),
            Kind::Targets => invocation.targets(),
            Kind::Subcommands | Kind::Paths | Kind::Unknown => vec![invocation.program()],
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

/// A call, read with its runner's options.
struct Invocation<'a> {
    call: &'a Call,
    runner: &'static Runner,
    words: &'a [String],
    /// All of the runner's options that take a value.
    valued: &'a str,
    args: Args<'a>,
    cwd: &'a Path,
    package: &'a Path,
}

impl Invocation<'_> {
    fn run(&self, program: &str, task: &str, words: &[String], selected: &[&str]) -> Run {
        Run {
            runner: self.runner,
            program: program.into(),
            task: task.into(),
            words: words.into(),
            package: self.package.into(),
            selection: selection(self.runner, selected, self.cwd, self.package),
            script: None,
        }
    }

    fn filters(&self) -> Vec<&str> {
        self.args.values(self.runner.narrowing)
    }

    /// `bun test` is a test runner of its own, and not the package's script.
    fn bun_test(&self) -> Run {
        let args = Args::parse(self.words, runners::ANY.narrowing);
        let selected = [args.operands_from(1), &args.values(runners::ANY.narrowing)].concat();
        Run { runner: &runners::ANY, ..self.run("bun", "test", self.words, &selected) }
    }

    /// Every package manager runs the same script, so they all go by the name `npm`.
    fn package_script(&self) -> Option<Run> {
        let (name, extra) = scripts::invoked(&self.call.program, self.words, self.valued)?;
        let inner = scripts::runner_of(self.package, name);
        let passed = Args::parse(&extra, &[inner.valued, inner.narrowing, self.runner.valued].join(" "));
        let selected = [self.filters(), passed.values(inner.narrowing), passed.operands].concat();
        Some(self.run("npm", name, &extra, &selected))
    }

    fn targets(&self) -> Vec<Run> {
        let (settings, mut targets): (Vec<&str>, Vec<&str>) =
            self.args.operands.iter().partition(|word| word.contains('='));
        let mut selected = self.filters();
        selected.extend(settings.into_iter().filter(|setting| names_tests(setting)));
        if targets.is_empty() {
            targets.push("");
        }
        let target = |name: &str| self.run(&self.call.program, name.trim_start_matches(':'), &[], &selected);
        targets.into_iter().map(target).collect()
    }

    fn program(&self) -> Run {
        let Self { call, runner, words, .. } = *self;
        let (task, operands) = runner.task_and_operands(&self.args.operands);
        // Given no package, Go takes the one that it is in.
        let operands = if call.program == "go" && operands.is_empty() { &["."] } else { operands };
        let mut selected = [operands, &self.filters()].concat();
        if task == "test" || runner.kind == Kind::Paths && !runner.lints {
            selected.extend(words.iter().map(String::as_str).filter(|word| listed(SUBSETS, word)));
        }
        let is_script = call.spelling.contains('/') || call.program.ends_with(".sh");
        let script = is_script.then(|| call.path(&call.spelling));
        Run { script, ..self.run(&call.program, task, words, &selected) }
    }
}

fn working_folder(named: &Path, root: &Path) -> PathBuf {
    let mut folder = real(named);
    if folder.ends_with("Cargo.toml") {
        folder.pop();
    }
    // Checks are run where they work, so a folder that cannot be worked out is most likely the project.
    if folder.iter().nth(1).is_some_and(is_unknown) { root.into() } else { folder }
}

/// The nearest folder with a manifest, or else the project. `None` outside the project.
fn package_of<'a>(folder: &'a Path, root: &Path) -> Option<&'a Path> {
    let has_manifest = |folder: &Path| MANIFESTS.split(' ').any(|manifest| folder.join(manifest).is_file());
    let mut inside = folder.ancestors().take_while(|folder| folder.starts_with(root));
    inside.find(|folder| *folder == root || has_manifest(folder))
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
