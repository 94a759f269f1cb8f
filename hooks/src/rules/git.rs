//! Foreman alone stages, commits and moves branches.

use crate::Guard;
use crate::args::listed;
use crate::denial::{Rule, Verdict};
use crate::effects::Git;
use crate::places::Zone;
use crate::resolve::real;
use crate::shell::Call;

const FOREMAN_COMMITS: &str =
    "Foreman stages, commits and ships the work. Leave your changes in the working tree";
const KEEP_THE_TREE: &str =
    "It would drop or hide work. Undo one file with `git restore <file>`, or delete it by name";
const STAY_ON_BRANCH: &str =
    "The story stays on its branch. Read another version with `git show <revision>:<file>` or `git diff`";

pub(crate) fn judge(guard: &Guard, call: &Call, earlier: &[Call]) -> Verdict {
    let Some(git) = Git::of(call) else { return Ok(()) };
    match objection(&git) {
        Some(advice) if git.verb == "push" || !is_scratch(guard, &git, earlier) => {
            Rule::Git.deny(format!("this `git {}` is not for agents. {advice}", git.verb))
        }
        _ => Ok(()),
    }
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
        "tag" => {
            let lists = args
                .has("-l --list -n -v --verify --contains --no-contains --points-at --merged --no-merged");
            (!args.operands.is_empty() && !lists, FOREMAN_COMMITS)
        }
        "notes" => (!action.is_empty() && !listed("list show", action), FOREMAN_COMMITS),
        "reset" => (args.has("--hard --merge --keep"), KEEP_THE_TREE),
        "stash" => (!listed("list show", action), KEEP_THE_TREE),
        "clean" => (!args.has("-n --dry-run"), KEEP_THE_TREE),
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

/// A repository that the agent made in temp, to try something out.
fn is_scratch(guard: &Guard, git: &Git, earlier: &[Call]) -> bool {
    let folder = real(&git.folder);
    let mut in_temp =
        folder.ancestors().take_while(|folder| guard.places().zone(folder) == Zone::Temp).peekable();
    let is_new = || earlier.iter().filter_map(Git::of).any(|git| listed("init clone", git.verb));
    !git.is_redirected && in_temp.peek().is_some() && (is_new() || in_temp.any(|up| up.join(".git").is_dir()))
}
