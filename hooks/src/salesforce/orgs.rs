//! Which org a call names, and which org a name stands for, from the files that `sf` keeps.

use std::env;
use std::path::{Path, PathBuf};

use foreman_config::Org;
use foreman_config::text::read_text;
use serde_json::Value;

use crate::args::Args;
use crate::shell::Call;

const ORG_FLAGS: &str = "--target-org --targetusername -o -u";
const ORG_VARIABLES: [&str; 2] = ["SF_TARGET_ORG", "SFDX_DEFAULTUSERNAME"];

/// Every org that a call may reach.
pub struct Target {
    pub names: Vec<String>,
    pub is_from_files: bool,
}

pub struct Logins {
    home: PathBuf,
    aliases: Value,
}

impl Logins {
    pub fn of_user() -> Self {
        let home = env::home_dir().unwrap_or_default();
        Self { aliases: read_json(&home.join(".sfdx/alias.json")), home }
    }

    pub fn target(&self, call: &Call) -> Target {
        let args = Args::parse(&call.args, &format!("{ORG_FLAGS} --flags-dir"));
        let mut names: Vec<_> = args.values(ORG_FLAGS).into_iter().map(String::from).collect();
        names.extend(args.values("--flags-dir").iter().flat_map(|folder| in_flags_dir(&call.path(folder))));
        if names.is_empty() {
            let set =
                call.env.iter().filter(|(name, org)| ORG_VARIABLES.contains(&&**name) && !org.is_empty());
            names.extend(set.map(|(_, org)| org.clone()));
        }
        let is_from_files = names.is_empty() || args.has("--flags-dir");
        if names.is_empty() {
            // Both count, since the command line may drop an inherited variable.
            names.extend(
                ORG_VARIABLES.iter().filter_map(|name| env::var(name).ok()).filter(|org| !org.is_empty()),
            );
            let project = call.cwd.ancestors().find(|folder| folder.join("sfdx-project.json").exists());
            names.extend(
                project
                    .into_iter()
                    .chain([&*self.home])
                    .map(defaults_in)
                    .find(|orgs| !orgs.is_empty())
                    .unwrap_or_default(),
            );
        }
        Target { names, is_from_files }
    }

    /// Whether anything ties `name` to this entry of `salesforce.orgs`.
    pub fn may_be(&self, name: &str, (key, org): (&String, &Org)) -> bool {
        let ids = [org.org_id.as_deref().map(short_id), self.org_id(key)];
        self.username(name).eq_ignore_ascii_case(self.username(key))
            || self.org_id(name).is_some_and(|id| ids.contains(&Some(id)))
    }

    /// As [`may_be`](Self::may_be), unless the alias now leads to another org than the listed one.
    pub fn is(&self, name: &str, entry: (&String, &Org)) -> bool {
        let ids = self.org_id(name).zip(entry.1.org_id.as_deref());
        self.may_be(name, entry) && ids.is_none_or(|(actual, listed)| actual == short_id(listed))
    }

    fn username<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases["orgs"][name].as_str().unwrap_or(name)
    }

    fn org_id(&self, name: &str) -> Option<String> {
        let username = self.username(name);
        let login = read_json(&self.home.join(format!(".sfdx/{username}.json")));
        // An access token, which also names an org, starts with that org's id.
        login["orgId"].as_str().or(username.starts_with("00D").then_some(username)).map(short_id)
    }
}

/// The last three of an id's 18 characters are a checksum.
fn short_id(id: &str) -> String {
    id.chars().take(15).collect()
}

fn defaults_in(folder: &Path) -> Vec<String> {
    let places = [(".sf/config.json", "target-org"), (".sfdx/sfdx-config.json", "defaultusername")];
    places
        .iter()
        .filter_map(|(file, key)| read_json(&folder.join(file))[key].as_str().map(String::from))
        .collect()
}

/// Each file there is named for a flag, with any extension, and holds its values.
fn in_flags_dir(folder: &Path) -> Vec<String> {
    let names_org = |file: &PathBuf| {
        ORG_FLAGS
            .split(' ')
            .any(|flag| file.file_stem().is_some_and(|stem| stem == flag.trim_start_matches('-')))
    };
    let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path()).filter(names_org);
    let texts: Vec<_> = files.filter_map(|file| read_text(&file).ok()).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect()
}

fn read_json(file: &Path) -> Value {
    read_text(file).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}
