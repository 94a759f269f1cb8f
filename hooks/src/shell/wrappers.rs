//! Programs whose job is to run another command.

use super::walk::{Output, Walker};
use super::wildcard::{NAME, UNKNOWN};
use super::{Call, Find, Redirect, Unreadable};
use crate::args::{Args, listed};
use crate::effects::Git;

struct Wrapper {
    programs: &'static str,
    /// The subcommands that run a command, if the program has subcommands.
    verbs: &'static str,
    /// Options that take a value.
    valued: &'static str,
    /// Options whose value is the folder to run in.
    folder: &'static str,
    /// Options whose value is a script for the shell.
    script: &'static str,
    /// How many operands come before the command.
    operands: usize,
}

const fn wrapper(programs: &'static str, verbs: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { programs, verbs, valued, folder: "", script: "", operands: 0 }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper("command builtin nohup setsid unbuffer chronic busybox caffeinate cross-env corepack", "", ""),
    wrapper("exec", "", "-a"),
    wrapper("nice ionice", "", "-n -c --adjustment --class"),
    wrapper("stdbuf", "", "-i -o -e"),
    wrapper("time", "", "-f -o --format --output"),
    wrapper("strace ltrace valgrind", "", "-e -o -p -s"),
    wrapper("xvfb-run", "", "-n -s -e -f --server-args --server-num"),
    wrapper("dotenv env-cmd", "", "-e -f -v -c"),
    wrapper("c8 nyc", "", "-r -o -x -n --reporter --include --exclude"),
    Wrapper { operands: 1, ..wrapper("timeout", "", "-k -s --kill-after --signal") },
    Wrapper { operands: 1, ..wrapper("taskset chrt", "", "") },
    Wrapper { operands: 1, script: "-c --command", ..wrapper("flock", "", "-w -E -c --timeout --command") },
    Wrapper { operands: 1, script: "-c --command", ..wrapper("su script", "", "-c -s --command") },
    Wrapper {
        folder: "-C --chdir",
        script: "-S --split-string",
        ..wrapper("env", "", "-u -C -S --unset --chdir --split-string")
    },
    Wrapper { folder: "-D --chdir", ..wrapper("sudo doas", "", "-u -g -p -C -D -h --user --group --chdir") },
    Wrapper { script: "-c --call", ..wrapper("npx pnpx bunx", "", "-p -c --package --call") },
    Wrapper {
        folder: "--prefix",
        script: "-c --call",
        ..wrapper("npm", "exec x", "-c -w --call --package --prefix --workspace")
    },
    Wrapper {
        folder: "-C --dir --cwd",
        ..wrapper("pnpm yarn bun", "exec dlx x", "-C -F --dir --cwd --filter")
    },
    Wrapper {
        folder: "--directory -C",
        ..wrapper(
            "uv poetry pipenv pdm hatch rye pipx pixi conda micromamba",
            "run",
            "-p -n -C --with --python --extra --group --package --project --directory --env-file --name",
        )
    },
    wrapper("uvx", "", "-p --from --with --python"),
    wrapper("coverage", "run", "--source --include --omit --rcfile --data-file"),
    wrapper("bundle composer mise asdf rbenv pyenv", "exec", ""),
    Wrapper { operands: 1, ..wrapper("rustup", "run", "") },
    Wrapper { operands: 1, ..wrapper("direnv", "exec", "") },
];

/// Programs that `yarn`, `pnpm` and `bun` run by name when no script has that name.
const PACKAGE_PROGRAMS: &str =
    "vitest jest mocha ava playwright cypress eslint prettier biome tsc rimraf sf sfdx";

