//! opencode's settings for one attempt.

use std::io;

use serde_json::{Map, Value, json};

use super::{PROFILE, mcp_tool};
use crate::adapter::{Launch, NO_KEY, Provider, ServerLink};
use crate::trajectory::ToolKind;

pub(super) fn settings(launch: &Launch<'_>) -> Value {
    let servers: Map<String, Value> =
        launch.servers.iter().map(|link| (link.name.clone(), server(link))).collect();
    let mut settings = json!({
        "autoupdate": false,
        "share": "disabled",
        "snapshot": false,
        "permission": permissions(launch),
        "mcp": servers,
    });
    if let Provider::Scripted(url) = launch.provider {
        settings["enabled_providers"] = json!(["scripted"]);
        settings["provider"] = json!({"scripted": scripted_provider(url, launch.model)});
    }
    settings
}

fn server(link: &ServerLink) -> Value {
    let command: Vec<&String> = [&link.command].into_iter().chain(&link.args).collect();
    json!({"type": "local", "command": command})
}

/// Allowing `*` would also lift the limits of opencode's read-only sub-agents, so the rest is left
/// to `--auto`.
fn permissions(launch: &Launch<'_>) -> Map<String, Value> {
    if launch.is_judge {
        return Map::from_iter([("*".to_owned(), json!("deny"))]);
    }
    let deny = &launch.arm.deny;
    let servers = launch.servers.iter().filter(|_| deny.contains(&ToolKind::Mcp));
    let denied = PROFILE
        .tools_of(deny)
        .into_iter()
        .map(str::to_owned)
        .chain(servers.map(|link| mcp_tool(&link.name, "") + "*"));
    let mut rules: Map<String, Value> = denied.map(|tool| (tool, json!("deny"))).collect();
    rules.insert("external_directory".to_owned(), json!("allow"));
    rules
}

fn scripted_provider(url: &str, model: Option<&str>) -> Value {
    let model = model.and_then(|it| it.strip_prefix("scripted/")).unwrap_or("scripted");
    // Dollars for a million tokens, so that cost limits can be rehearsed.
    let cost = json!({"input": 3, "output": 15, "cache_read": 0.3});
    json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": format!("{url}/v1"), "apiKey": NO_KEY},
        "models": {model: {"tool_call": true, "cost": cost}},
    })
}

/// opencode downloads its plugin kit into every new home, unless it seems to be there. Putting npm
/// offline would stop that too, but the agent's own commands would inherit the setting.
pub(super) fn forestall_install(launch: &Launch<'_>) -> io::Result<()> {
    let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    launch.write(".config/opencode/package-lock.json", lock.to_string())?;
    launch.write(".config/opencode/node_modules/.keep", "")
}
