//! The monitor's pass over other tools' status files, and its cron line.

use crate::support::chat::Chat;
use crate::support::*;

#[test]
fn other_tools_files_alert_once_and_a_malformed_one_stops_nothing() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    let (now, long_ago) = (world.sh("date -u +%FT%TZ"), "2020-01-01T00:00:00Z");
    let task = |status: &str, updated: &str| json!({"run_id": status, "label": format!("a {status} one"), "status": status, "step": "step", "progress": 40, "question": "Which?", "updated": updated});
    for (name, content) in [
        ("half.json", r#"{"run_id": "x", "stat"#.to_owned()),
        ("list.json", "[]".into()),
        ("package.json", json!({"status": "done", "updated": long_ago}).to_string()),
        ("odd.json", task("paused", &now).to_string()),
        ("stale.json", task("running", long_ago).to_string()),
        ("fresh.json", task("starting", &now).to_string()),
        ("asks.json", task("blocked", long_ago).to_string()),
        ("ended.json", format!("\u{feff}{:#}\r\n", task("Completed", &now))),
        ("old.json", task("done", long_ago).to_string()),
        ("job.json", json!({"job_id": "dead", "pid": 0x3fff_ffff, "started": 1, "progress": "Phase 2", "last_update": 2}).to_string()),
    ] {
        world.write(&format!("../theirs/{name}"), &content);
    }
    let pass = || world.foreman(&["monitor", "--dir", "../theirs", "--dir", "../missing", "--json"]);
    let first = pass();
    assert_eq!((first.code, first.json["problems"].as_array().unwrap().len()), (0, 5), "{first:#?}");
    assert_has(&first.json["problems"], &["half.json", "half-written", "`paused` is unknown", "missing"]);
    assert_eq!(pass().json["noticed"], json!([]));
    let told = [
        "[a running one] STALE",
        "[a starting one] running, at: step (40%)",
        "Which?",
        "[a Completed one] done",
        "[dead] crashed",
    ];
    assert_has(chat.texts("").concat(), &told);
    assert_eq!(chat.posts().len(), told.len());
    assert!(
        !world.has("../theirs/old.json")
            && world.has("../theirs/ended.json")
            && world.has("../theirs/package.json")
    );
}

#[test]
fn the_cron_line_is_one_leaves_the_rest_alone_and_watches_every_project() {
    let world = World::new();
    let crontab = "#!/bin/sh\n[ -e ~/broken ] && { echo denied >&2; exit 1; }\n\
        if [ \"$1\" = - ]; then cat > ~/table; elif [ -e ~/table ]; then cat ~/table; else echo 'no crontab for you' >&2; exit 1; fi\n";
    world.add_program("crontab", crontab);
    assert_eq!(world.foreman(&["monitor", "--remove", "--json"]).json["removed"], false);
    let own = "MAILTO=\"\"\n# keep this\n0 3 * * * backup --monitor\n";
    world.write("../home/table", own);
    world.set_env("FOREMAN_ALERT_WEBHOOK", "http://127.0.0.1:1/a-secret");
    for _ in 0..2 {
        assert_eq!(world.foreman(&["monitor", "--install", "--dir", "100% 'odd'"]).code, 0);
    }
    let table = world.read("../home/table");
    let line = table.strip_prefix(own).unwrap().strip_prefix("*/2 * * * * ").unwrap();
    assert!(
        line.lines().count() == 1 && !line.contains("a-secret") && !line.replace("\\%", "").contains('%'),
        "{line}"
    );

    world.set_env("FOREMAN_ALERT_WEBHOOK", "");
    world.sh("git init -q ../other");
    let job = Ran::of(
        world
            .foreman_command(&["job", "run", "--json", "--", "sleep", "611"])
            .current_dir(world.root.join("other")),
    );
    world.sh(&format!("kill -9 $(cut -d' ' -f4 /proc/{}/stat)", job.json["pid"]));
    world.sh(&line.replace("\\%", "%"));
    assert_has(world.read("../home/.local/state/foreman/monitor.log"), &["[sleep] crashed", "100% 'odd'"]);

    world.write("../home/broken", "");
    assert_has(world.foreman(&["monitor", "--remove"]).stderr, &["nothing was changed", "denied"]);
    world.sh("rm ~/broken");
    world.foreman(&["monitor", "--remove"]);
    assert_eq!(world.read("../home/table"), own);
}

#[test]
fn another_tools_failure_is_told_however_late_and_whichever_pass_saw_it_first() {
    let world = World::new();
    let pass = || world.foreman(&["monitor", "--dir", "../theirs"]);
    world.write("../theirs/new.json", &json!({"run_id": "new", "status": "error"}).to_string());
    assert_has(pass().stdout, &["[new] failed"]);
    assert_lacks(pass().stdout, &["[new]"]);
    let chat = Chat::hearing(&world);
    let old = json!({"run_id": "old", "status": "error", "updated": "2020-01-01T00:00:00Z"});
    world.write("../theirs/old.json", &old.to_string());
    pass();
    pass();
    assert_eq!(["[new] failed", "[old] failed"].map(|news| chat.texts(news).len()), [1, 1]);
    assert!(!world.has("../theirs/old.json"));
}
