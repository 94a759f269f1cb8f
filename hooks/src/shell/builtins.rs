//! Runs one expanded command in the model: the shell's own commands, functions and nested shells.

use std::mem;
use std::path::PathBuf;

use super::inline::{self, Step};
use super::state::PARAMETERS;
use super::walk::{Output, Walker};
use super::wildcard::{self, UNKNOWN};
use super::{Call, Unreadable, output};
use crate::args::{Args, listed, look_up};
use crate::resolve::without_dots;

const OTHER_NAMES: &[(&str, &str)] = &[
    ("egrep fgrep ggrep", "grep"),
    ("gawk mawk nawk", "awk"),
    ("gsed", "sed"),
    ("gtar bsdtar", "tar"),
    ("gmake", "make"),
    ("gfind", "find"),
    ("fdfind", "fd"),
    ("gtimeout", "timeout"),
    ("gradlew", "gradle"),
    ("mvnw", "mvn"),
    ("py.test", "pytest"),
    ("nodejs", "node"),
    ("pip3", "pip"),
    ("yarnpkg", "yarn"),
];

fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    if name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python" {
        return "python";
    }
    look_up(OTHER_NAMES, name).unwrap_or(name)
}

/// The shell runs a file that names no interpreter itself.
fn is_shell_script(text: &str) -> bool {
    text.lines().next().is_some_and(|line| !line.starts_with("#!") || line.ends_with("sh"))
}

impl Walker {
    pub(super) fn run(&mut self, words: &[String], stdin: Option<String>) -> Output {
        let [name, args @ ..] = words else { return Ok(String::new()) };
        // Taken out while it runs, so that a function that calls itself is walked once.
        if let Some(function) = self.functions.remove(name) {
            let outer = self.state.variables.insert(PARAMETERS.into(), args.into());
            let output = self.redirected(&function.0, &function.1, stdin.as_deref());
            self.state.variables.remove(PARAMETERS);
            self.state.variables.extend(outer.map(|outer| (PARAMETERS.into(), outer)));
            self.functions.insert(name.clone(), function);
            return output;
        }
        if self.change_state(name, args, stdin.as_deref()) {
            return Ok(String::new());
        }
        let call = self.call(name, args, stdin);
        match call.program.as_str() {
            "eval" => return self.script(&args.join(" "), call.stdin.as_deref()),
            "trap" => {
                self.state.traps.push(Args::parse(args, "").operand(0).into());
                return Ok(String::new());
            }
            "exit" => {
                self.state.has_exited = true;
                return self.run_traps();
            }
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" => return self.subshell(|this| this.shell(&call)),
            "source" | "." => {
                // After it, variables may hold anything. The file itself is neither shown nor run.
                self.calls.push(Call { program: "source".into(), cwd: call.cwd.clone(), ..Call::default() });
                let script = args.first().and_then(|file| self.written.get(&call.path(file))).cloned();
                return self.script(&script.unwrap_or_default(), None);
            }
            _ if name.contains('/') => {
                if let Some(script) =
                    self.written.get(&call.path(name)).filter(|text| is_shell_script(text)).cloned()
                {
                    return self.subshell(|this| this.with_parameters(&script, args, None));
                }
            }
            _ => {}
        }
        if let Some(output) = self.deeper(|this| this.look_through(&call))? {
            return Ok(output);
        }
        let (printed, steps) = (output::of(self, &call), inline::steps(&call));
        self.calls.push(call);
        steps.into_iter().try_for_each(|step| self.inline_step(step))?;
        Ok(printed)
    }

    fn call(&self, name: &str, args: &[String], stdin: Option<String>) -> Call {
        let exported = self.state.exported.iter();
        Call {
            program: program_name(name).into(),
            spelling: name.into(),
            args: args.into(),
            cwd: self.state.cwd.clone(),
            env: exported.filter_map(|name| Some((name.clone(), self.variable(name)?.concat()))).collect(),
            stdin,
            unseen: self.unseen,
            redirects: Vec::new(),
        }
    }

