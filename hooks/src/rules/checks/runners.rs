//! How the usual test, lint and build programs take their arguments.

use crate::args::listed;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Runs a script of `package.json`.
    Scripts,
    /// Runs each operand as a target, as `make` does.
    Targets,
    /// The first operand says what to do.
    Subcommands,
    /// The operands are tests or files.
    Paths,
    Unknown,
}

#[derive(Debug)]
pub(super) struct Runner {
    programs: &'static str,
    pub kind: Kind,
    /// Options whose value picks tests or packages.
    pub narrowing: &'static str,
    /// Options whose value is the folder to run in.
    pub folder: &'static str,
    /// The other options that take a value.
    pub valued: &'static str,
    /// Options with which nothing runs.
    pub idle: &'static str,
    /// Subcommands that mean the same as none.
    default_verbs: &'static str,
    /// It checks source files, so the test folder is only a part of its work.
    pub lints: bool,
}

const fn runner(programs: &'static str, kind: Kind, narrowing: &'static str, valued: &'static str) -> Runner {
    Runner { programs, kind, narrowing, valued, folder: "", idle: "", default_verbs: "", lints: false }
}

const JS_NARROWING: &str = "-t -g -f -k -m --testNamePattern --testPathPattern --testPathPatterns --grep --fgrep \
                            --match --test-name-pattern --filter --spec";
const JS_VALUED: &str = "-c -r -R -j --config --root --reporter --reporters --outputFile --maxWorkers --workers \
    --pool --environment --env --mode --timeout --testTimeout --retry --retries --require --import --project \
    --exclude --shard --test-reporter --test-reporter-destination --coverage.reporter --coverageReporters \
    --coverage.provider --coverageDirectory --testEnvironment";

/// For a program that is not in the table.
pub(super) static ANY: Runner = runner("", Kind::Unknown, JS_NARROWING, JS_VALUED);

static RUNNERS: &[Runner] = &[
    Runner { folder: "--prefix -C", ..runner("npm", Kind::Scripts, "-w --workspace", "--loglevel") },
    Runner {
        folder: "--prefix -C --dir --cwd",
        ..runner("pnpm yarn bun", Kind::Scripts, "-F --filter", "--loglevel --reporter")
    },
    Runner {
        default_verbs: "run watch dev",
        idle: "-v",
        ..runner("vitest jest mocha ava tap jasmine", Kind::Paths, JS_NARROWING, JS_VALUED)
    },
    runner("playwright cypress deno ng next turbo", Kind::Subcommands, JS_NARROWING, JS_VALUED),
    Runner {
        idle: "-v --stdin",
        lints: true,
        ..runner(
            "eslint prettier stylelint oxlint standard tsc vue-tsc",
            Kind::Paths,
            "",
            "-c -f -o -p --config --format --ext --max-warnings --ignore-path --ignore-pattern --rule --output-file \
             --cache-location --project --pretty --log-level",
        )
    },
    Runner {
        default_verbs: "discover",
        ..runner(
            "pytest unittest",
            Kind::Paths,
            "-k -m",
            "-c -n -o -p -r -W --tb --cov --cov-report --maxfail --durations --junitxml --rootdir --ignore \
             --deselect --timeout --color --log-level --dist --basetemp --junit-xml --log-cli-level --capture \
             --import-mode --cov-config --ignore-glob --numprocesses --override-ini --html",
        )
    },
    Runner {
        lints: true,
        ..runner(
            "mypy pyright flake8 pylint black isort shellcheck rubocop",
            Kind::Paths,
            "-p -m",
            "--config --config-file --select --ignore --exclude --python-version --line-length --format",
        )
    },
    Runner {
        lints: true,
        ..runner(
            "ruff biome golangci-lint",
            Kind::Subcommands,
            "",
            "-c --config --select --ignore --output-format --timeout",
        )
    },
    Runner {
        folder: "--manifest-path",
        ..runner(
            "cargo",
            Kind::Subcommands,
            "-p -E --package --test --bin --example --bench --filter-expr",
            "-j -F -D -W -A -Z --jobs --features --target --target-dir --profile --color --exclude \
         --message-format --test-threads --skip --format --deny --warn --allow",
        )
    },
    Runner {
        folder: "-C",
        ..runner(
            "go",
            Kind::Subcommands,
            "-run -bench -fuzz",
            "-count -timeout -tags -p -parallel -coverprofile -covermode -coverpkg -o -skip -shuffle -cpu -mod -vet \
             -ldflags -gcflags",
        )
    },
    runner(
        "dotnet swift mix flutter dart rails",
        Kind::Subcommands,
        "--filter --only --name",
        "-c -v --configuration --verbosity --logger",
    ),
    runner(
        "rspec phpunit pest ctest bats",
        Kind::Paths,
        "-e -R --example --filter --tag",
        "-f -c -j --format --configuration --test-dir",
    ),
    Runner {
        folder: "-C --directory",
        idle: "-n -q --dry-run --just-print",
        ..runner("make just task rake", Kind::Targets, "", "-f --file")
    },
    Runner {
        folder: "-p --project-dir",
        idle: "-m --dry-run",
        ..runner("gradle", Kind::Targets, "--tests", "-x -P -D --exclude-task --console --warning-mode")
    },
    Runner {
        idle: "-DskipTests -Dmaven.test.skip",
        ..runner("mvn", Kind::Targets, "-Dtest -Dit.test -pl --projects", "-P -T -f -s")
    },
];

pub(super) fn of(program: &str) -> &'static Runner {
    RUNNERS.iter().find(|runner| listed(runner.programs, program)).unwrap_or(&ANY)
}

impl Runner {
    pub fn task_and_operands<'a, 'b>(&self, operands: &'b [&'a str]) -> (&'a str, &'b [&'a str]) {
        match (self.kind, operands) {
            (Kind::Subcommands, ["nextest", "run", rest @ ..] | ["t", rest @ ..]) => ("test", rest),
            (Kind::Subcommands, [verb, rest @ ..]) => (verb, rest),
            (Kind::Paths, [verb @ ("list" | "init"), rest @ ..]) => (verb, rest),
            (_, [verb, rest @ ..]) if listed(self.default_verbs, verb) => ("", rest),
            _ => ("", operands),
        }
    }
}
