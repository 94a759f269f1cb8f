#![allow(clippy::unwrap_used)]

use std::fs;

use foreman_config::{Closings, Project};

fn closings(config: &str, files: &[(&str, &str)]) -> Closings {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join(".git")).unwrap();
    for (name, text) in files.iter().chain(&[("foreman.config.json", config)]) {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Project::load(root.path(), None).unwrap().closings().unwrap()
}

const EVERY_SOURCE: [(&str, &str); 7] = [
    (".claude/foreman/traits/all.md", "\u{feff}project for all\r\n"),
    (".claude/foreman/traits/tester.md", "project for tester"),
    (".claude/foreman/traits/security.md", "project for security"),
    ("docs/rule.txt", "from a listed file"),
    (".foreman/learned/traits/all.md", "[L-2] learned for all"),
    (".foreman/learned/traits/tester.md", "[L-1] learned for tester"),
    (".foreman/learned/skills/migrate.md", "steps"),
];

#[test]
fn the_five_sources_come_in_order() {
    let config = r#"{"pack": "salesforce", "roles": {"tester": {"traits": ["written rule", "docs/rule.txt"]}},
        "checks": [{"run": "npm test", "quick": "npm run fast"}, {"run": "tsc", "when": "*.ts"}]}"#;
    let text = &closings(config, &EVERY_SOURCE).by_role["tester"];
    let in_order = [
        "## Checks",
        "`npm test` (always; quick: `npm run fast`)",
        "`tsc` (when *.ts changes)",
        "## Project traits",
        "This is a Salesforce project",
        "A sandbox deploy",
        "\n\nproject for all\n\n",
        "project for tester",
        "written rule",
        "from a listed file",
        "Learned by Foreman (CLAUDE.md and the traits above win)",
        "[L-2] learned for all",
        "[L-1] learned for tester",
        "## Learned skills",
        "learned/skills/migrate.md",
    ];
    assert!(in_order.map(|part| text.find(part).expect(part)).is_sorted(), "{text}");
    assert!(!text.contains("project for security"));
}

#[test]
fn judges_are_asked_to_challenge_what_any_role_has_learned() {
    let learned = closings("{}", &[(".foreman/learned/traits/developer.md", "[L-1] rule")]);
    let asked: Vec<_> =
        learned.by_role.iter().filter(|(_, text)| text.contains("[L-n]")).map(|(role, _)| role).collect();
    assert_eq!(asked, ["tester", "compliance", "security"]);
    assert!(learned.by_role["security"].contains(".foreman/learned/traits"), "or it could not know the tag");
    assert!(!closings("{}", &[]).by_role["tester"].contains("[L-n]"));
}

#[test]
fn learning_can_be_switched_off() {
    let text = &closings(r#"{"learning": {"apply": false}}"#, &EVERY_SOURCE).by_role["tester"];
    assert!(
        text.contains("project for tester") && !text.contains("[L-") && !text.contains("migrate"),
        "{text}"
    );
}

#[test]
fn the_cap_leaves_out_the_highest_numbers_and_never_an_untagged_entry() {
    let filler = "x".repeat(900);
    let all = format!("- [L-10] {filler}\n- [L-2] {filler}\n  second line\n\nuntagged {filler}\n");
    let own = format!("{filler} [L-9]\n\n[L-1] {filler}");
    let files = [(".foreman/learned/traits/all.md", &*all), (".foreman/learned/traits/tester.md", &*own)];
    let closings = closings("{}", &files);
    let kept = ["[L-1]", "[L-2]", "second line", "untagged", "[L-9]", "[L-10]"];
    assert_eq!(
        kept.map(|part| closings.by_role["tester"].contains(part)),
        [true, true, true, true, false, false]
    );
    assert_eq!(closings.warnings, ["learned traits for tester are over 3 KB; left out: [L-9], [L-10]"]);
}

#[test]
fn long_traits_get_a_warning_and_stay_whole() {
    let long = "y".repeat(9000);
    let closings = closings("{}", &[(".claude/foreman/traits/architect.md", &long)]);
    assert!(closings.by_role["architect"].contains(&long));
    assert_eq!(closings.warnings, ["traits for architect are 9000 bytes, over 8 KB; shorten them"]);
}

#[test]
fn a_files_name_may_be_in_any_letter_case_and_one_for_no_role_gets_a_warning() {
    let closings = closings(
        r#"{"roles": {"tester": {"traits": ".claude/foreman/traits/listed.md"}}}"#,
        &[
            (".claude/foreman/traits/ALL.MD", "for all"),
            (".claude/foreman/traits/Tester.md", "for the tester"),
            (".claude/foreman/traits/listed.md", "listed"),
            (".claude/foreman/traits/README.md", "about these"),
            (".claude/foreman/traits/builder.md", "lost"),
        ],
    );
    assert!(closings.by_role["tester"].contains("for all\n\nfor the tester\n\nlisted\n\n## Learned"));
    assert_eq!(
        closings.warnings,
        [
            "no agent gets .claude/foreman/traits/builder.md; name it for one of architect, developer, tester, compliance, security, all"
        ]
    );
}