    fn inline_step(&mut self, step: Step) -> Result<(), Unreadable> {
        let was_unseen = self.unseen;
        let result = self.subshell(|this| match step {
            Step::Script(script) => this.script(&script, None),
            Step::Command { words, unseen } => {
                this.unseen |= unseen;
                this.run(&words, None)
            }
        });
        self.unseen = was_unseen;
        match result {
            // The string may be a template that the code fills in.
            Ok(_) | Err(Unreadable::Syntax(_)) => Ok(()),
            Err(limit) => Err(limit),
        }
    }

    fn shell(&mut self, call: &Call) -> Output {
        let (options, rest) = Args::leading(&call.args, "-o -O --rcfile --init-file");
        let stdin = call.stdin.as_deref();
        match rest {
            _ if options.has("-n --version") => Ok(UNKNOWN.into()),
            [script, parameters @ ..] if options.has("-c") => {
                self.state.set("0", parameters.first().map_or(UNKNOWN, String::as_str));
                self.with_parameters(script, parameters.get(1..).unwrap_or_default(), stdin)
            }
            [file, parameters @ ..] if !options.has("-s") && !listed("- /dev/stdin", file) => {
                match self.written.get(&call.path(file)).cloned() {
                    Some(script) => self.with_parameters(&script, parameters, stdin),
                    None => self.run(rest, call.stdin.clone()),
                }
            }
            parameters => self.with_parameters(stdin.unwrap_or_default(), parameters, None),
        }
    }

    fn with_parameters(&mut self, script: &str, parameters: &[String], stdin: Option<&str>) -> Output {
        self.state.variables.insert(PARAMETERS.into(), parameters.into());
        self.script(script, stdin)
    }

    /// Returns whether `name` is a builtin that only changes the shell's own state.
    fn change_state(&mut self, name: &str, args: &[String], stdin: Option<&str>) -> bool {
        let operands = |valued| Args::parse(args, valued).operands;
        match name {
            "cd" | "pushd" => {
                let folder = match operands("").first() {
                    Some(&"-") => self.variable("OLDPWD"),
                    Some(folder) => Some(vec![folder.to_string()]),
                    None => self.variable("HOME"),
                };
                self.state.pushed_dirs.extend((name == "pushd").then(|| self.state.cwd.clone()));
                self.enter(&folder.map_or(UNKNOWN.into(), |folder| folder.concat()));
            }
            "popd" => {
                if let Some(folder) = self.state.pushed_dirs.pop() {
                    self.enter(&folder.to_string_lossy());
                }
            }
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                for operand in operands("") {
                    let variable = self.set_from(operand).unwrap_or(operand);
                    self.state.exported.extend((name == "export").then(|| variable.to_owned()));
                }
            }
            "unset" => operands("").iter().for_each(|name| self.state.set(name, "")),
            "read" => {
                let line = stdin.and_then(|text| text.lines().next()).unwrap_or(UNKNOWN);
                let names = operands("-d -n -N -p -t -u");
                let mut parts = line.trim().splitn(names.len(), char::is_whitespace);
                names.iter().for_each(|name| self.state.set(name, parts.next().unwrap_or(UNKNOWN)));
            }
            "mapfile" | "readarray" => {
                let lines = stdin.unwrap_or(UNKNOWN).lines().map(String::from).collect();
                self.state.variables.insert(Args::parse(args, "-d -n -s -u").operand(0).into(), lines);
            }
            "set" => {
                if let [dashes, parameters @ ..] = args
                    && dashes == "--"
                {
                    self.state.variables.insert(PARAMETERS.into(), parameters.into());
                }
            }
            "shift" => {
                let count = args.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                if let Some(parameters) = self.state.variables.get_mut(PARAMETERS) {
                    *parameters = parameters.get(count..).unwrap_or_default().into();
                }
            }
            _ => return false,
        }
        true
    }

    /// Carries out a word of the form `NAME=value`, and returns the name.
    pub(super) fn set_from<'a>(&mut self, word: &'a str) -> Option<&'a str> {
        let (name, value) = word.split_once('=').filter(|(name, _)| !name.contains(['/', ' ']))?;
        self.state.set(name, value);
        Some(name)
    }

    pub(super) fn enter(&mut self, folder: &str) {
        let target: PathBuf = without_dots(&wildcard::join(&self.state.cwd, folder));
        self.state.previous_dir = Some(mem::replace(&mut self.state.cwd, target));
    }
}
