//! Only a builder writes in the project.

use foreman_config::RoleKind;

use crate::Guard;
use crate::denial::{Rule, Verdict};
use crate::effects::Access;
use crate::places::Zone;

pub(crate) fn judge(guard: &Guard, access: &Access) -> Verdict {
    if guard.kind == RoleKind::Builder
        || !access.changes()
        || !matches!(guard.places().zone(&access.path), Zone::Project | Zone::MainCheckout)
    {
        return Ok(());
    }
    Rule::ReadOnly.deny(format!(
        "this would change {}, and your role only reads the project. \
         Put scratch files under $TMPDIR, and say in your answer what the builder should change",
        access.shown()
    ))
}
