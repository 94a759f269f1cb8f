//! Finding the agent that a role names, and writing it out for a stage.

use std::path::{Path, PathBuf};

use foreman_config::paths::UserDirs;
use foreman_config::text::read_text;
use foreman_config::{PLUGIN_PREFIX, Pack, Project, Role, RoleKind};
use serde::{Deserialize, Serialize};
use serde_json::json;
use walkdir::DirEntry;

use super::plugin::embedded;
use crate::error::{Error, Result};
use crate::front_matter::FrontMatter;

const CHECKS_TOOL: &str = "mcp__plugin_foreman_foreman__checks";
const BUILDER_TOOLS: [&str; 6] = ["Read", "Write", "Edit", "Grep", "Glob", "Bash"];
const READER_TOOLS: [&str; 4] = ["Read", "Grep", "Glob", "Bash"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Agent {
    /// One of Foreman's, by its name in the plugin.
    Own(String),
    /// One of the project's pack's, or a task's worker. Claude Code never sees it outside a stage.
    Pack {
        name: String,
        text: String,
    },
    /// A project's or a user's agent file, as it was when the story started.
    File {
        name: String,
        text: String,
    },
    /// Another plugin's, which only Claude Code can find.
    OtherPlugin(String),
    Missing(String),
}

/// An agent as a stage runs it.
pub struct Definition {
    /// What follows `--agent`.
    pub full_name: String,
    pub tools: Vec<String>,
    /// Its path in the plugin, and its content.
    pub file: Option<(String, String)>,
}

impl Agent {
    pub fn of(role: Role, project: &Project, user: &UserDirs) -> Result<Self> {
        if let Some(name) = role.agent.strip_prefix(PLUGIN_PREFIX) {
            let exists = embedded(&format!("agents/{name}.md")).is_some();
            if let Some(text) = project.config.pack.and_then(|pack| pack_agent(pack, name)) {
                return Ok(Self::Pack { name: name.into(), text });
            }
            return Ok(if exists { Self::Own(name.into()) } else { Self::Missing(role.agent.into()) });
        }
        if role.agent.contains(':') {
            return Ok(Self::OtherPlugin(role.agent.into()));
        }
        let users_own = project.config.session.user_settings.then(|| user.claude.join("agents"));
        for folder in [project.root.join(".claude/agents")].into_iter().chain(users_own) {
            if let Some(text) = find_in(&folder, role.agent)? {
                return Ok(Self::File { name: role.agent.into(), text });
            }
        }
        Ok(Self::Missing(role.agent.into()))
    }

    /// The agent with the `checks` tool and `extra_tools` added to its own.
    ///
    /// A project's agent goes into the plugin too. There it cannot be shadowed or edited from the
    /// worktree, and Claude Code ignores any permission mode or hooks that it asks for.
    pub fn define(&self, role: Role, extra_tools: &[String]) -> Result<Definition> {
        let (name, text) = match self {
            Self::Own(name) => (name.clone(), embedded(&format!("agents/{name}.md")).unwrap_or_default()),
            Self::Pack { name, text } => (name.clone(), text.clone()),
            Self::File { name, text } => (format!("project-{}", crate::story::slug(name)), text.clone()),
            Self::OtherPlugin(name) => {
                return Ok(Definition { full_name: name.clone(), tools: extra_tools.into(), file: None });
            }
            Self::Missing(name) => {
                return Err(Error::Usage(format!(
                    "the {} role names the agent `{name}`, which is not in Foreman's plugin or in .claude/agents/; \
                     add it there or correct `agent` in the config",
                    role.name
                )));
            }
        };
        let (front, prompt) =
            FrontMatter::read(&text).map_err(|cause| Error::Usage(format!("the agent {name}: {cause}")))?;
        let usual = if role.kind == RoleKind::Builder { &BUILDER_TOOLS[..] } else { &READER_TOOLS };
        let listed = front.list("tools").filter(|tools| !tools.is_empty() && tools != &["*"]);
        let listed = listed.unwrap_or_else(|| usual.iter().copied().map(String::from).collect());
        let mut tools: Vec<_> = listed.into_iter().map(spelled_right).collect();
        let refused = front.list("disallowedtools").unwrap_or_default();
        tools.retain(|tool| {
            !refused.iter().any(|name| name.eq_ignore_ascii_case(tool)) && tool != CHECKS_TOOL
        });
        tools.push(CHECKS_TOOL.into());
        tools.extend_from_slice(extra_tools);

        // A permission rule such as `WebFetch(domain:docs.rs)` stands for its tool here.
        let names: Vec<_> = tools.iter().filter_map(|tool| tool.split('(').next()).collect();
        let model = front.text("model").map(|model| format!("model: {}\n", json!(model))).unwrap_or_default();
        let description = json!(front.text("description").unwrap_or(&name));
        let content = format!(
            "---\nname: {name}\ndescription: {description}\ntools: {}\n{model}---\n{prompt}",
            json!(names.join(", "))
        );
        Ok(Definition {
            full_name: format!("{PLUGIN_PREFIX}{name}"),
            tools,
            file: Some((format!("agents/{name}.md"), content)),
        })
    }
}

/// A pack's agents are builders. Each file holds only its craft, and the builder's prompt follows it.
fn pack_agent(pack: Pack, name: &str) -> Option<String> {
    let craft = embedded(&format!("packs/{}/agents/{name}.md", pack.name()))?;
    let builder = embedded("agents/builder.md")?;
    let (_, duties) = FrontMatter::read(&builder).ok()?;
    Some(format!("{craft}\n{duties}"))
}

/// Claude Code knows an agent by its `name`, whatever its file is called. A file that the role means
/// and that cannot be read is an error now, rather than once the stages before it are paid for.
fn find_in(folder: &Path, name: &str) -> Result<Option<String>> {
    let is_wanted = |found: &str| found.to_lowercase() == name.to_lowercase();
    let entries = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().flatten();
    let files: Vec<_> =
        entries.filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path).collect();
    let is_called_so = |file: &&PathBuf| {
        let path = file.strip_prefix(folder).unwrap_or(file).to_string_lossy().to_lowercase();
        path.strip_suffix(".md").is_some_and(is_wanted)
    };
    if let Some(file) = files.iter().find(is_called_so) {
        let text = read_text(file)?;
        return match FrontMatter::read(&text) {
            _ if text.trim().is_empty() => Err("it is empty; write the agent's prompt there".into()),
            read => read.map(|_| Some(text.clone())),
        }
        .map_err(|cause| Error::Usage(format!("{}: {cause}", file.display())));
    }
    let mut texts = files.iter().filter_map(|file| read_text(file).ok());
    Ok(texts.find(|text| {
        FrontMatter::read(text).is_ok_and(|(front, _)| front.text("name").is_some_and(is_wanted))
    }))
}

/// Claude Code's tool names are case-sensitive.
fn spelled_right(tool: String) -> String {
    BUILDER_TOOLS.into_iter().find(|known| known.eq_ignore_ascii_case(&tool)).map_or(tool, String::from)
}
