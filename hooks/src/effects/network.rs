//! The files that network clients save and send.

use std::path::Path;

use super::hosts::{CURL_VALUED, WGET_VALUED};
use super::{Act, Effects};
use crate::args::Args;

pub(super) fn collect(effects: &mut Effects) -> bool {
    let call = effects.call;
    let parse = |valued| Args::parse(&call.args, valued);
    match call.program.as_str() {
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
        _ => return false,
    }
    true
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
