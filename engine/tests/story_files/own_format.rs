//! Foreman's own format, and what all formats share.

use std::path::Path;

use foreman_engine::story::{Status, Story, slug};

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
    for list in ["depends_on:\n  - A\n  - B", "depends-on: A, B", "depends: A、B", "depend_on: [“A”, “B”]"]
    {
        assert_eq!(parse(&format!("---\n{list}\nid: x\n---\n")).unwrap().depends_on, ["A", "B"]);
    }
    assert_eq!(parse("\u{feff}---\nstatus: done\n---\n").unwrap().status, Status::Done);
    let bare = parse("# A *title*\n").unwrap();
    assert_eq!((&*bare.id, &*bare.title, bare.status), ("from-the-name", "A *title*", Status::Todo));
}

#[test]
fn what_cannot_be_read_is_named() {
    for (text, cause) in [
        ("---\nstatus: nearly\n---\n", "status `nearly` is unknown"),
        ("---\nid: a\nid: b\n---\n", "`id` twice"),
        ("---\nid: a\n", "never closed"),
        (" \n", "it is empty"),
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
        "## Done when：\nAll of these hold:\n•\tone `a`\n• two\nlines",
        "## Done when\n– one `a`\n– two lines",
        "**Done when:**\n\n• one `a`\n\n• two lines\n\nNot this.",
    ] {
        assert_eq!(parse(text).unwrap().criteria, ["one `a`", "two lines"], "{text}");
    }
    assert_eq!(parse("## Done when\nit works\n– always").unwrap().criteria, ["it works – always"]);
    assert_eq!(parse("Done when: it works.").unwrap().criteria, ["it works."]);
    assert_eq!(parse("## Done when\n- outer\n  - inner").unwrap().criteria, ["outer - inner"]);
}

#[test]
fn ids_that_git_would_refuse_still_get_distinct_branches() {
    assert_eq!(slug("TASK-4.1"), "task-4.1");
    let odd = ["a b", "a/b", "a..b", "../a/b"].map(slug);
    assert!(odd.iter().all(|slug| slug.starts_with("a-b-")) && odd.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn an_issue_number_is_no_yaml_comment() {
    for list in ["#18, #19", "#18 #19 # soon", "[#18, #19]", "\n  - #18\n  - #19 # soon"] {
        assert_eq!(parse(&format!("---\ndepends_on: {list}\n---\n")).unwrap().depends_on, ["18", "19"]);
    }
    assert!(parse("---\ndepends_on: [] #2 is gone\n---\n").unwrap().depends_on.is_empty());
}

#[test]
fn text_that_only_looks_like_a_status_is_none() {
    for text in [
        "# T\n```\nStatus: done\n```\n",
        "# T\n~~~\n## Status\ndone\n~~~\n",
        "# T\n\n    Status: done\n",
        "# T\n<!--\nStatus: done\n-->\n",
        "# T\nStatus codes: done\n",
        "# T\n## Reply\nStatus: 404\n",
        "# T\n## Done when\n- Status: done\n",
        "---\nid: a\n---\n# T\n## Reply\nStatus: closed\n",
        "---\nstatus: todo\n---\nStatus: done\n",
    ] {
        assert_eq!(parse(text).unwrap().status, Status::Todo, "{text}");
    }
}

#[test]
fn bold_goes_from_criteria_but_globs_stay() {
    let story = parse("## Done when\n- **All** of `**a**` in src/**/a and lib/**/b").unwrap();
    assert_eq!(story.criteria, ["All of `**a**` in src/**/a and lib/**/b"]);
}

#[test]
fn progress_is_no_change_to_a_story() {
    let text = "# Story 1.1: A\n\nStatus: ready-for-dev\n\n## Tasks\n- [ ] one\n  1. [ ] two\n";
    let is_same = |from, to| parse(text).unwrap().asks_the_same(&parse(&text.replace(from, to)).unwrap());
    assert!(is_same("ready-for-dev", "review") && is_same("[ ]", "[x]"));
    assert!(is_same("Status: ready-for-dev\n\n", ""));
    assert!(!is_same("two", "three") && !is_same(": A", ": B") && !is_same("- [ ] one\n", ""));
}
