//! What people do to the checkout, the backlog and the remote while a run is at work.

use crate::remote::shipping;
use crate::runs::lean;
use crate::support::backlog::plan;
use crate::support::chat::Chat;
use crate::support::*;

fn backlog(count: usize, config: Value) -> World {
    World::with_backlog(count, lean(config), |_| String::new())
}

fn depends(n: usize) -> String {
    ["", "depends_on: S-1"][n - 1].into()
}

/// Runs each script once, in the checkout, while that story's tester is at work.
fn meddle(world: &World, scripts: &[(&str, &str)]) {
    let command = |(story, script): &(&str, &str)| {
        let mut command = world.command("sh");
        command.args(["-ec", script]);
        (story.to_string(), command)
    };
    let commands =
        std::sync::Mutex::new(std::collections::HashMap::<_, _>::from_iter(scripts.iter().map(command)));
    world.script_backlog(move |request| {
        let command =
            (request.role == "tester").then(|| commands.lock().unwrap().remove(&request.story))??;
        assert!({ command }.output().unwrap().status.success());
        None
    });
}

#[test]
fn a_story_that_is_withdrawn_in_any_way_is_not_merged() {
    let world = backlog(5, json!({}));
    meddle(
        &world,
        &[
            (
                "S-1",
                "mkdir stories/old; sed s/todo/retired/ stories/S-1.md > stories/old/S-1.md; rm stories/S-1.md",
            ),
            ("S-2", "rm stories/S-2.md"),
            ("S-3", "sed -i 's/todo/On hold/' stories/S-3.md"),
            ("S-4", "sed -i s/todo/done/ stories/S-4.md"),
        ],
    );
    let ran = world.run(&[]);
    assert_eq!((ran.code, world.shipped_on("trunk")), (0, vec!["S-5".into()]), "{ran:#?}");
    assert_has(ran.stdout, &["it is retired", "S-2.md is gone", "is now blocked", "is now done"]);
    assert_eq!(world.foreman(&["build", "S-3", "--json"]).json["outcome"], "shipped");
}

#[test]
fn a_story_whose_dependency_is_undone_is_not_merged() {
    let world = World::with_backlog(2, lean(json!({})), depends);
    meddle(&world, &[("S-2", &format!("'{FOREMAN}' undo S-1"))]);
    assert_has(world.run(&[]).stdout, &["S-1, which it depends on, is undone"]);
    assert_eq!(world.shipped_on("trunk"), ["S-1"]);
}

#[test]
fn a_run_keeps_its_base_and_its_checks_whatever_happens_to_the_checkout() {
    let world = backlog(3, json!({}));
    world.sh("git rm -q --cached foreman.config.json; git commit -qm 'Keep the config to myself'");
    meddle(
        &world,
        &[
            (
                "S-1",
                "git checkout -qb mine; git commit -q --allow-empty -m Unfinished; echo '{' >> foreman.config.json",
            ),
            ("S-2", "git stash -qu"),
        ],
    );
    let ran = world.run(&[]);
    assert_eq!(
        (ran.code, world.shipped_on("trunk").len(), world.shipped_on("mine").len()),
        (0, 3, 0),
        "{ran:#?}"
    );
    assert_has(ran.stderr, &["keeps the config that it had, since", "is gone, so the run keeps"]);
    assert_has(world.foreman(&["show", "S-3"]).stdout, &["sh check.sh"]);
}

