//! A scratch home, a git repository and a scripted model, for the real programs to work in.

#![allow(dead_code, reason = "each test program and benchmark uses a part")]

pub mod backlog;
pub mod chat;
pub mod honest;
pub mod mcp;
pub mod node;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, LazyLock, RwLock};
use std::time::{Duration, Instant};

use foreman_scripted_model::ScriptedModel;
pub use foreman_scripted_model::{Reply, Request};
pub use serde_json::{Value, json};

pub const FOREMAN: &str = env!("CARGO_BIN_EXE_foreman");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// The pinned copy, never one that the machine has.
pub static CLAUDE: LazyLock<PathBuf> = LazyLock::new(|| installed_by("claude-code", &[]));

/// Runs one of the scripts that install a tool into `.tools/` and print its path.
pub fn installed_by(script: &str, arguments: &[&str]) -> PathBuf {
    let ran = Ran::of(Command::new(Path::new(REPOSITORY).join("scripts").join(script)).args(arguments));
    assert_eq!(ran.code, 0, "{ran:#?}");
    ran.stdout.trim().into()
}

type Script = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    pub model: ScriptedModel,
    pub foreman: PathBuf,
    script: Arc<RwLock<Script>>,
    env: RwLock<Vec<(String, String)>>,
    _scratch: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub json: Value,
}

impl World {
    /// An empty repository on the branch `trunk`, with a space in every path.
    pub fn empty_in(parent: &Path) -> Self {
        let scratch = tempfile::Builder::new().prefix("a world ").tempdir_in(parent).unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let script: Arc<RwLock<Script>> = Arc::new(RwLock::new(Arc::new(|_: &Request| None)));
        let current = script.clone();
        let model = ScriptedModel::start(move |request| {
            let script = current.read().unwrap().clone();
            script(request).unwrap_or_else(|| honest::reply(request))
        });
        let (home, project) = (root.join("home"), root.join("my project"));
        let world = Self {
            root,
            home,
            project,
            model: model.unwrap(),
            foreman: FOREMAN.into(),
            script,
            env: RwLock::default(),
            _scratch: scratch,
        };
        fs::create_dir(&world.project).unwrap();
        world.write("../home/.gitconfig", "[user]\nname = Owner\nemail = owner@example.com\n");
        world.sh("git init -q -b trunk");
        world
    }

    pub fn empty() -> Self {
        Self::empty_in(&std::env::temp_dir())
    }

    /// A committed project with one check and the story S-1.
    pub fn new() -> Self {
        Self::empty().with_project()
    }

    pub fn with_project(self) -> Self {
        honest::PROJECT.iter().for_each(|(path, content)| self.write(path, content));
        self.commit("Start");
        self
    }

    /// Uses a copy of Foreman's programs, which the test may then damage.
    pub fn install_programs(&mut self) {
        let built = Path::new(FOREMAN).parent().unwrap().display();
        self.sh(&format!("mkdir '../installed programs'; for part in '' -guard -brief -confine -supervisor; do cp '{built}'/foreman$part '../installed programs'; done"));
        self.foreman = self.root.join("installed programs/foreman");
    }

    /// Replies that differ from the honest agents'.
    pub fn script(&self, script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        *self.script.write().unwrap() = Arc::new(script);
    }

    pub fn write(&self, path: &str, content: &str) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        if content.starts_with("#!") {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.project.join(path).exists()
    }

    pub fn commit(&self, message: &str) {
        self.sh(&format!("git add -A && git commit -qm '{message}'"));
    }

