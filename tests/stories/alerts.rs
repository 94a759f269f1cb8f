//! Each way of alerting, and how it fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::chat::{Chat, SECRET};
use crate::support::*;

const LOUD: &str = "<!channel> @everyone a&b $(touch pwned)";

#[test]
fn with_nothing_set_up_nothing_is_sent_then_or_later() {
    let world = World::new();
    world.job(&[], "true");
    world.wait_until_quiet();
    assert_has(world.foreman(&["alert", "test"]).stderr, &["no way to alert"]);
    world.set_env("FOREMAN_ALERT_CHANNEL", "Discord");
    assert_has(world.foreman(&["status"]).stdout, &["no alerts will be sent: set FOREMAN_ALERT_WEBHOOK"]);
    let chat = Chat::hearing(&world);
    world.foreman(&["monitor"]);
    assert!(chat.posts().is_empty());
}

#[test]
fn text_stays_text_and_within_each_services_limit() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    let noisy = format!(
        "yes '<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<< é' | head -300; echo {SECRET} the end"
    );
    for channel in ["slack", "discord"] {
        world.set_env("FOREMAN_ALERT_CHANNEL", channel);
        world.job(&["--label", LOUD], &noisy);
        world.wait_until_quiet();
    }
    let [slack, discord] = &chat.posts()[..] else { panic!("{:#?}", chat.posts()) };
    let (text, content) = (slack.body["text"].as_str().unwrap(), discord.body["content"].as_str().unwrap());
    assert_has(text, &["&lt;!channel&gt; @everyone a&amp;b", "[secret] the end"]);
    assert!(text.chars().count() <= 4000 && !text.contains('<') && slack.body["parse"] == "none");
    assert!(
        content.chars().count() <= 2000
            && content.ends_with("the end")
            && discord.path.ends_with("?wait=true")
    );
    assert_eq!(discord.body["allowed_mentions"], json!({"parse": []}));
}

#[test]
fn an_outage_and_a_rate_limit_lose_nothing_and_keep_the_order() {
    let world = World::new();
    let is_up = Arc::new(AtomicBool::new(false));
    let (up, was_limited) = (is_up.clone(), AtomicBool::new(false));
    let status = move || {
        if !up.load(SeqCst) {
            503
        } else if was_limited.swap(true, SeqCst) {
            200
        } else {
            429
        }
    };
    let chat = Chat::start(move |_, path| (status(), format!("about {path}"))).alerted_by(&world);
    for label in ["one", "two"] {
        world.job(&["--label", label], "true");
        assert_eq!(world.wait_for_job(label).code, 0, "an outage holds up no work");
    }
    wait_until("the failure is on record", || {
        world.foreman(&["status"]).stdout.contains("2 alerts not delivered")
    });
    let test = world.foreman(&["alert", "test"]);
    assert_has(&test.stderr, &["HTTP 503"]);
    assert_lacks(test.stderr + &world.foreman(&["status"]).stdout + &world.processes().concat(), &[SECRET]);
    is_up.store(true, SeqCst);
    world.wait_until_quiet();
    let texts = chat.texts("");
    assert!(matches!(&texts[..], [one, two] if one.contains("[one]") && two.contains("[two]")), "{texts:?}");
    assert_eq!(world.sh(&format!("grep -rl '{SECRET}' .foreman ~ || true")), "");
}

#[test]
fn a_bot_edits_one_message_for_heartbeats_and_keeps_what_slack_refuses() {
    let world = World::new();
    world.configure(json!({"jobs": {"heartbeatMinutes": 0.003}}));
    let is_invited = Arc::new(AtomicBool::new(true));
    let invited = is_invited.clone();
    let chat = Chat::start(move |_, _| match invited.load(SeqCst) {
        true => (200, json!({"ok": true, "channel": "D1", "ts": "1.000061"}).to_string()),
        false => (200, json!({"ok": false, "error": "not_in_channel"}).to_string()),
    });
    for (name, value) in
        [("SLACK_BOT_TOKEN", "xoxb-dummy-token"), ("SLACK_TO", "U1"), ("FOREMAN_SLACK_API", &chat.url)]
    {
        world.set_env(name, value);
    }
    world.job(&["--label", "long"], "until [ -e go ]; do sleep 0.05; done");
    wait_until("there have been three heartbeats", || chat.posts().len() >= 3);
    world.write("go", "");
    world.wait_until_quiet();
    let posts = chat.posts();
    let [first, edits @ .., last] = &posts[..] else { panic!("{posts:#?}") };
    assert_has(&first.headers, &["Bearer xoxb-dummy-token"]);
    assert!(
        [first, last].iter().all(|post| post.path == "/chat.postMessage" && post.body["channel"] == "U1")
    );
    assert!(edits.iter().all(|post| post.path == "/chat.update"
        && post.body["channel"] == "D1"
        && post.body["ts"] == "1.000061"));

    is_invited.store(false, SeqCst);
    world.configure(json!({"jobs": {}}));
    world.job(&["--label", "refused"], "true");
    world.wait_until_quiet();
    assert_has(world.foreman(&["monitor"]).stdout, &["1 alert not delivered", "not_in_channel"]);
    assert_eq!(chat.texts("[refused]").len(), 1, "a refusal is not tried again unasked");
    is_invited.store(true, SeqCst);
    assert_eq!(world.foreman(&["alert", "test"]).code, 0);
    world.wait_until_quiet();
    assert_eq!(chat.texts("[refused]").len(), 2);
}

