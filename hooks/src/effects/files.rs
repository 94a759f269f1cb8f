//! The standard programs that print, edit and delete files.

use super::{Act, Effects};
use crate::args::{Args, listed, look_up};

/// Programs that do one thing to every operand, with the options that take a value.
const PLAIN: &[(&str, (Act, &str))] = &[
    ("cat tac nl less more bat batcat strings od hexdump rev fold fmt expand column zcat", (Act::Print, "")),
    ("diff sdiff comm join paste base64 base32 pr view", (Act::Print, "-x -I -L --exclude --label")),
    ("head tail", (Act::Print, "-n -c --lines --bytes")),
    ("cut", (Act::Print, "-d -f -c -b")),
    ("tee sponge vi vim nvim nano ed ex emacs dos2unix unix2dos mkfifo", (Act::Write, "-c")),
    ("touch", (Act::Write, "-d -r -t --date --reference")),
    ("mkdir", (Act::Write, "-m --mode")),
    ("truncate fallocate", (Act::Write, "-s -r -l --size --reference")),
    ("unlink rmdir shred", (Act::Remove, "-n -s")),
    ("rimraf trash trash-put del-cli", (Act::Destroy, "")),
];

pub(super) fn collect(effects: &mut Effects) -> bool {
    let call = effects.call;
    let parse = |valued| Args::parse(&call.args, valued);
    match call.program.as_str() {
        "rm" => {
            let args = parse("");
            let act = if args.has("-r -R --recursive") { Act::Destroy } else { Act::Remove };
            effects.add_all(act, &args.operands);
        }
        "diff" if parse("").has("-q --brief") => effects.add_all(Act::Read, &parse("").operands),
        "chmod" | "chown" | "chgrp" | "chattr" => {
            let args = parse("");
            let mode_is_an_option = args.has("-x -w -r --reference");
            effects.add_all(Act::Write, args.operands_from(usize::from(!mode_is_an_option)));
        }
        "sed" => sed(effects),
        "perl" | "ruby" => {
            let (args, rest) = Args::leading(&call.args, "-e -E -I -M -m -r");
            let files = &Args::parse(rest, "").operands;
            let files = files.get(usize::from(!args.has("-e -E"))..).unwrap_or_default();
            let shown = if args.has("-n -p") { Act::Print } else { Act::Read };
            effects.add_all(if args.has("-i") { Act::Write } else { shown }, files);
        }
        "awk" => {
            let args = parse("-F -v -f -i");
            let act = if args.value("-i") == Some("inplace") { Act::Write } else { Act::Print };
            effects.add_all(act, args.operands_from(usize::from(!args.has("-f"))));
        }
        "jq" | "yq" | "sd" => {
            let args = parse("--arg --argjson --indent");
            let in_place = call.program == "sd" || args.has("-i --inplace --in-place");
            let skipped = 1 + usize::from(call.program == "sd" || listed("e eval", args.operand(0)));
            let files = args.operands_from(skipped + args.values("--arg --argjson").len());
            effects.add_all(if in_place { Act::Write } else { Act::Print }, files);
        }
        "sort" | "shuf" | "iconv" => {
            let args = parse("-o -k -t -T -S --output");
            effects.add_all(Act::Print, &args.operands);
            effects.add_all(Act::Write, &args.values("-o --output"));
        }
        "uniq" | "xxd" | "json.tool" => {
            let args = parse(if call.program == "xxd" { "-s -l -g -c -o" } else { "-f -s -w --indent" });
            effects.add(Act::Print, args.operand(0));
            effects.add(Act::Write, args.operand(1));
        }
        "split" | "csplit" => {
            effects.add_all_or_here(Act::Write, parse("-l -b -n -a --lines --bytes").operands_from(1))
        }
        "dd" => {
            let value = |key| call.args.iter().find_map(|word| word.strip_prefix(key));
            effects.add_all(
                if value("of=").is_some() { Act::Read } else { Act::Print },
                value("if=").as_slice(),
            );
            effects.add_all(Act::Write, value("of=").as_slice());
        }
        "patch" => {
            let args = parse("-p -i -d -o -r --input --directory --output");
            let target = args.value("-o --output").or(args.operands.first().copied());
            if !args.has("--dry-run --check") {
                effects.add(Act::Write, target.or(args.value("-d --directory")).unwrap_or("."));
            }
        }
        "mktemp" => {
            let args = parse("-p --suffix");
            let template = args.operands.first().copied().filter(|_| !args.has("-t --tmpdir"));
            effects.add_all(Act::Write, args.value("-p --tmpdir").or(template).as_slice());
        }
        "rename" if !parse("").has("-n") => effects.add_all(Act::Remove, parse("").operands_from(1)),
        "sqlite3" => sqlite(effects),
        program => match look_up(PLAIN, program) {
            Some((act, valued)) => effects.add_all(act, &parse(valued).operands),
            None => return false,
        },
    }
    true
}

fn sed(effects: &mut Effects) {
    let args = Args::parse(&effects.call.args, "-e -f -l --expression --file");
    let mut operands = args.operands.iter().copied().filter(|word| !word.is_empty());
    let script = if args.has("-e -f --expression --file") { None } else { operands.next() };
    let act = if args.has("-i --in-place") { Act::Write } else { Act::Print };
    operands.for_each(|file| effects.add(act, file));
    for script in args.values("-e --expression").into_iter().chain(script) {
        effects.add_all(Act::Write, written_by_sed(script).as_slice());
    }
}

/// The file of a `w` that stands alone, after an address or after a whole substitution.
fn written_by_sed(script: &str) -> Option<&str> {
    let (before, file) = script.split_once("w ")?;
    let slashes = before.replace("\\/", "").matches('/').count();
    let is_command = match before.chars().next() {
        Some('s') => before.starts_with("s/") && slashes == 3 && !before.contains([';', '\n']),
        Some('/') => slashes == 2 && before.trim_end().ends_with('/'),
        _ => before.chars().all(|c| c.is_ascii_digit() || ",$ ".contains(c)),
    };
    is_command.then_some(file)
}

fn sqlite(effects: &mut Effects) {
    let call = effects.call;
    let args = Args::parse(&call.args, "-cmd -separator");
    let sql = args.operands_from(1).iter().copied().chain(call.stdin.as_deref());
    let mut verbs =
        sql.flat_map(|sql| sql.split(';')).filter_map(|statement| statement.split_whitespace().next());
    let writes = verbs.any(|verb| listed("create insert update delete drop alter", &verb.to_lowercase()));
    let file = Some(args.operand(0)).filter(|file| !file.contains(':'));
    effects.add_all(if writes { Act::Write } else { Act::Read }, file.as_slice());
}
