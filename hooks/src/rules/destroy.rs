//! No recursive delete outside the project and temp, or of a target that cannot be worked out.

use crate::Guard;
use crate::denial::{Rule, Verdict};
use crate::effects::{Access, Act};
use crate::places::Zone;
use crate::resolve::is_unknown;

pub(crate) fn judge(guard: &Guard, access: &Access) -> Verdict {
    if access.act != Act::Destroy {
        return Ok(());
    }
    let (places, path) = (guard.places(), &access.path);
    if is_unknown(path) {
        return Rule::Destroy.deny(
            "the target of this recursive delete is only known when the command runs. \
             Write out the path, inside the project or the temp folder",
        );
    }
    let is_allowed = match places.zone(path) {
        // The state folder is the protected rule's to explain.
        Zone::Project | Zone::State => true,
        Zone::Temp => {
            !places.temp.contains(path) && !places.landmarks().any(|(kept, _)| kept.starts_with(path))
        }
        Zone::MainCheckout | Zone::Claude | Zone::Elsewhere => false,
    };
    if is_allowed {
        return Ok(());
    }
    Rule::Destroy.deny(format!(
        "{} is not inside the project or the temp folder. Leave it, and say in your answer if it should go",
        access.shown()
    ))
}