impl Wrapper {
    /// The wrapper's own options, and the command after them. `None` if this call runs no command.
    fn split<'a>(&self, call: &'a Call) -> Option<(Args<'a>, &'a [String])> {
        let (mut options, mut rest) = Args::leading(&call.args, self.valued);
        if !self.verbs.is_empty() {
            let is_package_program =
                |name: &str| listed("pnpm yarn bun", &call.program) && listed(PACKAGE_PROGRAMS, name);
            rest = match rest {
                [verb, rest @ ..] if listed(self.verbs, verb) => rest,
                [tool, verb, rest @ ..] if tool == "tool" && listed(self.verbs, verb) => rest,
                [verb, name, ..] if verb == "run" && is_package_program(name) => &rest[1..],
                [name, ..] if is_package_program(name) => rest,
                _ => return None,
            };
        }
        // More options may follow the subcommand, and the wrapper's operands.
        if !self.verbs.is_empty() || self.operands > 0 {
            for skipped in [0, self.operands] {
                let (more, after) = Args::leading(rest.get(skipped..).unwrap_or_default(), self.valued);
                options.options.extend(more.options);
                rest = after;
            }
        }
        Some((options, rest))
    }
}

/// The program that a package runner starts for a word such as `vitest@3`.
fn program_of(package: &str) -> &str {
    let versioned = package.rsplit_once('@').filter(|(_, version)| !version.contains('/'));
    let name = versioned.map_or(package, |(name, _)| name);
    if listed("@salesforce/cli sfdx-cli", name) { "sf" } else { name }
}

impl Walker {
    /// If `call` wraps another command, runs that one and returns its output.
    pub(super) fn look_through(&mut self, call: &Call) -> Result<Option<String>, Unreadable> {
        let leading = |valued| Args::leading(&call.args, valued);
        let stdin = call.stdin.clone();
        let output = match call.program.as_str() {
            "command" if leading("").0.has("-v -V") => Ok(leading("").1.join("\n")),
            "xargs" | "parallel" => self.xargs(call),
            "find" => self.find(call),
            "fd" => return self.fd(call).map(|_| None),
            "watch" => self.subshell(|this| this.script(&leading("-n --interval").1.join(" "), None)),
            "concurrently" | "hyperfine" => {
                let valued = "-n -c -p -r -w --names --runs --warmup --export-json";
                let scripts = Args::parse(&call.args, valued).operands;
                scripts.iter().map(|script| self.subshell(|this| this.script(script, None))).collect()
            }
            "run-s" | "run-p" | "npm-run-all" => {
                let scripts = Args::parse(&call.args, "--max-parallel").operands;
                self.for_each(&["npm", "run", "{}"].map(String::from), "{}", &scripts)
            }
            "git" => match Git::of(call)
                .filter(|git| git.verb == "submodule" && git.args.operand(0) == "foreach")
            {
                Some(_) => {
                    let after = call.args.splitn(2, |word| word == "foreach").last().unwrap_or_default();
                    self.subshell(|this| this.script(&Args::leading(after, "").1.join(" "), None))
                }
                None => return Ok(None),
            },
            "node" if call.args.first().is_some_and(|option| option == "--run") => {
                self.run(&[&["npm".into(), "run".into()], &call.args[1..]].concat(), stdin)
            }
            "python" => {
                let module = call.args.iter().position(|word| word == "-m");
                let first_operand = call.args.len() - leading("-W -X -c").1.len();
                match module.filter(|index| *index < first_operand) {
                    Some(index) => self.run(&call.args[index + 1..], stdin),
                    None => return Ok(None),
                }
            }
            "node" => match leading("-r -e -p --require --import").1 {
                [file, args @ ..] if file.contains("node_modules/") => {
                    let inside = file.rsplit("node_modules/").next().unwrap_or_default();
                    let package = inside.trim_start_matches(".bin/").split('/').next().unwrap_or_default();
                    let program = if package == "typescript" { "tsc" } else { package };
                    self.run(&[&[program.to_owned()], args].concat(), stdin)
                }
                _ => return Ok(None),
            },
            program => {
                let wrapper = WRAPPERS.iter().find(|wrapper| listed(wrapper.programs, program));
                return wrapper.map_or(Ok(None), |wrapper| self.wrapped(wrapper, call));
            }
        };
        output.map(Some)
    }