#[test]
fn what_a_teammate_has_pushed_counts_though_nobody_has_pulled() {
    let world = shipping(9, json!({"steps": ["push", "merge"]}));
    world.sh("sed -i s/todo/draft/ stories/S-[67].md; git commit -qam Drafts; git push -q
        git clone -q ../remote.git ../theirs; cd ../theirs/stories
        sed -i s/todo/done/ S-1.md; sed -i s/todo/in-progress/ S-2.md; echo 'Be brief.' | tee -a S-3.md S-9.md; git rm -q S-4.md
        sed -i s/draft/todo/ S-6.md; sed -i '3a blocker: legal must sign off' S-8.md
        echo '# Something else entirely' > S-10.md; git add -A; git commit -qm Groom; git push -q");
    world.sh("sed -i s/draft/todo/ stories/S-7.md; echo 'Be long.' >> stories/S-9.md");
    let retire = "cd ../theirs; git pull -q; sed -i s/todo/retired/ stories/S-5.md; git commit -qam Retire; git push -q";
    meddle(&world, &[("S-5", retire)]);
    let ran = world.run(&[]);
    assert_eq!(
        json!([ran.code, world.shipped_on_remote()]),
        json!([0, ["S-3", "S-6", "S-7", "S-10"]]),
        "{ran:#?}"
    );
    assert_has(
        &ran.stdout,
        &["someone has it in progress", "legal must sign off", "both here and on the base"],
    );
    assert_lacks(ran.stderr, &["warning"]);
    assert!(
        world.briefs().iter().any(|request| request.story == "S-3" && request.brief.contains("Be brief."))
    );
    assert_eq!(world.run(&[]).json["stories"], json!([]));
}

#[test]
fn a_story_undone_on_the_remote_is_open_again_though_the_checkout_says_done() {
    let world =
        World::with_backlog(2, lean(json!({"ship": {"steps": ["push", "merge"]}})), depends).with_remote();
    world.build().expect("shipped", 1);
    world.sh("git pull -q");
    world.foreman(&["undo", "S-1"]);
    world.foreman(&["build", "S-2", "--json"]).expect("blocked", 0);
    world.build().expect("shipped", 1);
}

#[test]
fn a_branch_from_before_the_stories_changes_nothing() {
    let world = backlog(2, json!({}));
    meddle(&world, &[("S-1", "git checkout -qb old HEAD^")]);
    assert_eq!((world.run(&[]).code, world.shipped_on("trunk").len()), (0, 2));
}

#[test]
fn done_on_a_storys_own_branch_meets_no_dependency() {
    let world = World::with_backlog(2, lean(json!({"baseBranch": "trunk", "ship": {"steps": []}})), depends);
    world.build().expect("built", 1);
    world.sh("git checkout -q story/s-1");
    assert_has(&world.run(&[]).json["unreachable"], &["S-2", "built, and not on the base"]);
    assert_eq!(world.starts("S-2", "architect"), 0);
}

#[test]
fn a_story_reverted_by_hand_holds_up_its_dependents_and_is_built_afresh_only_by_name() {
    let world = World::with_backlog(2, lean(json!({})), depends);
    world.build().expect("shipped", 1);
    world.sh("git revert --no-edit HEAD");
    assert_has(&world.run(&[]).json["unreachable"], &["S-2", "is open again"]);
    world.build().expect("shipped", 1);
    assert!(world.has("S-1.sh") && world.starts("S-1", "architect") == 2);
}

#[test]
fn a_story_marked_in_place_is_reopened_by_its_owner_and_not_by_a_stash() {
    let standing = |world: &World| world.foreman(&["stories", "--json"]).json[0]["status"].clone();
    let world = backlog(1, json!({}));
    world.sh("printf '\\n## Notes\\n\\nBe brief.\\n' >> stories/S-1.md");
    world.build().expect("shipped", 1);
    world.sh("git stash -q");
    assert_eq!(standing(&world), "done");
    world.sh("git revert --no-edit HEAD");
    assert_eq!(standing(&world), "todo");

    let world = backlog(1, json!({}));
    world.sh("git rm -rq --cached stories; echo stories > .gitignore; git add -A; git commit -qm 'Keep them to myself'");
    world.build().expect("shipped", 1);
    world.sh("sed -i s/done/todo/ stories/S-1.md");
    assert_has(&world.run(&["--dry-run"]).json["unreachable"], &["is open again"]);
}

#[test]
fn stories_behind_a_link_ship_and_are_never_deleted() {
    for (link, place) in [
        ("mv stories docs; ln -s docs stories", "docs"),
        ("mkdir ../out; mv stories/S-1.md ../out; ln -s \"$PWD/../out\" stories/linked", "../out"),
    ] {
        let world = backlog(1, json!({}));
        world.sh(link);
        world.commit("Link them");
        world.build().expect("shipped", 1);
        assert_has(world.read(&format!("{place}/S-1.md")), &["status: done"]);
    }
}

#[test]
fn build_heeds_the_remote_unfetched_and_takes_its_part_of_a_shared_file() {
    let world = shipping(1, json!({"steps": ["push", "merge"]}));
    world.write("stories/epics.md", "### Story 1.1: One\n\nFirst.\n\n### Story 1.2: Two\n\nSecond.\n");
    world.sh("git add -A; git commit -qm Epics; git push -q; sed -i s/First/Mine/ stories/epics.md
        git clone -q ../remote.git ../theirs; cd ../theirs
        sed -i s/todo/done/ stories/S-1.md; sed -i s/Two/Theirs/ stories/epics.md; git commit -qam Groom; git push -q");
    assert_has(world.build().stderr, &["S-1 is done already"]);
    assert_eq!(
        world.run(&["--dry-run"]).json["order"],
        json!([{"id": "1.1", "title": "One"}, {"id": "1.2", "title": "Theirs"}])
    );
}

#[test]
fn a_builders_edits_to_other_stories_do_not_ship() {
    let world = backlog(3, json!({}));
    world.write("stories/004-more/spec.md", "# Feature Specification: More\n\n**Status**: Draft\n");
    world.write("stories/004-more/tasks.md", "- [ ] T001 Do it\n");
    world.commit("Specify more");
    let work = format!(
        "{}; sed -i s/todo/done/ stories/S-2.md; rm stories/S-3.md; echo '- [x] T001 Do it' > stories/004-more/tasks.md",
        crate::support::backlog::work("S-1")
    );
    world.script_backlog(move |request| turns(request, "developer", 1, &[Reply::bash(&work)]));
    world.build().expect("shipped", 1);
    assert_eq!(world.sh("git diff --name-only HEAD^ -- stories"), "stories/S-1.md");
}

#[test]
fn a_remote_that_is_away_for_a_while_pauses_the_run_and_asks_nothing() {
    let world = shipping(4, json!({"steps": ["push", "merge"]}));
    world.foreman(&["settings", "set", "limits.backoffSeconds", "1"]);
    let chat = Chat::hearing(&world);
    meddle(&world, &[("S-1", "mv ../remote.git ../away.git")]);
    world.run(&["--detach"]);
    assert_has(chat.wait_for("is paused"), &["git fetch failed"]);
    world.sh("mv ../away.git ../remote.git");
    world.wait_until_quiet();
    assert_eq!((world.shipped_on_remote().len(), world.decisions().len()), (4, 0));
}

#[test]
fn a_stop_during_a_push_merges_nothing() {
    let world = shipping(1, json!({"steps": ["push", "merge"]}));
    world.write(
        "../remote.git/hooks/post-receive",
        "#!/bin/sh\nrm \"$0\"; kill $(cut -d- -f1 ~/../my*/.foreman/locks/story-s-1.owner); sleep 1\n",
    );
    world.build().expect("stopped", 1);
    assert_eq!(world.shipped_on_remote().len(), 0);
    world.build().expect("shipped", 1);
}

#[test]
fn stories_with_one_trouble_share_one_decision() {
    let world = backlog(3, json!({"workers": 3}));
    world.write(".git/index.lock", "");
    assert_eq!((world.run(&[]).code, world.decisions().len()), (3, 1));
    world.sh("rm .git/index.lock");
    assert_eq!((world.run(&[]).code, world.shipped_on("trunk").len()), (0, 3));
}

#[test]
fn a_waiting_story_goes_on_once_edited_and_its_question_goes_once_retired() {
    let world = backlog(2, json!({}));
    world.script_backlog(|request| {
        let is_unclear = request.role == "architect" && !request.brief.contains("In Welsh");
        is_unclear.then(|| plan(&request.story, json!({"buildable": false, "blocker": "Which language?"})))
    });
    assert_eq!((world.run(&[]).code, world.decisions().len()), (3, 2));
    world.sh(
        "printf '\\n## Notes\\n\\nIn Welsh.\\n' >> stories/S-1.md; sed -i s/todo/retired/ stories/S-2.md",
    );
    assert_eq!(world.decisions().len(), 1);
    assert_eq!(world.run(&["--dry-run"]).json["order"][0]["id"], "S-1");
    assert_eq!((world.run(&[]).code, world.shipped_on("trunk")), (0, vec!["S-1".into()]));
}
