//! The tester, the reviewers and every proof stay off production.

use foreman_config::text::read_text;

use crate::Guard;
use crate::args::listed;
use crate::denial::{Rule, Verdict};
use crate::effects::hosts::{addresses, host_and_port};
use crate::shell::Call;

/// Where the Supabase command line notes the hosted project that a checkout is linked to.
const SUPABASE_LINK: &str = "supabase/.temp/project-ref";

pub(crate) fn judge_call(guard: &Guard, call: &Call) -> Verdict {
    judge(guard, &addresses(call))
}

pub(crate) fn judge(guard: &Guard, addresses: &[&str]) -> Verdict {
    if addresses.is_empty() {
        return Ok(());
    }
    let production = production_addresses(guard);
    let reached = addresses.iter().find(|address| production.iter().any(|kept| is_same_host(kept, address)));
    reached.map_or(Ok(()), |address| deny(&host_and_port(address).0))
}

fn deny(place: &str) -> Verdict {
    Rule::Production.deny(format!("{place} is production. Start the app locally, and test against that"))
}

fn production_addresses(guard: &Guard) -> Vec<String> {
    let ship = &guard.config.ship;
    let mut addresses: Vec<_> =
        ship.production_hosts.as_ref().unwrap_or(&ship.smoke.urls).iter().map(ToString::to_string).collect();
    if ship.production_hosts.is_none()
        && let Ok(project) = read_text(&guard.places().main_checkout.join(SUPABASE_LINK))
    {
        addresses.extend(["", "db."].map(|service| format!("{service}{}.supabase.co", project.trim())));
    }
    addresses
}

fn is_same_host(production: &str, address: &str) -> bool {
    let ((kept, kept_port), (host, port)) = (host_and_port(production), host_and_port(address));
    match kept.strip_prefix('*') {
        Some(domain) => host.ends_with(domain),
        // On this machine, another port is another server.
        None if listed("localhost 127.0.0.1 ::1", &kept) && kept_port.is_some() => {
            host == kept && port == kept_port
        }
        None => !host.is_empty() && host == kept,
    }
}
