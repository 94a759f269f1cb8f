//! The part of a Makefile that some targets use.

use std::collections::{BTreeMap, HashMap};

/// The rules and variables that `goals` reach, or that the default goal does, by name.
pub fn reached<'a>(makefile: &'a str, goals: &[&'a str]) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut definitions = HashMap::<_, Vec<_>>::new();
    let (mut names, mut default_goal, mut continued) = (Vec::new(), None, false);
    for line in makefile.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
    {
        let mut content = line;
        if !continued && !line.starts_with('\t') {
            let Some(at) = line.find([':', '=']) else { continue };
            let (head, rest) = line.split_at(at);
            names = head.trim_end_matches(['?', '+', '!']).split_whitespace().collect();
            if !rest.trim_start_matches(':').starts_with('=') {
                default_goal = default_goal.or(names.iter().copied().find(|name| !name.starts_with('.')));
            }
            content = rest.trim_start_matches([':', '=']).split('#').next().unwrap_or_default();
        }
        continued = line.ends_with('\\');
        names.iter().for_each(|&name| definitions.entry(name).or_default().push(content));
    }

    let mut pending: Vec<_> = goals.iter().copied().filter(|goal| definitions.contains_key(goal)).collect();
    pending.extend(default_goal.filter(|_| pending.is_empty()));
    // These change how every recipe runs.
    pending.extend(["SHELL", ".SHELLFLAGS", "MAKEFLAGS", ".IGNORE", ".DEFAULT_GOAL"]);
    let mut reached = BTreeMap::new();
    while let Some(name) = pending.pop() {
        let Some(lines) = definitions.remove(name) else { continue };
        for line in &lines {
            pending.extend(
                line.split('$').skip(1).filter_map(|used| used.get(1..)?.split([')', '}', ':']).next()),
            );
            if !line.starts_with('\t') || line.to_lowercase().contains("make") {
                pending.extend(line.split_whitespace());
            }
        }
        reached.insert(name, lines.iter().map(|line| line.trim().trim_start_matches('@')).collect());
    }
    reached
}
