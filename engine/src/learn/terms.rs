//! A finding's wording, reduced to the words that say what is wrong.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Grammar, and words that any finding might use.
const EMPTY_WORDS: &str = "about after again all also and any are because been before being both but can \
    cannot could did does doesn don each even every for from had has have here how instead into isn its just \
    may more must never not now off one only other our out over rather same should since some still such \
    than that the their them then there these they this those through too under until use used uses using \
    very via was were what when where which while who why will with without would yet you your always \
    add added adds change changed changes code file files function line lines method new found issue problem";

/// Words that name a source or a class of rules, and so no rule in particular.
const VAGUE_RULE_WORDS: &str = "best blocker bug claude coding compliance convention conventions correct \
    correctness criteria criterion defect follow followed general good guideline guidelines hold holds house \
    maintainability major minor misc none owasp policy practice practices project quality readability \
    requirement requirements review rule rules security standard standards story style top trait traits \
    unknown violation";

/// More than this is a pasted log, whose start says enough.
const MOST_TERMS: usize = 40;
/// From here on, two findings say the same.
pub(super) const ALIKE: f64 = 0.5;
/// Three telling words in the same rule are enough alone. Fewer need the observations to agree in part.
const WEIGHT_OF_A_RULE_TERM: f64 = 0.17;

/// Each list is sorted, and has no repeats.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Terms {
    rule: Vec<String>,
    observed: Vec<String>,
}

impl Terms {
    pub fn of(rule: &str, observed: &str) -> Self {
        // A criterion belongs to one story, however often its number comes up.
        let rule = if rule.trim_start().to_lowercase().starts_with("criterion") { "" } else { rule };
        Self { rule: terms(rule, &VAGUE), observed: terms(observed, &HashSet::new()) }
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.rule.iter().chain(&self.observed).map(String::as_str)
    }

    pub fn likeness(&self, other: &Self) -> f64 {
        let (in_rule, rule_share) = overlap(&self.rule, &other.rule);
        let (in_observed, observed_share) = overlap(&self.observed, &other.observed);
        // One word in common is chance, unless there is no other.
        let observed = if in_observed > 1 || observed_share == 1.0 { observed_share } else { 0.0 };
        observed + WEIGHT_OF_A_RULE_TERM * in_rule.min(4) as f64 * rule_share
    }
}

static EMPTY: LazyLock<HashSet<&str>> = LazyLock::new(|| EMPTY_WORDS.split_whitespace().collect());
static VAGUE: LazyLock<HashSet<&str>> = LazyLock::new(|| VAGUE_RULE_WORDS.split_whitespace().collect());

fn terms(text: &str, also_empty: &HashSet<&str>) -> Vec<String> {
    let text = text.to_lowercase();
    let words = text.split_whitespace().filter(|token| !is_place(token));
    let words = words.flat_map(|token| token.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_telling = |word: &&str| {
        word.len() > 2
            && !word.contains(char::is_numeric)
            && !EMPTY.contains(word)
            && !also_empty.contains(word)
    };
    let mut terms: Vec<_> = words.filter(is_telling).flat_map(stems).take(MOST_TERMS).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// A path or a file's name, which differs from story to story.
fn is_place(token: &str) -> bool {
    const EXTENSIONS: &str =
        "c cls cpp cs css go h html java js json jsx kt md mjs php py rb rs sh sql swift ts tsx xml yml";
    let name = token.split(':').next().unwrap_or(token).trim_matches(|c: char| !c.is_alphanumeric());
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        stem.contains('/') || EXTENSIONS.split(' ').any(|known| known == extension)
    })
}

/// The start of a word, without its ending. Scripts with no spaces give each pair of characters.
fn stems(word: &str) -> Vec<String> {
    if word.contains(|c| ('\u{3040}'..='\u{9fff}').contains(&c)) {
        return word.chars().zip(word.chars().skip(1)).map(|(a, b)| String::from_iter([a, b])).collect();
    }
    let endings = ["ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y"];
    let stem = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() > 2));
    let mut letters: Vec<_> = stem.unwrap_or(word).chars().collect();
    // So that "logged" meets "logs".
    letters.dedup();
    vec![letters.into_iter().take(6).collect()]
}

/// How many terms are in both, and what share of all the terms that is.
fn overlap(a: &[String], b: &[String]) -> (usize, f64) {
    let shared = a.iter().filter(|term| b.binary_search(term).is_ok()).count();
    (shared, 2.0 * shared as f64 / (a.len() + b.len()).max(1) as f64)
}
