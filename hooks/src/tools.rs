//! What each of Claude Code's tools would do, put to the rules.

use std::path::Path;

use foreman_config::paths;
use serde_json::Value;

use crate::denial::{Denial, Rule, Verdict};
use crate::effects::{Access, Act};
use crate::guard::{Guard, Purpose};
use crate::{rules, shell};

/// What Claude Code puts before the names of Foreman's MCP tools.
pub const MCP_TOOL_PREFIX: &str = "mcp__plugin_foreman_foreman__";

impl Guard<'_> {
    /// One tool call, made while the agent's shell is in `cwd`.
    pub fn tool(&self, name: &str, input: &Value, cwd: &Path) -> Result<(), Denial> {
        let required = |key: &str| {
            let missing = || format!("the {name} call has no `{key}` text. Call it again with one");
            input[key].as_str().ok_or_else(|| Rule::Unreadable.denial(missing()))
        };
        let file = |act, key| self.file(act, &paths::resolve(cwd, Path::new(required(key)?)));
        let folder = || paths::resolve(cwd, Path::new(input["path"].as_str().unwrap_or_default()));
        match name {
            "Monitor" if input["command"].is_null() && !input["ws"].is_null() => {
                self.fetch(input["ws"]["url"].as_str().map_or_else(|| required("ws"), Ok)?)
            }
            "Bash" | "Monitor" => self.script(required("command")?, cwd, Purpose::Command),
            "Read" => file(Act::Print, "file_path"),
            "Write" | "Edit" | "MultiEdit" => file(Act::Write, "file_path"),
            "NotebookEdit" => file(Act::Write, "notebook_path"),
            "Grep" => {
                let hides_lines =
                    matches!(input["output_mode"].as_str(), Some("files_with_matches" | "count"));
                let shown = if hides_lines { Act::Read } else { Act::Print };
                self.file(shown, &folder())?;
                if let Some(glob) = input["glob"].as_str() {
                    self.file(shown, &folder().join(crate::effects::name_matching(glob)))?;
                }
                self.file(Act::Search, &folder())
            }
            "Glob" => {
                let patterns = shell::brace_words(required("pattern")?)
                    .map_err(|cause| Rule::Unreadable.denial(cause))?;
                patterns.iter().try_for_each(|pattern| {
                    self.file(Act::Search, &paths::resolve(&folder(), Path::new(pattern)))
                })
            }
            "WebFetch" => self.fetch(required("url")?),
            _ => name.strip_prefix(MCP_TOOL_PREFIX).map_or(Ok(()), |name| self.foreman_tool(name, input)),
        }
    }

    fn file(&self, act: Act, path: &Path) -> Verdict {
        self.accesses(&[Access::new(act, path, &[])])
    }

    fn fetch(&self, url: &str) -> Verdict {
        if let Some(path) = url.strip_prefix("file://") {
            return self.file(Act::Print, Path::new(path));
        }
        if self.kind.judges() { rules::production::judge(self, &[url]) } else { Ok(()) }
    }
}
