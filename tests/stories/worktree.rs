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
    assert_has(
        world.foreman(&["show", "S-1"]).stdout,
        &["Sent back by the gate\n  1 the check `! grep -q untidy"],
    );
}

#[test]
fn the_gate_runs_on_the_commit_alone() {
    for (file, named, told) in [
        ("lib/g.sh", "lib/", "Git ignores"),
        ("src/target/g.sh", "greet.sh", "src/"),
        ("deps/g.sh", "greet.sh", "must pass"),
    ] {
        let world = World::new();
        world.write(".gitignore", "lib/\ntarget/\ndeps/\n");
        world.configure(json!({"rounds": 1, "install": {"run": "mkdir -p deps; test -e deps/g.sh || echo : > deps/g.sh"}}));
        world.script(move |request| {
            let work = format!(
                "{}; mkdir -p $(dirname {file}); mv greet.sh {file}; echo 'sh {file}' > greet.sh",
                honest::WORK
            );
            turns(
                request,
                "developer",
                1,
                &[Reply::bash(&work), answer(honest::build(), json!({"files": [named]}))],
            )
        });
        assert_has(&world.build().expect("failed", 1).json["findings"], &[told]);
    }
}

#[test]
fn a_storys_own_build_output_is_not_blamed_on_the_base() {
    let world = World::new();
    world.write(".gitignore", "dist\n");
    world
        .write("check.sh", "mkdir -p dist; cp tests/* dist; for test in dist/*; do sh $test || exit 1; done");
    world.commit("Compile first");
    world.script(|request| {
        turns(
            request,
            "developer",
            1,
            &[Reply::bash(&format!("{}; echo 'echo bye' > greet.sh", honest::WORK))],
        )
    });
    world.build().expect("shipped", 2);
}

#[test]
fn a_storys_files_ship_even_among_what_install_made() {
    let world = World::new();
    world.configure(json!({"install": {"run": "mkdir -p data; touch data/made; test -e deps.lock || echo 1 > deps.lock"}}));
    world.script(|request| {
        let work = format!("{}; echo hi > data/new; echo 2 > deps.lock", honest::WORK);
        turns(
            request,
            "developer",
            1,
            &[Reply::bash(&work), answer(honest::build(), json!({"files": ["data", "deps.lock"]}))],
        )
    });
    world.build().expect("shipped", 1);
    assert_eq!(world.sh("git ls-files data; cat deps.lock"), "data/new\n2");
}

#[test]
fn submodules_are_filled_and_a_file_that_git_always_finds_changed_blames_nobody() {
    let world = World::new();
    world.write("../library/file", "1");
    world.sh("(cd ../library; git init -q; git add -A; git commit -qm One); git -c protocol.file.allow=always submodule -q add ../library");
    world.write("tests/library_test.sh", "test -s library/file");
    world.write("windows.txt", "a\r\n");
    world.configure(json!({"ship": {"steps": []}}));
    world.sh("rm -rf ../library; echo '* text eol=lf' > .gitattributes; git add .gitattributes; git commit -qm 'Line ends'");
    world.build().expect("built", 1);
    assert_eq!(world.stages().len(), 5);
}

#[test]
fn an_ignored_lock_file_may_be_named_and_the_builder_hears_early_of_other_ignored_files() {
    let world = World::new();
    world.write(".gitignore", "Cargo.lock\nnotes.txt\n");
    world.commit("Ignore");
    world.script(|request| {
        let files = json!({"files": ["greet.sh", "tests/greet_test.sh", "Cargo.lock", "notes.txt"]});
        let work = [
            Reply::bash(&format!("{}; touch Cargo.lock notes.txt", honest::WORK)),
            Reply::checks(json!({})),
            Reply::bash("rm notes.txt"),
        ];
        turns(request, "architect", 1, &[answer(honest::plan(), files)]).or(turns(
            request,
            "developer",
            1,
            &work,
        ))
    });
    world.build().expect("shipped", 1);
    assert_has(&world.last("developer", 1).results[1], &["would send this back for notes.txt. Git ignores"]);
}

#[test]
fn a_folder_that_the_checks_fill_is_not_committed_whatever_its_files_are_called() {
    let world = World::new();
    world.configure(
        json!({"checks": [{"run": "rm -f .cover/*.json; mkdir -p .cover; touch .cover/$$.json"}]}),
    );
    world.script(|request| {
        let work = format!("{}; mkdir .cover; touch .cover/by-hand.json .cover/README", honest::WORK);
        let reported = answer(honest::build(), json!({"files": [".cover/README"]}));
        turns(request, "developer", 1, &[Reply::bash(&work), reported])
    });
    world.build().expect("shipped", 1);
    assert_eq!(world.sh("git ls-files .cover"), ".cover/README");
}
