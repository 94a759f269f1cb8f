//! A project of many stories. Each adds a script named for it, and a test of that script.

use super::honest::{self, answer};
use super::{Ran, Reply, Request, Value, World, json};

impl World {
    /// Stories `S-1` to `S-<count>`. `more` gives each one's further front matter.
    pub fn with_backlog(count: usize, config: Value, more: impl Fn(usize) -> String) -> Self {
        let world = Self::new();
        for n in 1..=count {
            let text = format!(
                "---\nid: S-{n}\ntitle: Story {n}\nstatus: todo\n{}\n---\n## Done when\n\n- it prints its name\n",
                more(n)
            );
            world.write(&format!("stories/S-{n}.md"), &text);
        }
        world.configure(config);
        world.script_backlog(|_| None);
        world
    }

    pub fn script_backlog(&self, script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.script(move |request| script(request).or_else(|| reply(request)));
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.foreman(&[&["run", "--json"], arguments].concat())
    }

    /// The stories on a branch's first-parent line, oldest first.
    pub fn shipped_on(&self, branch: &str) -> Vec<String> {
        let log = self.sh(&format!("git log --first-parent --reverse --format=%B {branch}"));
        log.lines().filter_map(|line| line.strip_prefix("Foreman-Story: ")).map(String::from).collect()
    }

    #[track_caller]
    pub fn assert_always_green(&self, branch: &str) {
        self.sh(&format!(
            "for commit in $(git rev-list --first-parent {branch}); do rm -rf ../tree; mkdir ../tree; \
             git archive $commit | tar -xC ../tree; (cd ../tree; sh check.sh) || exit 1; done"
        ));
    }

    /// How often a role was started or resumed for a story.
    pub fn starts(&self, story: &str, role: &str) -> usize {
        self.briefs().iter().filter(|request| request.story == story && request.role == role).count()
    }

    pub fn decisions(&self) -> Vec<Value> {
        self.foreman(&["decide", "list", "--json"]).json.as_array().unwrap().clone()
    }
}

pub fn plan(id: &str, changes: Value) -> Reply {
    let mut plan = honest::plan();
    plan["files"] = json!([format!("{id}.sh"), "tests"]);
    plan["criteria"][0]["proof"] = json!(format!("sh tests/{id}.sh"));
    answer(plan, changes)
}

pub fn work(id: &str) -> String {
    format!(r#"echo 'echo {id}' > {id}.sh; echo 'test "$(sh {id}.sh)" = {id}' > tests/{id}.sh"#)
}

pub fn reply(request: &Request) -> Option<Reply> {
    let id = &request.story;
    match (request.role.as_str(), request.turn) {
        ("architect", _) => Some(plan(id, json!({}))),
        ("developer", 0) => Some(Reply::bash(&work(id))),
        ("developer", _) => Some(answer(
            honest::build(),
            json!({"message": format!("Add {id}"), "files": [format!("{id}.sh")]}),
        )),
        _ => None,
    }
}
