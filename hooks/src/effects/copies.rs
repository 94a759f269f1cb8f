//! The programs that copy, move and link files.

use std::path::Path;

use super::{Access, Act, Effects};
use crate::args::{Args, listed};
use crate::shell::wildcard::NAME;

pub(super) fn collect(effects: &mut Effects) -> bool {
    let call = effects.call;
    let valued = match call.program.as_str() {
        "rsync" => "-e -f --exclude --include --exclude-from --include-from --filter --files-from --rsh",
        "scp" => "-i -P -o -F -J",
        "cp" | "mv" | "ln" | "install" => "-t -S -m -o -g --target-directory --suffix --mode",
        _ => return false,
    };
    let args = Args::parse(&call.args, valued);
    match call.program.as_str() {
        "rsync" if args.has("-n --dry-run") => {}
        "install" if args.has("-d") => effects.add_all(Act::Write, &args.operands),
        _ => transfer(effects, &args),
    }
    true
}

fn transfer(effects: &mut Effects, args: &Args) {
    let call = effects.call;
    let program = call.program.as_str();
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
    let is_shown = is_remote || listed("/dev/stdout /dev/stderr /dev/tty", target);
    let is_symlink = program == "ln" && args.has("-s --symbolic");
    for source in sources {
        match program {
            "mv" => effects.add(Act::Remove, source),
            _ if is_symlink => {}
            _ => effects.add(if is_shown { Act::Print } else { Act::Read }, source),
        }
        if is_remote {
            continue;
        }
        let copies_contents = source.ends_with("/.") || program == "rsync" && source.ends_with('/');
        let name = Path::new(source).file_name().filter(|_| goes_inside && !copies_contents);
        let landing = name.map_or(target.into(), |name| format!("{target}/{}", name.display()));
        land(effects, source, &landing);
        // A copy of that folder is made for the settings in it.
        if name.is_some_and(|name| name == ".claude") {
            effects.add(Act::Write, &format!("{landing}/settings.json"));
        }
        if call.args.iter().any(|word| word.starts_with("--delete")) {
            effects.add(Act::Destroy, &format!("{landing}/{NAME}"));
        }
        if is_symlink {
            let place = Access::new(Act::Remove, &call.path(&landing), effects.links).entry;
            effects.links.push((place, source.into()));
        }
    }
}

fn land(effects: &mut Effects, source: &str, landing: &str) {
    let call = effects.call;
    // Making a link replaces what is there, and does not write through it.
    effects.add(if call.program == "ln" { Act::Remove } else { Act::Write }, landing);
    if call.program == "cp" {
        let copy = Access::new(Act::Read, &call.path(landing), effects.links).path;
        effects.copies.push((copy, call.path(source)));
    }
}
