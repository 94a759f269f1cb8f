//! Shell jobs, flows of them, and what happens when they or their supervisors die.

use std::process::Stdio;

use crate::support::chat::Chat;
use crate::support::*;

impl World {
    /// Starts a shell line as a job.
    pub fn job(&self, options: &[&str], line: &str) -> Value {
        let ran = self.foreman(&[&["job", "run", "--json"], options, &["--", line]].concat());
        assert_eq!(ran.code, 0, "{ran:#?}");
        ran.json
    }

    pub fn wait_for_job(&self, name: &str) -> Ran {
        self.foreman(&["job", "wait", name, "--json"])
    }

    pub fn wait_until_quiet(&self) {
        wait_until("nothing is left running", || self.processes().is_empty());
    }
}

#[test]
fn a_job_reports_progress_and_heartbeats_and_alerts_once_at_its_end() {
    let world = World::new();
    world.configure(json!({"jobs": {"heartbeatMinutes": 0.005}}));
    let chat = Chat::hearing(&world);
    let script = "(cd /; foreman job progress Phase 2); until [ -e go ]; do sleep 0.05; done; env; echo 'error: no disk'; exit 7";
    let job = world.job(&["--label", "Deploy"], script);
    let id = job["job_id"].as_str().unwrap();
    assert_has(chat.wait_for("Phase 2"), &["[Deploy] running for", "my project"]);
    let file: Value = serde_json::from_str(&world.read(&format!(".foreman/jobs/{id}.json"))).unwrap();
    assert_eq!(
        json!([file["job_id"], file["label"], file["pid"], file["progress"]]),
        json!([id, "Deploy", job["pid"], "Phase 2"])
    );
    assert!(file["started"].as_i64() <= file["last_update"].as_i64() && file["started"].is_i64());
    assert_eq!(world.foreman(&["job", "wait", id, "--seconds", "0"]).code, 75);

    let follower =
        world.foreman_command(&["job", "logs", "-f", "Deploy"]).stdout(Stdio::piped()).spawn().unwrap();
    world.write("go", "");
    let log = Ran::from(follower.wait_with_output().unwrap()).stdout;
    assert_has(&log, &["error: no disk", "FOREMAN_JOB_ID"]);
    assert_lacks(log, &[chat::SECRET]);
    let ended = world.wait_for_job(id);
    assert_eq!(
        (ended.code, json!([ended.json["status"], ended.json["exit_code"]])),
        (1, json!(["error", 7]))
    );
    assert_has(chat.wait_for("failed after"), &["exit code 7", "error: no disk"]);
    world.foreman(&["monitor"]);
    world.wait_until_quiet();
    assert_eq!(chat.texts("failed after").len(), 1);
}

#[test]
fn a_job_started_through_mcp_outlives_the_server_outside_any_repository() {
    let world = World::empty();
    world.sh("rm -rf .git");
    let mut client = mcp::Client::of(world.foreman_command(&["mcp"]));
    let job = json!({"action": "run", "label": "slow", "command": "until [ -e go ]; do sleep 0.05; done; touch finished"});
    assert_has(client.call("job", job), &["slow-", "running"]);
    client.server.kill().unwrap();
    client.server.wait().unwrap();
    world.write("go", "");
    assert_eq!(world.wait_for_job("slow").code, 0);
    assert_eq!(world.sh("ls -A; ls ~/.local/state/foreman/jobs | wc -l"), "finished\ngo\n1");
}

#[test]
fn killing_a_job_or_its_supervisor_gives_one_alert_each() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    let (first, second) =
        (world.job(&["--label", "first"], "sleep 611"), world.job(&["--label", "second"], "sleep 612"));
    world.sh(&format!("kill -9 {} $(cut -d' ' -f4 /proc/{}/stat)", first["pid"], second["pid"]));
    assert_eq!(world.wait_for_job("first").json["exit_code"], 137);

    // Whoever notices need not have the secret. The alert waits for someone who has.
    let list = || {
        world
            .foreman_command(&["job", "list", "--json"])
            .env_remove("FOREMAN_ALERT_WEBHOOK")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for lister in [list(), list(), list()] {
        assert_eq!(Ran::from(lister.wait_with_output().unwrap()).json[1]["status"], "crashed");
    }
    assert_eq!(world.foreman(&["monitor"]).code, 0);
    world.wait_until_quiet();
    assert_eq!(
        (chat.texts("[first] failed").len(), chat.texts("[second] crashed").len(), chat.posts().len()),
        (1, 1, 2)
    );
}

#[test]
fn a_supervisor_whose_id_now_belongs_to_another_process_has_crashed() {
    let world = World::new();
    let job = world.job(&[], "sleep 611");
    world.sh(&format!("kill -9 $(cut -d' ' -f4 /proc/{}/stat)", job["pid"]));
    let reuse = format!(
        "import sqlite3; db = sqlite3.connect('.foreman/foreman.db'); db.execute(\\\"UPDATE work SET body = json_set(body, '$.supervisor', '{}-1')\\\"); db.commit()",
        std::process::id()
    );
    world.sh(&format!("python3 -c \"{reuse}\""));
    assert_has(world.foreman(&["status"]).stdout, &["crashed", "sleep"]);
    assert_eq!(world.processes(), [""; 0]);
}

