//! Finding what became of each test case, across moves and renames.

use std::collections::{BTreeSet, HashMap};

use super::outline::Case;
use super::source::hash;

/// A case, with the index of its file among the changes.
pub type Placed<'a> = (usize, &'a Case);

/// Bodies this alike are one test under two names.
const SAME_BODY: f32 = 0.7;
/// Enough when the names mostly agree as well.
const RELATED_BODY: f32 = 0.4;
const RELATED_NAME: f32 = 0.6;
/// How many candidates a feature may suggest and a case is compared with, which keeps the search linear.
const CANDIDATES: usize = 8;

/// For each old case, the index of the new one that it became.
pub fn successors(old: &[Placed], new: &[Placed]) -> Vec<Option<usize>> {
    let keys: [fn(&Placed) -> u64; 4] = [
        |(file, case)| hash((file, &case.name, &case.body)),
        |(_, case)| hash((&case.name, &case.body)),
        |(file, case)| hash((file, &case.name)),
        |(_, case)| hash(&case.body),
    ];
    let mut successors = vec![None; old.len()];
    let mut free: BTreeSet<_> = (0..new.len()).collect();
    for key in keys {
        let mut waiting = HashMap::<_, Vec<_>>::new();
        for &index in free.iter().rev() {
            waiting.entry(key(&new[index])).or_default().push(index);
        }
        for (case, successor) in old.iter().zip(&mut successors).filter(|(_, found)| found.is_none()) {
            *successor = waiting.get_mut(&key(case)).and_then(Vec::pop).inspect(|index| {
                free.remove(index);
            });
        }
    }
    if !free.is_empty() && successors.contains(&None) {
        for (_, from, to) in resemblances(old, new, &successors, &free) {
            if successors[from].is_none() && free.remove(&to) {
                successors[from] = Some(to);
            }
        }
    }
    successors
}

/// Pairs of unmatched cases that are much the same, best first.
fn resemblances(
    old: &[Placed],
    new: &[Placed],
    successors: &[Option<usize>],
    free: &BTreeSet<usize>,
) -> Vec<(f32, usize, usize)> {
    let all_features = |cases: &[Placed]| cases.iter().map(|(_, case)| features(case)).collect::<Vec<_>>();
    let (old_features, new_features) = (all_features(old), all_features(new));
    let mut uses = HashMap::<_, usize>::new();
    for ((file, _), features) in old.iter().zip(&old_features) {
        features.iter().for_each(|&feature| *uses.entry((*file, feature)).or_default() += 1);
    }
    let mut holders = HashMap::<_, Vec<_>>::new();
    for &index in free {
        new_features[index].iter().for_each(|feature| holders.entry(feature).or_default().push(index));
    }

    let mut pairs = Vec::new();
    for from in (0..old.len()).filter(|&from| successors[from].is_none()) {
        let (file, case) = old[from];
        // What neighbouring tests share is boilerplate, and says little about which test this is.
        let weight = |feature| if uses.get(&(file, feature)) > Some(&1) { 0.4 } else { 1.0 };
        let mut suggested: Vec<_> =
            old_features[from].iter().filter_map(|feature| holders.get(feature)).collect();
        suggested.sort_by_key(|holders| holders.len());
        let rarest = suggested.into_iter().take(CANDIDATES);
        let candidates: BTreeSet<_> = rarest.flat_map(|holders| holders.iter().take(CANDIDATES)).collect();
        for &to in candidates {
            let body = likeness(&old_features[from], &new_features[to], weight);
            let name = likeness(&name_words(case), &name_words(new[to].1), |_| 1.0);
            if body >= SAME_BODY || (body >= RELATED_BODY && name >= RELATED_NAME) {
                pairs.push((body + name / 2.0, from, to));
            }
        }
    }
    pairs.sort_by(|left, right| right.0.total_cmp(&left.0));
    pairs
}

/// Tokens, and pairs of neighbouring tokens.
fn features(case: &Case) -> BTreeSet<u64> {
    case.body.iter().copied().chain(case.body.windows(2).map(hash)).collect()
}

fn name_words(case: &Case) -> BTreeSet<u64> {
    let same_word = |left: &u8, right: &u8| left.is_ascii_alphabetic() && right.is_ascii_lowercase();
    let words = case.name.as_bytes().chunk_by(same_word).map(<[u8]>::to_ascii_lowercase);
    words.filter(|word| word[0].is_ascii_alphanumeric() && word != b"test").map(hash).collect()
}

/// The weighted Dice coefficient, from 0 to 1.
fn likeness(left: &BTreeSet<u64>, right: &BTreeSet<u64>, weight: impl Fn(u64) -> f32) -> f32 {
    let shared: f32 = left.intersection(right).map(|&item| weight(item)).sum();
    let total: f32 = left.iter().chain(right).map(|&item| weight(item)).sum();
    2.0 * shared / total.max(f32::EPSILON)
}
