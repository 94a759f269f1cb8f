//! The rules and variables of a Makefile, or of a justfile, which is written alike.

/// In the order that `make` looks for them.
pub const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

const INDENT: [char; 2] = ['\t', ' '];

#[derive(Debug, PartialEq)]
pub struct Rule {
    pub prerequisites: Vec<String>,
    /// Without make's `@`, `-` and `+` prefixes.
    pub recipe: Vec<String>,
}

pub struct Makefile {
    /// With continued lines joined.
    text: String,
}

impl Makefile {
    pub fn new(text: &str) -> Self {
        Self { text: text.replace("\\\n", " ") }
    }

    pub fn rule(&self, target: &str) -> Option<Rule> {
        let mut lines = self.text.lines();
        let prerequisites = lines.find_map(|line| {
            let (head, rest) =
                line.split('#').next()?.split_once(':').filter(|_| !line.starts_with(INDENT))?;
            let rest = rest.trim_start_matches(':');
            // A justfile's parameters may have defaults, so only a lone name before `=` is a variable.
            let before_value =
                head.split_once('=').map(|(before, _)| before.trim_end_matches(['?', '+', '!']));
            let is_variable = rest.starts_with('=')
                || before_value.is_some_and(|name| name.split_whitespace().count() == 1);
            (!is_variable && head.split_whitespace().any(|name| name == target)).then_some(rest)
        })?;
        let recipe = lines.map_while(|line| line.strip_prefix(INDENT));
        Some(Rule {
            prerequisites: prerequisites.split_whitespace().map(String::from).collect(),
            recipe: recipe.map(|line| line.trim_start().trim_start_matches(['@', '-', '+']).into()).collect(),
        })
    }

    /// Fills in each `$(NAME)` that the makefile sets to plain text, and leaves out the others.
    pub(crate) fn with_variables(&self, recipe: &str) -> String {
        let value = |name: &str| {
            let set = self.text.lines().find_map(|line| {
                line.strip_prefix(name)?.trim_start_matches([' ', '\t', ':', '?']).strip_prefix('=')
            });
            set.filter(|value| !value.contains(['$', '#']))
                .map(str::trim)
                .or((name == "MAKE").then_some("make"))
        };
        let mut parts = recipe.split("$(");
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |text, part| {
            let (name, after) = part.split_once(')').unwrap_or_default();
            text + value(name).unwrap_or_default() + after
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_told_from_what_only_looks_like_one() {
        let decoys =
            "# test: old\ntest := a\ntest ::= a\ntest = a:b\nALL ?= test b:c\n.PHONY: test\n\ttest: x\n";
        assert_eq!(Makefile::new(decoys).rule("test"), None);
        for head in ["test:", "all test::", "test filter='':"] {
            let found =
                Makefile::new(&format!("{decoys}{head} lint \\\n  types # why\n\t@run\\\n--all\nnext:\n"))
                    .rule("test");
            let expected =
                Rule { prerequisites: vec!["lint".into(), "types".into()], recipe: vec!["run --all".into()] };
            assert_eq!(found, Some(expected), "{head}");
        }
    }
}