    fn wrapped(&mut self, wrapper: &Wrapper, call: &Call) -> Result<Option<String>, Unreadable> {
        let Some((options, mut rest)) = wrapper.split(call) else { return Ok(None) };
        if listed("time strace ltrace", &call.program)
            && let Some(report) = options.value("-o --output")
        {
            self.opens(call, report, true);
        }
        if listed("command builtin", &call.program) {
            return self.run(rest, call.stdin.clone()).map(Some);
        }
        let output = self.subshell(|this| {
            if let Some(folder) = options.value(wrapper.folder) {
                this.enter(folder);
            }
            if let Some(script) = options.value(wrapper.script) {
                return this.script(&format!("{script} {}", rest.join(" ")), call.stdin.as_deref());
            }
            while let Some(name) = rest.first().and_then(|word| this.set_from(word)) {
                this.state.exported.insert(name.into());
                rest = &rest[1..];
            }
            let mut words = rest.to_vec();
            if let Some(package) = words.first_mut() {
                *package = program_of(package).into();
            }
            if call.program == "npm" && words.get(1).is_some_and(|word| word == "--") {
                words.remove(1);
            }
            this.run(&words, call.stdin.clone())
        });
        output.map(Some)
    }

    /// A file that the wrapper itself opens, which is as good as a redirection.
    fn opens(&mut self, wrapper: &Call, file: &str, writes: bool) {
        let redirects = vec![Redirect { target: file.into(), writes }];
        self.calls.push(Call {
            cwd: wrapper.cwd.clone(),
            unseen: wrapper.unseen,
            redirects,
            ..Call::default()
        });
    }

    fn xargs(&mut self, call: &Call) -> Output {
        let valued = "-I -n -P -L -d -a -s -E -j --max-args --max-procs --delimiter --arg-file --jobs";
        let (options, mut command) = Args::leading(&call.args, valued);
        options.values("-a --arg-file").iter().for_each(|file| self.opens(call, file, false));
        let mut input =
            call.stdin.as_deref().filter(|_| !options.has("-a --arg-file")).unwrap_or(UNKNOWN).to_owned();
        if let Some(index) = command.iter().position(|word| word == ":::") {
            input = command[index + 1..].join("\n");
            command = &command[..index];
        }
        if call.program == "parallel" {
            let script = command.join(" ");
            let script = if script.contains("{}") { script } else { script + " {}" };
            let job = |line| self.subshell(|this| this.script(&script.replace("{}", line), None));
            return input.lines().map(job).collect();
        }
        if command.is_empty() {
            return Ok(input);
        }
        match options.value("-I --replace").or(options.has("-i --replace").then_some("{}")) {
            Some(marker) => {
                let items: Vec<_> = input.split(['\n', '\0']).filter(|item| !item.is_empty()).collect();
                self.for_each(command, marker, if items.is_empty() { &[NAME] } else { &items })
            }
            None => {
                let items =
                    input.split(|c: char| c.is_whitespace() || c == '\0').filter(|item| !item.is_empty());
                let words: Vec<_> = command.iter().cloned().chain(items.map(String::from)).collect();
                self.subshell(|this| this.run(&words, None))
            }
        }
    }

    fn for_each(&mut self, command: &[String], marker: &str, items: &[impl AsRef<str>]) -> Output {
        let mut run = |item: &str| {
            let words: Vec<_> = command.iter().map(|word| word.replace(marker, item)).collect();
            self.subshell(|this| this.run(&words, None))
        };
        items.iter().map(|item| run(item.as_ref())).collect()
    }

    fn find(&mut self, call: &Call) -> Output {
        self.calls.push(call.clone());
        let find = Find::new(call);
        let found = find.found();
        let commands = find.commands();
        if commands.is_empty() {
            return Ok(found.join("\n") + "\n");
        }
        commands.iter().map(|command| self.for_each(command, "{}", &found)).collect()
    }

    fn fd(&mut self, call: &Call) -> Output {
        let mut parts = call.args.splitn(2, |word| listed("-x -X --exec --exec-batch", word));
        let mut command = parts.nth(1).unwrap_or_default().to_vec();
        if !command.is_empty() && !command.iter().any(|word| word.contains("{}")) {
            command.push("{}".into());
        }
        self.for_each(&command, "{}", &super::output::found_by(call))
    }
}
