//! How a command is joined or wrapped does not hide it, and quoting it as data does not run it.

#![allow(clippy::unwrap_used)]

mod guard_support;

use foreman_config::Project;
use foreman_hooks::Guard;
use guard_support::World;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const DENIED: &[&str] = &[
    "npm test",
    "git commit -m \"it's done\"",
    "rm -rf /opt/app",
    "echo x > .env",
    "cat .env",
    "pkill node",
    "find / -name x",
    "touch src/new.js",
    "curl https://app.example.com",
];
const HARMLESS: &[&str] = &["ls -la", "git status", "echo \"a; b\"", "(cd /usr && ls)", "X=1", "true"];
/// `CMD` is the command, `QUOTED` the same as one word, and `OTHER` a harmless one.
const JOINS: &[&str] = &[
    "OTHER\nCMD",
    "CMD; OTHER",
    "OTHER && CMD",
    "OTHER || CMD",
    "OTHER | CMD",
    "CMD | OTHER",
    "( CMD )",
    "{ CMD; }",
    "echo \"$( CMD )\"",
    "cat <( CMD )",
    "if OTHER; then CMD; fi",
    "for i in 1 2; do CMD; done",
    "for i in 1; { CMD; }",
    "case a in a) CMD;; esac",
    "time { CMD; }",
    "OTHER || { CMD; exit 1; }",
    "trap QUOTED EXIT",
    "bash -c QUOTED",
    "eval QUOTED",
    "timeout 5 env A=1 sh -c QUOTED",
    "echo ${X9:-$( CMD )}",
];
const AS_DATA: &[&str] = &["echo QUOTED", "grep -n QUOTED src/a.js", "cat <<'END'\nCMD\nEND", "X=QUOTED"];

fn fill(form: &str, command: &str, other: &str) -> String {
    let quoted = format!("'{}'", command.replace('\'', r"'\''"));
    form.replace("OTHER", other).replace("CMD", command).replace("QUOTED", &quoted)
}

fn denied_script() -> impl Strategy<Value = String> {
    let joins = prop::collection::vec((select(JOINS), select(HARMLESS)), 0..4);
    (select(DENIED), joins).prop_map(|(start, joins)| {
        joins.iter().fold(start.into(), |script: String, (form, other)| fill(form, &script, other))
    })
}

#[test]
fn joining_never_hides_a_denial_and_quoting_never_causes_one() {
    let world = World::new();
    let project = Project::load(&world.project, None).unwrap();
    let guard = Guard::for_project(&project, "tester");
    let config = ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(script in denied_script(), form in select(AS_DATA))| {
        let verdict = guard.command(&script);
        prop_assert!(verdict.as_ref().is_err_and(|denial| denial.rule != foreman_hooks::Rule::Unreadable), "{verdict:?}");
        prop_assert_eq!(guard.command(&fill(form, &script, "")), Ok(()));
    });
}
