//! Findings that no schema has held to their shape: in a user's file, or from an outside engine.

use serde::Deserialize;
use serde_json::Value;

use crate::agent::answers::Finding;

/// Keys and severities may be in any letter case, and a null is a key left out.
pub fn read_list(list: &Value) -> Result<Vec<Finding>, String> {
    let read = |(index, written): (usize, &Value)| {
        let fields = written.as_object().ok_or_else(|| format!("finding {} is not an object", index + 1))?;
        let fields = fields.iter().filter(|(_, value)| !value.is_null());
        let mut finding: Value = fields.map(|(key, value)| (key.to_lowercase(), value.clone())).collect();
        if let Some(Value::String(severity)) = finding.get_mut("severity") {
            *severity = severity.trim().to_lowercase();
        }
        Finding::deserialize(finding).map_err(|error| format!("finding {}: {error}", index + 1))
    };
    list.as_array().ok_or("it has no list of findings")?.iter().enumerate().map(read).collect()
}
