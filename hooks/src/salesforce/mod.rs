//! `sf` changes only the orgs that the config lists, and never one marked as production.

mod command;
mod orgs;

use self::command::Kind;
use self::orgs::Logins;
use crate::Guard;
use crate::args::listed;
use crate::denial::{Rule, Verdict};
use crate::effects::{self, Access};
use crate::shell::Call;
use crate::shell::wildcard::shown;

/// `earlier` are the calls before it on the same command line.
pub(crate) fn judge(guard: &Guard, call: &Call, earlier: &[Call], may_read_production: bool) -> Verdict {
    if !listed("sf sfdx", &call.program) {
        return Ok(());
    }
    let deny = |reason: &str| Rule::Production.deny(shown(reason));
    let changes = match command::kind(call) {
        Kind::Local => return Ok(()),
        Kind::Read if may_read_production => return Ok(()),
        Kind::Read => false,
        Kind::Change => true,
        Kind::Other => {
            return deny(
                "this sf command is not known to only read, or to change only its target org. \
                 Sign-ins, aliases, defaults and the Dev Hub are the owner's: say what you need in your answer",
            );
        }
    };
    let logins = Logins::of_user();
    let target = logins.target(call);
    let was_sourced = earlier.iter().any(|call| call.program == "source");
    let may_be_stale =
        target.is_from_files && (was_sourced || effects::accesses(earlier).iter().any(Access::changes));
    if changes && (target.names.is_empty() || may_be_stale || call.env.iter().any(|(name, _)| name == "HOME"))
    {
        return deny(
            "cannot tell which org this would change. Name it with --target-org, and leave HOME alone",
        );
    }
    let orgs = &guard.config.salesforce.orgs;
    for name in &target.names {
        if orgs.iter().any(|entry| entry.1.production && logins.may_be(name, entry)) {
            return deny(&format!("{name} is production. Use a sandbox or scratch org from salesforce.orgs"));
        }
        if changes && !orgs.iter().any(|entry| logins.is(name, entry)) {
            return deny(&format!(
                "{name} is not in salesforce.orgs, or has another id than the one there. \
                 Name a listed org with --target-org, or ask the owner to list this one"
            ));
        }
    }
    Ok(())
}
