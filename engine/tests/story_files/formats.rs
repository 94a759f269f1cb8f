//! Other tools' story files.

use std::fs;
use std::path::Path;

use foreman_engine::story::{Status, Story};
use serde_json::{Value, json};

use crate::{Project, assert_each_has};

pub const EPICS: &str = "---\nstepsCompleted: [1, 2]\n---\n# Shop - Epic Breakdown\n\n## Epic 1: Carts\n\n\
    ### Story 1.1: Add\n\nAs a buyer, I add.\n\n**Acceptance Criteria:**\n\n\
    **Given** a cart\n**When** I add\n**Then** it holds one\n**And** it says so\n\n\
    **Given** a full cart\n\n**When** I add\n\n**Then** it refuses\n\n**Technical Notes:**\n- not this\n\n\
    ### Story 1.2: Remove\n**Acceptance Criteria:**\n- **Given** one\n- **When** I remove\n- **Then** none\n\n\
    ```\n### Story 9.9: Fenced\n```\n\n## Epic 2: Paying\n\nNot in 1.2.\n\n\
    ### Story 1.10: Pay\n\n**Prerequisites:** Stories 1.1 and 1.2\n";
pub const SPRINT: &str = "# 1-2-remove: done\nproject: Shop\ndevelopment_status:\n  epic-1: in-progress\n  \
    1-1-add: done\n  1-2-remove: backlog # next\n  1-10-pay: 'backlog'\n  epic-1-retrospective: optional\n";

fn parse(file: &str, text: &str) -> Story {
    Story::parse(text, Path::new(file)).unwrap()
}

#[test]
fn the_example_files_give_their_answers_however_they_are_saved() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/stories");
    let expected: Value = serde_json::from_slice(&fs::read(data.join("expected.json")).unwrap()).unwrap();
    let cases = expected["stories"].as_array().unwrap();
    for (folder, mark, line_end) in [("s", "", "\n"), ("s/deep/er", "\u{feff}", "\r\n")] {
        let project = Project::with(&[]);
        for file in cases.iter().map(|case| case["file"].as_str().unwrap()) {
            let text = fs::read_to_string(data.join(file)).unwrap().replace("\r\n", "\n");
            project.write(&format!("{folder}/{file}"), format!("{mark}{}", text.replace('\n', line_end)));
        }
        let backlog = project.backlog();
        assert_eq!((backlog.problems(), backlog.list().len()), (vec![], cases.len()));
        for (case, listed) in cases.iter().map(|case| (case, backlog.list())) {
            let story = listed.iter().find(|story| case["id"] == story.id).unwrap();
            assert_eq!(
                json!([story.title, story.status, story.depends_on, story.criteria]),
                json!([case["title"], case["status"], case["dependencies"], case["acceptance"]])
            );
            assert_eq!(story.ready, expected["ready"].as_array().unwrap().contains(&case["id"]));
        }
    }
}

#[test]
fn bmad_v4_has_its_status_under_a_heading() {
    for (word, status) in [
        ("Draft", Status::Draft),
        ("Approved", Status::Todo),
        ("InProgress", Status::InProgress),
        ("Ready for Review", Status::InProgress),
        ("✅ **Done** (on Monday)", Status::Done),
    ] {
        let text = format!(
            "# Story 1.2: Log in\n\n## Status\n\n{word}\n\n## Acceptance Criteria\n\n1. It works\n\n\
             ## Dev Notes\n\nThis depends on Story 1.1, and depends on 2.0 of the parser.\n"
        );
        let story = parse("1.2.log-in.md", &text);
        assert_eq!((&*story.id, &*story.title, story.status), ("1.2", "Log in", status));
        assert_eq!([story.criteria, story.depends_on], [["It works"], ["1.1"]]);
    }
}

