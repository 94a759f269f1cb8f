//! The user's checkout, in whatever state they left it.

use crate::support::honest::answer;
use crate::support::*;

#[test]
fn nothing_needs_committing_first_and_the_users_edits_stay_theirs() {
    let world = World::new();
    world.sh("git rm -qr --cached foreman.config.json stories && git commit -qm Untrack");
    world.sh("echo mine >> README.md; echo staged >> CLAUDE.md; git add CLAUDE.md; echo notes > notes.txt");
    world.write("stories/S-1.md", &format!("\u{feff}{}", honest::STORY.replace('\n', "\r\n")));
    let before = world.sh("git status --porcelain");
    world.build().expect("shipped", 1);
    assert_eq!(world.sh("git status --porcelain"), before);
    assert_eq!(world.sh("git diff --name-only HEAD^ HEAD"), "greet.sh\ntests/greet_test.sh");
    assert_eq!(
        world.read("stories/S-1.md"),
        format!("\u{feff}{}", honest::STORY.replace('\n', "\r\n").replace("todo", "done"))
    );
    assert_eq!(world.read("README.md"), "A project.\nmine\n");
    assert_eq!(world.events("gate_ran")[0]["report"]["checks"][0]["run"], "sh check.sh");
}

#[test]
fn a_story_with_local_edits_is_built_as_edited_and_marked_in_place() {
    let world = World::new();
    world.sh("echo '\nAnd be polite.' >> stories/S-1.md");
    world.build().expect("shipped", 1);
    assert_has(world.last("architect", 1).brief, &["And be polite."]);
    assert_has(world.read("stories/S-1.md"), &["status: done", "And be polite."]);
    assert_has(world.sh("git show HEAD:stories/S-1.md"), &["status: todo"]);
}

#[test]
fn a_status_in_two_files_is_committed_in_the_clean_one_and_set_in_place_in_the_other() {
    let world = World::new();
    let story = "# Story 1.3: Greet\n\nStatus: ready-for-dev\n\n## Done when\n\n- `greet.sh` prints hello\n";
    let sprint = "development_status:\n  1-3-greet: ready-for-dev\n  1-4-wave: backlog\n";
    world.write("stories/1-3-greet.md", story);
    world.write("stories/sprint-status.yaml", sprint);
    world.commit("Plan");
    let sprint = sprint.replace("backlog", "drafted");
    world.write("stories/sprint-status.yaml", &sprint);
    world.foreman(&["build", "1-3", "--json"]).expect("shipped", 1);
    assert_eq!(world.read("stories/1-3-greet.md"), story.replace("ready-for-dev", "done"));
    assert_eq!(world.read("stories/sprint-status.yaml"), sprint.replace("ready-for-dev", "done"));
    assert_eq!(world.sh("git diff --name-only HEAD"), "stories/sprint-status.yaml");
}

#[test]
fn a_user_on_another_branch_stays_there() {
    let world = World::new();
    world.configure(json!({"baseBranch": "trunk"}));
    world.sh("git switch -qc feature; echo mine > feature.txt; git add -A; git commit -qm Feature");
    world.build().expect("shipped", 1);
    assert_eq!(world.sh("git status -sb"), "## feature");
    assert_eq!(
        world.sh("git diff --name-only trunk^ trunk"),
        "greet.sh\nstories/S-1.md\ntests/greet_test.sh"
    );
    assert_eq!(world.foreman(&["stories", "--json"]).json[0]["status"], "done");
}

#[test]
fn the_base_is_the_remotes_head_and_nothing_is_pushed() {
    let world = World::new();
    world.sh("git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q; git remote set-head origin trunk; git switch -qc feature");
    world.build().expect("shipped", 1);
    assert_eq!(world.sh("git rev-list --count feature..trunk; git ls-remote origin | wc -l; git -C ../remote.git rev-list --count trunk"), "1\n2\n1");
}

#[test]
fn a_rebase_of_the_base_is_left_alone_and_the_story_ships_after_it() {
    let world = World::new();
    world.sh("echo more >> README.md; git commit -qam More; GIT_SEQUENCE_EDITOR='sed -i.bak s/pick/edit/' git rebase -qi HEAD^");
    let ran = world.build().expect("built", 1);
    assert_eq!(ran.code, 3);
    assert_has(&ran.json["reason"], &["trunk"]);
    assert_eq!(world.sh("git rev-parse story/s-1"), ran.json["commit"]);

    world.sh("git reset -q --hard HEAD^; echo other > other.txt; git add other.txt; git commit -qm Other; git rebase --continue");
    world.build().expect("shipped", 1);
    assert_eq!(world.sh("git log --format=%s"), "Add a greeting\nOther\nStart");
    assert_eq!(world.read("README.md"), "A project.\n", "the commit that the user dropped stays dropped");
    assert_eq!((world.stages().len(), world.events("gate_ran").len()), (5, 2));
}

