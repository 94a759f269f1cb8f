//! The git rule for GitHub's command line: nothing that changes something.

use crate::args::{Args, listed};
use crate::denial::{Rule, Verdict};
use crate::shell::Call;

const VALUED: &str =
    "-R -X -f -F -H -q -t --repo --method --field --raw-field --header --input --jq --hostname";
const READING_COMMANDS: &str = "search status help version browse completion";
const READING_ACTIONS: &str =
    "view list ls diff status checks check watch download clone get verify search item-list field-list";

pub(crate) fn judge(call: &Call) -> Verdict {
    if call.program != "gh" {
        return Ok(());
    }
    let args = Args::parse(&call.args, VALUED);
    let only_reads = match (args.operand(0), args.operand(1)) {
        _ if args.has("--help") || call.args.last().is_some_and(|word| word == "-h") => true,
        ("api", "graphql") => {
            let fields = args.values("-f -F --field --raw-field");
            let mut queries = fields.iter().filter_map(|field| field.strip_prefix("query="));
            queries.next().is_some_and(|query| query.trim_start().starts_with(['{', 'q']))
        }
        ("api", _) => match args.value("-X --method") {
            Some(method) => listed("GET HEAD", &method.to_uppercase()),
            None => !args.has("-f -F --field --raw-field --input"),
        },
        (command, action) => {
            action.is_empty() || listed(READING_COMMANDS, command) || listed(READING_ACTIONS, action)
        }
    };
    if only_reads {
        return Ok(());
    }
    Rule::Git.deny(
        "this `gh` call changes something, and Foreman does the shipping. \
         You may view, list and diff; put anything else in your answer",
    )
}
