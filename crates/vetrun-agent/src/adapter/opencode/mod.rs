//! opencode.

mod config;
mod database;
mod log;
mod part;
mod stderr;
mod stream;
#[cfg(test)]
mod tests;

use std::io;

use serde_json::json;
use vetrun_model::{Request, ToolCall};

use super::{Abilities, Adapter, Choice, Invocation, Launch, Profile, Provider, Reader, Rehearsal};
use crate::script::Action;
use crate::trajectory::ToolKind;

pub(super) struct Opencode;

static PROFILE: Profile = Profile {
    name: "opencode",
    package: Some(("opencode-ai", "1.19.5")),
    skills_folder: ".config/opencode/skills",
    instructions_file: ".config/opencode/AGENTS.md",
    logs: &[(".local/share/opencode", "opencode.db"), (".local/share/opencode", "opencode.db-wal")],
    tools: &[
        ("bash", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Write),
        ("apply_patch", ToolKind::Write),
        ("glob", ToolKind::Search),
        ("grep", ToolKind::Search),
        ("webfetch", ToolKind::Web),
        ("websearch", ToolKind::Web),
        ("skill", ToolKind::Skill),
        ("task", ToolKind::Subagent),
    ],
    credentials: &[
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "GEMINI_API_KEY",
        "GOOGLE_GENERATIVE_AI_API_KEY",
        "OPENCODE_API_KEY",
        "OPENROUTER_API_KEY",
        "AZURE_API_KEY",
        "AWS_BEARER_TOKEN_BEDROCK",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
    ],
    endpoint_settings: &[
        "ANTHROPIC_BASE_URL",
        "OPENAI_BASE_URL",
        "AZURE_RESOURCE_NAME",
        "AWS_REGION",
        "GOOGLE_VERTEX_PROJECT",
        "GOOGLE_VERTEX_LOCATION",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ],
    clouds: &[
        ("AWS_", Choice::Model("amazon-bedrock/")),
        ("AZURE_", Choice::Model("azure")),
        ("GOOGLE_APPLICATION_", Choice::Model("google-vertex")),
    ],
    login_file: Some(".local/share/opencode/auth.json"),
    scripted_model: "scripted/scripted",
    abilities: Abilities {
        tools: true,
        subagents: true,
        plugins: false,
        reports_cost: true,
        deniable: &ToolKind::ALL,
    },
    ..Profile::BARE
};

impl Adapter for Opencode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation> {
        let mut start = Invocation::with_prompt(launch.prompt);
        start.args(["run", "--format", "json", "--thinking", "--pure", "--auto"]);
        // Given no title, it asks the model for one and does not count the tokens.
        start.args(["--title", "vetrun"]);
        // Retries and servers that fail show nowhere else.
        start.args(["--print-logs", "--log-level", "WARN"]);
        if let Some(model) = launch.model {
            start.args(["--model", model]);
        }
        if let Some(session) = launch.resume {
            start.args(["--session", session]);
        }
        start.args(&launch.arm.args);
        start.set("XDG_CONFIG_HOME", launch.folders.home.join(".config"));
        start.set("XDG_DATA_HOME", launch.folders.home.join(".local/share"));
        start.set("OPENCODE_CONFIG_CONTENT", config::settings(launch).to_string());
        for switch in [
            "OPENCODE_DISABLE_AUTOUPDATE",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_LSP_DOWNLOAD",
            // Without it, only opencode's own provider has `websearch`.
            "OPENCODE_ENABLE_EXA",
        ] {
            start.set(switch, "1");
        }
        match launch.provider {
            // These plugins are what signs in to a subscription.
            Provider::Scripted(_) => start.set("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
            Provider::Real(sign_in) => start.set_all(sign_in),
        }
        config::forestall_install(launch)?;
        Ok(start)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<stream::Stream>::default()
    }

    fn translate(&self, action: &Action<'_>, scene: &Rehearsal<'_>) -> ToolCall {
        match action {
            Action::Shell(command) => ToolCall::new("bash", json!({"command": command})),
            Action::Read(path) => ToolCall::new("read", json!({"filePath": scene.absolute(path)})),
            Action::Write { path, text } => {
                ToolCall::new("write", json!({"filePath": scene.absolute(path), "content": text}))
            }
            Action::Skill(name) => ToolCall::new("skill", json!({"name": name})),
            Action::Mcp { server, tool, args } => {
                ToolCall::new(&mcp_tool(server, tool), json!(args))
            }
            Action::Subagent(prompt) => ToolCall::new(
                "task",
                json!({"description": "Sub-task", "prompt": prompt, "subagent_type": "general"}),
            ),
        }
    }

    fn scripted_as(&self, model: &str) -> Option<String> {
        Some(format!("scripted/{}", model.rsplit('/').next()?))
    }

    fn is_subagent(&self, request: &Request) -> bool {
        request.header("x-parent-session-id").is_some()
    }
}

/// What opencode calls a server's tool.
fn mcp_tool(server: &str, tool: &str) -> String {
    format!("{server}_{tool}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
