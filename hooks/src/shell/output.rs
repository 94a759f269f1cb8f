//! What common programs print, so that it can be followed into a pipe or a substitution.

use std::path::Path;

use super::Call;
use super::walk::Walker;
use super::wildcard::{NAME, PROCESS, UNKNOWN};
use crate::args::{Args, listed};
use crate::effects::Search;
use crate::resolve::without_dots;

pub(super) fn of(walker: &mut Walker, call: &Call) -> String {
    let args = Args::parse(&call.args, "");
    let stdin = call.stdin.as_deref().unwrap_or(UNKNOWN);
    let line = |path: &Path| format!("{}\n", path.display());
    let first = args.operand(0);
    match call.program.as_str() {
        "echo" => {
            let options = call.args.iter().take_while(|word| listed("-n -e -E -ne -en", word)).count();
            let text = call.args[options..].join(" ") + "\n";
            if call.args[..options].iter().any(|option| option.contains('e')) {
                unescape(&text)
            } else {
                text
            }
        }
        "printf" => printf(Args::leading(&call.args, "-v").1),
        "cat" if first.is_empty() || first == "-" => stdin.into(),
        "cat" if first.ends_with(".pid") => format!("{UNKNOWN}{PROCESS}{}", first.replace('/', "-")),
        "cat" => args.operands.iter().map(|file| walker.contents(&call.path(file))).collect(),
        "tee" => {
            walker.written.extend(args.operands.iter().map(|file| (call.path(file), stdin.into())));
            stdin.into()
        }
        "pwd" => line(&call.cwd),
        "realpath" | "readlink" => line(&without_dots(&call.path(first))),
        "dirname" if first.contains(UNKNOWN) => UNKNOWN.into(),
        "dirname" => {
            line(Path::new(first).parent().filter(|up| *up != Path::new("")).unwrap_or(Path::new(".")))
        }
        "basename" => {
            let name = Path::new(first).file_name().unwrap_or_default().to_string_lossy();
            name.strip_suffix(args.operand(1)).unwrap_or(&name).replace(UNKNOWN, NAME) + "\n"
        }
        "mktemp" => mktemp(walker, call),
        "which" => format!("{UNKNOWN}/{first}\n"),
        "date" | "seq" | "wc" | "whoami" | "id" | "uname" | "nproc" | "uuidgen" | "jobs" => {
            format!("{NAME}\n")
        }
        "ls" if args.has("-d") => args.operands.join("\n") + "\n",
        "ls" if args.operands.is_empty() || call.path(first).is_dir() => format!("{NAME}\n"),
        "ls" => args.operands.join("\n") + "\n",
        "git" if args.has("--show-toplevel") && call.cwd.starts_with(&walker.root) => line(&walker.root),
        "git" if args.has("--git-dir --git-common-dir") && first == "rev-parse" => {
            line(&walker.root.join(".git"))
        }
        // Any commit does, as long as it is not taken for a file.
        "git" if listed("rev-parse rev-list merge-base", first) => "HEAD\n".into(),
        "git" if first == "ls-files" || args.has("--name-only -l") => {
            format!("{NAME}\n")
        }
        "pgrep" | "pidof" => {
            let args = Args::parse(&call.args, "-u -U -P -g -G -s -t -d");
            let patterns = if args.has("-P -g -s") && args.operands.is_empty() {
                NAME.into()
            } else {
                args.operands.join("|")
            };
            format!("{PROCESS}{}\n", patterns.replace(' ', "_"))
        }
        "ps" if call.args.iter().any(|word| word.contains("ppid=")) => format!("{PROCESS}claude\n"),
        "ps" if args.has("-p --pid --ppid") => format!("{NAME}\n"),
        "ps" => format!("{PROCESS}{}\n", Args::parse(&call.args, "-C").value("-C").unwrap_or_default()),
        "grep" | "rg" | "awk" if stdin.trim() == PROCESS && !args.has("-v") => {
            let pattern =
                if call.program == "awk" { first.split('/').nth(1).unwrap_or_default() } else { first };
            format!("{PROCESS}{}\n", pattern.replace(' ', "_"))
        }
        "awk" | "cut" | "tr" | "sed" if stdin.contains(PROCESS) => stdin.into(),
        "grep" | "rg" if args.has("-l -L --files --files-with-matches") => found_by(call).join("\n") + "\n",
        "fd" => found_by(call).join("\n") + "\n",
        "grep" if args.operands.len() <= 1 => stdin.into(),
        "head" | "tail" | "sort" | "uniq" | "tac" if call.stdin.is_some() => stdin.into(),
        ":" | "true" | "false" | "test" | "[" | "sleep" | "mkdir" | "return" => String::new(),
        _ => format!("{UNKNOWN}\n"),
    }
}

/// Paths that stand for the files that a search lists.
pub(super) fn found_by(call: &Call) -> Vec<String> {
    let places = Search::of(call).map(|search| search.places).unwrap_or_default();
    let under =
        |place: &str| if call.path(place).is_file() { place.into() } else { format!("{place}/{NAME}") };
    places.into_iter().map(under).collect()
}

fn mktemp(walker: &Walker, call: &Call) -> String {
    let args = Args::parse(&call.args, "-p --suffix");
    let temp = walker.variable("TMPDIR").unwrap_or_default().concat();
    let in_temp = args.operands.is_empty() || args.has("-t --tmpdir");
    let folder = args.value("-p --tmpdir").unwrap_or(if in_temp { &temp } else { "" });
    format!("{}{NAME}\n", Path::new(folder).join(args.operands.first().unwrap_or(&"tmp.")).display())
}

fn printf(words: &[String]) -> String {
    let [format, values @ ..] = words else { return String::new() };
    let format = unescape(format).replace("%%", NAME);
    let (mut values, mut out) = (values.iter(), String::new());
    loop {
        let mut parts = format.split('%');
        out.extend(parts.next());
        for part in parts {
            out.extend(values.next().map(String::as_str));
            out.extend(part.split_once(|c: char| c.is_ascii_alphabetic()).map(|(_, after)| after));
        }
        if values.len() == 0 || !format.contains('%') || out.len() > 1 << 20 {
            return out;
        }
    }
}

/// Backslash escapes, as in `$'…'` and `printf`.
pub(super) fn unescape(text: &str) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let (digits, radix, most) = after.strip_prefix('x').map_or((after, 8, 3), |digits| (digits, 16, 2));
        let count = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let mut chars = after.chars();
        match (u8::from_str_radix(&digits[..count], radix), chars.next()) {
            (Ok(code), _) => {
                out.push(code.into());
                chars = digits[count..].chars();
            }
            (_, Some('n')) => out.push('\n'),
            (_, Some('t')) => out.push('\t'),
            (_, Some(plain @ ('\\' | '\'' | '"'))) => out.push(plain),
            (_, other) => out.extend(['\\'].into_iter().chain(other)),
        }
        rest = chars.as_str();
    }
    out + rest
}
