//! How a call with no item went. The log has no mark of failure, only the words that the model got,
//! so success has to be recognised.

use super::item::{PATCH, SCRIPT, SHELL, leaves_item};
use crate::trajectory::{Call, Status};

/// Its status and exit code.
pub(super) fn outcome(call: &Call) -> (Status, Option<i32>) {
    let said = call.output();
    let mut heading = said.lines().take_while(|line| *line != "Output:");
    let exit_code = heading.clone().find_map(|line| {
        let code = line.strip_prefix("Process exited with code ");
        code.or(line.strip_prefix("Exit code: "))?.parse().ok()
    });
    let is_running = heading.any(|line| line.starts_with("Process running"));
    let status = match (call.name.as_str(), exit_code) {
        (_, Some(code)) => Status::failed_if(code != 0),
        (SHELL, _) if is_running => Status::Unfinished,
        (SHELL, _) if said.starts_with("Wall time") && said.contains("\nExit code: 0\n") => {
            Status::Succeeded
        }
        (SHELL | PATCH, _) if said.contains("rejected") => Status::Refused,
        (name, _) if leaves_item(name) => Status::Failed,
        (SCRIPT | "wait", _) if said.starts_with("Script running") => Status::Unfinished,
        (SCRIPT | "wait", _) => Status::failed_if(!said.starts_with("Script completed")),
        _ => {
            let is_data = !call.result.is_string() || said.is_empty() || said.starts_with('{');
            Status::failed_if(!(is_data || is_running || said == "Plan updated"))
        }
    };
    (status, exit_code.filter(|_| call.name != PATCH))
}
