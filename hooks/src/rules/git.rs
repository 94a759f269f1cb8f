//! Foreman alone stages, commits and moves branches.

use crate::args::listed;
use crate::denial::{Rule, Verdict};
use crate::effects::Git;
use crate::shell::Call;

const FOREMAN_COMMITS: &str =
    "Foreman stages, commits and ships the work. Leave your changes in the working tree";
const KEEP_THE_TREE: &str =
    "It would drop or hide work. Undo one file with `git restore <file>`, or delete it by name";
const STAY_ON_BRANCH: &str = "The story stays on its branch. Read another version with \
    `git show <revision>:<file>` or `git diff`; to run one, unpack `git archive <revision>` under $TMPDIR";

/// Every repository counts, one in temp too: it may be a worktree or a clone of the project.
pub(crate) fn judge(call: &Call) -> Verdict {
    let Some(git) = Git::of(call) else { return Ok(()) };
    let Some(advice) = objection(&git) else { return Ok(()) };
    Rule::Git.deny(format!("this `git {}` is not for agents. {advice}", git.verb))
}

fn objection(git: &Git) -> Option<&'static str> {
    let args = &git.args;
    let action = args.operand(0);
    let (is_denied, advice) = match git.verb {
        "add" | "stage" => (!args.has("-n --dry-run"), FOREMAN_COMMITS),
        "commit" => (!args.has("--dry-run"), FOREMAN_COMMITS),
        "push" | "pull" | "merge" | "rebase" | "cherry-pick" | "revert" | "am" | "commit-tree"
        | "update-ref" | "filter-branch" | "filter-repo" | "send-pack" | "read-tree" | "subtree" => {
            (true, FOREMAN_COMMITS)
        }
        "update-index" => (!args.operands.is_empty(), FOREMAN_COMMITS),
        "apply" => (args.has("--cached --index") && !args.has("--check"), FOREMAN_COMMITS),
        "tag" => (git.names_a_ref() && !args.has("-n -v --verify"), FOREMAN_COMMITS),
        "notes" => (!action.is_empty() && !listed("list show", action), FOREMAN_COMMITS),
        "reset" => (args.has("--hard --merge --keep"), KEEP_THE_TREE),
        "stash" => (!listed("list show", action), KEEP_THE_TREE),
        "clean" => (args.has("-f --force") && !args.has("-n --dry-run"), KEEP_THE_TREE),
        "reflog" => (listed("expire delete", action), KEEP_THE_TREE),
        "gc" | "prune" => (true, KEEP_THE_TREE),
        "switch" => (true, STAY_ON_BRANCH),
        "checkout" => (git.checked_out_paths().is_empty() && !args.has("-p --patch"), STAY_ON_BRANCH),
        "branch" => (args.has("-d -D -m -M -f --delete --move --force"), STAY_ON_BRANCH),
        "symbolic-ref" => (args.operands.len() > 1 || args.has("-d --delete"), STAY_ON_BRANCH),
        "bisect" => (!listed("log view help", action), STAY_ON_BRANCH),
        "worktree" => (!action.is_empty() && action != "list", STAY_ON_BRANCH),
        _ => return None,
    };
    is_denied.then_some(advice)
}
