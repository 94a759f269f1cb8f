//! The text of a first `foreman.config.json`.

use serde_json::{Value, json};

use super::survey::Survey;

pub const PULL_REQUEST_STEPS: &str = r#""ship": { "steps": ["push", "pr", "ci", "merge"] }"#;
/// Where `sf` keeps a project's default org. Git ignores it, so a worktree needs a copy.
const DEFAULT_ORG_FILE: &str = ".sf/config.json";

#[derive(Clone, Copy, PartialEq)]
pub enum Shipping {
    Local,
    Offered,
    PullRequests,
}

pub fn render(survey: &Survey, base_branch: &str, shipping: Shipping) -> String {
    let mut sections = vec![section(
        "Each story starts from this branch and is merged into it.",
        format!("\"baseBranch\": {}", json!(base_branch)),
    )];
    let mut checks = survey.checks.clone();
    if let Some(pack) = survey.pack {
        sections.push(section(
            "The platform's builders, traits and checks.",
            format!("\"pack\": {}", json!(pack)),
        ));
        sections.push(section(
            r#"The orgs that agents may change, such as "dev": { "orgId": "00D…" }. Mark any with "production": true."#,
            r#""salesforce": { "orgs": {} }"#.into(),
        ));
        if survey.has(DEFAULT_ORG_FILE) {
            sections.push(section("Names the default org.", format!("\"envFile\": \"{DEFAULT_ORG_FILE}\"")));
        }
        // A list here replaces the pack's.
        if !checks.is_empty() {
            checks.extend(pack.checks());
        }
    }
    sections.extend(install(survey));
    if !checks.is_empty() {
        let lines: String = checks.iter().map(|check| format!("    {},\n", on_one_line(check))).collect();
        sections.push(section("A story ships only when these pass.", format!("\"checks\": [\n{lines}  ]")));
    } else if survey.pack.is_none() {
        let comment = r#"A story ships only when these pass. Add yours, such as { "run": "./test.sh" }."#;
        sections.push(section(comment, "\"checks\": []".into()));
    }
    if !survey.library_folders.is_empty() {
        let guards = on_one_line(&json!({"searchAlso": survey.library_folders}));
        sections
            .push(section("Agents may search your dependencies' sources.", format!("\"guards\": {guards}")));
    }
    if shipping != Shipping::Local {
        let off = if shipping == Shipping::Offered { "// " } else { "" };
        let comment = "Ship by pull request.";
        sections.push(section(comment, format!("{off}{PULL_REQUEST_STEPS}")));
    }
    format!("{{\n{}}}\n", sections.join("\n"))
}

fn section(comment: &str, entry: String) -> String {
    format!("  // {comment}\n  {entry},\n")
}

fn install(survey: &Survey) -> Option<String> {
    let steps = Some(&survey.installs).filter(|steps| !steps.is_empty())?;
    let run: Vec<_> = steps.iter().map(|step| step.run.as_str()).collect();
    let when: Vec<_> = steps.iter().flat_map(|step| &step.when).collect();
    let creates: Vec<_> = steps.iter().filter_map(|step| step.creates).collect();
    let [run, when, creates] =
        [json!(run.join(" && ")), json!(when), json!(creates)].map(|value| on_one_line(&value));
    Some(section(
        "Run in a story's worktree when that is new, or when one of these files has changed.",
        format!(
            "\"install\": {{\n    \"run\": {run},\n    \"when\": {when},\n    \"creates\": {creates},\n  }}"
        ),
    ))
}

fn on_one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(on_one_line).collect::<Vec<_>>().join(", ")),
        Value::Object(keys) => {
            let entries: Vec<_> =
                keys.iter().map(|(key, value)| format!("\"{key}\": {}", on_one_line(value))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        plain => plain.to_string(),
    }
}
