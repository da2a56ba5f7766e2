//! A server that a suite declares, with fixed answers.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use vetrun_input::has_fields;

use crate::{METHOD_NOT_FOUND, PROTOCOL_VERSION, error_response, is_request};

/// Tools by name.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Mock(IndexMap<String, MockTool>);

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct MockTool {
    /// What the model is told of the tool.
    description: String,
    /// The JSON Schema of each argument, by name.
    args: Map<String, Value>,
    /// Answers to particular arguments. The first that fits is given.
    when: Vec<MockAnswer>,
    /// What any other call returns. Anything but text is sent as JSON.
    result: Value,
    /// Makes any other call fail with this message.
    error: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct MockAnswer {
    /// Arguments that the call must have, among any others.
    args: Map<String, Value>,
    result: Value,
    error: Option<String>,
}

impl Mock {
    /// `None` for what is not a request.
    pub(crate) fn answer(&self, message: &Value) -> Option<Value> {
        let (id, params) = (&message["id"], &message["params"]);
        let result = match message["method"].as_str().filter(|_| is_request(message))? {
            "initialize" => json!({
                "protocolVersion": params["protocolVersion"].as_str().unwrap_or(PROTOCOL_VERSION),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "mock", "version": "1"},
            }),
            "ping" => json!({}),
            "tools/list" => {
                json!({"tools": Value::from_iter(self.0.iter().map(|(name, tool)| tool.listing(name)))})
            }
            "tools/call" => match params["name"].as_str().and_then(|name| self.0.get(name)) {
                Some(tool) => tool.call(&params["arguments"]),
                None => content("there is no such tool", true),
            },
            _ => return Some(error_response(id, METHOD_NOT_FOUND, "a mock has only tools")),
        };
        Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    }
}

impl MockTool {
    fn listing(&self, name: &str) -> Value {
        json!({"name": name, "description": self.description, "inputSchema": {"type": "object", "properties": self.args}})
    }

    fn call(&self, args: &Value) -> Value {
        let fitting = self.when.iter().find(|answer| has_fields(args, &answer.args));
        match fitting.map_or((&self.result, &self.error), |answer| (&answer.result, &answer.error))
        {
            (_, Some(error)) => content(error, true),
            (Value::String(text), None) => content(text, false),
            (other, None) => content(&other.to_string(), false),
        }
    }
}

fn content(text: &str, is_error: bool) -> Value {
    json!({"content": [{"type": "text", "text": text}], "isError": is_error})
}
