//! What a story's worktree has, and what it must not have.

use crate::support::honest::answer;
use crate::support::*;

fn second_story(world: &World) -> Ran {
    world.write("stories/S-2.md", &honest::STORY.replace("S-1", "S-2"));
    world.sh("git rm -q greet.sh tests/greet_test.sh");
    world.commit("Again");
    world.foreman(&["build", "S-2", "--json"])
}

#[test]
fn a_reused_worktree_keeps_its_install_and_nothing_else() {
    let world = World::new();
    world.write(".gitignore", ".env\n*.log\ntarget\n");
    world.write(".env", "TOKEN=local\n");
    world.write("deps.lock", "1");
    world.write(
        "tests/setup_test.sh",
        "test -s deps/runs && grep -q local .env && test \"$FOREMAN_SLOT\" = w1",
    );
    world.configure(json!({"envFile": ".env", "install": {"run": "mkdir -p deps && cat deps.lock >> deps/runs", "when": "deps.lock"}}));
    world.script(|request| {
        let leftovers = format!("{}; mkdir -p target; touch old.log target/cache", honest::WORK);
        turns(
            request,
            "architect",
            1,
            &[Reply::bash("cat deps/runs; echo; ls old.log target/cache 2>/dev/null; pwd")],
        )
        .or(turns(request, "developer", 1, &[Reply::bash(&leftovers)]))
    });
    world.build().expect("shipped", 1);
    assert_lacks(world.sh("git ls-files"), &["deps/", ".env"]);
    second_story(&world).expect("shipped", 1);
    let seen = &world.last("architect", 1).results[0];
    assert!(
        seen.starts_with("1\ntarget/cache\n") && seen.contains("home/.local/state/foreman/worktrees/"),
        "{seen}"
    );

    world.write("deps.lock", "2");
    world.sh("git rm -q greet.sh tests/greet_test.sh; git commit -qam Bump");
    world.foreman(&["build", "greet once more", "--json"]).expect("shipped", 1);
    assert!(world.last("architect", 1).results[0].starts_with("12\n"));
}

#[test]
fn commands_there_see_nothing_of_the_main_checkout() {
    let world = World::new();
    world.write(
        "tests/env_test.sh",
        "! env | grep -v '^FOREMAN_CLAUDE=' | grep -e 'my project' -e shared-target",
    );
    world.commit("Watch the environment");
    world.script(|request| {
        turns(request, "tester", 1, &[Reply::bash("sh tests/env_test.sh && echo \"$PATH\"")])
    });
    let project = world.project.display();
    let mut command = world.build_command();
    command.env("PATH", format!("{project}/.venv/bin:{}", std::env::var("PATH").unwrap()));
    command.env("VIRTUAL_ENV", format!("{project}/.venv")).env("PYTHONPATH", format!("{project}/src"));
    Ran::of(command.env("CARGO_TARGET_DIR", "/shared-target").env("GIT_DIR", format!("{project}/.git")))
        .expect("shipped", 1);
    assert!(world.last("tester", 1).results[0].split(':').next().unwrap().ends_with("/w1/.venv/bin"));
}

#[test]
fn a_named_file_that_git_ignores_fails_the_gate() {
    let world = World::new();
    world.write(".gitignore", "greet.sh\n");
    world.configure(json!({"rounds": 1}));
    assert_has(&world.build().expect("failed", 1).json["findings"], &["Git ignores", "greet.sh"]);
}

#[test]
fn a_check_may_leave_files_behind_but_not_rewrite_tracked_ones() {
    let world = World::new();
    world.configure(json!({"checks": [{"run": "echo 93% > coverage.txt"}, {"run": "! grep -q untidy README.md || echo tidy > README.md"}]}));
    world.script(|request| {
        let untidy = Reply::bash(&format!("{}; echo untidy > README.md; touch coverage.txt", honest::WORK));
        turns(request, "developer", 1, &[untidy]).or(turns(
            request,
            "developer",
            2,
            &[Reply::checks(json!({})), answer(honest::build(), json!({}))],
        ))
    });
    world.build().expect("shipped", 2);
    assert_has(world.last("developer", 2).brief, &["grep -q untidy", "rewrote tracked files: README.md"]);
    assert_lacks(world.last("developer", 2).brief, &["`echo 93% > coverage.txt` must pass"]);
    assert!(!world.has("coverage.txt"));
}
