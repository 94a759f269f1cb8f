//! Package managers, formatters and every other program, when told to change files.

use super::{Act, Effects};
use crate::args::{Args, listed, look_up, spelled_out};

/// Subcommands that change the manifest, the lock file or the installed packages.
const CHANGING_VERBS: &[(&str, &str)] = &[
    (
        "npm pnpm yarn bun",
        "install i ci add remove rm uninstall un update up upgrade dedupe prune link init create pack",
    ),
    ("cargo", "add remove rm update fix clean generate-lockfile"),
    ("uv poetry pdm pipenv bundle composer", "add remove lock sync install update init require"),
    ("go", "get generate fmt fix tidy vendor"),
];

/// Formatters that rewrite files unless given one of these options.
const FORMATTERS: &[(&str, &str)] = &[("black isort rustfmt", "--check --check-only --diff -c --emit")];

/// Programs that rewrite files when given one of these options.
const FIXERS: &[(&str, &str)] = &[
    ("prettier gofmt goimports shfmt", "-w --write"),
    ("eslint stylelint oxlint biome ruff standard markdownlint golangci-lint", "--fix --write --apply"),
    ("rubocop", "-a -A --autocorrect"),
    ("clang-format autopep8 yapf", "-i --in-place"),
];

const FOLDER_OPTIONS: &str = "--prefix --cwd --dir -C --directory --manifest-path --pack-destination";

pub(super) fn collect(effects: &mut Effects) {
    let call = effects.call;
    let program = call.program.as_str();
    let args = Args::parse(
        &call.args,
        &format!("{FOLDER_OPTIONS} -c --config --ext --edition --line-length --python"),
    );
    let (verb, object) = (args.operand(0), args.operand(1));
    let only_reports = args.has("--check --diff --dry-run --help -h");
    let has_verbs = listed("ruff biome golangci-lint", program);

    let rewrites_files = look_up(FORMATTERS, program).is_some_and(|options| !args.has(options))
        || look_up(FIXERS, program).is_some_and(|options| args.has(options))
        || program == "ruff" && verb == "format" && !only_reports;
    let changes_folder = match (program, verb) {
        ("cargo", "fmt") => !call.args.iter().any(|word| word == "--check"),
        ("cargo", "clippy") | ("npm" | "pnpm" | "yarn" | "bun", _)
            if call.args.iter().any(|word| listed("--fix --write", word)) =>
        {
            true
        }
        ("npm", "pkg" | "audit") => listed("set delete fix", object),
        ("npm", "version") => !object.is_empty(),
        ("go", "mod") => listed("tidy init edit vendor", object),
        ("yarn", "") => !args.has("-v"),
        ("vitest" | "jest", _) | ("npm" | "pnpm" | "yarn" | "bun", "test" | "t") => {
            call.args.iter().any(|word| listed("-u --update --updateSnapshot --update-snapshots", word))
        }
        _ => look_up(CHANGING_VERBS, program).is_some_and(|verbs| listed(verbs, verb)),
    };
    let new_folder = match (program, verb) {
        ("venv" | "virtualenv", _) => Some(args.operands_from(0)),
        ("cargo" | "uv" | "poetry", "new" | "init" | "venv") => Some(args.operands_from(1)),
        ("tsc", _) if args.has("--init") => Some(&[][..]),
        _ => None,
    };
    if let Some(folder) = new_folder.filter(|_| !only_reports) {
        effects.add_all_or_here(Act::Write, folder);
    } else if rewrites_files {
        effects.add_all_or_here(Act::Write, args.operands_from(usize::from(has_verbs)));
    } else if changes_folder && !only_reports && !args.has("-g --global") {
        effects.add(Act::Write, args.value(FOLDER_OPTIONS).unwrap_or("."));
    }
    if listed("cc gcc g++ clang clang++ rustc go pandoc esbuild tsc openssl", program) {
        let outputs = "-o -out --outfile --outdir --outDir --out-dir -keyout -coverprofile";
        effects.add_all(Act::Write, &spelled_out(&call.args, outputs));
    }
    if program == "pip" && verb == "install" {
        effects.add_all(Act::Write, &spelled_out(&call.args, "-t --target"));
    }
    // Any other program is taken to read the paths that it is given.
    let values = args.options.iter().filter_map(|(_, value)| *value);
    for word in args.operands.iter().copied().chain(values) {
        if word.contains('/') && !word.contains(['\n', ':', '(']) {
            effects.add(Act::Read, word);
        }
    }
}
