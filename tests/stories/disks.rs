//! A disk that is full or read-only. It is a real one, mounted where only this test sees it.

use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::runs::lean;
use crate::support::chat::Chat;
use crate::support::*;

/// A small disk that holds a copy of the whole world, in the world's own place.
struct Disk<'a> {
    world: &'a World,
    keeper: Child,
}

impl<'a> Disk<'a> {
    fn under(world: &'a World) -> Self {
        let mount = r#"cd "$0"; mount -t tmpfs -o size=16m disk "$0"; cp -a . "$0"; cd /; echo; exec cat"#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-ec", mount]).arg(&world.root);
        let mut keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mounted = std::io::Read::read_exact(keeper.stdout.as_mut().unwrap(), &mut [0]);
        mounted.expect("this test needs user namespaces");
        Self { world, keeper }
    }

    fn run(&self, words: &[&str]) -> Ran {
        let mut command = self.world.command("nsenter");
        command.args([
            "--user",
            "--mount",
            "--preserve-credentials",
            "--target",
            &self.keeper.id().to_string(),
        ]);
        Ran::of(command.args(["env", "-C"]).arg(&self.world.project).args(words))
    }

    fn foreman(&self, arguments: &[&str]) -> Ran {
        self.run(&[&[FOREMAN, "--json"], arguments].concat())
    }

    /// As this process reaches it.
    fn path(&self, name: &str) -> String {
        format!("/proc/{}/root{}/{name}", self.keeper.id(), self.world.root.display())
    }

    fn clear(&self) {
        std::fs::remove_file(self.path("ballast")).unwrap();
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        self.keeper.wait().unwrap();
    }
}

fn fill(ballast: &str) {
    let error =
        std::io::copy(&mut std::io::repeat(1), &mut std::fs::File::create(ballast).unwrap()).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
}

#[test]
fn a_disk_that_fills_in_any_stage_stops_the_run_with_an_alert_and_loses_nothing() {
    for (role, turn) in [("architect", 0), ("developer", 1), ("tester", 0)] {
        let world = World::new();
        world.configure(lean(json!({})));
        let (chat, disk) = (Chat::hearing(&world), Disk::under(&world));
        let (ballast, first_time) = (disk.path("ballast"), AtomicBool::new(true));
        world.script(move |request| {
            if (&*request.role, request.turn) == (role, turn) && first_time.swap(false, SeqCst) {
                fill(&ballast);
            }
            let draft = format!("{}; echo draft >> README.md", honest::WORK);
            turns(request, "developer", 1, &[Reply::bash(&draft)]).filter(|_| first_time.load(SeqCst))
        });
        let stopped = disk.foreman(&["run"]);
        assert_eq!(stopped.code, 1, "{role}: {stopped:#?}");
        assert_has(stopped.stderr, &["disk is full"]);
        chat.wait_for("disk is full");
        world.wait_until_quiet();
        disk.clear();
        disk.foreman(&["build", "S-1"]).expect("shipped", 1);
        assert_eq!(disk.run(&["cat", "README.md"]).stdout.contains("draft"), role != "architect");
        assert_eq!(disk.run(&["git", "fsck"]).code, 0);
    }
}

#[test]
fn a_job_that_fills_the_disk_is_alerted_at_once_and_recorded_when_there_is_room() {
    let world = World::new();
    let (chat, disk) = (Chat::hearing(&world), Disk::under(&world));
    let script = "until [ -e go ]; do sleep 0.05; done; cat /dev/zero > ../ballast";
    assert_eq!(disk.foreman(&["job", "run", "--label", "Dump", "--", script]).code, 0);
    disk.run(&["touch", "go"]);
    assert_has(chat.wait_for("[Dump] failed"), &["exit code 1", "could not be recorded"]);
    disk.clear();
    let job = disk.foreman(&["job", "wait", "Dump"]).json;
    assert_eq!(json!([job["status"], job["exit_code"]]), json!(["error", 1]));
    world.wait_until_quiet();
    assert_eq!(chat.texts("[Dump]").len(), 1);
}

#[test]
fn a_read_only_state_folder_is_named_before_any_tokens_are_spent() {
    let world = World::new();
    world.foreman(&["status"]);
    let disk = Disk::under(&world);
    assert_eq!(disk.run(&["mount", "--bind", "-o", "ro", ".foreman", ".foreman"]).code, 0);
    for command in [&["build", "S-1"][..], &["run"], &["job", "run", "--", "true"]] {
        let ran = disk.foreman(command);
        assert_eq!(ran.code, 1, "{ran:#?}");
        assert!(
            ran.stderr.contains("Read-only file system") || ran.stderr.contains("can be written"),
            "{ran:#?}"
        );
    }
    assert_eq!((world.model.request_count(), world.processes()), (0, vec![]));
}
