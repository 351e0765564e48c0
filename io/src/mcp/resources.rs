//! A server's resources, which the model lists and reads with one further tool.

use crystal_state::text::preview;
use serde_json::{Value, json};

use super::client::{Client, Waiter};
use crate::jsonrpc::Answer;

const LONGEST_DESCRIPTION: usize = 200;

/// The tool, as if the server had listed it.
pub fn tool() -> Value {
    json!({
        "name": "resources",
        "description": "Read one of this server's resources. With no uri, list them.",
        "inputSchema": {"type": "object", "properties": {"uri": {"type": "string"}}},
        "annotations": {"readOnlyHint": true},
    })
}

/// Serves a call of the tool, and gives what `tools/call` would.
pub fn call(client: &Client, arguments: &Value, waiter: Waiter) -> Answer {
    if let Some(uri) = arguments["uri"].as_str().filter(|uri| !uri.is_empty()) {
        let result = client.request("resources/read", json!({"uri": uri}), waiter)?;
        let contents = result["contents"].as_array().into_iter().flatten();
        return Ok(json!({"content": Value::from_iter(contents.map(|content| json!({"resource": content})))}));
    }
    let mut listed = client.list("resources/list", "resources", waiter)?;
    listed.extend(client.list("resources/templates/list", "resourceTemplates", waiter)?);
    let line = |resource: &Value| {
        let first_of = |keys: [&str; 2]| keys.iter().find_map(|key| resource[key].as_str()).unwrap_or_default();
        let about = preview(first_of(["description", "name"]), LONGEST_DESCRIPTION);
        json!({"text": format!("{} {about}", first_of(["uri", "uriTemplate"]))})
    };
    Ok(json!({"content": Value::from_iter(listed.iter().map(line))}))
}
