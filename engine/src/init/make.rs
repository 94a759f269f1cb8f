//! A Makefile's checking targets.

use super::survey::Survey;

const RUNNERS: [&str; 7] =
    ["cargo test", "go test", "pytest", "unittest", "npm test", "yarn test", "cargo clippy"];

pub fn look(survey: &mut Survey) {
    let Some(file) = ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|file| survey.has(file)) else {
        return;
    };
    survey.kinds.push("Make");
    let text = survey.text(file);
    let rule_of = |target| rule(&text, target).map(|rule| (target, rule));
    for (target, rule) in rule_of("lint").into_iter().chain(rule_of("test").or_else(|| rule_of("check"))) {
        let is_checked = |runner| survey.checks.iter().any(|check| check.to_string().contains(runner));
        let repeats = |line: &&str| RUNNERS.iter().any(|runner| line.contains(runner) && is_checked(runner));
        let only_repeats = !rule.is_empty() && rule.iter().all(repeats);
        if !only_repeats && !rule.iter().any(|line| line.contains("--watch") || line.contains("--fix")) {
            survey.check(format!("make {target}"));
        }
    }
}

/// The lines of the target's recipe, if there is a rule for it.
fn rule<'a>(makefile: &'a str, target: &str) -> Option<Vec<&'a str>> {
    let mut lines = makefile.lines();
    lines.find(|line| {
        let Some((targets, rest)) = line.split_once(':') else { return false };
        let is_rule = !targets.contains(['\t', '#', '=']) && !rest.trim_start_matches(':').starts_with('=');
        is_rule && targets.split_whitespace().any(|name| name == target)
    })?;
    Some(lines.take_while(|line| line.starts_with('\t')).collect())
}
