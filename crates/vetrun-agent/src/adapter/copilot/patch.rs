//! A scripted write, for the models that get `apply_patch` in place of `create`.

use std::path::Path;

use serde_json::json;
use vetrun_model::{Request, ToolCall};

use crate::adapter::items;

const TOOL: &str = "apply_patch";

pub(super) fn is_offered(request: &Request) -> bool {
    items(&request.body["tools"]).any(|tool| tool["custom"]["name"] == TOOL)
}

pub(super) fn replace_create(call: &mut ToolCall) {
    let ("create", Some(path), Some(text)) =
        (&*call.name, call.args["path"].as_str(), call.args["file_text"].as_str())
    else {
        return;
    };
    // It refuses both to add a file that is there and to delete one that is not.
    let removal = if Path::new(path).is_file() {
        format!("*** Delete File: {path}\n")
    } else {
        String::new()
    };
    let lines: String = text.lines().flat_map(|line| ["+", line, "\n"]).collect();
    call.args = json!({"input": format!("*** Begin Patch\n{removal}*** Add File: {path}\n{lines}*** End Patch\n")});
    TOOL.clone_into(&mut call.name);
}
