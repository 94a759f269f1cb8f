//! Nobody reads private keys or credential stores, or prints `.env` and its kin.

use std::path::Path;

use super::env_files::is_env_file;
use crate::Guard;
use crate::args::{Args, listed};
use crate::denial::{Rule, Verdict};
use crate::effects::{Access, Act};
use crate::places::{Places, Zone};
use crate::resolve::real;
use crate::shell::Call;

const IN_HOME: &str = ".ssh .aws .azure .gnupg .netrc .git-credentials .npmrc .pypirc .pgpass .sf .sfdx \
    .password-store .vault-token .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json \
    .docker/config.json .kube/config .cargo/credentials .cargo/credentials.toml .gem/credentials \
    .config/gh/hosts.yml .config/gcloud .config/git/credentials .local/share/keyrings Library/Keychains";
const IN_SYSTEM: &str = "/etc/shadow /etc/gshadow /etc/ssl/private";
const KEY_NAMES: &str =
    "id_rsa id_dsa id_ecdsa id_ed25519 ssh_host_rsa_key ssh_host_ecdsa_key ssh_host_ed25519_key";
const KEY_EXTENSIONS: &str = "key p12 pfx ppk";

/// Commands that print a stored credential: the program, and its first operands.
const PRINTERS: [(&str, &[&str]); 8] = [
    ("gh", &["auth", "token"]),
    ("git", &["credential", "fill"]),
    ("gcloud", &["auth", "print-access-token"]),
    ("az", &["account", "get-access-token"]),
    ("aws", &["configure", "export-credentials"]),
    ("aws", &["configure", "get", "aws_secret_access_key"]),
    ("security", &["find-generic-password"]),
    ("security", &["find-internet-password"]),
];

const INSTEAD: &str = "Work without it, or say in your answer what the owner must provide";

pub(crate) fn judge(guard: &Guard, access: &Access) -> Verdict {
    if access.changes() {
        return Ok(());
    }
    if access.act == Act::Print && is_env_file(guard, access) {
        return Rule::Keys.deny(format!(
            "{} holds secrets, so it is not printed. Read the example file for the names, \
             or test for one with `grep -q`",
            access.shown()
        ));
    }
    if is_credential(guard.places(), &access.path) || is_credential(guard.places(), &access.entry) {
        return Rule::Keys.deny(format!("{} holds keys or credentials. {INSTEAD}", access.shown()));
    }
    Ok(())
}

pub(crate) fn judge_call(call: &Call) -> Verdict {
    let prints = PRINTERS.iter().filter(|(program, _)| *program == call.program).any(|(_, operands)| {
        let args = Args::parse(&call.args, "");
        args.operands.starts_with(operands) || args.operand(0) == "auth" && args.has("--show-token -t")
    });
    if prints { Rule::Keys.deny(format!("this command prints a credential. {INSTEAD}")) } else { Ok(()) }
}

fn is_credential(places: &Places, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if matches!(places.zone(path), Zone::Project | Zone::Temp)
        || name.ends_with(".pub")
        || name == "known_hosts"
    {
        return false;
    }
    let is_users = places.user.as_ref().is_some_and(|user| {
        IN_HOME.split(' ').any(|store| path.starts_with(user.home.join(store)))
            || [".ssh", ".aws"].iter().any(|store| path.starts_with(real(&user.home.join(store))))
            || path.starts_with(user.private())
            || path == user.claude.join(".credentials.json")
    });
    is_users
        || listed(KEY_NAMES, &name)
        || listed(KEY_EXTENSIONS, name.rsplit_once('.').unwrap_or_default().1)
        || name.ends_with("key.pem")
        || IN_SYSTEM.split(' ').any(|store| path.starts_with(store))
        || path.starts_with("/proc") && name == "environ"
}
