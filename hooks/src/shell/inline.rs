//! Code handed to an interpreter on its command line, as the shell commands that would do the same.
//!
//! Only well-known functions with literal arguments are followed. The rest is left to confinement.

use std::collections::BTreeMap;

use super::Call;
use super::tokens::Token::{self, Mark, Name, Text};
use super::tokens::tokens;
use super::wildcard::NAME;
use crate::args::{Args, listed, look_up, spelled_out};

/// A function, alone or after its module, and the command that treats its first arguments alike.
/// The number is how many of them are paths or hosts.
const FUNCTIONS: &[(&str, (&str, usize))] = &[
    ("writeFile writeFileSync appendFile appendFileSync createWriteStream Bun.write", ("touch", 1)),
    ("write_text write_bytes touch mkdir mkdirSync makedirs", ("touch", 1)),
    ("os.remove unlink unlinkSync rmSync fs.rm promises.rm", ("rm", 1)),
    ("rmtree", ("rm -r", 1)),
    ("os.rename os.replace shutil.move renameSync", ("mv", 2)),
    ("shutil.copy copy2 copyfile copytree copyFileSync cpSync", ("cp", 2)),
    ("open readFile readFileSync read_text read_bytes", ("cat", 1)),
    ("os.walk", ("find", 1)),
    ("fetch urlopen HTTPConnection HTTPSConnection", ("curl", 1)),
];
/// These names are common, so they fetch only when given a URL.
const TAKE_URLS: &str =
    "get post put patch delete head request Request goto connect axios WebSocket URI file_get_contents";
const RUN_COMMANDS: &str = "os.system os.popen subprocess.run subprocess.call check_call check_output Popen \
                            execSync child_process.exec";

/// Code longer than this is mostly data, and reading on would slow the call down.
const MAX_CODE_BYTES: usize = 64 << 10;

pub(super) enum Step {
    Script(String),
    Command { words: Vec<String>, unseen: bool },
}

pub(super) fn steps(call: &Call) -> Vec<Step> {
    let (code_options, comment) = match call.program.as_str() {
        "python" => ("-c", "#"),
        "node" | "bun" | "tsx" => ("-e -p -pe --eval --print", "//"),
        "ruby" | "perl" => ("-e -E", "#"),
        "php" => ("-r", "//"),
        "deno" => ("eval", "//"),
        "awk" => return awk_writes(Args::parse(&call.args, "-F -v -f -i").operand(0)),
        _ => return Vec::new(),
    };
    let (options, rest) = Args::leading(&call.args, &format!("{code_options} -W -X -r --require --import"));
    let piped = call.stdin.as_deref().filter(|_| rest.first().is_none_or(|file| file == "-"));
    let given = options.value(code_options).or_else(|| spelled_out(rest.get(..2)?, "eval").pop());
    let text = given.or(piped).unwrap_or_default();
    let tokens = tokens(&text[..text.floor_char_boundary(MAX_CODE_BYTES)], comment);
    let mut code = Code { tokens: &tokens, literals: BTreeMap::new(), has_moved: false };
    (0..tokens.len()).filter_map(|at| code.step(at)).collect()
}

struct Code<'a> {
    tokens: &'a [Token<'a>],
    /// The variables that hold a known string or path.
    literals: BTreeMap<&'a str, &'a str>,
    /// It has changed folder, so a relative path may be anywhere.
    has_moved: bool,
}

impl<'a> Code<'a> {
    fn step(&mut self, at: usize) -> Option<Step> {
        let (before, from) = self.tokens.split_at(at);
        match (before.last(), from) {
            (_, [Name("chdir"), ..]) => self.has_moved = true,
            (_, [Name(function), Mark('('), arguments @ ..]) => {
                return self.call(before, function, arguments);
            }
            (
                Some(Name("for" | "as" | "const" | "let" | "var") | Mark('\n' | ';')) | None,
                [Name(name), rest @ ..],
            ) if !matches!(rest, [Mark('.'), ..]) => {
                match rest.strip_prefix(&[Mark('=')]).and_then(|value| self.literal(value)) {
                    Some((text, _)) => self.literals.insert(name, text),
                    None => self.literals.remove(name),
                };
            }
            _ => {}
        }
        None
    }

