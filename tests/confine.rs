//! `foreman-confine` against the real kernel. Every write is aimed at folders that the test made.

#![allow(clippy::unwrap_used)]

mod guard_support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use foreman_hooks::confine::{available, refusal_hint};
use guard_support::{World, write};
use serde_json::json;

const CONFINE: &str = env!("CARGO_BIN_EXE_foreman-confine");

/// A real repository with a story's worktree, another story's, and one of the user's own.
struct Story {
    world: World,
    worktree: PathBuf,
}

impl Story {
    fn inside(parent: &str) -> Self {
        let world = World::inside(parent);
        let worktree = world.home.join(".local/state/foreman/w1");
        let setup = "rm -r .git && git init -q && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm one
            for place in ~/.local/state/foreman/w1 ~/.local/state/foreman/w2 ../../own; do git worktree add -q $place; done
            mkdir .foreman";
        succeeds(world.command("bash").args(["-ec", setup]));
        Self { world, worktree }
    }

    /// `None` on a kernel without Landlock, where there is no wall to test.
    fn confined(parent: &str) -> Option<Self> {
        if !available() {
            eprintln!("skipped: this kernel cannot confine writes");
        }
        available().then(|| Self::inside(parent))
    }

    fn through(&self, confine: impl AsRef<Path>) -> Command {
        let mut command = self.world.command(confine.as_ref());
        command
            .env("FOREMAN_STAGE", self.world.stage("developer", &self.worktree))
            .current_dir(&self.worktree);
        command
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = self.through(CONFINE);
        command.arg(self.world.fill(script));
        command
    }

    fn refuses(&self, script: &str) {
        let output = self.shell(script).output().unwrap();
        assert!(!output.status.success(), "{script}");
        let hint = refusal_hint(&String::from_utf8_lossy(&output.stderr));
        assert!(hint.is_some_and(|hint| hint.contains("guards.writeAlso")), "{script}: {output:?}");
    }
}

fn succeeds(command: &mut Command) -> String {
    let output @ Output { status, .. } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn only_the_worktree_temp_and_caches_are_writable_wherever_the_project_lies() {
    for story in ["/var/tmp", "/tmp"].into_iter().filter_map(Story::confined) {
        succeeds(&mut story.shell(
            "set -e; mkdir a; echo x > a/b; mv a/b src/; rm -r a; echo x > /dev/null; echo x > \"$(mktemp)\"
             mkdir ~/.cache/tool; rm \"$(mktemp -p /dev/shm)\"",
        ));
        for script in [
            "echo x > {PROJECT}/src/a.js",
            "touch {PROJECT}/.foreman/new",
            "touch {PROJECT}/.git/refs/heads/new",
            "touch ../w2/new",
            "touch {PROJECT}/../../own/new",
            "echo x >> ~/.bashrc",
            "truncate -s 1 ~/.ssh/id_rsa",
            "rm -r ~/notes",
            "mv ~/notes .",
            "ln -s ~/notes link && touch link/new",
        ] {
            story.refuses(script);
        }
        assert!(story.world.home.join("notes/a.md").exists());
    }
}

#[test]
fn shared_temp_is_open_when_nothing_protected_lies_in_it() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    succeeds(&mut story.shell("rm \"$(mktemp -p /tmp)\""));
}

#[test]
fn mktemp_works_when_the_temp_folder_holds_the_project() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    let around = story.world.path("");
    succeeds(story.shell("echo x > \"$(mktemp)\" && ! touch {PROJECT}/new").env("TMPDIR", around));
}

#[test]
fn a_builder_can_move_remove_and_restore_with_git_but_not_commit() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    let script = "git mv src/a.js src/b.js && git rm -q tests/b.test.js && echo x > CLAUDE.md \
                  && git restore CLAUDE.md && git status --short";
    assert_eq!(succeeds(&mut story.shell(script)).lines().count(), 2);
    let commit =
        story.shell("git -c user.name=T -c user.email=t@example.com commit -m two").output().unwrap();
    assert!(!commit.status.success());
}

#[test]
fn rewriting_the_git_file_grants_nothing() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    succeeds(&mut story.shell("echo 'gitdir: {HOME}/notes' > .git"));
    story.refuses("touch ~/notes/new");
}

#[test]
fn write_also_opens_a_folder_even_one_that_is_missing() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    story.refuses("mkdir -p ~/data/new");
    story.world.configure(&json!({"guards": {"writeAlso": ["~/data"]}}));
    succeeds(&mut story.shell("mkdir -p ~/data/new"));
}

