//! GitHub Copilot CLI.

mod log;
mod patch;
mod stream;
#[cfg(test)]
mod tests;
mod tools;

use std::io;

use serde_json::{Map, Value, json};
use vetrun_model::{Reply, Request, ToolCall};

use super::{
    Abilities, Adapter, Invocation, Launch, NO_KEY, Profile, Provider, Reader, Rehearsal,
    ServerLink, as_shown, with_arg,
};
use crate::script::Action;
use crate::trajectory::{Call, ToolKind};

pub(super) struct Copilot;

static PROFILE: Profile = Profile {
    name: "copilot",
    package: Some(("@github/copilot", "1.0.102")),
    skills_folder: ".copilot/skills",
    instructions_file: ".copilot/copilot-instructions.md",
    logs: &[(".copilot/session-state", "events.jsonl")],
    // In each new home it would unpack 235 MB.
    shared_cache: Some(".cache/copilot"),
    tools: &[
        ("bash", ToolKind::Shell),
        ("powershell", ToolKind::Shell),
        ("view", ToolKind::Read),
        ("create", ToolKind::Write),
        ("edit", ToolKind::Write),
        ("apply_patch", ToolKind::Write),
        ("glob", ToolKind::Search),
        ("grep", ToolKind::Search),
        ("rg", ToolKind::Search),
        ("web_fetch", ToolKind::Web),
        ("web_search", ToolKind::Web),
        ("semantic_code_search", ToolKind::Web),
        ("skill", ToolKind::Skill),
        ("task", ToolKind::Subagent),
    ],
    // It also takes GH_TOKEN and GITHUB_TOKEN, but those are seldom set for an agent to hold.
    credentials: &[
        "COPILOT_GITHUB_TOKEN",
        "COPILOT_PROVIDER_API_KEY",
        "COPILOT_PROVIDER_BEARER_TOKEN",
        "COPILOT_PROVIDER_HEADERS",
    ],
    endpoint_settings: &[
        "COPILOT_GH_HOST",
        "GH_HOST",
        "COPILOT_PROVIDER_BASE_URL",
        "COPILOT_PROVIDER_TYPE",
        "COPILOT_PROVIDER_WIRE_API",
        "COPILOT_PROVIDER_TRANSPORT",
        "COPILOT_PROVIDER_AZURE_API_VERSION",
        "COPILOT_PROVIDER_MODEL_ID",
        "COPILOT_PROVIDER_WIRE_MODEL",
        "COPILOT_PROVIDER_MAX_PROMPT_TOKENS",
        "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS",
    ],
    subscription_tokens: &["COPILOT_GITHUB_TOKEN"],
    // Its `apply_patch` can replace a file and make folders, which `create` cannot.
    scripted_model: "gpt-5.4",
    abilities: Abilities {
        tools: true,
        subagents: true,
        plugins: true,
        reports_cost: false,
        deniable: &ToolKind::ALL,
    },
    ..Profile::BARE
};

impl Adapter for Copilot {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation> {
        let mut start = Invocation::with_prompt(launch.prompt);
        start.args([
            "--output-format",
            "json",
            "--allow-all",
            "--no-ask-user",
            "--disable-builtin-mcps",
        ]);
        // COPILOT_OFFLINE would do as much, but it takes the web tools too.
        start.args(["--no-auto-update", "--disable-client-telemetry", "--no-remote-export"]);
        if let Some(model) = launch.model {
            start.args(["--model", model]);
        }
        start.args(launch.resume.map(|session| format!("--resume={session}")));
        for plugin in launch.plugins {
            start.args(["--plugin-dir".as_ref(), plugin.as_os_str()]);
        }
        start.args(
            PROFILE
                .tools_of(&launch.arm.deny)
                .iter()
                .map(|tool| format!("--excluded-tools={tool}")),
        );
        if launch.arm.deny.contains(&ToolKind::Mcp) {
            start.args(launch.servers.iter().map(|server| format!("--deny-tool={}", server.name)));
        }
        if launch.is_judge {
            // An empty list would mean all of them.
            start.args(["--available-tools=none"]);
        }
        start.args(&launch.arm.args);
        launch.write(".copilot/mcp-config.json", server_config(launch.servers).to_string())?;
        start.set("COPILOT_HOME", launch.folders.home.join(".copilot"));
        match launch.provider {
            Provider::Scripted(url) => {
                start.set("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
                start.set("COPILOT_PROVIDER_API_KEY", NO_KEY);
            }
            Provider::Real(sign_in) => start.set_all(sign_in),
        }
        Ok(start)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<stream::Stream>::default()
    }

    fn translate(&self, action: &Action<'_>, scene: &Rehearsal<'_>) -> ToolCall {
        match action {
            Action::Shell(command) => {
                ToolCall::new("bash", json!({"command": command, "description": "Run a command"}))
            }
            Action::Read(path) => ToolCall::new("view", json!({"path": scene.absolute(path)})),
            Action::Write { path, text } => {
                ToolCall::new("create", json!({"path": scene.absolute(path), "file_text": text}))
            }
            Action::Skill(name) => ToolCall::new("skill", json!({"skill": name})),
            Action::Mcp { server, tool, args } => {
                ToolCall::new(&tools::offered_name(server, tool), json!(args))
            }
            Action::Subagent(prompt) => ToolCall::new(
                "task",
                json!({"name": "sub-task", "description": "Sub-task", "prompt": prompt, "agent_type": "general-purpose", "mode": "sync"}),
            ),
        }
    }

    /// A sub-agent in the background would race its parent's replies, so there is none to ask after.
    fn recall(&self, call: &Call) -> Option<ToolCall> {
        match (call.name.as_str(), &call.args) {
            ("web_search" | "read_agent" | "list_agents", _) => None,
            ("task", _) => Some(with_arg(as_shown(call), "mode", "sync")),
            (name, Value::String(input)) => Some(ToolCall::new(name, json!({"input": input}))),
            _ => Some(as_shown(call)),
        }
    }

    fn is_subagent(&self, request: &Request) -> bool {
        request.header("x-interaction-type") == Some("conversation-subagent")
    }

    fn interject(&self, request: &Request, reply: &mut Reply) -> Option<Reply> {
        if patch::is_offered(request) {
            reply.calls.iter_mut().for_each(patch::replace_create);
        }
        None
    }
}

fn server_config(servers: &[ServerLink]) -> Value {
    let entry = |server: &ServerLink| {
        let config = json!({"type": "local", "command": server.command, "args": server.args, "tools": ["*"]});
        (server.name.clone(), config)
    };
    json!({"mcpServers": servers.iter().map(entry).collect::<Map<_, _>>()})
}
