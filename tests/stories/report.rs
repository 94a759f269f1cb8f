//! The morning report.

use crate::support::honest::answer;
use crate::support::*;

fn stories(report: &Value, section: &str) -> Vec<String> {
    report[section].as_array().unwrap().iter().map(|entry| entry["story"].as_str().unwrap().into()).collect()
}

#[test]
fn the_last_run_is_told_riskiest_first_with_its_cost_models_findings_and_denials() {
    let world =
        World::with_backlog(5, json!({"roles": {"tester": {"model": "opus"}, "reviewers": []}}), |_| {
            String::new()
        });
    world.set_env("ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-sonnet-5-6");
    world.script_backlog(|request| match (&*request.story, &*request.role, request.turn) {
        ("S-1" | "S-4", "architect", _) => {
            Some(answer(honest::plan(), json!({"buildable": false, "blocker": "No key."})))
        }
        ("S-3", "architect", _) => {
            Some(backlog::plan("S-3", json!({"criteria": [{"id": 1, "text": "", "proof": null}]})))
        }
        ("S-3", "developer", 1) => Some(answer(
            honest::build(),
            json!({"files": ["S-3.sh"], "disputes": [{"finding": "too loud", "reason": "it is asked for"}]}),
        )),
        ("S-5", "architect", _) => {
            Some(backlog::plan("S-5", json!({"criteria": [{"id": 1, "proof": "test -s README.md"}]})))
        }
        ("S-5", "tester", _) => {
            Some(answer(honest::verdict(), json!({"accepted": [{"flag": "F1", "reason": "I ran it"}]})))
        }
        (_, "tester", 0) => Some(Reply::bash("git push")),
        (_, "tester", _) => Some(honest::finding("minor", "it mumbles")),
        _ => None,
    });
    assert_has(world.foreman(&["report"]).stdout, &["the last day", "No story was worked on"]);
    world.build().expect("blocked", 0);
    world.run(&[]);
    world.run(&[]);

    let report = world.foreman(&["report", "--json"]).json;
    let sections =
        ["waiting", "worth_a_look", "proven", "unfinished"].map(|section| stories(&report, section));
    assert_eq!(sections, [vec!["S-1", "S-4"], vec!["S-3", "S-5"], vec!["S-2"], vec!["S-4"]]);
    let cost = |spent: &Value| spent["cost_usd"].as_f64().unwrap();
    let receipts: f64 = ["S-2", "S-3", "S-4", "S-5"]
        .iter()
        .map(|id| cost(&world.foreman(&["show", id, "--json"]).json))
        .sum();
    let roles: f64 = report["roles"].as_array().unwrap().iter().map(cost).sum();
    assert!(
        receipts > 0.0 && [roles, cost(&report["total"])].iter().all(|sum| (sum - receipts).abs() < 1e-4),
        "{report}"
    );
    assert_eq!(report["findings"], json!([{"what": "house rule", "count": 2, "stories": 2}]));
    assert_eq!((&report["denials"][0]["count"], &report["denials"][0]["stories"]), (&json!(2), &json!(2)));

    let text = world.foreman(&["report"]).stdout;
    let in_order = [
        "the last run",
        "Waiting on you",
        "worth a look",
        "no proof: it prints its name",
        "disputed: too loud",
        "accepted flag: F1",
        "Tester: I ran it",
        "Shipped and proven",
        "By story",
        "By role",
        "Models",
        "Set to Opus, runs on Sonnet 5.6",
        "Commonest findings",
        "Commonest denials",
    ];
    assert_has(&text, &in_order);
    assert!(in_order.map(|part| text.find(part)).is_sorted(), "{text}");

    let since = |time| world.foreman(&["report", "--json", "--since", time]);
    for time in ["1h", "7d", "2020-01-31", "2020-01-31 18:00", "2020-01-31T18:00:00Z"] {
        assert_eq!(stories(&since(time).json, "unfinished"), ["S-1", "S-4"], "{time}");
    }
    assert_eq!(since("2999-01-01").json["proven"], json!([]));
    world.foreman(&["undo", "S-2"]);
    assert_has(world.foreman(&["report"]).stdout, &["S-2: Story 2 (undone)", "S-4: Story 4 (waiting)"]);
    let refused = since("lately");
    assert_eq!(refused.code, 2);
    assert_has(refused.stderr, &["`lately` is not a time", "12h"]);
}
