//! A Makefile's checking targets.

use foreman_hooks::makefile::{self, Makefile};

use super::survey::Survey;

const RUNNERS: [&str; 7] =
    ["cargo test", "go test", "pytest", "unittest", "npm test", "yarn test", "cargo clippy"];

pub fn look(survey: &mut Survey) {
    let Some(file) = makefile::NAMES.into_iter().find(|file| survey.has(file)) else {
        return;
    };
    survey.kinds.push("Make");
    let makefile = Makefile::new(&survey.text(file));
    let rule_of = |target| makefile.rule(target).map(|rule| (target, rule.recipe));
    for (target, rule) in rule_of("lint").into_iter().chain(rule_of("test").or_else(|| rule_of("check"))) {
        let is_checked = |runner| survey.checks.iter().any(|check| check.to_string().contains(runner));
        let repeats =
            |line: &String| RUNNERS.iter().any(|runner| line.contains(runner) && is_checked(runner));
        let only_repeats = !rule.is_empty() && rule.iter().all(repeats);
        if !only_repeats && !rule.iter().any(|line| line.contains("--watch") || line.contains("--fix")) {
            survey.check(format!("make {target}"));
        }
    }
}
