//! How a call really ended, from what the model was told of it.

use serde_json::Value;

use crate::trajectory::{Call, Status, ToolKind};

/// Only a success is revised.
pub(super) fn settle(call: &mut Call, logged: &Value, response: &Value) {
    if call.status != Status::Succeeded {
        return;
    }
    let output = response["output"].as_str().unwrap_or_default();
    let has_failed = match call.kind {
        Some(ToolKind::Shell) => {
            let footer = footer(output, logged["resultDisplay"].as_str().unwrap_or_default());
            call.exit_code =
                footer.iter().find_map(|line| line.strip_prefix("Exit Code: ")?.parse().ok());
            call.exit_code.is_some()
                || footer.iter().any(|line| line.starts_with("Signal: "))
                || was_cancelled(output)
        }
        Some(ToolKind::Subagent) => {
            let reason = output.lines().find_map(|line| line.strip_prefix("Termination Reason: "));
            logged["resultDisplay"]["state"] == "error"
                || reason.is_some_and(|reason| reason != "GOAL")
        }
        _ => false,
    };
    let error = response.get("error");
    call.status = Status::failed_if(has_failed || error.is_some() || logged["status"] != "success");
    // Where stdout has a command's or a server's own words, they are the better record.
    if call.result.is_null() || !matches!(call.kind, Some(ToolKind::Shell | ToolKind::Mcp)) {
        call.result = error.or(response.get("output")).unwrap_or(response).clone();
    }
}

/// The lines that the CLI puts below what a command `printed`, which may hold lines like them.
fn footer<'a>(output: &'a str, printed: &str) -> Vec<&'a str> {
    const MOST_LINES: usize = 5;
    let below = output.split_once("Output: ").and_then(|(_, rest)| rest.strip_prefix(printed));
    below.unwrap_or(output).lines().rev().take(MOST_LINES).collect()
}

fn was_cancelled(output: &str) -> bool {
    let first_line = output.lines().find(|line| !line.starts_with("<untrusted_context"));
    first_line.is_some_and(|line| line.starts_with("Command was") && line.contains("cancelled"))
}
