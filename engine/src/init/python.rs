//! Python projects, installed by pip, uv or poetry into a venv in the worktree.

use serde_json::Value;

use super::survey::{InstallStep, Survey};

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const REQUIREMENTS: [&str; 7] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
    "test-requirements.txt",
    "requirements/dev.txt",
];
/// The usual names of the extras and groups that hold test tools.
const TEST_GROUPS: [&str; 5] = ["dev", "test", "tests", "testing", "lint"];
const NEW_VENV: &str = "python3 -m venv .venv";
const PIP: &str = ".venv/bin/python -m pip install";

pub fn look(survey: &mut Survey) {
    let files: Vec<_> = MANIFESTS.into_iter().chain(REQUIREMENTS).filter(|file| survey.has(file)).collect();
    if files.is_empty() {
        return;
    }
    let project: Value = toml::from_str(&survey.text("pyproject.toml")).unwrap_or_default();
    let declared: String = files.iter().map(|file| survey.text(file)).collect();
    let tests = test_command(survey, &declared);
    let needs_pytest = tests.as_deref() == Some("pytest");
    let extras = test_groups(&project["project"]["optional-dependencies"]);
    let mut groups = test_groups(&project["dependency-groups"]);

    let (kind, lock, run, python) = if survey.has("uv.lock") || project["tool"]["uv"].is_object() {
        let locked = if survey.keeps("uv.lock") { " --locked" } else { "" };
        let run = format!("uv sync{locked}{}{}", flags("--extra", &extras), flags("--group", &groups));
        ("Python (uv)", Some("uv.lock"), run, "uv run python")
    } else if survey.has("poetry.lock") || project["tool"]["poetry"].is_object() {
        groups.extend(test_groups(&project["tool"]["poetry"]["group"]));
        let chosen = flags("--extras", &extras) + &flags("--with", &groups);
        // Poetry takes a .venv that is there over one in its own cache.
        (
            "Python (poetry)",
            Some("poetry.lock"),
            format!("{NEW_VENV} && poetry install{chosen}"),
            "poetry run python",
        )
    } else {
        ("Python (pip)", None, pip_install(survey, &project, &extras, &groups, needs_pytest), "python3")
    };
    let lacks_pytest = needs_pytest && lock.is_some_and(|lock| !survey.text(lock).contains("\"pytest\""));
    if lacks_pytest {
        survey
            .notes
            .push("The tests need pytest, which is not in the lock file. Add it to the project.".into());
    }
    survey.kinds.push(kind);
    let when = files.into_iter().chain(lock).map(String::from).collect();
    survey.installs.push(InstallStep { run, when, creates: Some(".venv") });

    let linters = [
        ("ruff", ["ruff.toml", ".ruff.toml"], "ruff check ."),
        ("mypy", ["mypy.ini", ".mypy.ini"], "mypy ."),
    ];
    for (tool, configs, command) in linters {
        let is_set_up = project["tool"][tool].is_object() || survey.has_any(&configs);
        let is_installed = declared.lines().any(|line| !line.starts_with('[') && names(line, tool));
        if is_set_up && is_installed {
            survey.check(format!("{python} -m {command}"));
        }
    }
    if let Some(tests) = tests {
        survey.check(format!("{python} -m {tests}"));
    }
}

fn names(line: &str, package: &str) -> bool {
    let code = line.split('#').next().unwrap_or_default();
    code.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).any(|word| word == package)
}

fn test_groups(table: &Value) -> Vec<&'static str> {
    TEST_GROUPS.into_iter().filter(|name| !table[name].is_null()).collect()
}

fn flags(flag: &str, values: &[&str]) -> String {
    values.iter().map(|value| format!(" {flag} {value}")).collect()
}

fn pip_install(survey: &Survey, project: &Value, extras: &[&str], groups: &[&str], pytest: bool) -> String {
    let setup = survey.text("setup.py") + &survey.text("setup.cfg");
    let in_setup =
        |name: &&str| setup.contains("extras_require") && setup.lines().any(|line| names(line, name));
    let extras: Vec<_> =
        TEST_GROUPS.into_iter().filter(|name| extras.contains(name) || in_setup(name)).collect();
    let mut wanted = String::new();
    // Loose modules with no build system are an app, which setuptools refuses to package.
    let files = std::fs::read_dir(&survey.root).into_iter().flatten().flatten();
    let modules =
        files.filter(|file| file.path().extension().is_some_and(|extension| extension == "py")).count();
    if modules > 1 && !survey.has_any(&["setup.py", "src"]) && !project["build-system"].is_object() {
        let optional = extras.iter().map(|extra| &project["project"]["optional-dependencies"][extra]);
        let needed =
            optional.chain([&project["project"]["dependencies"]]).filter_map(Value::as_array).flatten();
        wanted =
            needed.filter_map(Value::as_str).map(|name| format!(" '{}'", name.replace('\'', "\""))).collect();
    } else if survey.has("setup.py")
        || ["project", "build-system"].iter().any(|table| project[table].is_object())
    {
        wanted = if extras.is_empty() { " -e .".into() } else { format!(" -e '.[{}]'", extras.join(",")) };
    }
    let requirements: Vec<_> = REQUIREMENTS.into_iter().filter(|file| survey.has(file)).collect();
    wanted += &(flags("-r", &requirements) + &flags("--group", groups));
    if pytest {
        wanted += " pytest";
    }
    let mut steps = vec![NEW_VENV.to_owned()];
    steps.extend((!groups.is_empty()).then(|| format!("{PIP} 'pip>=25.1'")));
    steps.extend((!wanted.is_empty()).then(|| format!("{PIP}{wanted}")));
    steps.join(" && ")
}

/// What follows `python -m`, if the project has tests or a runner for them.
fn test_command(survey: &Survey, declared: &str) -> Option<String> {
    if declared.contains("pytest") || survey.has_any(&["pytest.ini", "conftest.py", "tests/conftest.py"]) {
        return Some("pytest".into());
    }
    ["tests", "test", "."].into_iter().find_map(|folder| {
        let depth = if folder == "." { 1 } else { 4 };
        let files = walkdir::WalkDir::new(survey.root.join(folder)).max_depth(depth).into_iter().flatten();
        let is_test =
            |name: &str| name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"));
        let tests: Vec<_> = files.filter(|file| is_test(&file.file_name().to_string_lossy())).collect();
        // unittest passes over plain functions, other names and nested folders without a word.
        let suits_unittest = |file: &walkdir::DirEntry| {
            file.depth() == 1
                && file.file_name().to_string_lossy().starts_with("test")
                && survey.text(file.path()).contains("TestCase")
        };
        let top = if survey.has(&format!("{folder}/__init__.py")) { " -t ." } else { "" };
        let unittest = format!("unittest discover -s {folder}{top}");
        (!tests.is_empty()).then(|| if tests.iter().all(suits_unittest) { unittest } else { "pytest".into() })
    })
}
