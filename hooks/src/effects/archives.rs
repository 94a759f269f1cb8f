//! The programs that pack and unpack files.

use std::path::Path;

use super::{Act, Effects};
use crate::args::Args;

pub(super) fn collect(effects: &mut Effects) -> bool {
    let call = effects.call;
    let parse = |valued| Args::parse(&call.args, valued);
    match call.program.as_str() {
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
        _ => return false,
    }
    true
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
