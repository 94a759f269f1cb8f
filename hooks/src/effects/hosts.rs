//! The hosts that a program would connect to.

use super::{Git, Search, is_inert};
use crate::args::{Args, listed, look_up};
use crate::shell::Call;

pub(super) const CURL_VALUED: &str = "-A -b -c -C -d -D -e -E -F -H -K -m -o -r -T -u -U -w -x -X -y -Y -z \
    --user-agent --cookie --cookie-jar --data --data-raw --data-binary --data-urlencode --json --dump-header \
    --referer --cert --key --cacert --form --form-string --header --config --max-time --connect-timeout \
    --output --output-dir --upload-file --user --write-out --proxy --noproxy --request --retry --resolve \
    --connect-to --url --url-query --trace --stderr";
pub(super) const WGET_VALUED: &str = "-O -o -a -P -U -T -t -e -i --output-document --output-file \
    --directory-prefix --user-agent --header --referer --post-data --post-file --body-data --body-file";

/// How a network client is told where to go.
#[derive(Clone, Copy)]
struct Client {
    /// Options that take a value.
    valued: &'static str,
    /// Options whose value is a host.
    host: &'static str,
    /// How many of its first operands may be hosts.
    operands: usize,
}

const fn client(valued: &'static str, host: &'static str, operands: usize) -> Client {
    Client { valued, host, operands }
}

const CLIENTS: &[(&str, Client)] = &[
    ("curl", client(CURL_VALUED, "--url -x --proxy", usize::MAX)),
    ("wget", client(WGET_VALUED, "", usize::MAX)),
    ("http https xh xhs", client("-a -o --auth --output", "", 2)),
    (
        "psql pg_dump pg_restore pg_isready pgcli",
        client("-h -d -c -U -p -f -v --host --dbname --command", "-h -d --host --dbname", 1),
    ),
    ("mysql mysqldump mariadb", client("-h -e -u -P --host --execute", "-h --host", 0)),
    ("redis-cli", client("-h -u -p", "-h -u", 0)),
    ("mongo mongosh mongodump", client("--host --uri --eval", "--host --uri", 1)),
    ("ssh sftp mosh ftp telnet", client("-i -p -P -l -o -F -J -L -R -D", "-J", 1)),
    ("openssl", client("-connect -servername -host -subj", "-connect -host", 0)),
    (
        "nc ncat netcat socat ping ping6 traceroute mtr nmap nikto ab wrk hey siege grpcurl websocat wscat lynx w3m \
         autocannon aria2c sslscan testssl.sh tracepath",
        client("-H", "", usize::MAX),
    ),
];

/// Programs for which a URL is only text.
const TEXT_PROGRAMS: &str = "sed awk jq yq cat tee cut sort diff head tail dig nslookup host whois gh foreman wc mkdir \
    touch rm cp mv ln chmod tar uniq base64";

/// Each is a URL, or a host with what may come around one.
pub(crate) fn addresses(call: &Call) -> Vec<&str> {
    let program = call.program.as_str();
    let sockets = call.redirects.iter().filter_map(|redirect| {
        redirect.target.strip_prefix("/dev/tcp/").or(redirect.target.strip_prefix("/dev/udp/"))
    });
    let mut found: Vec<&str> = sockets.collect();
    if is_inert(program) || listed(TEXT_PROGRAMS, program) || Search::of(call).is_some() {
        return found;
    }
    let transfers = Git::of(call).is_some_and(|git| listed("clone fetch ls-remote", git.verb));
    if transfers || listed("scp rsync", program) {
        found.extend(call.args.iter().map(String::as_str).filter(|word| word.contains(':')));
    } else if let Some(client) = look_up(CLIENTS, program) {
        let args = Args::parse(&call.args, client.valued);
        let operands = args.operands.iter().copied().take(client.operands);
        let variables = call.env.iter().filter(|(name, _)| listed("PGHOST MYSQL_HOST", name));
        for word in operands.chain(args.values(client.host)).chain(variables.map(|(_, value)| value.as_str()))
        {
            let keyword = word.split(' ').find_map(|pair| pair.strip_prefix("host="));
            let after_protocol = word.split_once(':').filter(|_| program == "socat").map(|(_, place)| place);
            found.push(keyword.or(after_protocol).unwrap_or(word));
        }
    } else if program != "git" {
        // Any other program is taken to use a URL or a host that it is handed.
        let args = Args::parse(&call.args, "--host --hostname");
        let values = args.options.iter().filter_map(|(_, value)| *value);
        found.extend(args.operands.iter().copied().chain(values).filter(|word| is_url(word)));
        found.extend(args.values("--host --hostname"));
        let variables = call.env.iter().filter(|(name, value)| is_url(value) || name.ends_with("HOST"));
        found.extend(variables.map(|(_, value)| value.as_str()));
    }
    found
}

fn is_url(word: &str) -> bool {
    word.split_once("://")
        .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+:".contains(c)))
}

/// The lower-case host of an address, and its port.
pub(crate) fn host_and_port(address: &str) -> (String, Option<&str>) {
    let after_scheme =
        address.split_once("://").filter(|_| is_url(address)).map_or(address, |(_, rest)| rest);
    let authority = after_scheme.trim().split(['/', '?', '#', '\\']).next().unwrap_or_default();
    let place = authority.rsplit('@').next().unwrap_or_default();
    let (host, port) = match place.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':')),
        None => place.split_once(':').map_or((place, None), |(host, port)| (host, Some(port))),
    };
    (host.trim_end_matches('.').to_ascii_lowercase(), port)
}
