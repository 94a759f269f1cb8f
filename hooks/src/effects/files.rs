//! The standard programs that print, write, copy, pack and delete files.

use std::path::Path;

use super::hosts::{CURL_VALUED, WGET_VALUED};
use super::{Access, Act, Effects};
use crate::args::{Args, listed, look_up};
use crate::shell::wildcard::NAME;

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
        "cp" | "mv" | "ln" | "install" | "rsync" | "scp" => copy(effects),
        "chmod" | "chown" | "chgrp" | "chattr" => {
            let args = parse("");
            let mode_is_an_option = args.has("-x -w -r --reference");
            effects.add_all(Act::Write, args.operands_from(usize::from(!mode_is_an_option)));
        }
        "sed" => {
            let args = parse("-e -f -l --expression --file");
            let mut operands = args.operands.iter().copied().filter(|word| !word.is_empty());
            let script = if args.has("-e -f --expression --file") { None } else { operands.next() };
            let act = if args.has("-i --in-place") { Act::Write } else { Act::Print };
            operands.for_each(|file| effects.add(act, file));
            for script in args.values("-e --expression").into_iter().chain(script) {
                effects.add_all(Act::Write, written_by_sed(script).as_slice());
            }
        }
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
        "sqlite3" => {
            let args = Args::parse(&call.args, "-cmd -separator");
            let sql = args.operands_from(1).iter().copied().chain(call.stdin.as_deref());
            let mut verbs = sql
                .flat_map(|sql| sql.split(';'))
                .filter_map(|statement| statement.split_whitespace().next());
            let writes =
                verbs.any(|verb| listed("create insert update delete drop alter", &verb.to_lowercase()));
            let file = Some(args.operand(0)).filter(|file| !file.contains(':'));
            effects.add_all(if writes { Act::Write } else { Act::Read }, file.as_slice());
        }
        "tar" => tar(effects),
        "zip" => {
            let args = Args::parse(call.args.split(|word| word == "-x").next().unwrap_or_default(), "");
            effects.add(Act::Write, args.operand(0));
            effects.add_all(Act::Read, args.operands_from(1));
        }
        "unzip" => {
            let args = parse("-d");
            if !args.has("-l -t -p -v -Z -c") {
                effects.add(Act::Write, args.value("-d").unwrap_or("."));
            }
        }
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" => {
            let args = parse("-o");
            let keeps = args.has("-c -l -t -o --stdout --list --test");
            effects.add_all(Act::Write, &args.values("-o"));
            effects.add_all(if keeps { Act::Read } else { Act::Write }, &args.operands);
        }
        "curl" => curl(effects),
        "wget" => {
            let args = parse(WGET_VALUED);
            effects.add_all(Act::Write, &args.values("-o -a --output-file"));
            effects.add_all(Act::Print, &args.values("--post-file --body-file"));
            if !args.has("--spider") {
                let target = args.value("-O --output-document").or(args.value("-P --directory-prefix"));
                effects.add(Act::Write, target.unwrap_or("."));
            }
        }
        "ssh-keygen" => {
            let args = parse("-f -t -b -C -N");
            let act = if args.has("-l -y -F") { Act::Read } else { Act::Write };
            effects.add_all(act, &args.values("-f"));
        }
        // These use a key without revealing it.
        "ssh" | "ssh-add" | "sftp" => {}
        program => match look_up(PLAIN, program) {
            Some((act, valued)) => effects.add_all(act, &parse(valued).operands),
            None => return false,
        },
    }
    true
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