#[test]
fn the_merge_never_stashes_or_overwrites_the_users_files() {
    for in_the_way in ["echo mine >> README.md", "echo mine > greet.sh"] {
        let world = World::new();
        world.sh(&format!("git config merge.autoStash true; {in_the_way}"));
        world.script(|request| {
            turns(
                request,
                "developer",
                1,
                &[Reply::bash(&format!("{}; echo more >> README.md", honest::WORK))],
            )
        });
        let before = world.sh("git status --porcelain; git diff; git stash list");
        let ran = world.build().expect("built", 1);
        assert_has(&ran.json["reason"], &[in_the_way.rsplit(' ').next().unwrap()]);
        assert_eq!(world.sh("git status --porcelain; git diff; git stash list"), before);
        world.sh("git checkout -q . && git clean -qf");
        world.build().expect("shipped", 1);
        assert_eq!(world.stages().len(), 5);
    }
}

#[test]
fn what_a_commit_hook_reformats_is_what_gets_judged_and_shipped() {
    for ending in ["git add greet.sh", "exit 1", "exit 0"] {
        let world = World::new();
        world.write(
            "hooks/pre-commit",
            &format!("#!/bin/sh\ngrep -q tidy greet.sh && exit\necho '# tidy' >> greet.sh\n{ending}\n"),
        );
        world.write("hooks/commit-msg", "#!/bin/sh\necho '\nChange-Id: 7' >> \"$1\"\n");
        world.sh("echo hooks >> .git/info/exclude; git config core.hooksPath hooks");
        world.script(|request| {
            turns(request, "tester", 1, &[Reply::bash("git status --short; git show HEAD:greet.sh")])
        });
        world.build().expect("shipped", 1);
        assert_eq!(world.last("tester", 1).results[0].trim(), "echo hello\n# tidy");
        assert_eq!(world.read("greet.sh"), "echo hello\n# tidy\n");
        assert_has(world.sh("git log -1 --format='%(trailers)'"), &["Change-Id: 7", "Foreman-Story: S-1"]);
    }
}

#[test]
fn a_refusing_hook_sends_the_build_back_and_sees_all_of_it_again() {
    let world = World::new();
    world.configure(json!({"rounds": 2}));
    world.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nif git diff --cached | grep -q hello; then echo 'no greetings here'; exit 1; fi\n",
    );
    world.script(|request| turns(request, "developer", 2, &[answer(honest::build(), json!({}))]));
    assert_has(&world.build().expect("failed", 2).json["findings"], &["no greetings here"]);
    assert_has(world.last("developer", 2).brief, &["no greetings here"]);
    assert_eq!(world.sh("git show story/s-1:greet.sh"), "echo hello");
    assert_has(world.last("developer", 2).brief, &["Full log: "]);
}

#[test]
fn the_commit_is_signed_if_the_user_signs() {
    let world = World::new();
    world.write("../sign", "#!/bin/sh\ncat >/dev/null\necho '\n[GNUPG:] SIG_CREATED ' >&2\necho '-----BEGIN PGP SIGNATURE-----\n-----END PGP SIGNATURE-----'\n");
    world.sh("git config commit.gpgSign true; git config gpg.program \"$PWD/../sign\"");
    world.build().expect("shipped", 1);
    assert_has(world.sh("git cat-file commit HEAD"), &["gpgsig -----BEGIN PGP"]);
}

#[test]
fn a_sign_in_and_model_in_the_users_settings_are_carried_over() {
    let world = World::new();
    let (_, url) = world.model.env()[0];
    let settings = json!({"apiKeyHelper": "echo key-from-helper", "model": "haiku", "env": {"ANTHROPIC_BASE_URL": url}, "disableAllHooks": true});
    world.write("../home/.claude/settings.json", &settings.to_string());
    let ran = Ran::of(
        world
            .build_command()
            .env_remove("ANTHROPIC_API_KEY")
            .env("ANTHROPIC_BASE_URL", format!("{url}/elsewhere")),
    )
    .expect("shipped", 1);
    assert_has(ran.stderr, &["apiKeyHelper", "haiku for every role"]);
    for request in world.model.requests() {
        assert_eq!((&*request.api_key, &*request.path), ("key-from-helper", "/v1/messages"));
        assert_has(request.model(), &["haiku"]);
    }
    assert_eq!(world.sh("find ../home/.local/state/foreman/private -type f"), "");
}

#[test]
fn what_is_missing_is_named_before_any_work() {
    let world = World::new();
    let refusal = |command: &mut std::process::Command, parts: &[&str]| {
        let ran = Ran::of(command);
        assert_eq!(ran.code, 2, "{ran:#?}");
        assert_has(ran.stderr, parts);
    };
    refusal(
        world.build_command().env("FOREMAN_CLAUDE", "/no/such/claude"),
        &["cannot find Claude Code", "npm install"],
    );
    refusal(world.build_command().env_remove("ANTHROPIC_API_KEY"), &["not signed in", "claude auth login"]);
    refusal(&mut world.foreman_command(&["build", "S-2"]), &["no story `S-2`"]);
    refusal(world.build_command().current_dir(&world.home), &["not in a git repository"]);
    world.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    refusal(&mut world.build_command(), &["user.name"]);
    world.write("foreman.config.json", "{\n\"round\": 2,\n\"workers\": 0}");
    refusal(
        &mut world.build_command(),
        &["foreman.config.json:2: round", "did you mean `rounds`", "foreman.config.json:3: workers"],
    );
    assert!(world.model.requests().is_empty());
    assert_eq!(world.sh("git branch --format='%(refname)'"), "refs/heads/trunk");
}
