//! What a session had cost when its Foreman was killed, and so never heard its result.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::{Value, json};

use super::Usage;
use super::stream::usage_in;

/// Claude Code notes its running total in the session's transcript as it shuts down.
pub fn unreported_usage(claude_dir: &Path, session: &str, cost_before: f64) -> Usage {
    let projects = fs::read_dir(claude_dir.join("projects")).into_iter().flatten().flatten();
    let transcripts =
        projects.filter_map(|project| File::open(project.path().join(format!("{session}.jsonl"))).ok());
    let lines = transcripts.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
    let totals = lines.filter(|line| line.starts_with(br#"{"type":"cost-state""#));
    let total: Value = totals.last().and_then(|line| serde_json::from_slice(&line).ok()).unwrap_or_default();
    // Its tokens are totals too, so they are this run's only if it was the first.
    let by_model = if cost_before == 0.0 { &total["modelUsage"] } else { &Value::Null };
    let models =
        total["modelUsage"].as_object().into_iter().flat_map(|models| models.keys().cloned()).collect();
    Usage {
        models,
        ..usage_in(
            &json!({"total_cost_usd": total["totalCostUSD"], "model_usage_since_last_result": by_model}),
            cost_before,
        )
    }
}
