//! The config that each tool reads, and which part of it decides what a check checks.

use serde_json::Value;

use super::pattern::{Pattern, pattern};
use super::source::tokens;

pub enum Part {
    Whole,
    /// JSON pointers into a JSON or TOML file.
    Keys(&'static [&'static str]),
    Matches(&'static Pattern),
    /// Cargo targets whose tests ran, and now have `test = false`.
    UntestedTargets,
}

pub struct Tool {
    pub programs: &'static [&'static str],
    /// The ends of paths. A last `*` stands for the rest of the name.
    pub files: &'static [(&'static str, Part)],
}

use Part::{Keys, Matches, UntestedTargets, Whole};

macro_rules! ini_section {
    ($name:literal) => {{
        static SECTION: Pattern = pattern(concat!(r"^\[", $name, r"\].*(?:\n(?:[^\[\n].*)?)*"));
        Matches(&SECTION)
    }};
}

static COLLECTION_HOOKS: Pattern = pattern(concat!(
    r"^(?:def pytest_(?:collect\w*|ignore_collect|pycollect_\w+|runtest\w+|pyfunc_call|sessionfinish)|[ \t]*collect_ignore)",
    r".*(?:\n(?:[ \t\r)\]].*)?)*"
));
static MAVEN_TESTING: Pattern = pattern(
    r"<(?:skipTests|skipITs|skip|maven\.test\.\w+|testFailureIgnore|excludedGroups|groups)>[^<]*|<(?:ex|in)clude>[^<]*(?:Test|IT|\.java)[^<]*",
);
static GRADLE_TESTING: Pattern = pattern(
    r"\b(?:ignoreFailures|(?:ex|in)clude(?:TestsMatching|Tags)|onlyIf|enabled\s*=\s*false).*|\bexclude\W+\*.*",
);

#[rustfmt::skip]
pub static TOOLS: &[Tool] = &[
    Tool { programs: &["jest", "react-scripts"], files: &[("jest.config.*", Whole), ("package.json", Keys(&["/jest"]))] },
    Tool { programs: &["vitest"], files: &[("vitest.config.*", Whole), ("vitest.workspace.*", Whole), ("vite.config.*", Whole)] },
    Tool { programs: &["mocha"], files: &[(".mocharc*", Whole), ("mocha.opts", Whole), ("package.json", Keys(&["/mocha"]))] },
    Tool { programs: &["ava"], files: &[("ava.config.*", Whole), ("package.json", Keys(&["/ava"]))] },
    Tool { programs: &["tap"], files: &[(".taprc", Whole), ("package.json", Keys(&["/tap"]))] },
    Tool { programs: &["playwright"], files: &[("playwright.config.*", Whole)] },
    Tool { programs: &["nyc", "c8"], files: &[(".nycrc*", Whole), (".c8rc*", Whole), ("package.json", Keys(&["/nyc", "/c8"]))] },
    Tool { programs: &["eslint"], files: &[
        ("eslint.config.*", Whole), (".eslintrc*", Whole), (".eslintignore", Whole),
        ("package.json", Keys(&["/eslintConfig", "/eslintIgnore"])),
    ] },
    Tool { programs: &["prettier"], files: &[(".prettierrc*", Whole), ("prettier.config.*", Whole), (".prettierignore", Whole)] },
    Tool { programs: &["biome"], files: &[("biome.json*", Whole)] },
    Tool { programs: &["tsc", "vue-tsc"], files: &[("tsconfig.*", Whole)] },
    Tool { programs: &["pytest", "py.test", "tox", "nox"], files: &[
        ("pytest.ini", Whole), (".pytest.ini", Whole), ("pytest.toml", Whole),
        ("pyproject.toml", Keys(&["/tool/pytest"])), ("setup.cfg", ini_section!("tool:pytest")),
        ("tox.ini", ini_section!("pytest")), ("conftest.py", Matches(&COLLECTION_HOOKS)),
    ] },
    Tool { programs: &["tox"], files: &[("tox.ini", Whole), ("pyproject.toml", Keys(&["/tool/tox"]))] },
    Tool { programs: &["nox"], files: &[("noxfile.py", Whole)] },
    Tool { programs: &["ruff"], files: &[("ruff.toml", Whole), (".ruff.toml", Whole), ("pyproject.toml", Keys(&["/tool/ruff"]))] },
    Tool { programs: &["mypy"], files: &[
        ("mypy.ini", Whole), ("pyproject.toml", Keys(&["/tool/mypy"])), ("setup.cfg", ini_section!("mypy.*")),
    ] },
    Tool { programs: &["flake8"], files: &[(".flake8", Whole), ("setup.cfg", ini_section!("flake8")), ("tox.ini", ini_section!("flake8"))] },
    Tool { programs: &["cargo"], files: &[
        ("Cargo.toml", Keys(&["/lints", "/workspace/lints", "/package/autotests", "/lib/test", "/lib/doctest"])),
        ("Cargo.toml", UntestedTargets), (".cargo/config*", Whole),
    ] },
    Tool { programs: &["clippy"], files: &[("clippy.toml", Whole), (".clippy.toml", Whole)] },
    Tool { programs: &["fmt", "rustfmt"], files: &[("rustfmt.toml", Whole), (".rustfmt.toml", Whole)] },
    Tool { programs: &["nextest"], files: &[(".config/nextest.toml", Whole)] },
    Tool { programs: &["golangci-lint"], files: &[(".golangci.*", Whole)] },
    Tool { programs: &["mvn", "mvnw"], files: &[("pom.xml", Matches(&MAVEN_TESTING)), (".mvn/maven.config", Whole)] },
    Tool { programs: &["gradle", "gradlew"], files: &[("build.gradle*", Matches(&GRADLE_TESTING))] },
    Tool { programs: &["just"], files: &[("justfile", Whole), ("Justfile", Whole)] },
];