#[test]
fn a_bmad_spec_has_its_criteria_under_a_bold_label() {
    let text = "---\ntitle: 'Trim input'\ntype: feature\nstatus: 'draft' # draft | ready-for-dev | done\n---\n\n\
        ## Tasks & Acceptance\n\n**Execution:**\n- [ ] `a.js` -- trim\n\n**Acceptance Criteria:**\n\
        - Given spaces, when trimmed, then none\n- When empty, then empty\n\n\
        ## Verification\n\n**Commands:**\n- `npm test`\n";
    let story = parse("spec-trim.md", text);
    assert_eq!((&*story.id, &*story.title, story.status), ("spec-trim", "Trim input", Status::Draft));
    assert_eq!(story.criteria, ["Given spaces, when trimmed, then none", "When empty, then empty"]);
}

#[test]
fn bmad_epics_hold_many_stories_whose_status_is_in_the_sprint_file() {
    for sprint in
        ["s/sprint-status.yaml", "s/a/sprint-status.yaml", "implementation-artifacts/sprint-status.yaml"]
    {
        let project = Project::with(&[("s/epics.md", EPICS), ("s/PRD.md", "# Shop"), (sprint, SPRINT)]);
        assert_eq!(project.standings(), ["1.1 done", "1.2 ready", "1.10 todo"]);
        let scenarios = [
            "Given a cart When I add Then it holds one And it says so",
            "Given a full cart When I add Then it refuses",
        ];
        assert_eq!(project.story("1-1").criteria, scenarios);
        assert_eq!(project.story("1.10").depends_on, ["1.1", "1.2"]);
        let story = project.story("1.2");
        assert_eq!(story.criteria, ["Given one When I remove Then none"]);
        assert!(story.text.starts_with("### Story 1.2") && story.text.ends_with("Fenced\n```"));
        assert_eq!(story.status_files(), [Path::new(sprint)]);
        project.write(sprint, SPRINT.replace("backlog #", "review #"));
        assert_eq!(story.reread(project.0.path()), Ok(Story { status: Status::InProgress, ..story }));
        let whole_file = Story::read(project.0.path(), &project.0.path().join("s/epics.md"));
        assert!(whole_file.unwrap_err().contains("holds 3 stories"));
    }
}

#[test]
fn a_bmad_story_file_takes_over_from_its_epic() {
    let project = Project::with(&[("s/epics.md", EPICS), ("s/sprint-status.yaml", SPRINT)]);
    project.write("s/1-1-add.md", "# Story 1.1: Add\n\nStatus: review\n");
    project.write("s/1-2-remove.md", "# Story 1.2: Remove\n\nStatus: ready-for-dev\n");
    assert_eq!(project.standings(), ["1.1 done", "1.2 ready", "1.10 todo"]);
    let files = project.story("1-2-remove").status_files();
    assert_eq!(files, ["s/1-2-remove.md", "s/sprint-status.yaml"].map(Path::new));

    project.write("s/1-2-remove.md", "# Story 1.2: Remove\n\nStatus: nearly\n");
    assert_eq!(project.standings(), ["1.1 done", "1.10 todo"]);
    assert_each_has(&project.backlog().problems(), &["`nearly` is unknown", "1.2, which cannot be read"]);
}

#[test]
fn a_sprint_file_that_cannot_be_read_makes_no_story_ready() {
    let project = Project::with(&[("s/epics.md", EPICS)]);
    project.write("s/sprint-status.yaml", SPRINT.replace("'backlog'", "soon"));
    assert_each_has(&project.backlog().problems(), &["s/sprint-status.yaml, story 1.10: its status `soon`"]);
    project.write("s/sprint-status.yaml", b"\xff\0");
    assert!(project.standings().is_empty());
    assert_each_has(&project.backlog().problems(), &["sprint-status.yaml is not UTF-8"; 3]);
    project.write("s/sprint-status.yaml", "");
    assert_each_has(&project.backlog().problems(), &["sprint-status.yaml is empty"; 3]);
}