    /// The value that `tokens` start with, if nothing is added to it, and what follows its comma.
    fn literal(&self, tokens: &'a [Token]) -> Option<(&'a str, &'a [Token<'a>])> {
        let (text, rest) = match tokens.strip_prefix(&[Name("pathlib"), Mark('.')]).unwrap_or(tokens) {
            [Name("Path"), Mark('('), Text(text), Mark(')'), rest @ ..] | [Text(text), rest @ ..] => {
                (text.as_str(), rest)
            }
            [Name(name), rest @ ..] => (*self.literals.get(name)?, rest),
            _ => return None,
        };
        match rest {
            _ if text.starts_with(NAME) => None,
            [Mark(','), rest @ ..] => Some((text, rest)),
            [] | [Mark(')' | ']' | ';' | '\n'), ..] => Some((text, &[])),
            _ => None,
        }
    }

    fn literals(&self, tokens: &'a [Token]) -> Vec<&'a str> {
        let values = std::iter::successors(self.literal(tokens), |(_, rest)| self.literal(rest));
        values.map(|(text, _)| text).collect()
    }

    fn call(&self, before: &'a [Token], function: &str, arguments: &'a [Token]) -> Option<Step> {
        let (owner, path) = match before {
            [.., Name("Path"), Mark('('), Text(path), Mark(')'), Mark('.')] => ("", Some(path.as_str())),
            [.., Name(owner), Mark('.')] => (*owner, self.literals.get(owner).copied()),
            _ => ("", None),
        };
        let full_name = format!("{owner}.{function}");
        let values: Vec<_> = path.into_iter().chain(self.literals(arguments)).collect();
        let options =
            &arguments[..arguments.iter().take(32).take_while(|token| **token != Mark(')')).count()];
        if listed(RUN_COMMANDS, function) || listed(RUN_COMMANDS, &full_name) {
            return match arguments {
                _ if self.has_moved || options.contains(&Name("cwd")) => None,
                [Mark('['), words @ ..] => self.whole_list(words),
                _ => Some(Step::Script((*values.first()?).into())),
            };
        }
        let fetches = listed(TAKE_URLS, function) && values.first()?.contains("://");
        let known = look_up(FUNCTIONS, function).or_else(|| look_up(FUNCTIONS, &full_name));
        let (mut command, count) = known.or(fetches.then_some(("curl", 1)))?;
        let is_writing_mode =
            |token: &Token| matches!(token, Text(mode) if listed("w wb wt w+ a ab a+ x xb r+ rb+ r+b", mode));
        match command {
            "cat"
                if function == "open"
                    && options.iter().skip(usize::from(path.is_none())).any(is_writing_mode) =>
            {
                command = "touch";
            }
            "rm" if options.contains(&Name("recursive")) => command = "rm -r",
            _ => {}
        }
        // The argument of `path.write_text` is the text, not a path.
        let is_misread = function.starts_with("write_") && path.is_none();
        let operands = values.get(..count).filter(|_| !is_misread)?;
        if self.has_moved && command != "curl" && operands.iter().any(|path| !path.starts_with('/')) {
            return None;
        }
        let words = command.split(' ').chain(["--"]).chain(operands.iter().copied());
        Some(Step::Command { words: words.map(String::from).collect(), unseen: !is_printed(before) })
    }

    /// Part of a command could mean something else, as `git stash` does without `list`.
    fn whole_list(&self, tokens: &'a [Token]) -> Option<Step> {
        let words: Vec<_> = self.literals(tokens).into_iter().map(String::from).collect();
        let closes = tokens.get((2 * words.len()).checked_sub(1)?) == Some(&Mark(']'));
        closes.then_some(Step::Command { words, unseen: false })
    }
}

/// Whether the call that follows `before` is the argument of `print` or `console.log`.
fn is_printed(before: &[Token]) -> bool {
    let mut before = before;
    loop {
        before = match before {
            [.., Name("print" | "log"), Mark('(')] => return true,
            [rest @ .., Name(_), Mark('('), Text(_), Mark(')'), Mark('.')]
            | [rest @ .., Name(_), Mark('.')] => rest,
            _ => return false,
        };
    }
}

/// `>` redirects only in a print statement, outside parentheses. Elsewhere it compares.
fn awk_writes(program: &str) -> Vec<Step> {
    let (mut steps, mut prints, mut depth) = (Vec::new(), false, 0);
    for pair in tokens(program, "#").windows(2) {
        match pair {
            [Name("print" | "printf"), _] => (prints, depth) = (true, 0),
            [Mark(';' | '}' | '\n'), _] => prints = false,
            [Mark('('), _] => depth += 1,
            [Mark(')'), _] => depth -= 1,
            [Mark('>'), Text(file)] if prints && depth == 0 => {
                steps.push(Step::Command { words: vec!["touch".into(), file.clone()], unseen: false });
            }
            _ => {}
        }
    }
    steps
}