#[test]
fn cargo_builds_on_a_new_home_folder_whose_programs_stay_closed() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    write(&story.worktree.join("Cargo.toml"), "[package]\nname = \"app\"\nedition = \"2021\"\n[workspace]\n");
    write(&story.worktree.join("src/lib.rs"), "#[test]\nfn passes() {}\n");
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let output = succeeds(&mut story.shell(&format!("PATH='{toolchain}':$PATH cargo test --offline --lib")));
    assert!(output.contains("1 passed"), "{output}");
    succeeds(&mut story.shell("mkdir ~/.cargo/registry/index"));
    story.refuses("mkdir ~/.cargo/bin");
    story.refuses("touch ~/.cargo/config.toml");
}

#[test]
fn a_folder_on_the_path_stays_closed_inside_a_cache() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    write(&story.world.home.join(".cache/tool/bin/run"), "");
    write(&story.world.home.join(".cache/other/data"), "");
    let path = story.world.fill("{HOME}/.cache/tool/bin:/usr/bin:/bin");
    succeeds(story.shell("touch ~/.cache/other/new && ! touch ~/.cache/tool/bin/new").env("PATH", path));
}

#[test]
fn commands_lose_the_secrets_and_keep_the_rest() {
    let story = Story::inside("/var/tmp");
    let secrets =
        ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "FOREMAN_ALERT_WEBHOOK", "SLACK_BOT_TOKEN"];
    for args in [&["env"][..], &["--exec", "env"]] {
        let mut command = story.through(CONFINE);
        command.args(args).envs(secrets.map(|name| (name, "dummy-secret"))).env("FOREMAN_SLOT", "w1");
        let seen = succeeds(&mut command);
        assert!(seen.contains("FOREMAN_SLOT=w1") && !seen.contains("dummy-secret"), "{seen}");
    }
}

#[test]
fn exec_keeps_the_process_id_the_arguments_and_the_exit_code() {
    let story = Story::inside("/var/tmp");
    let args = ["--exec", "sh", "-c", "echo $$ \"$0\" > seen; exit 7", "two  words"];
    let mut child = story.through(CONFINE).args(args).spawn().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(7));
    assert_eq!(
        fs::read_to_string(story.worktree.join("seen")).unwrap(),
        format!("{} two  words\n", child.id())
    );
    let missing = story.through(CONFINE).args(["--exec", "no-such-program"]).output().unwrap();
    assert_eq!(missing.status.code(), Some(127));
}

#[test]
fn nothing_runs_without_a_readable_stage() {
    let story = Story::inside("/var/tmp");
    for stage in ["", "missing.json"] {
        let output = story.shell("touch ran").env("FOREMAN_STAGE", stage).output().unwrap();
        assert_eq!(output.status.code(), Some(126));
        assert!(String::from_utf8_lossy(&output.stderr).contains("FOREMAN_STAGE"));
        assert!(!story.worktree.join("ran").exists());
    }
}

#[test]
fn only_the_exact_server_command_runs_unconfined() {
    let Some(story) = Story::confined("/var/tmp") else { return };
    let programs = story.world.path("my programs");
    for foreman in [programs.join("foreman"), story.worktree.join("foreman")] {
        write(&story.world.path("server"), "#!/bin/sh\ntouch \"$HOME/notes/$1\"\n");
        fs::set_permissions(story.world.path("server"), fs::Permissions::from_mode(0o755)).unwrap();
        // A file written by this process could still be open in another test's child, and not run.
        succeeds(Command::new("install").arg("-D").arg(story.world.path("server")).arg(foreman));
    }
    succeeds(Command::new("cp").arg(CONFINE).arg(&programs));
    let own = format!("'{}/foreman'", programs.display());
    let runs = |script: String| {
        story.through(programs.join("foreman-confine")).arg(script).output().unwrap().status.success()
    };
    for script in
        [format!("{own} run"), format!("{own} mcp x"), format!("true; {own} mcp"), "./foreman mcp".into()]
    {
        assert!(!runs(script.clone()), "{script}");
    }
    assert!(runs(format!("{own} mcp")));
}

#[test]
fn other_failures_get_no_hint() {
    assert_eq!(refusal_hint("1 test failed\ngit@example.com: Permission denied (publickey)."), None);
}
