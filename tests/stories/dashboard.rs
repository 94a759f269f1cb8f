//! The dashboard, in headless Chromium and over plain HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use crate::support::*;

static PLAYWRIGHT: LazyLock<PathBuf> = LazyLock::new(|| installed_by("playwright", &[]));

struct Dashboard {
    process: Child,
    url: String,
    host: String,
    token: String,
}

impl Dashboard {
    fn start(world: &World) -> Self {
        let mut process = world
            .foreman_command(&["dashboard"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { host: host.into(), token: token.into(), url, process }
    }

    fn browser(&self, world: &World, scenario: &str) -> Command {
        let mut node = world.command("node");
        node.arg(format!("{REPOSITORY}/tests/stories/dashboard/scenarios.cjs")).args([scenario, &self.url]);
        node.env("NODE_PATH", &*PLAYWRIGHT)
            .envs(std::env::var_os("FOREMAN_CHROMIUM").map(|path| ("FOREMAN_CHROMIUM", path)));
        node
    }

    /// The whole response. A body makes it a POST.
    fn request(&self, path: &str, headers: &[&str], body: &str) -> String {
        let method = if body.is_empty() { "GET" } else { "POST" };
        let own_host = format!("Host: {}", self.host);
        let host = (!headers.iter().any(|header| header.starts_with("Host:"))).then_some(&*own_host);
        let headers: String =
            headers.iter().copied().chain(host).flat_map(|header| [header, "\r\n"]).collect();
        let request = format!(
            "{method} {path} HTTP/1.0\r\n{headers}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let (mut connection, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        connection.write_all(request.as_bytes()).unwrap();
        connection.read_to_string(&mut response).unwrap();
        response
    }

    fn api(&self, route: &str, query: &str, body: &str) -> String {
        let response = self.request(&format!("/api/{route}?token={}&{query}", self.token), &[], body);
        response.split_once("\r\n\r\n").unwrap().1.into()
    }

    fn get(&self, route: &str) -> Value {
        serde_json::from_str(&self.api(route, "", "")).unwrap_or_default()
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[track_caller]
fn assert_succeeds(browser: &mut Command) {
    let ran = Ran::of(browser);
    assert_eq!(ran.code, 0, "{}", ran.stderr);
}

#[test]
fn a_story_is_watched_live_to_its_end_and_then_has_a_receipt_and_a_report() {
    let world = World::new();
    let security = json!({"name": "security", "engine": {"name": "antigravity", "model": "outside-1"}});
    world
        .configure(json!({"roles": {"builders": {"developer": {"model": "opus"}}, "reviewers": [security]}}));
    world.set_env("ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-sonnet-5-6");
    let result =
        json!({"event": "result", "result": {"status": "SUCCESS", "structured_output": honest::verdict()}});
    world.add_program("agy", include_str!("engines/agy.sh"));
    let go = world.root.join("go-security");
    world.write(
        "../bin/act",
        &format!("until [ -e '{}' ]; do sleep 0.05; done; echo '{result}'", go.display()),
    );
    let go = world.root.join("go-developer");
    world.script(move |request| {
        if (&*request.role, request.turn) == ("developer", 1) {
            wait_until("the page shows the builder", || go.exists());
        }
        turns(request, "tester", 1, &[honest::finding("major", "it mumbles")])
    });
    let dashboard = Dashboard::start(&world);
    std::thread::scope(|scope| {
        let browser = scope.spawn(|| assert_succeeds(&mut dashboard.browser(&world, "watch")));
        wait_until("the page is open", || world.has("../go-build") || browser.is_finished());
        let build = world.start_build();
        browser.join().unwrap();
        Ran::from(build.wait_with_output().unwrap()).expect("shipped", 2);
    });
}

#[test]
fn a_decision_is_answered_with_one_click_and_markup_stays_text() {
    const MARKUP: &str = "<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>";
    let world = World::new();
    world.write("stories/S-1.md", &honest::STORY.replace("Greet people", MARKUP));
    let question = json!({"summary": MARKUP, "explanation": MARKUP, "recommendation": "English",
        "options": [{"label": "English", "hint": MARKUP}, {"label": "French", "hint": "bonjour"}]});
    world.script(move |_| {
        Some(honest::answer(honest::plan(), json!({"buildable": false, "owner_question": question})))
    });
    world.build().expect("blocked", 0);
    assert_succeeds(Dashboard::start(&world).browser(&world, "answer").arg(MARKUP));
    let answers = world.events("answered");
    assert_eq!(
        (answers.len(), &answers[0]["option"], &answers[0]["note"]),
        (1, &json!("French"), &json!("Keep it short."))
    );
}

#[test]
fn a_task_is_answered_in_words_and_goes_on() {
    let world = World::new();
    world.script(|request| {
        let question = (request.round == 1).then_some("Which colour?");
        Some(Reply::answer(json!({"summary": "Drafted.", "question": question})))
    });
    world.foreman(&["task", "start", "Write the notes", "--label", "notes"]);
    assert_succeeds(&mut Dashboard::start(&world).browser(&world, "task"));
    assert_has(world.last("worker", 2).brief, &["Blue, please"]);
}

#[test]
fn a_model_and_an_engine_are_changed_for_one_user_or_the_team() {
    let world = World::new();
    world.configure(json!({"roles": {"architect": {"model": "opus"}}}));
    assert_succeeds(&mut Dashboard::start(&world).browser(&world, "settings"));
    let file = |path| serde_json::from_str::<Value>(&world.read(path)).unwrap();
    assert_eq!(file(".foreman/settings.json"), json!({"roles.tester.model": "haiku"}));
    let roles = &file("foreman.config.json")["roles"];
    assert_eq!(roles["reviewers"][1]["engine"], json!({"name": "antigravity", "model": "outside-1"}));
    assert_eq!((roles["architect"].get("model"), roles.get("tester")), (None, None));
}

#[test]
fn the_backlog_is_paged_follows_its_files_and_fits_a_phone() {
    let world = World::with_backlog(60, json!({}), |n| if n == 2 { "depends_on: S-1" } else { "" }.into());
    assert_succeeds(&mut Dashboard::start(&world).browser(&world, "backlog"));
}

#[test]
fn a_request_with_no_token_or_from_another_origin_is_refused() {
    let world = World::new();
    let dashboard = Dashboard::start(&world);
    assert_succeeds(&mut dashboard.browser(&world, "strangers"));

    let Dashboard { token, host, .. } = &dashboard;
    let page = dashboard.request(&format!("/?token={token}"), &[], "");
    assert_has(
        &page,
        &["200 OK", "content-security-policy: default-src 'none'", "HttpOnly; SameSite=Strict"],
    );
    let cookie = page.split_once("set-cookie: ").unwrap().1.split_once(';').unwrap().0;
    assert_lacks(cookie, &[token]);
    let (cookie, edit) =
        (&*format!("Cookie: a=b; {cookie}"), r#"{"key": "rounds", "value": "9", "team": false}"#);
    let setting = &*format!("/api/setting?token={token}");
    let other_host = &*format!("Host: {}", host.replace("127.0.0.1", "site.example"));
    for (status, path, headers, body) in [
        ("200", "/api/centre", &[cookie][..], ""),
        ("401", "/api/changes", &[], ""),
        ("401", "/?token=", &[], ""),
        ("401", &format!("/?token={}", &token[1..]), &[], ""),
        ("401", "/api/setting", &[cookie], edit),
        ("403", setting, &[other_host], edit),
        ("403", setting, &["Host: 127.0.0.1:1"], edit),
        ("403", setting, &["Origin: null"], edit),
        ("403", setting, &["Origin: http://site.example"], edit),
        ("404", "/../foreman.config.json", &[cookie], ""),
        ("400", "/api/stories?page=many", &[cookie], ""),
        ("400", "/api/story?id=S-9", &[cookie], ""),
        ("400", "/api/diff?from=--output%3Dx&to=trunk", &[cookie], ""),
    ] {
        assert_eq!(&dashboard.request(path, headers, body)[9..12], status, "{path} {headers:?}");
    }
    assert!(!world.has(".foreman/settings.json"));
}

#[test]
fn it_shows_jobs_and_outlasts_a_broken_config_and_lost_records() {
    let world = World::new();
    let mut dashboard = Dashboard::start(&world);
    let taken = world.foreman(&["dashboard", "--port", dashboard.host.split_once(':').unwrap().1]);
    assert_eq!(taken.code, 2);
    assert_has(taken.stderr, &["choose another with --port"]);

    world.sh("mv .foreman ../lost");
    world.foreman(&["job", "run", "--label", "import", "--flow", "nightly", "true"]);
    wait_until("the job shows", || dashboard.get("centre")["jobs"][0]["status"] == "done");
    assert_eq!(
        dashboard.get("centre")["flows"],
        json!([{"flow": "nightly", "status": "done", "done": 1, "members": 1}])
    );

    world.write("foreman.config.json", r#"{"runds": 2}"#);
    wait_until("the mistake shows", || dashboard.get("stories")["problems"].to_string().contains("runds"));
    assert_eq!(dashboard.get("stories")["total"], 1);

    signal(&dashboard.process, "INT");
    assert!(dashboard.process.wait().unwrap().success());
}

#[test]
fn a_story_whose_foreman_was_killed_has_no_card() {
    let world = World::new();
    world.configure(json!({"checks": [{"run": "sleep 611"}]}));
    let (dashboard, mut build) = (Dashboard::start(&world), world.start_build());
    wait_until("it has a card", || dashboard.get("centre")["cards"][0]["stage"] == "Base");
    build.kill().and_then(|()| build.wait()).unwrap();
    let centre = dashboard.get("centre");
    assert_eq!((&centre["cards"], &centre["latest"][0]["standing"]), (&json!([]), &json!("stopped")));
}

#[test]
fn retiring_a_story_takes_its_decision_away() {
    let world = World::new();
    world.configure(json!({"checks": [{"run": "false"}]}));
    world.build().expect("blocked", 0);
    let dashboard = Dashboard::start(&world);
    assert_eq!(dashboard.get("decisions")["total"], 1);
    world.write("stories/S-1.md", &honest::STORY.replace("todo", "retired"));
    wait_until("it is retired", || dashboard.get("stories")["items"][0]["standing"] == "retired");
    assert_eq!(dashboard.get("decisions")["total"], 0);
}
