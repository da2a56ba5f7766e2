//! The files through which Gemini CLI is configured.

use std::collections::BTreeMap;
use std::io;

use serde_json::{Value, json};

use super::{LOGIN_FILE, PROFILE};
use crate::adapter::{Launch, Provider};
use crate::trajectory::ToolKind;

const BY_API_KEY: &str = "gemini-api-key";

pub(super) fn write(launch: &Launch<'_>) -> io::Result<()> {
    launch.write(".gemini/settings.json", settings(launch).to_string())?;
    launch.write(".gemini/policies/vetrun.toml", policy(launch))
}

fn settings(launch: &Launch<'_>) -> Value {
    let servers = launch
        .servers
        .iter()
        .map(|link| (&link.name, json!({"command": link.command, "args": link.args})));
    let mut settings = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        // Nobody is there to type, and on a terminal a command would wait for it.
        "tools": {"shell": {"enableInteractiveShell": false}},
        "mcpServers": Value::from_iter(servers),
    });
    if let Some(turns) = launch.arm.max_turns {
        settings["model"] = json!({"maxSessionTurns": turns});
    }
    let method = match launch.provider {
        Provider::Scripted(_) => {
            // Its default of ten takes minutes, and a rehearsal has no paid work to save.
            settings["general"]["maxAttempts"] = json!(3);
            Some(BY_API_KEY)
        }
        Provider::Real(variables) => {
            sign_in_method(variables, launch.folders.home.join(LOGIN_FILE).exists())
        }
    };
    if let Some(method) = method {
        settings["security"] = json!({"auth": {"selectedType": method}});
    }
    settings
}

/// The CLI does not notice a login by itself. With no method it says what to set, and exits.
pub(super) fn sign_in_method(
    variables: &BTreeMap<String, String>,
    has_login: bool,
) -> Option<&'static str> {
    if variables.get("GOOGLE_GENAI_USE_VERTEXAI").is_some_and(|value| value == "true") {
        Some("vertex-ai")
    } else if variables.contains_key("GEMINI_API_KEY") {
        Some(BY_API_KEY)
    } else if variables.contains_key("GOOGLE_API_KEY") {
        Some("vertex-ai")
    } else {
        has_login.then_some("oauth-personal")
    }
}

/// A user's rules outrank the approval mode, and bind sub-agents too.
fn policy(launch: &Launch<'_>) -> String {
    let (denied, every_tool) = (&launch.arm.deny, launch.is_judge.then_some("*"));
    let every_mcp_tool = denied.contains(&ToolKind::Mcp).then_some("mcp_*");
    let rule =
        |tool| format!("[[rule]]\ntoolName = \"{tool}\"\ndecision = \"deny\"\npriority = 999\n");
    PROFILE.tools_of(denied).into_iter().chain(every_mcp_tool).chain(every_tool).map(rule).collect()
}
