//! Programs that search files and walk folders.

use super::{Act, Effects};
use crate::args::{Args, listed, spelled_out};
use crate::shell::{Call, Find};

const GREP_VALUED: &str = "-e -f -A -B -C -m -d -D --regexp --file --include --exclude --exclude-dir \
                           --exclude-from --max-count --context --after-context --before-context --directories";
const RG_VALUED: &str = "-e -f -A -B -C -m -g -t -T -j -M -r -d -E -G --regexp --file --glob --iglob --type \
                         --type-not --type-add --max-count --max-depth --max-columns --max-filesize --context \
                         --after-context --before-context --replace --threads --sort --sortr --color --colors \
                         --encoding --ignore-file --ignore --ignore-dir --pre --engine";
const FD_VALUED: &str = "-e -t -d -E -S -j -c -o --extension --type --max-depth --min-depth --exclude --size \
                         --changed-within --changed-before --search-path --base-directory --color --max-results";
pub(super) const HIDES_LINES: &str =
    "-l -L -c -q --files --files-with-matches --files-without-match --count --quiet";

pub(crate) struct Search<'a> {
    pub places: Vec<&'a str>,
    recursive: bool,
    pub prints: bool,
    /// Globs that pick the files to search.
    picks: Vec<&'a str>,
}

impl<'a> Search<'a> {
    pub fn of(call: &'a Call) -> Option<Self> {
        let listing = |places, recursive| Self { places, recursive, prints: false, picks: Vec::new() };
        let mut search = match call.program.as_str() {
            "grep" | "zgrep" | "rgrep" | "rg" | "ag" | "ack" => {
                let is_grep = call.program.ends_with("grep");
                let args = Args::parse(&call.args, if is_grep { GREP_VALUED } else { RG_VALUED });
                let places =
                    args.operands_from(usize::from(!args.has("-e -f --regexp --file --files"))).to_vec();
                let recursive = match is_grep {
                    true => {
                        args.has("-r -R --recursive --dereference-recursive")
                            || args.value("-d --directories") == Some("recurse")
                            || call.program == "rgrep"
                    }
                    false => !places.is_empty() || call.stdin.is_none() || args.has("--files"),
                };
                let picks = args.values("--include -g --glob --iglob");
                Self { places, recursive, prints: !args.has(HIDES_LINES), picks }
            }
            "fd" => {
                let own = call.args.split(|word| listed("-x -X --exec --exec-batch", word)).next()?;
                let args = Args::parse(own, FD_VALUED);
                listing(
                    [args.operands_from(1), &args.values("--search-path --base-directory")].concat(),
                    true,
                )
            }
            "find" => {
                let find = Find::new(call);
                listing(find.starts.clone(), find.descends())
            }
            "ls" | "eza" => {
                let args = Args::parse(&call.args, "-I -w --ignore");
                listing(args.operands.clone(), args.has("-R --recursive --tree"))
            }
            "tree" => listing(Args::parse(&call.args, "-L -I -P -o --filelimit --charset").operands, true),
            "locate" | "plocate" | "mlocate" => listing(vec!["/"], true),
            "mdfind" => {
                listing(vec![Args::parse(&call.args, "-onlyin").value("-onlyin").unwrap_or("/")], true)
            }
            _ => return None,
        };
        if search.recursive && search.places.is_empty() {
            search.places.push(".");
        }
        Some(search)
    }
}

/// A file name that `glob` matches, by which a search for `.env*` is told from one for `*.js`.
pub(crate) fn name_matching(glob: &str) -> String {
    glob.rsplit('/').next().filter(|_| !glob.starts_with('!')).unwrap_or_default().replace('*', "")
}

pub(super) fn collect(effects: &mut Effects) -> bool {
    let call = effects.call;
    let Some(search) = Search::of(call) else { return false };
    if search.recursive {
        let folders = search.places.iter().filter(|place| !call.path(place).is_file());
        folders.for_each(|place| effects.add(Act::Search, place));
    }
    if search.prints {
        effects.add_all(Act::Print, &search.places);
        // `*.env` picks other files than `.env`.
        for glob in search.picks.iter().filter(|glob| !glob.starts_with("*.")) {
            effects.add(Act::Print, &name_matching(glob));
        }
    } else if call.program.ends_with("grep") || call.program == "rg" {
        effects.add_all(Act::Read, &search.places);
    }
    if call.program == "tree" {
        effects.add_all(Act::Write, &spelled_out(&call.args, "-o"));
    }
    if call.program == "find" {
        let find = Find::new(call);
        find.values("-fprint -fprint0 -fprintf -fls").for_each(|file| effects.add(Act::Write, file));
        if find.has("-delete") {
            find.found().iter().for_each(|path| effects.add(Act::Destroy, path));
        }
    }
    true
}