#[test]
fn stopping_a_job_ends_a_stubborn_grandchild_and_spares_a_bystander() {
    let world = World::new();
    world.job(&["--label", "bystander"], "sleep 612");
    world.job(
        &["--label", "stubborn"],
        r#"setsid sh -c 'trap "" TERM; touch ready; while :; do sleep 1; done' lingering & sleep 611"#,
    );
    wait_until("the grandchild is ready", || world.has("ready"));
    assert_has(world.foreman(&["job", "stop", "stubborn"]).stdout, &["stopped on request"]);
    assert_lacks(world.processes().join("\n"), &["lingering", "sleep 611"]);
    assert_has(world.processes().join("\n"), &["sleep 612"]);
    world.foreman(&["job", "stop", "bystander"]);
    world.wait_until_quiet();
}

#[test]
fn a_silent_job_is_stale_once_and_ends_at_its_time_limit() {
    let world = World::new();
    world.configure(json!({"monitor": {"staleMinutes": 0.005, "keepMinutes": 0.0001}}));
    let chat = Chat::hearing(&world);
    world.job(&["--label", "quiet"], "sleep 611");
    chat.wait_for("STALE");
    assert_eq!(world.foreman(&["monitor", "--json"]).json["noticed"], json!([]));
    world.foreman(&["job", "stop", "quiet"]);
    world.job(&["--label", "slow", "--minutes", "0.002"], "sleep 611");
    assert_has(&world.wait_for_job("slow").json["error"], &["time limit"]);
    world.wait_until_quiet();
    assert_eq!(chat.texts("[quiet] STALE").len(), 1);

    wait_until("the status files are cleared", || {
        world.foreman(&["monitor"]).code == 0 && world.sh("ls .foreman/jobs").is_empty()
    });
    assert_eq!(world.foreman(&["job", "list", "--json"]).json.as_array().unwrap().len(), 2);
}

#[test]
fn many_jobs_at_once_lose_no_record_and_no_alert() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    let start = |n| {
        world
            .foreman_command(&["job", "run", "--flow", "all", "--label", &format!("n{n}"), "--", "true"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let starters: Vec<_> = (0..25).map(start).collect();
    starters.into_iter().for_each(|mut starter| assert!(starter.wait().unwrap().success()));
    let flow = world.foreman(&["flow", "wait", "ALL", "--json"]);
    assert_eq!((flow.code, flow.json["jobs"].as_array().unwrap().len()), (0, 25));
    world.wait_until_quiet();
    assert!((0..25).all(|n| chat.texts(&format!("[n{n}] done")).len() == 1), "{:#?}", chat.posts());
}

#[test]
fn wrong_requests_are_refused_with_their_cause() {
    let world = World::new();
    for (arguments, cause) in [
        (&["job", "run", "--", "no-such-program", "x"][..], "no program `no-such-program`"),
        (&["job", "run", "--minutes", "0", "--", "true"], "above 0"),
        (&["job", "progress", "lost"], "not running in a job"),
        (&["job", "wait", "nobody"], "no job `nobody`"),
        (&["flow", "wait", "nothing"], "no flow `nothing`"),
        (&["task", "start", " "], "is empty"),
        (&["task", "start", "x", "--model", "gpt"], "`haiku`"),
    ] {
        let ran = world.foreman(arguments);
        assert_eq!(ran.code, 2, "{ran:#?}");
        assert_has(ran.stderr, &[cause]);
    }
}

#[test]
fn a_job_that_cleans_its_own_records_away_is_still_recorded_and_alerted() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    let script = "set -e; until [ -e ../go ]; do sleep 0.05; done; git clean -qxfd; foreman job progress --- Built ---; exit 3";
    world.job(&["--label", "build"], script);
    world.write("../go", "");
    assert_has(chat.wait_for("[build] failed"), &["exit code 3"]);
    assert_eq!(world.wait_for_job("build").json["exit_code"], 3);
}

#[test]
fn a_mistake_in_the_config_holds_up_no_watching_stopping_or_alerting() {
    let world = World::new();
    let chat = Chat::hearing(&world);
    world.job(&["--label", "long"], "sleep 611");
    world.write("foreman.config.json", "{{");
    for command in [&["job", "list"][..], &["monitor", "--all"], &["job", "stop", "long"]] {
        let ran = world.foreman(command);
        assert!(ran.code == 0 && ran.stderr.contains("foreman.config.json"), "{ran:#?}");
    }
    chat.wait_for("[long] failed");
    assert_eq!(world.foreman(&["job", "run", "true"]).code, 2);
}

#[test]
fn a_flows_wait_in_a_conversation_returns_on_progress() {
    let world = World::new();
    world
        .job(&["--flow", "release"], "n=0; while sleep 0.05; do foreman job progress step $((n += 1)); done");
    let mut client = mcp::Client::of(world.foreman_command(&["mcp"]));
    assert_has(
        client.call("job", json!({"action": "wait", "flow": "release", "seconds": 3600.5})),
        &["running", "step"],
    );
}

#[test]
fn a_default_label_holds_no_password_and_a_program_that_cannot_start_is_an_error() {
    let world = World::new();
    for (line, label) in
        [(r#"PGPASSWORD="my secret" /bin/true"#, "true"), ("A=$(echo my secret) true", "job")]
    {
        assert_eq!(world.job(&[], line)["label"], label);
    }
    world.write("broken", "#!/no/such/shell\n");
    assert_eq!(world.foreman(&["job", "run", "./broken"]).code, 1);
}
