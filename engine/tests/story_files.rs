#![allow(clippy::unwrap_used)]

use std::path::Path;

use foreman_engine::story::{Status, Story, marked_done, slug};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(text: &str) -> Result<Story, String> {
    Story::parse(text, Path::new("stories/from-the-name.md"))
}

#[test]
fn front_matter_is_read_as_typed() {
    let story = parse("---\nID: 1.10\nTitle: Fix #12: `slugs`\nstatus: In Progress # soon\ndependsOn: [1.1, S-2]\norder: 2\nextra:\n  id: no\n---\n").unwrap();
    assert_eq!(
        (&*story.id, &*story.title, story.status, story.order),
        ("1.10", "Fix #12: `slugs`", Status::InProgress, Some(2.0))
    );
    assert_eq!(story.depends_on, ["1.1", "S-2"]);
    for list in ["depends_on:\n  - A\n  - B", "depends-on: A, B"] {
        assert_eq!(parse(&format!("---\n{list}\nid: x\n---\n")).unwrap().depends_on, ["A", "B"]);
    }
    let bare = parse("# A *title*\n").unwrap();
    assert_eq!((&*bare.id, &*bare.title, bare.status), ("from-the-name", "A *title*", Status::Todo));
}

#[test]
fn what_cannot_be_read_is_named() {
    for (text, cause) in [
        ("---\nstatus: nearly\n---\n", "status `nearly` is unknown"),
        ("---\nid: a\nid: b\n---\n", "`id` twice"),
        ("---\nid: a\n", "never closed"),
        ("---\nid: [a\n---\n", "not valid YAML"),
        ("---\nid:a\n---\n", "no keys"),
        ("---\norder: soon\n---\n", "not a number"),
        ("---\nid: '???'\n---\n", "cannot name a branch"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn criteria_are_found_however_they_are_written() {
    for text in [
        "## Done when\n\n- one `a`\n- two\n  lines\n\n## Notes\n- not this",
        "### DONE WHEN:\nAll of these hold:\n1. one `a`\n2) two lines",
        "```\n## Done when\n- fake\n```\nDone when\n---\n* [ ] one `a`\n* [x] two lines",
        "Some text.\n**Done when:**\n- one `a`\n- two lines\n\nAlso:\n- not this",
        "## Done when\none `a`\n\ntwo\nlines\n",
        "## Acceptance criteria\n### First\n- one `a`\n### Second\n- two lines\n# End\n- not this",
    ] {
        assert_eq!(parse(text).unwrap().criteria, ["one `a`", "two lines"], "{text}");
    }
    assert_eq!(parse("Done when: it works.").unwrap().criteria, ["it works."]);
    assert_eq!(parse("## Done when\n- outer\n  - inner").unwrap().criteria, ["outer - inner"]);
}

#[test]
fn marking_done_changes_nothing_else() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (before, after) in [
        (
            "---\nstatus:  'To Do'  # soon\n---\nstatus: todo",
            "---\nstatus:  'Done'  # soon\n---\nstatus: todo",
        ),
        (
            "\u{feff}---\r\nid: é\r\nStatus: todo\r\n---\r\n",
            "\u{feff}---\r\nid: é\r\nStatus: done\r\n---\r\n",
        ),
        ("---\r\nci:\r\n  status: red\r\n---\r\n", "---\r\nci:\r\n  status: red\r\nstatus: done\r\n---\r\n"),
        ("---\nstatus:\n---\n", "---\nstatus: done\n---\n"),
        ("# Title\n", "---\nstatus: done\n---\n# Title\n"),
    ] {
        assert_eq!(String::from_utf8(marked_done(before.as_bytes())).unwrap(), after);
    }
    assert_eq!(
        marked_done(&utf16("\u{feff}---\nstatus: todo\n---\n")),
        utf16("\u{feff}---\nstatus: done\n---\n")
    );
}

#[test]
fn ids_that_git_would_refuse_still_get_distinct_branches() {
    assert_eq!(slug("TASK-4.1"), "task-4.1");
    let odd = ["a b", "a/b", "a..b", "../a/b"].map(slug);
    assert!(odd.iter().all(|slug| slug.starts_with("a-b-")) && odd.windows(2).all(|pair| pair[0] != pair[1]));
}

fn story_like_text() -> impl Strategy<Value = String> {
    let lines = vec![
        "---",
        "id: S-1",
        "title: é: x",
        "status: todo",
        "status:",
        "  - a",
        "depends_on:",
        "order: 1",
        "",
        "## Done when",
        "- [ ] ü",
        "1.",
        "```",
        "# T",
        "**Done when:** 日本",
        "> - q",
        "Done whén",
    ];
    (any::<bool>(), prop::collection::vec(prop::sample::select(lines), 0..12))
        .prop_map(|(opens, lines)| format!("{}{}\n", if opens { "---\n" } else { "" }, lines.join("\n")))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_story_marked_done_is_the_same_story_and_line_ends_do_not_matter(text in story_like_text()) {
        let Ok(story) = parse(&text) else { return Ok(()) };
        let done = String::from_utf8(marked_done(text.as_bytes())).unwrap();
        prop_assert_eq!(parse(&done), Ok(Story { status: Status::Done, ..story }));
        prop_assert_eq!(marked_done(text.replace('\n', "\r\n").as_bytes()), done.replace('\n', "\r\n").into_bytes());
    }
}
