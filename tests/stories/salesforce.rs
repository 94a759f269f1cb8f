//! The Salesforce pack and its guard rule, with a stand-in for `sf`.

use crate::support::*;

#[test]
fn only_listed_orgs_change_however_they_are_named() {
    let world = World::new();
    let orgs = json!({"dev": {}, "moved": {"orgId": "00D000000000003"},
        "prod": {"orgId": "00D000000000001AAA", "production": true}});
    world.configure(json!({"pack": "salesforce", "salesforce": {"orgs": orgs}}));
    let aliases =
        json!({"orgs": {"dev": "d@example.com", "live": "p@example.com", "moved": "m@example.com"}});
    world.write("../home/.sfdx/alias.json", &aliases.to_string());
    world.write("../home/.sfdx/p@example.com.json", r#"{"orgId": "00D000000000001AAA"}"#);
    world.write("../home/.sfdx/m@example.com.json", r#"{"orgId": "00D000000000004AAA"}"#);
    world.write("../home/.sf/config.json", r#"{"target-org": "live"}"#);
    world.write("flags/target-org", "live\n");
    let says = |role, command: &str, expected| {
        let ran = world.foreman(&["guard", "explain", "--role", role, command]);
        assert_has(format!("{command}: {}{}", ran.stdout, ran.stderr), &[expected]);
    };
    for (command, expected) in [
        ("sf project deploy start -o dev", "allow for"),
        ("SF_TARGET_ORG=d@example.com sf apex run", "allow for"),
        ("sf data query -o prod -q x", "allow for"),
        ("sf project deploy start", "live is production"),
        ("sfdx deploy:project:start -oprod", "is production"),
        ("npx @salesforce/cli apex run -u p@example.com", "is production"),
        ("sf apex run --target-org=00D000000000001", "is production"),
        ("export SF_TARGET_ORG=dev; sf apex run --flags-dir flags", "is production"),
        ("sf apex run -o other", "not in salesforce.orgs"),
        ("sf apex run -o moved", "another id"),
        ("sf alias set dev=p@example.com", "not known"),
        ("sf config set target-org prod", "not known"),
        ("sf project deploy quick -o dev -i 1", "not known"),
    ] {
        says("developer", command, expected);
    }
    says("tester", "sf data query -o live -q x", "is production");
    world.write("sfdx-project.json", "{}");
    world.write(".sf/config.json", r#"{"target-org": "dev"}"#);
    says("developer", "sf apex run", "allow for");
    says("developer", "cp other.json .sf/config.json; sf apex run", "cannot tell");
}

#[test]
fn the_checks_fail_when_salesforce_says_so() {
    let world = World::empty();
    world.write("sfdx-project.json", r#"{"packageDirectories": [{"path": "my app"}, {"path": "more"}]}"#);
    world.write("my app/Help/Help.agent", "");
    world.write("../bin/sf", "#!/bin/sh\nprintf '[%s]' \"$@\" >>../asked\nexit $ANSWER\n");
    world.commit("Start");
    assert_eq!(world.foreman(&["init"]).code, 0);
    let path = format!("{}/bin:{}", world.root.display(), std::env::var("PATH").unwrap());
    let statuses = |arguments: &[&str], answer| {
        let ran = Ran::of(world.foreman_command(arguments).env("PATH", &path).env("ANSWER", answer));
        let checks = ran.json["checks"].as_array().unwrap();
        checks.iter().map(|check| check["status"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    world.foreman(&["checks", "--changed"]);
    assert!(!world.has("../asked"));
    assert_eq!(statuses(&["checks", "--all", "--json"], "0"), ["passed"; 3]);
    assert_has(world.read("../asked"), &["[--source-dir][my app][more]", "[--severity-threshold]", "[Help]"]);
    assert_eq!(statuses(&["checks", "--all", "--json"], "69"), ["failed"; 3]);
}

#[test]
fn the_packs_builder_builds_and_agentforce_can_be_dropped() {
    let world = World::new();
    world.configure(json!({"pack": "salesforce", "salesforce": {"agentforce": "off"}}));
    assert_eq!(world.build().code, 0);
    assert_has(world.last("developer", 1).system(), &["Your craft is Apex", "You build one story"]);
    assert_has(
        world.foreman(&["guard", "explain", "--role", "agentforce", "ls"]).stderr,
        &["admin, developer, tester"],
    );
}

#[test]
fn the_packs_agents_need_the_pack() {
    let world = World::new();
    world.configure(json!({"roles": {"builders": {"developer": {"agent": "foreman:salesforce-admin"}}}}));
    assert_has(world.build().stderr, &["foreman:salesforce-admin", "not in Foreman's plugin"]);
}

#[test]
fn a_package_manager_or_a_sourced_file_is_no_way_to_production() {
    let world = World::new();
    world.write("sfdx-project.json", "{}");
    world.write(".sf/config.json", r#"{"target-org": "dev"}"#);
    world.configure(json!({"salesforce": {"orgs": {"dev": {}, "prod": {"production": true}}}}));
    let is_allowed = |command: &str| world.foreman(&["guard", "explain", command]).code == 0;
    assert!(is_allowed("yarn sf project deploy start -o dev") && is_allowed("sf project deploy start"));
    for command in [
        "yarn sf project deploy start -o prod",
        "pnpm sf project deploy start -o prod",
        ". ./env.sh && sf project deploy start",
    ] {
        assert!(!is_allowed(command), "{command}");
    }
}
