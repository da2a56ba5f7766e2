//! Codex's `config.toml`, and the sign-in that goes with it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::adapter::{Invocation, Launch, NO_KEY, Provider};
use crate::trajectory::ToolKind;

/// Bedrock's names for models start with their maker.
pub(super) const BEDROCK_MODELS: &str = "openai.";
const KEY: &str = "CODEX_API_KEY";
/// The features that bring tools of no kind that an arm can be denied.
const OTHER_TOOLS: [&str; 5] =
    ["view_image", "goals", "sleep_tool", "image_generation", "tool_suggest"];

/// One dotted key a line. JSON's strings, numbers and arrays are TOML's too.
#[derive(Default)]
struct Config(String);

impl Config {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0 += &format!("{key} = {}\n", value.into());
    }

    fn set_endpoint(&mut self, url: &str, has_key: bool) {
        self.set("model_provider", "vetrun");
        self.set("model_providers.vetrun.name", "vetrun");
        self.set("model_providers.vetrun.base_url", url);
        if has_key {
            self.set("model_providers.vetrun.env_key", KEY);
        }
    }
}

/// Gives `start` the variables that the file refers to.
pub(super) fn compose(launch: &Launch<'_>, start: &mut Invocation) -> String {
    let mut config = Config::default();
    config.set("approval_policy", "never");
    // Codex's own sandbox cannot start inside vetrun's, and then every command fails. A judge has none
    // to run, but its patches and scripts cannot be taken away.
    config.set("sandbox_mode", if launch.is_judge { "read-only" } else { "danger-full-access" });
    for feature in OTHER_TOOLS.iter().filter(|_| launch.is_judge) {
        config.set(&format!("features.{feature}"), false);
    }
    for switch in [
        "check_for_update_on_startup",
        "analytics.enabled",
        "feedback.enabled",
        // These would fetch what the arm does not name.
        "features.plugins",
        "features.apps",
        // A login shell would reset PATH, and lose the user's toolchains.
        "allow_login_shell",
    ] {
        config.set(switch, false);
    }
    let denies = |kind| launch.arm.deny.contains(&kind);
    config.set("web_search", if denies(ToolKind::Web) { "disabled" } else { "live" });
    if denies(ToolKind::Shell) {
        config.set("features.shell_tool", false);
    }
    if denies(ToolKind::Subagent) {
        config.set("agents.enabled", false);
    }
    for server in launch.servers {
        let key = |name: &str| format!("mcp_servers.{}.{name}", json!(server.name));
        config.set(&key("command"), &*server.command);
        config.set(&key("args"), &*server.args);
        config.set(&key("default_tools_approval_mode"), "approve");
        // Otherwise Codex goes ahead without a server that is slow to start.
        config.set(&key("required"), true);
        config.set(&key("startup_timeout_sec"), 60);
    }
    match launch.provider {
        Provider::Scripted(url) => {
            start.set(KEY, NO_KEY);
            config.set_endpoint(&format!("{url}/v1"), true);
            config.set("model_providers.vetrun.request_max_retries", 0);
            config.set("model_providers.vetrun.stream_max_retries", 2);
            // The newer tools for sub-agents, so that a script plays alike under every model.
            config.set("features.multi_agent_v2", !denies(ToolKind::Subagent));
        }
        Provider::Real(variables) => sign_in(launch, variables, &mut config, start),
    }
    config.0
}

fn sign_in(
    launch: &Launch<'_>,
    variables: &BTreeMap<String, String>,
    config: &mut Config,
    start: &mut Invocation,
) {
    let is_bedrock = launch.model.is_some_and(|model| model.starts_with(BEDROCK_MODELS));
    let wanted = variables.iter().filter(|(name, _)| name.starts_with("AWS_") == is_bedrock);
    wanted.for_each(|(name, value)| start.set(name, value));
    if is_bedrock {
        return config.set("model_provider", "amazon-bedrock");
    }
    // Codex reads neither of OpenAI's usual variables by itself.
    let usual_key = variables.get("OPENAI_API_KEY");
    let has_own = [KEY, "CODEX_ACCESS_TOKEN"].iter().any(|name| variables.contains_key(*name));
    if let Some(key) = usual_key.filter(|_| !has_own) {
        start.set(KEY, key);
    }
    if let Some(url) = variables.get("OPENAI_BASE_URL") {
        config.set_endpoint(url, variables.contains_key(KEY) || usual_key.is_some() && !has_own);
    }
}