    /// Adds keys to the config, and commits it.
    pub fn configure(&self, keys: Value) {
        let mut config: Value = serde_json::from_str(&self.read("foreman.config.json")).unwrap();
        config.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        self.write("foreman.config.json", &format!("{config:#}"));
        self.commit("Configure");
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.project).env_clear().envs(self.model.env()).stdin(Stdio::null());
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", &self.home)
            .env("SHELL", "/bin/bash");
        command.env("FOREMAN_CLAUDE", &*CLAUDE).env("GIT_CONFIG_NOSYSTEM", "1");
        let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
        command.env("RUSTUP_HOME", rustup.unwrap_or_else(|| std::env::home_dir().unwrap().join(".rustup")));
        command.envs(self.env.read().unwrap().clone());
        command
    }

    /// For every later command.
    pub fn set_env(&self, name: &str, value: &str) {
        self.env.write().unwrap().push((name.into(), value.into()));
    }

    /// Puts a stand-in first on PATH.
    pub fn add_program(&self, name: &str, script: &str) {
        // Through the shell: a file that this process has written may still be open in a child of another test.
        self.write("../bin/draft", script);
        self.sh(&format!("cp ../bin/draft ../bin/{name}"));
        self.set_env("PATH", &format!("{}/bin:{}", self.root.display(), std::env::var("PATH").unwrap()));
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let ran = Ran::of(self.command("sh").args(["-c", script]));
        assert_eq!(ran.code, 0, "{script}: {ran:#?}");
        ran.stdout.trim_end().into()
    }

    pub fn foreman_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.foreman);
        command.args(arguments);
        command
    }

    pub fn foreman(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.foreman_command(arguments))
    }

    pub fn build_command(&self) -> Command {
        self.foreman_command(&["build", "S-1", "--json"])
    }

    pub fn build(&self) -> Ran {
        Ran::of(&mut self.build_command())
    }

    pub fn start_build(&self) -> Child {
        self.build_command().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The first request of each stage, in order.
    pub fn briefs(&self) -> Vec<Request> {
        self.model.requests().into_iter().filter(|request| request.turn == 0).collect()
    }

    /// Each stage as `role round`, with reviewers that ran together in name order.
    pub fn stages(&self) -> Vec<String> {
        let mut stages: Vec<_> =
            self.briefs().iter().map(|request| format!("{} {}", request.role, request.round)).collect();
        let reviewer =
            |stage: &String| ["api", "compliance", "security"].iter().any(|name| stage.starts_with(name));
        stages.chunk_by_mut(|a, b| reviewer(a) && reviewer(b)).for_each(<[String]>::sort);
        stages
    }

    /// The last request of a stage, which holds its brief and every tool result.
    #[track_caller]
    pub fn last(&self, role: &str, round: u32) -> Request {
        let found =
            self.model.requests().into_iter().rfind(|request| request.role == role && request.round == round);
        found.unwrap_or_else(|| panic!("{role} never ran in round {round}; stages: {:?}", self.stages()))
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        let store = foreman_engine::store::Store::open(&self.project.join(".foreman")).unwrap();
        store
            .events("S-1")
            .unwrap()
            .iter()
            .map(|event| json!(event))
            .filter(|event| event["kind"] == kind)
            .collect()
    }

    /// The id and command line of each process that is at work in this world.
    fn running(&self) -> impl Iterator<Item = (String, String)> {
        let here = |entry: &fs::DirEntry| {
            fs::read_link(entry.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&self.root))
        };
        fs::read_dir("/proc").into_iter().flatten().flatten().filter(here).filter_map(|entry| {
            let line = fs::read_to_string(entry.path().join("cmdline")).ok()?;
            Some((entry.file_name().into_string().ok()?, line.replace('\0', " ")))
        })
    }

    pub fn processes(&self) -> Vec<String> {
        self.running().map(|(_, line)| line).collect()
    }

    /// Kills this world's processes whose command line starts so.
    pub fn kill_all(&self, start: &str) {
        self.running()
            .filter(|(_, line)| line.starts_with(start))
            .for_each(|(id, _)| drop(self.sh(&format!("kill -9 {id}"))));
    }

    #[track_caller]
    pub fn assert_nothing_merged(&self) {
        assert_eq!(self.sh("git log --format=%s --grep=Foreman-Story trunk"), "");
    }
}

/// A test that fails must not leave its jobs or its run behind.
impl Drop for World {
    fn drop(&mut self) {
        for (id, _) in self.running() {
            let _ = Command::new("sh").args(["-c", &format!("kill -9 {id}")]).stderr(Stdio::null()).status();
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn expect(self, outcome: &str, rounds: u32) -> Self {
        assert_eq!(
            (&self.json["outcome"], &self.json["rounds"]),
            (&json!(outcome), &json!(rounds)),
            "{}\n{}",
            self.stderr,
            self.stdout
        );
        self
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            json,
        }
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "expected {part:?} in:\n{text}"));
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(!text.contains(part), "did not expect {part:?} in:\n{text}"));
}

#[track_caller]
pub fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success()
    );
}

/// The reply for this turn of a stage, if it is that role's stage in that round.
pub fn turns(request: &Request, role: &str, round: u32, replies: &[Reply]) -> Option<Reply> {
    replies.get(request.turn).filter(|_| request.role == role && request.round == round).cloned()
}
