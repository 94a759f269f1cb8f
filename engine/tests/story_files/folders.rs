//! What is wrong in a folder of stories is named, and the rest is listed.

use std::os::unix::fs::symlink;

use crate::{Project, assert_each_has};

#[test]
fn every_problem_is_named_and_the_rest_is_listed() {
    let story = |front: &str| format!("---\n{front}\n---\n");
    let project = Project::with(&[("s/README.md", ""), ("s/.hidden/x.md", ""), ("s/fine.MD", "x")]);
    for (file, front) in [
        ("a1", "id: 1-3"),
        ("a2", "id: '#1.3'"),
        ("b", "status: nearly"),
        ("c", "depends_on: [gone, b, old, 1.3]"),
        ("d", "depends_on: e"),
        ("e", "depends_on: [D, fine]"),
        ("f", "depends_on: f"),
        ("g", "id: B"),
        ("old", "status: retired\ndepends_on: gone"),
    ] {
        project.write(&format!("s/{file}.md"), story(front));
    }
    project.write("s/binary.md", b"\xff\0");
    let link = |to, name| symlink(to, project.0.path().join("s").join(name)).unwrap();
    link("nowhere", "link.md");
    link(".", "loop");
    link("user@host", ".#c.md");
    assert_each_has(
        &project.backlog().problems(),
        &[
            "s/b.md: its status `nearly` is unknown",
            "binary.md is not UTF-8",
            "s/link.md: it links to nothing",
            "s/loop: it links to a folder above",
            "s/a1.md and s/a2.md have the same id",
            "s/g.md and a file that cannot be read have the same id",
            "c depends on gone, but no story has that id",
            "c depends on B, but several files have that id",
            "c depends on old, which is retired",
            "c depends on 1-3, but several files have that id",
            "d and e depend on each other in a cycle",
            "f depends on itself",
        ],
    );
    assert_eq!(
        project.standings(),
        [
            "1-3 todo",
            "1.3 todo",
            "c todo",
            "d todo",
            "e todo",
            "f todo",
            "fine ready",
            "B todo",
            "old retired"
        ]
    );
}

#[test]
fn no_folder_is_no_problem_but_a_broken_link_to_one_is() {
    let project = Project::with(&[]);
    assert!(project.backlog().problems().is_empty());
    symlink("nowhere", project.0.path().join("s")).unwrap();
    assert_each_has(&project.backlog().problems(), &["s: it links to nothing"]);
}

#[test]
fn many_files_are_listed_as_people_count() {
    let project = Project::with(&[]);
    (0..500).for_each(|number| project.write(&format!("s/S-{number}.md"), "x"));
    assert_eq!(project.standings(), (0..500).map(|number| format!("S-{number} ready")).collect::<Vec<_>>());
}

#[test]
fn an_accent_in_a_files_name_is_the_same_however_it_is_composed() {
    let project = Project::with(&[
        ("s/cafe\u{301}.markdown", "---\nstatus: done\n---\n"),
        ("s/next.md", "---\ndepends_on: CAF\u{c9}\n---\n"),
    ]);
    assert_eq!(project.standings(), ["cafe\u{301} done", "next ready"]);
}