fn copy(effects: &mut Effects) {
    let call = effects.call;
    let program = call.program.as_str();
    let valued = match program {
        "rsync" => "-e -f --exclude --include --exclude-from --include-from --filter --files-from --rsh",
        "scp" => "-i -P -o -F -J",
        _ => "-t -S -m -o -g --target-directory --suffix --mode",
    };
    let args = Args::parse(&call.args, valued);
    if program == "rsync" && args.has("-n --dry-run") {
        return;
    }
    if program == "install" && args.has("-d") {
        return effects.add_all(Act::Write, &args.operands);
    }
    let (target, sources) = match (args.value("-t --target-directory"), &args.operands[..]) {
        (Some(folder), sources) => (folder, sources),
        (None, [_]) if program == "ln" => (".", &args.operands[..]),
        (None, [sources @ .., target]) => (*target, sources),
        (None, []) => return,
    };
    let is_folder = target.ends_with('/') || sources.len() > 1 || call.path(target).is_dir();
    let goes_inside =
        is_folder && !args.has("-T --no-target-directory") && !(program == "ln" && args.has("-n"));
    let is_remote =
        listed("rsync scp", program) && target.split('/').next().is_some_and(|start| start.contains(':'));
    for source in sources {
        let shown = if is_remote || listed("/dev/stdout /dev/stderr /dev/tty", target) {
            Act::Print
        } else {
            Act::Read
        };
        match program {
            "mv" => effects.add(Act::Remove, source),
            "ln" if args.has("-s --symbolic") => {}
            _ => effects.add(shown, source),
        }
        if is_remote {
            continue;
        }
        let copies_contents = source.ends_with("/.") || program == "rsync" && source.ends_with('/');
        let name = Path::new(source).file_name().filter(|_| goes_inside && !copies_contents);
        let landing = name.map_or(target.into(), |name| format!("{target}/{}", name.display()));
        // Making a link replaces what is there, and does not write through it.
        effects.add(if program == "ln" { Act::Remove } else { Act::Write }, &landing);
        if program == "cp" {
            let copy = Access::new(Act::Read, &call.path(&landing), effects.links).path;
            effects.copies.push((copy, call.path(source)));
        }
        // A copy of that folder is made for the settings in it.
        if name.is_some_and(|name| name == ".claude") {
            effects.add(Act::Write, &format!("{landing}/settings.json"));
        }
        if call.args.iter().any(|word| word.starts_with("--delete")) {
            effects.add(Act::Destroy, &format!("{landing}/{NAME}"));
        }
        if program == "ln" && args.has("-s --symbolic") {
            let place = Access::new(Act::Remove, &call.path(&landing), effects.links).entry;
            effects.links.push((place, source.into()));
        }
    }
}

fn tar(effects: &mut Effects) {
    let mut rest = effects.call.args.iter().cloned().peekable();
    let mut words = Vec::new();
    // In the old style the letters may come in any order, and their values follow.
    for letter in rest.next_if(|first| !first.starts_with('-')).unwrap_or_default().chars() {
        words.push(format!("-{letter}"));
        words.extend(rest.next_if(|_| "fCTX".contains(letter)));
    }
    words.extend(rest);
    let args =
        Args::parse(&words, "-f -C -T -X --file --directory --exclude --files-from --strip-components");
    let folder = args.value("-C --directory").unwrap_or(".");
    let members = args.operands.iter().map(|member| Path::new(folder).join(member).display().to_string());
    if args.has("-x --extract --get") && !args.has("-O --to-stdout") {
        effects.add(Act::Write, folder);
        members.for_each(|member| effects.add(Act::Write, &member));
    } else if args.has("-c -r -u --create --append --update") {
        effects.add_all(Act::Write, &args.values("-f --file"));
        members.for_each(|member| effects.add(Act::Read, &member));
    }
}

fn curl(effects: &mut Effects) {
    let args = Args::parse(&effects.call.args, CURL_VALUED);
    let folder = Path::new(args.value("--output-dir").unwrap_or_default());
    let remote_names = args.operands.iter().filter_map(|url| url.rsplit('/').next());
    let remote_names = remote_names.filter(|_| args.has("-O --remote-name"));
    for file in args.values("-o --output").into_iter().chain(remote_names) {
        effects.add(Act::Write, &folder.join(file).to_string_lossy());
    }
    effects.add_all(Act::Write, &args.values("-D -c --dump-header --cookie-jar --trace --stderr"));
    let bodies = args.values("-d -F --data --data-binary --data-urlencode --json --form");
    let sent = bodies
        .iter()
        .filter_map(|body| body.strip_prefix('@').or(body.split_once("=@").map(|(_, file)| file)));
    let local = args.operands.iter().filter_map(|url| url.strip_prefix("file://"));
    sent.chain(local).chain(args.values("-T --upload-file")).for_each(|file| effects.add(Act::Print, file));
}
