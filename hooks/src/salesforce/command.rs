//! What an `sf` command does, in any order of its words and with or without colons.

use crate::args::listed;
use crate::shell::Call;

pub enum Kind {
    /// Reaches no org.
    Local,
    Read,
    /// Changes its target org and no other.
    Change,
    Other,
}

/// Commands that take further words.
const LOCAL_WITH_OPERANDS: [&str; 3] = ["help", "which", "config get"];
const LOCAL: &str = "version,commands,plugins,alias list,config list,org list,org list auth,auth list,\
    code-analyzer run,code-analyzer rules,code-analyzer config,project generate,project generate manifest,\
    project convert source,project convert mdapi,project list ignored,apex generate class,apex generate trigger,\
    lightning generate component,lightning generate test,template generate apex class,\
    template generate apex trigger,template generate lightning component,agent generate test-spec";
const READS: &str = "data query,data search,data get record,data export tree,data export bulk,force data soql query,\
    sobject describe,sobject list,org display,org display user,force org display,org list limits,org list metadata,\
    org list metadata-types,org list users,org list sobject record-counts,limits api display,apex run test,\
    force apex test run,apex get test,apex get log,apex list log,flow run test,flow get test,project deploy validate,\
    project deploy preview,project deploy report,project retrieve start,project retrieve preview,retrieve metadata,\
    package installed list,agent validate authoring-bundle,agent generate authoring-bundle,agent test list,\
    agent test results,agent test resume";
const DEPLOYS: &str = "project deploy start,deploy metadata";
const CHANGES: &str = "project delete source,force source delete,force source deploy,force source push,apex run,\
    force apex execute,apex tail log,data create record,data create file,data update record,data update bulk,\
    data upsert bulk,data delete record,data delete bulk,data import tree,data import bulk,force data bulk upsert,\
    force data bulk delete,api request graphql,org assign permset,org assign permsetlicense,org enable tracking,\
    org disable tracking,package install,package uninstall,agent create,agent publish authoring-bundle,\
    agent activate,agent deactivate,agent test create,agent test run,agent preview,agent preview start,\
    agent preview send,agent preview end";

pub fn kind(call: &Call) -> Kind {
    let has = |flags: &str| call.args.iter().take_while(|word| *word != "--").any(|word| listed(flags, word));
    let leading = call.args.iter().take_while(|word| !word.starts_with('-'));
    let words: Vec<_> = leading.flat_map(|word| word.split(':')).collect();
    let begins = |command: &str| words.starts_with(&command.split(' ').collect::<Vec<_>>());
    let is_in = |commands: &str| {
        commands.split(',').any(|command| {
            command.split(' ').count() == words.len() && command.split(' ').all(|word| words.contains(&word))
        })
    };
    let only_asks = call.args.iter().all(|word| listed("--version -v -h --verbose --json", word));
    let shows_secrets = (words.contains(&"display") && has("--verbose"))
        || call.env.iter().any(|(name, _)| name == "SF_TEMP_SHOW_SECRETS");
    if shows_secrets {
        Kind::Other
    } else if only_asks || has("--help") || is_in(LOCAL) || LOCAL_WITH_OPERANDS.into_iter().any(begins) {
        Kind::Local
    } else if is_in(READS) || (is_in(DEPLOYS) && has("--dry-run")) {
        Kind::Read
    } else if is_in(DEPLOYS) || is_in(CHANGES) || begins("api request rest") {
        Kind::Change
    } else {
        Kind::Other
    }
}
