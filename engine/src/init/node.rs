//! npm, pnpm and yarn projects.

use serde_json::{Value, json};

use super::survey::{InstallStep, Survey};

const LOCK_FILES: [(&str, &str); 4] = [
    ("pnpm", "pnpm-lock.yaml"),
    ("yarn", "yarn.lock"),
    ("npm", "package-lock.json"),
    ("npm", "npm-shrinkwrap.json"),
];

/// The usual names of each kind of check. The first that is usable is taken.
const SCRIPTS: [&[&str]; 4] = [
    &["lint", "lint:check"],
    &["typecheck", "type-check", "check-types", "typescript", "test:types", "test:typescript"],
    &["build"],
    &["test", "test:ci", "test:run", "test:unit"],
];

pub fn look(survey: &mut Survey) {
    if !survey.has("package.json") {
        return;
    }
    let Ok(package) = serde_json::from_str::<Value>(&survey.text("package.json")) else {
        return survey.notes.push("package.json is not valid JSON, so it gave no checks.".into());
    };
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let named = LOCK_FILES.iter().find(|(manager, _)| declared.starts_with(manager));
    let found = named.or_else(|| LOCK_FILES.iter().find(|(_, file)| survey.has(file)));
    let manager = found.map_or("npm", |(manager, _)| manager);
    survey.kinds.push(manager);
    install(survey, &package, manager);

    let scripts = &package["scripts"];
    let usable = |name: &&'static str| {
        scripts[name].as_str().filter(|body| is_a_check(body, scripts, 0)).map(|body| (*name, body))
    };
    let chosen: Vec<_> = SCRIPTS.iter().filter_map(|names| names.iter().find_map(usable)).collect();
    for &(name, body) in &chosen {
        // `test` often runs `lint` first, and fails when that does.
        let is_run_by =
            |test: &str| !test.contains([';', '|']) && called_by(test).any(|called| called == name);
        if chosen
            .last()
            .is_some_and(|(last, body)| *last != name && last.starts_with("test") && is_run_by(body))
        {
            continue;
        }
        // These runners watch unless they are told that nobody is there.
        let watches = ["vitest", "react-scripts test", "craco test"].iter().any(|tool| body.contains(tool));
        let (ci, verb) = (if watches { "CI=true " } else { "" }, if name == "test" { "" } else { "run " });
        let run = format!("{ci}{manager} {verb}{name}");
        if survey.pack.is_some() {
            // Salesforce's template has these scripts, and they fail where there is no component.
            survey.checks.push(json!({"run": run, "when": "**/lwc/**"}));
        } else {
            survey.check(run);
        }
    }
}

fn install(survey: &mut Survey, package: &Value, manager: &str) {
    let lists = |key: &&str| package[key].as_object().is_some_and(|entries| !entries.is_empty());
    let has_dependencies = ["dependencies", "devDependencies"].iter().any(lists);
    let lock = LOCK_FILES.iter().find(|(owner, file)| *owner == manager && survey.keeps(file));
    let is_berry = manager == "yarn" && survey.text("yarn.lock").contains("__metadata:");
    let arguments = match (manager, lock) {
        ("npm", Some(_)) => "ci",
        ("npm", None) => "install --no-package-lock",
        (_, None) => "install",
        _ if is_berry => "install --immutable",
        _ => "install --frozen-lockfile",
    };
    let is_plug_and_play = is_berry && !survey.text(".yarnrc.yml").contains("node-modules");
    let creates = if is_plug_and_play { ".pnp.cjs" } else { "node_modules" };
    let lock = lock.or_else(|| LOCK_FILES.iter().find(|(owner, _)| *owner == manager));
    // Written even with nothing to install, since a story may add the first dependency.
    survey.installs.push(InstallStep {
        run: format!("{manager} {arguments}"),
        when: ["package.json"].into_iter().chain(lock.map(|(_, file)| *file)).map(String::from).collect(),
        creates: has_dependencies.then_some(creates),
    });
}

/// The words of a script that may name other scripts.
fn called_by(body: &str) -> impl Iterator<Item = &str> {
    let words = || body.split_whitespace().filter(|word| !["--silent", "-s"].contains(word));
    words()
        .zip(words().skip(1))
        .filter(|(verb, _)| ["run", "yarn", "pnpm"].contains(verb))
        .map(|(_, name)| name)
}

/// Whether a script ends by itself, leaves the sources alone and can pass, as must those it calls.
fn is_a_check(body: &str, scripts: &Value, depth: u8) -> bool {
    let words: Vec<_> = body.split_whitespace().collect();
    let has = |word| words.contains(&word);
    let never_ends = |word: &&str| {
        (word.starts_with("--watch") && !word.ends_with("=false")) || ["watch", "nodemon"].contains(word)
    };
    let watches = words.iter().any(never_ends)
        || (has("-w") && (has("tsc") || has("mocha")))
        || (body.contains("ng test") && !has("--watch=false") && !has("--no-watch"));
    let is_placeholder = body
        .split(['&', ';'])
        .map(str::trim)
        .all(|command| ["", "echo", "exit", "true"].contains(&command.split(' ').next().unwrap_or_default()));
    let mut called = called_by(body).filter_map(|name| scripts[name].as_str());
    !(watches || is_placeholder || has("--fix") || has("--write"))
        && (depth == 3 || called.all(|body| is_a_check(body, scripts, depth + 1)))
}