#[test]
fn a_webhook_that_is_gone_is_not_used_again_and_its_alerts_go_to_the_next() {
    let world = World::new();
    let gone = Chat::start(|_, _| (404, "no_service".into())).alerted_by(&world);
    for label in ["one", "two"] {
        world.job(&["--label", label], "true");
        world.wait_until_quiet();
    }
    let next = Chat::hearing(&world);
    world.foreman(&["monitor"]);
    assert_eq!((gone.posts().len(), next.posts().len()), (1, 2));
}

#[test]
fn a_command_gets_the_text_as_data() {
    let as_words = json!(["sh", "-c", "printf '%s %s' \"$1\" \"$2\" > told", "sh", "{target}", "{message}"]);
    for command in [as_words, json!("{ echo $FOREMAN_ALERT_TARGET; cat; } > told")] {
        let world = World::new();
        world.configure(json!({"notify": {"command": command, "target": "user:U1"}}));
        world.job(&["--label", LOUD], "true");
        world.wait_until_quiet();
        assert_has(world.read("told"), &["user:U1", "a&b $(touch pwned)] done"]);
        assert_lacks(world.read("told"), &["<!channel>", "@everyone"]);
        assert!(!world.has("pwned"));
    }
}

#[test]
fn each_alert_goes_the_way_that_its_job_started_with_until_another_passes_a_test() {
    let world = World::new();
    let down = Chat::start(|_, _| (503, String::new())).alerted_by(&world);
    world.job(&["--label", "first"], "true");
    wait_until("it has been tried", || !down.posts().is_empty());
    let up = Chat::hearing(&world);
    world.job(&["--label", "second"], "true");
    up.wait_for("[second]");
    assert_eq!(up.texts("[first]"), [""; 0]);
    assert_eq!(world.foreman(&["alert", "test"]).code, 0);
    up.wait_for("[first]");
    assert_lacks(format!("{:?}", down.posts()), &["[second]"]);
}

#[test]
fn a_mistyped_target_once_corrected_gets_what_was_refused() {
    let world = World::new();
    let chat = Chat::start(|n, _| (200, json!({"ok": n > 0, "error": "channel_not_found"}).to_string()));
    world.set_env("SLACK_BOT_TOKEN", "xoxb-dummy-token");
    world.set_env("FOREMAN_SLACK_API", &chat.url);
    world.set_env("SLACK_TO", "typo");
    world.job(&[], "true");
    world.wait_until_quiet();
    world.set_env("SLACK_TO", "U1");
    world.foreman(&["monitor"]);
    assert_eq!(
        json!(chat.posts().iter().map(|post| &post.body["channel"]).collect::<Vec<_>>()),
        json!(["typo", "U1"])
    );
}

#[test]
fn a_text_that_the_command_chokes_on_holds_up_no_other() {
    let world = World::new();
    world.configure(json!({"notify": {"command": "grep -v poison | grep done >> told"}}));
    world.set_env("FOREMAN_ALERT_CHANNEL", "slack");
    for label in ["poison", "fine"] {
        world.job(&["--label", label], "true");
        world.wait_for_job(label);
    }
    world.wait_until_quiet();
    assert_has(world.read("told"), &["[fine]"]);
    assert_has(world.foreman(&["status"]).stdout, &["1 alert not delivered"]);

    world.configure(json!({"notify": {"command": ["bash", "-lc", "echo {message}"]}}));
    assert_has(world.foreman(&["alert", "test"]).stderr, &["{message} in a shell script"]);
}

#[test]
fn a_job_never_has_or_logs_the_secret_and_work_that_it_starts_still_alerts() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    world.write("../profile", &format!("export HOOK={}/{SECRET}\n", chat.url));
    let inner = "env > ../inner; until [ -e ../go ]; do sleep 0.05; done; exit 9";
    world.job(
        &["--label", "outer"],
        &format!("env > ../outer; foreman job run --label inner '{inner}'; set -x; . ../profile"),
    );
    chat.wait_for("[outer] done");
    world.write("../go", "");
    chat.wait_for("[inner] failed");
    let log = world.foreman(&["job", "logs", "outer"]).stdout;
    assert_has(&log, &["HOOK=[secret]"]);
    assert_lacks(log + &world.read("../outer") + &world.read("../inner"), &[SECRET]);
}

#[test]
fn a_courier_that_starts_before_its_alert_is_committed_still_delivers_it() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    world.foreman(&["status"]);
    let db = rusqlite::Connection::open(world.project.join(".foreman/foreman.db")).unwrap();
    let alert = json!({"subject": "S-1", "is_heartbeat": false, "text": "slow to commit"});
    let queued = json!({"alert": alert, "at": "2030-01-01T00:00:00Z"});
    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    db.execute("INSERT INTO alerts (body) VALUES (?)", [queued.to_string()]).unwrap();
    let mut courier = world.foreman_command(&["alert", "deliver"]).spawn().unwrap();
    // Time for a courier that does not wait to give up. One that waits passes however long this is.
    std::thread::sleep(std::time::Duration::from_millis(500));
    db.execute_batch("COMMIT").unwrap();
    assert!(courier.wait().unwrap().success());
    assert_eq!(chat.texts("slow to commit").len(), 1);
}
