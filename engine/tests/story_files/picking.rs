//! The order in which stories are taken, and why some never are.

use std::path::Path;

use foreman_engine::story::{Backlog, Claim, Story};

use crate::assert_each_has;

/// Each story is its id and its front matter.
fn backlog(stories: &[(&str, &str)]) -> Backlog {
    let parse = |(id, front): &(&str, &str)| {
        Story::parse(&format!("---\n{front}\n---\n"), Path::new(&format!("{id}.md"))).unwrap()
    };
    Backlog::of(stories.iter().map(parse).collect())
}

fn ids(stories: &[&Story]) -> String {
    stories.iter().map(|story| &*story.id).collect::<Vec<_>>().join(" ")
}

fn reasons(unreachable: &[(&Story, String)]) -> Vec<String> {
    unreachable.iter().map(|(story, why)| format!("{}: {why}", story.id)).collect()
}

#[test]
fn started_stories_come_first_then_order_then_id() {
    let backlog = backlog(&[
        ("S-10", ""),
        ("S-2", ""),
        ("S-3", "order: 1\ndepends_on: [s-2, S-7]"),
        ("S-4", "order: 10"),
        ("S-5", "order: 9.5"),
        ("S-6", "status: in-progress"),
        ("S-7", "status: done"),
        ("S-8", "status: retired"),
    ]);
    let queue = backlog.queue(|story| if story.id == "S-6" { Claim::Resumable } else { Claim::None });
    assert_eq!((ids(&queue.ready), ids(&queue.later)), ("S-6 S-5 S-4 S-2 S-10".into(), "S-3".into()));
    assert_eq!((ids(&queue.order), queue.unreachable.len()), ("S-6 S-5 S-4 S-2 S-3 S-10".into(), 0));
}

#[test]
fn claims_hold_back_a_story_and_its_dependents() {
    let needs = ["depends_on: A", "depends_on: C", "depends_on: D"];
    let stories = [("A", ""), ("B", needs[0]), ("C", ""), ("D", needs[1]), ("E", needs[2])];
    let backlog =
        backlog(&[&stories[..], &[("F", ""), ("G", ""), ("H", ""), ("I", "status: done")]].concat());
    let queue = backlog.queue(|story| match &*story.id {
        "A" => Claim::Underway,
        "C" => Claim::Stuck("it waits on you".into()),
        "F" => Claim::After(vec!["B".into()]),
        "G" => Claim::After(vec!["G".into()]),
        "H" => Claim::After(vec!["I".into()]),
        _ => Claim::None,
    });
    assert_eq!((ids(&queue.ready), ids(&queue.later)), ("H".into(), "B F".into()));
    assert_each_has(
        &reasons(&queue.unreachable),
        &[
            "C: it waits on you",
            "G: G depends on itself",
            "D: it waits for C, which cannot go on: it waits on you",
            "E: it waits, through D, for C, which cannot go on: it waits on you",
        ],
    );
}

#[test]
fn what_cannot_be_reached_says_why() {
    let backlog = backlog(&[
        ("A", "status: review"),
        ("B", "status: draft"),
        ("C", "depends_on: Z"),
        ("D", "depends_on: R"),
        ("E", "depends_on: F"),
        ("F", "depends_on: E"),
        ("G", "depends_on: F"),
        ("H", ""),
        ("copy", "id: h\nstatus: done"),
        ("R", "status: retired"),
    ]);
    let queue = backlog.queue(|_| Claim::None);
    assert!(queue.order.is_empty());
    assert_each_has(
        &reasons(&queue.unreachable),
        &[
            "A: someone has it in progress",
            "B: it is a draft",
            "C: it depends on Z, but no story",
            "D: it depends on R, which is retired",
            "E: E and F depend on each other",
            "F: E and F depend on each other",
            "G: it waits for F, which cannot go on: E and F",
            "H: H.md and copy.md have the same id",
        ],
    );
}

#[test]
fn a_blocker_that_starts_with_ids_frees_itself() {
    let backlog = backlog(&[
        ("S-1", "status: done"),
        ("S-2", ""),
        ("S-3", "status: blocked\nblocker: S-1: needs the parser"),
        ("S-4", "status: blocked\nblocked_by: [S-1, S-2]"),
        ("S-5", "status: blocked\nblocked: A key for S-1"),
        ("S-6", "status: blocked\nblocker: S-6 needs a key"),
        ("S-7", "status: blocked"),
    ]);
    let queue = backlog.queue(|_| Claim::None);
    assert_eq!((ids(&queue.ready), ids(&queue.later)), ("S-2 S-3".into(), "S-4".into()));
    let expected = ["S-5: it is blocked: A key for S-1", "S-6: it is blocked", "S-7: it is blocked"];
    assert_each_has(&reasons(&queue.unreachable), &expected);
}

#[test]
fn only_the_ids_at_the_start_of_a_blocker_count() {
    let backlog = backlog(&[("S-2", ""), ("S-3", ""), ("S-4", ""), ("1.3", ""), ("2", "")]);
    for (blocker, expected) in [
        ("S-2, S-3 and S-4 must land first", "S-2 S-3 S-4"),
        ("s-2: S-3 has the same need", "S-2"),
        ("`S-2` & **S-3**. S-4 is fine", "S-2 S-3"),
        ("Story 1-3's parser, and S-2", "1.3"),
        ("#2 adds it", "2"),
        ("2 must land first", "2"),
        ("2 API keys are missing", ""),
        ("S-20 must land", ""),
        ("Nothing to build: S-2 did it", ""),
    ] {
        assert_eq!(backlog.leading_ids(blocker).join(" "), expected, "{blocker}");
    }
}

#[test]
fn dependents_are_found_at_any_distance() {
    let done = "status: done\ndepends_on: A";
    let backlog = backlog(&[("C", "depends_on: B"), ("A", "depends_on: C"), ("B", done), ("D", "")]);
    assert_eq!(ids(&backlog.dependents("a")), "B C");
    assert!(backlog.is_done("#b") && !backlog.is_done("A") && !backlog.is_done("Z"));
}

#[test]
fn the_longest_chain_and_cycle_fit_the_stack() {
    const COUNT: usize = 50_000;
    let chain = |last_needs: &str| {
        let story = |n: usize| {
            let needs = if n + 1 == COUNT { last_needs.into() } else { (n + 1).to_string() };
            Story { id: n.to_string(), depends_on: vec![needs], ..Story::default() }
        };
        Backlog::of((0..COUNT).map(story).collect())
    };
    let backlog = chain("gone");
    let queue = backlog.queue(|_| Claim::None);
    assert!(queue.unreachable.len() == COUNT && queue.unreachable[0].1.contains("depends on gone"));
    assert_each_has(&chain("0").problems(), &["7 and 49992 more depend on each other"]);
}

#[test]
fn a_blocker_holds_a_story_back_whatever_its_status_unless_it_says_that_there_is_none() {
    let backlog = backlog(&[
        ("S-1", "blocker: waiting for legal"),
        ("S-2", "blocked: true"),
        ("S-3", "blocked_by: [S-99]"),
        ("S-4", "blocked: false"),
        ("S-5", "blocker: N/A"),
        ("S-6", "blocked_by: []"),
    ]);
    let queue = backlog.queue(|_| Claim::None);
    assert_eq!((ids(&queue.ready), queue.unreachable.len()), ("S-4 S-5 S-6".into(), 3));
}
