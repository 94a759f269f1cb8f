//! What holds for any file, and for any backlog.

use std::collections::HashSet;
use std::path::Path;

use foreman_engine::story::{Backlog, Claim, Status, Story};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const LINES: &str = "---|id: S-1|title: é: x|status: todo|status:|  - a|depends_on:|order: 1||## Done when|\
    - [ ] ü|1.|-|```|# T|**Done when:** 日本|> - q|Done whén|Status: Draft|## Status|Approved|**Status**: Review|\
    # Story 1.2: é|### Story 1.3|number: 7|state: OPEN|Blocked by #1, é#|**Given** a|Then **b**|\
    # Feature Specification: x|<!-- x|Status (|blocker: #1: é|\t- [x] a|===|dependencies: [#1]";

fn story_like_text() -> impl Strategy<Value = String> {
    let lines = prop::collection::vec(select(LINES.split('|').collect::<Vec<_>>()), 0..12);
    (any::<bool>(), lines)
        .prop_map(|(opens, lines)| format!("{}{}\n", if opens { "---\n" } else { "" }, lines.join("\n")))
}

/// Stories with the ids 0 to 7, some of them twice and some missing, each with its claim.
fn stories() -> impl Strategy<Value = Vec<(Story, Claim)>> {
    use Status::{Blocked, Done, Draft, InProgress, Retired, Todo};
    let ids = || prop::collection::vec("[0-7]", 0..3);
    let claim = prop_oneof![
        6 => Just(Claim::None),
        1 => select(vec![Claim::Resumable, Claim::Underway, Claim::Stuck("stuck".into())]),
        1 => ids().prop_map(Claim::After),
    ];
    let status = select(vec![Todo, Todo, Todo, Todo, Done, Done, Draft, InProgress, Blocked, Retired]);
    prop::collection::vec((prop::option::weighted(0.1, "[0-7]"), status, ids(), claim), 0..9).prop_map(
        |all| {
            let story = |(n, (id, status, depends_on, claim)): (usize, (Option<String>, _, _, _))| {
                let (id, title) = (id.unwrap_or(n.to_string()), n.to_string());
                (Story { id, title, status, depends_on, ..Story::default() }, claim)
            };
            all.into_iter().enumerate().map(story).collect()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_a_story_or_an_error_that_names_its_file(text in story_like_text(), noise in "\\PC{0,4}", at in 0..200usize) {
        let (start, end) = text.split_at_checked(at).unwrap_or((&text, ""));
        match Story::parse(&[start, &noise, end].concat(), Path::new("a.md")) {
            Ok(story) => prop_assert!(!story.id.is_empty() && !story.title.is_empty()),
            Err(problem) => prop_assert!(problem.starts_with("a.md")),
        }
    }

    #[test]
    fn marking_changes_only_the_status_and_reads_back(text in story_like_text()) {
        let file = Path::new("a.md");
        let Ok(story) = Story::parse(&text, file) else { return Ok(()) };
        let marked = |text: &str, status| String::from_utf8(story.marked(file, text.as_bytes(), status)).unwrap();
        let done = marked(&text, Status::Done);
        let now = Story::parse(&done, file).unwrap();
        prop_assert!(now.asks_the_same(&story));
        prop_assert_eq!((now.status, &now.id, &now.depends_on), (Status::Done, &story.id, &story.depends_on));
        let lost = text.lines().filter(|line| !done.lines().any(|kept| kept == *line));
        prop_assert!(lost.count() <= 1);
        prop_assert_eq!(story.status_in(file, marked(&done, Status::Todo).as_bytes()), Some(Status::Todo));
        prop_assert_eq!(marked(&text.replace('\n', "\r\n"), Status::Done), done.replace('\n', "\r\n"));
    }

    #[test]
    fn no_story_is_offered_before_what_it_needs_and_none_is_lost(stories in stories()) {
        let backlog = Backlog::of(stories.iter().map(|(story, _)| story.clone()).collect());
        let claim = |story: &Story| stories[story.title.parse::<usize>().unwrap()].1.clone();
        let queue = backlog.queue(claim);
        let with_id = |id: &str| stories.iter().filter(|(story, _)| story.id == id).collect::<Vec<_>>();
        let is_done = |id: &str| !with_id(id).is_empty() && with_id(id).iter().all(|(s, _)| s.status == Status::Done);
        let (underway, waiting): (Vec<_>, Vec<_>) =
            stories.iter().filter(|(s, _)| s.status.is_open()).partition(|(_, claim)| *claim == Claim::Underway);
        let mut shipped: HashSet<_> = underway.iter().map(|(story, _)| &story.id).collect();
        for story in &queue.order {
            let after = if let Claim::After(ids) = claim(story) { ids } else { Vec::new() };
            let unmet: Vec<_> = story.depends_on.iter().chain(&after).filter(|id| !is_done(id)).collect();
            prop_assert_eq!(unmet.is_empty(), queue.ready.contains(story));
            prop_assert!(unmet.iter().all(|id| shipped.contains(id)) && with_id(&story.id).len() == 1);
            shipped.insert(&story.id);
        }
        prop_assert_eq!(queue.ready.len() + queue.later.len() + queue.unreachable.len(), waiting.len());

        let picked: HashSet<_> = backlog.queue(|_| Claim::None).ready.iter().map(|story| &*story.title).collect();
        prop_assert_eq!(picked, backlog.list().iter().filter(|story| story.ready).map(|story| story.title).collect());
    }
}