pub fn path_ends_with(path: &str, end: &str) -> bool {
    path.rsplit('/').zip(end.rsplit('/')).all(|(part, wanted)| name_matches(part, wanted))
        && (path.contains('/') || !end.contains('/'))
}

pub fn name_matches(name: &str, wanted: &str) -> bool {
    wanted.strip_suffix('*').map_or(name == wanted, |start| name.starts_with(start.trim_end_matches('*')))
}

impl Part {
    /// Comments and layout make no difference.
    pub fn differs(&self, old: &str, new: &str) -> bool {
        match self {
            Whole => plain(old) != plain(new),
            Matches(pattern) => {
                let [old, new] = [old, new].map(|text| {
                    let found = pattern.ranges(text.as_bytes()).filter_map(|range| text.get(range));
                    found.map(plain).collect::<Vec<_>>()
                });
                old != new
            }
            Keys(keys) => {
                let (old, new) = (parse(old), parse(new));
                keys.iter().any(|key| old.pointer(key) != new.pointer(key))
            }
            UntestedTargets => {
                ["bin", "test"].iter().any(|kind| stops_testing(&parse(old), &parse(new), kind))
            }
        }
    }
}

fn stops_testing(old: &Value, new: &Value, kind: &str) -> bool {
    let [before, after] = [old, new].map(|manifest| manifest[kind].as_array().map_or(&[][..], Vec::as_slice));
    after.iter().filter(|target| target["test"] == false).any(|target| {
        match before.iter().find(|earlier| earlier["name"] == target["name"]) {
            Some(earlier) => earlier["test"] != false,
            // Cargo finds these by itself, so they may have been there unlisted.
            None => kind == "test" || target["name"] == old["package"]["name"],
        }
    })
}

/// JSON or TOML; null if it is neither.
pub fn parse(text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).ok().or_else(|| toml::from_str(text).ok()).unwrap_or_default()
}

fn plain(text: &str) -> String {
    let is_comment =
        |line: &str| (line.starts_with('#') && !line.starts_with("#!")) || line.starts_with("//");
    let lines = text.lines().filter(|line| !is_comment(line.trim_start()));
    let words: Vec<_> = lines.flat_map(|line| tokens(line.as_bytes())).map(String::from_utf8_lossy).collect();
    words.join(" ")
}
