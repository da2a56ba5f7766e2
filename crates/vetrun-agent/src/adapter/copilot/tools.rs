//! Copilot's tool calls and their results.

use std::collections::HashMap;

use serde_json::Value;

use crate::adapter::{items, take};
use crate::trajectory::{Call, Recorder, Status, ToolKind};

/// The name under which the model knows an MCP tool.
pub(super) fn offered_name(server: &str, tool: &str) -> String {
    format!("{server}-{tool}")
        .replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-")
}

/// Records the calls in a reply, none of them finished.
pub(super) fn request(message: &Value, turn: usize, recorder: &mut Recorder) {
    for request in items(&message["toolRequests"]) {
        let field = |name: &str| request[name].as_str();
        let offered = field("name").unwrap_or_default();
        let name = match field("mcpServerName").zip(field("mcpToolName")) {
            Some((server, tool)) => format!("mcp__{server}__{tool}"),
            None => recorder.mcp_name(offered, "-").unwrap_or_else(|| offered.to_owned()),
        };
        recorder.call(
            turn,
            field("toolCallId").unwrap_or_default(),
            &name,
            request["arguments"].clone(),
        );
    }
}

/// A search that the provider ran by itself gets no events of its own.
pub(super) fn hosted(message: &Value, turn: usize, recorder: &mut Recorder) {
    let tools = &message["serverTools"];
    for search in items(&tools["items"]).filter(|item| item["type"] == "web_search_call") {
        let id = search["id"].as_str().unwrap_or_default();
        recorder.call(turn, id, "web_search", search["action"].clone());
        recorder.result(id, Status::failed_if(search["status"] != "completed"), Value::Null);
    }
    if items(&tools["rawContentBlocks"]).any(|block| {
        block["type"] == "server_tool_use"
            && block["name"].as_str().is_some_and(|name| name.starts_with("web_"))
    }) {
        recorder.blind_spot("the provider ran a web tool of its own");
    }
}

/// A command in the background is reported as a success, and its exit code comes later.
#[derive(Default)]
pub(super) struct Results {
    /// For an agent and one of its shells, the id of the call that left a command running there.
    running: HashMap<(String, String), String>,
}

impl Results {
    pub(super) fn complete(&mut self, agent: &str, mut data: Value, recorder: &mut Recorder) {
        let status = match data["error"]["code"].as_str() {
            Some("denied" | "rejected") => Status::Refused,
            _ => Status::failed_if(data["success"] != true),
        };
        let output = match take(&mut take(&mut data, "result"), "content") {
            Value::Null => data["error"]["message"].clone(),
            content => content,
        };
        let id = data["toolCallId"].as_str().unwrap_or_default();
        let Some(call) = recorder.result(id, status, output) else { return };
        let code = &data["shellExecution"]["exitCode"];
        if call.kind != Some(ToolKind::Shell) {
            let shell = call.args["shellId"].as_str().unwrap_or_default().to_owned();
            self.shell_exited(agent, &shell, code, recorder);
        } else if !code.is_null() {
            set_exit_code(call, code);
        } else if let Some(shell) = call.result.as_str().and_then(shell_named_last) {
            self.running.insert((agent.to_owned(), shell.to_owned()), id.to_owned());
        }
    }

    pub(super) fn shell_exited(
        &mut self,
        agent: &str,
        shell: &str,
        code: &Value,
        recorder: &mut Recorder,
    ) {
        if code.is_null() {
            return;
        }
        let id = self.running.remove(&(agent.to_owned(), shell.to_owned()));
        if let Some(call) = id.and_then(|id| recorder.call_with_id(&id)) {
            set_exit_code(call, code);
        }
    }
}

fn set_exit_code(call: &mut Call, code: &Value) {
    call.exit_code = code.as_i64().and_then(|code| code.try_into().ok());
    if call.status == Status::Succeeded {
        call.status = Status::failed_if(call.exit_code != Some(0));
    }
}

/// The CLI's own note follows whatever the command printed.
fn shell_named_last(output: &str) -> Option<&str> {
    output.rsplit_once("shellId: ")?.1.split([' ', '>']).next()
}
