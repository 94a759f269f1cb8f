//! Findings that cite a learned rule. Most hold the code to the rule; some say that the rule is wrong.

use crate::agent::answers::Finding;

const SUBJECTS: [&str; 9] = [
    "this rule",
    "this trait",
    "this skill",
    "the rule",
    "the trait",
    "the skill",
    "learned rule",
    "learned trait",
    "learned skill",
];
const VERDICTS: [&str; 12] = [
    "is wrong",
    "is incorrect",
    "is mistaken",
    "is outdated",
    "is out of date",
    "is obsolete",
    "is harmful",
    "contradicts",
    "conflicts with",
    "does not apply to this project",
    "no longer applies",
    "no longer holds",
];

pub(super) fn has_tag(text: &str) -> bool {
    text.contains("[L-") || text.contains("[l-")
}

pub(super) fn cites_a_rule(finding: &Finding) -> bool {
    has_tag(&finding.rule) || has_tag(&finding.observed)
}

pub(super) fn objects_to_a_rule(finding: &Finding) -> bool {
    let mut bracketed =
        [&finding.rule, &finding.observed].into_iter().flat_map(|text| text.split(['[', ']']));
    bracketed.any(|id| id.starts_with("L-") && calls_wrong(finding, id))
}

/// The verdict must follow the rule's name directly, as a rule that is merely broken is quoted too.
pub(super) fn calls_wrong(finding: &Finding, id: &str) -> bool {
    let (tag, text) =
        (format!("[{id}]").to_lowercase(), format!("{}\n{}", finding.rule, finding.observed).to_lowercase());
    if !text.contains(&tag) {
        return false;
    }
    let text = text.replace(&tag, " this rule ");
    let words =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !matches!(*word, "" | "itself" | "now"));
    let text = format!("{} ", words.collect::<Vec<_>>().join(" "));
    SUBJECTS
        .iter()
        .any(|subject| VERDICTS.iter().any(|verdict| text.contains(&format!("{subject} {verdict} "))))
}
