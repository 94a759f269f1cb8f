//! Findings that cite a learned rule. Most hold the code to the rule; some say that the rule is wrong.

use std::sync::LazyLock;

use regex::Regex;

use crate::agent::answers::Finding;

/// A tag, with or without its brackets, and the rule's own words if they are quoted after it.
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)\bL-([0-9]+)\b\]?(\s*["“][^"”]*["”])?"#));

/// The verdict must follow the rule's name directly, as a rule that is merely broken is quoted too. A bare
/// "the rule" may be one in the code.
static OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) \b((this|learned)\ (rule|trait|skill) | the\ (rule|trait|skill)\ itself) (\W+(itself|now))? \W+
          (is\ (\w+ly\ |now\ |just\ )?(wrong|incorrect|mistaken|outdated|out\ of\ date|obsolete|harmful)
          | contradicts | conflicts\ with | does\ not\ apply\ to\ this\ project | no\ longer\ (applies|holds)) \b",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the tests compile it")
}

pub(super) fn has_tag(text: &str) -> bool {
    text.contains("[L-") || text.contains("[l-")
}

pub(super) fn cites_a_rule(finding: &Finding) -> bool {
    has_tag(&finding.rule) || has_tag(&finding.observed) || objects_to_a_rule(finding)
}

pub(super) fn objects_to_a_rule(finding: &Finding) -> bool {
    let mut tags = [&finding.rule, &finding.observed].into_iter().flat_map(|text| TAG.captures_iter(text));
    tags.any(|tag| calls_wrong(finding, &format!("L-{}", &tag[1])))
}

pub(super) fn calls_wrong(finding: &Finding, id: &str) -> bool {
    let (text, mut is_named) = (format!("{}\n{}", finding.rule, finding.observed), false);
    let text = TAG.replace_all(&text, |tag: &regex::Captures| {
        let is_this = id.strip_prefix("L-") == Some(&tag[1]);
        is_named |= is_this;
        if is_this { "this rule" } else { "another" }
    });
    is_named && OBJECTION.is_match(&text)
}
