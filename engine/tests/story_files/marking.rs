//! Writing a status back.

use std::path::Path;

use foreman_engine::story::{Claim, Status, Story};

use crate::Project;
use crate::formats::{EPICS, SPRINT};

const FILE: &str = "s/a.md";

fn marked(story: &Story, file: &str, text: &str, status: Status) -> String {
    String::from_utf8(story.marked(Path::new(file), text.as_bytes(), status)).unwrap()
}

fn story_in(text: &str) -> Story {
    Project::with(&[(FILE, text)]).backlog().queue(|_| Claim::None).ready[0].clone()
}

#[test]
fn each_format_goes_to_done_and_back_in_its_own_spelling() {
    for (layout, todo, done) in [
        ("---\nid: é\nStatus: @\n---\nStatus: todo\n", "todo", "done"),
        ("---\nid: T-1\nstatus:  '@'  # To Do\ndependencies: []\n---\n", "To Do", "Done"),
        ("---\nstatus: >-\n  @\n---\n", "todo", "done"),
        ("---\nnumber: 1\nstate: @\nstatus: x\n---\n", "OPEN", "CLOSED"),
        ("---\nnumber: 1\nstate: \"@\"\n---\n", "open", "closed"),
        ("---\ntitle: A\nstatus: '@' # draft | done\n---\n## Tasks & Acceptance\n", "ready-for-dev", "done"),
        ("# Story 1.2: É\n\n```\nStatus: x\n```\nStatus: @ <!-- x -->\n", "ready-for-dev", "done"),
        ("# Story 1.2: A\n\n## Status\n\n**@** (by Ann)\n\n## Story", "Approved", "Done"),
        ("#\u{a0}Story\u{a0}1.2: A\nStatus:\u{a0}@\u{a0}\n", "ready-for-dev", "done"),
        ("# Story 1.2: A\n## Status: @", "Approved", "Done"),
        (
            "# Feature Specification: A\n\n**Created**: now  \n**Status**: @  \n**Input**: x\n",
            "Draft",
            "Done",
        ),
    ] {
        for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
            let [todo, done] = [todo, done]
                .map(|word| format!("{mark}{}", layout.replace('@', word).replace('\n', line_end)));
            let story = story_in(&todo);
            assert_eq!(marked(&story, FILE, &todo, Status::Done), done);
            assert_eq!(marked(&story, FILE, &done, Status::Todo), todo);
        }
    }
}

#[test]
fn a_missing_status_is_added() {
    for (before, after) in [
        ("---\r\nci:\r\n  status: red\r\n---\r\n", "---\r\nci:\r\n  status: red\r\nstatus: done\r\n---\r\n"),
        ("---\nstatus: # soon\n---\n", "---\nstatus: done # soon\n---\n"),
        ("# Title\n", "---\nstatus: done\n---\n# Title\n"),
        (
            "# Epics\n## Story 1.1: A\nText\n## Story 1.2: B\n",
            "# Epics\n## Story 1.1: A\n\nStatus: done\n\nText\n## Story 1.2: B\n",
        ),
    ] {
        let story = story_in(before);
        assert_eq!(marked(&story, FILE, before, Status::Done), after);
        let now = Project::with(&[(FILE, after)]).story(&story.id);
        assert!(now.status == Status::Done && now.asks_the_same(&story));
    }
}

#[test]
fn the_encoding_and_mixed_line_ends_are_kept() {
    let text = "\u{feff}---\r\nid: a\nx: y\r\nstatus: todo\r\n---\n";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let done = story_in(text).marked(Path::new(FILE), &utf16(text), Status::Done);
    assert_eq!(done, utf16(&text.replace("todo", "done")));
}

#[test]
fn what_cannot_be_marked_safely_is_left_alone() {
    let story = story_in("x");
    for bytes in [
        &b"---\nstatus: todo\n---\ncaf\xe9"[..],
        b"---\nid: another\n---\n",
        b"---\n{id: a}\n---\n",
        b"---\nstatus: Completed\n---\n",
    ] {
        assert_eq!(story.marked(Path::new(FILE), bytes, Status::Done), bytes);
    }
}

#[test]
fn only_the_storys_own_line_of_the_sprint_file_changes() {
    let file = "s/sprint-status.yaml";
    let story = Project::with(&[("s/epics.md", EPICS), (file, SPRINT)]).story("1.2");
    let done = SPRINT.replace("backlog # next", "done # next");
    assert_eq!(marked(&story, file, SPRINT, Status::Done), done);
    assert_eq!(marked(&story, file, &done, Status::Todo), SPRINT);
    let status_in = |file: &str, text: &str| story.status_in(Path::new(file), text.as_bytes());
    assert_eq!(status_in(file, &SPRINT.replace("backlog", "cancelled")), Some(Status::Retired));
    assert_eq!((status_in(file, "1-1-add: done"), status_in("other.yaml", SPRINT)), (None, None));
}