#[test]
fn backlog_md_references_survive_a_new_prefix() {
    let project =
        Project::with(&[("s/config.yml", ""), ("s/decisions/d.md", "---\nstatus: proposed\n---\n")]);
    for (folder, id, status, needs) in [
        ("archive", "BACK-2", "To Do", ""),
        ("completed", "BACK-1", "Done", ""),
        ("drafts", "DRAFT-1", "To Do", ""),
        ("tasks", "BACK-2", "To Do", "task-1, BACK-1"),
        ("tasks", "BACK-3", "Won't Do", ""),
        ("tasks", "BACK-4", "To Do", "task-3"),
        ("tasks", "BACK-5", "Draft", ""),
    ] {
        let text = format!("---\nid: {id}\nstatus: {status}\ndependencies: [{needs}]\n---\n");
        project.write(&format!("s/{folder}/{id} - Title.md"), text);
    }
    assert_eq!(
        project.standings(),
        ["BACK-1 done", "DRAFT-1 draft", "BACK-2 ready", "BACK-3 retired", "BACK-4 todo", "BACK-5 draft"]
    );
    assert_eq!(project.story("back-2").depends_on, ["BACK-1"]);
    assert_each_has(&project.backlog().problems(), &["BACK-4 depends on BACK-3, which is retired"]);
}

#[test]
fn a_spec_kit_feature_is_one_story_whose_tasks_show_its_progress() {
    let project =
        Project::with(&[("s/006-slugs/spec.md", "# Feature Specification: Slugs\n\n**Status**: Draft\n")]);
    for paper in ["plan.md", "research.md", "notes.md", "checklists/ux.md", "contracts/api.md"] {
        project.write(&format!("s/006-slugs/{paper}"), "# Paper\n");
    }
    for (first, second, standing) in [(' ', ' ', "ready"), ('X', ' ', "in-progress"), ('x', 'x', "done")] {
        project.write("s/006-slugs/tasks.md", format!("- [{first}] T001 [P] a\n- [{second}] T002 b\n"));
        assert_eq!(project.standings(), [format!("006-slugs {standing}")]);
    }
    let loose = Project::with(&[("s/spec.md", "x"), ("s/plan.md", "x"), ("s/S-1.md", "x")]);
    assert_eq!(loose.standings(), ["S-1 ready", "spec ready"]);
}

#[test]
fn an_issue_is_read_from_its_form() {
    let text = "---\nid: I_kwDO\nnumber: 19\ntitle: [Feature]: Trim\nstate: open\n---\n### Summary\n\nx\n\n\
        ### Acceptance criteria\n\n- [ ] #18 stays fixed\n\n### Terms\n\n- [x] I agree\n";
    let story = parse("a.md", text);
    assert_eq!((&*story.id, &*story.title, story.status), ("19", "Trim", Status::Todo));
    assert_eq!(story.criteria, ["#18 stays fixed"]);
    assert!(parse("a.md", &text.replace("- [ ] #18 stays fixed", "_No response_")).criteria.is_empty());
    for reason in ["stateReason: NOT_PLANNED", "state_reason: duplicate"] {
        assert_eq!(
            parse("a.md", &text.replace("open", &format!("closed\n{reason}"))).status,
            Status::Retired
        );
    }
}

#[test]
fn an_issue_depends_on_what_it_says_blocks_it() {
    for (body, expected) in [
        ("Blocked by #18", &["18"][..]),
        ("This is blocked by #1, #2 and #3. #4 is related.", &["1", "2", "3"]),
        ("- [ ] **Depends on:** #1\n- Blocks #2", &["1"]),
        ("Blocked by #1\nBlocks #2", &["1"]),
        ("### Blocked by\n\n- #1 the parser\n- #2\n\n### Related\n\n#3", &["1", "2"]),
        ("### Blocked by\n\n_No response_\n\n#3", &[]),
        ("Blocked by https://github.com/a/b/issues/7 and c/d#8", &["7", "c/d#8"]),
        ("Blocks #17. Not blocked by #1, no longer blocked by #2, unblocked by #3", &[]),
        ("`Blocked by #1` ~~Blocked by #2~~\n```\nBlocked by #3\n```\n<!-- Blocked by #4 -->", &[]),
    ] {
        let story = parse("a.md", &format!("---\nnumber: 9\nstate: OPEN\n---\n{body}\n"));
        assert_eq!(story.depends_on, expected, "{body}");
    }
}
