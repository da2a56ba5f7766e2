//! Gemini CLI.

mod log;
mod merge;
mod outcome;
mod settings;
mod stderr;
mod stream;
#[cfg(test)]
mod tests;

use std::io;

use serde_json::{Value, json};
use vetrun_model::{Reply, Request, ToolCall};
use vetrun_process::Output;

use super::{
    Abilities, Adapter, Choice, Invocation, Launch, Logs, NO_KEY, Profile, Provider, Reader,
    Rehearsal,
};
use crate::script::Action;
use crate::trajectory::{Recorder, ToolKind};
use stream::Stream;

pub(super) struct Gemini;

const LOGIN_FILE: &str = ".gemini/oauth_creds.json";
/// A sub-agent's only way to finish. The main agent is not offered it.
const COMPLETE_TASK: &str = "complete_task";

static PROFILE: Profile = Profile {
    name: "gemini",
    package: Some(("@google/gemini-cli", "0.72.0")),
    skills_folder: ".gemini/skills",
    instructions_file: ".gemini/GEMINI.md",
    logs: &[(".gemini/tmp", ".jsonl")],
    tools: &[
        ("run_shell_command", ToolKind::Shell),
        ("read_file", ToolKind::Read),
        ("read_many_files", ToolKind::Read),
        ("write_file", ToolKind::Write),
        ("replace", ToolKind::Write),
        ("glob", ToolKind::Search),
        ("grep_search", ToolKind::Search),
        ("list_directory", ToolKind::Search),
        ("web_fetch", ToolKind::Web),
        ("google_web_search", ToolKind::Web),
        ("activate_skill", ToolKind::Skill),
        ("invoke_agent", ToolKind::Subagent),
        ("list_mcp_resources", ToolKind::Mcp),
        ("read_mcp_resource", ToolKind::Mcp),
    ],
    volatile: &[r"(?m)^(Process Group PGID|Background PIDs): .*"],
    credentials: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    endpoint_settings: &[
        "GOOGLE_GEMINI_BASE_URL",
        "GOOGLE_VERTEX_BASE_URL",
        "GOOGLE_GENAI_API_VERSION",
        "GOOGLE_GENAI_USE_VERTEXAI",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CLOUD_PROJECT",
        "GOOGLE_CLOUD_PROJECT_ID",
        "GOOGLE_CLOUD_LOCATION",
    ],
    clouds: &[("GOOGLE_APPLICATION_", Choice::Variable("GOOGLE_GENAI_USE_VERTEXAI"))],
    login_file: Some(LOGIN_FILE),
    scripted_model: "gemini-2.5-pro",
    abilities: Abilities {
        tools: true,
        subagents: true,
        plugins: false,
        reports_cost: false,
        deniable: &ToolKind::ALL,
    },
    ..Profile::BARE
};

impl Adapter for Gemini {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation> {
        settings::write(launch)?;
        // It would read the file that an `@path` names.
        let escaped = launch.is_judge.then(|| launch.prompt.replace('@', r"\@"));
        let mut start = Invocation::with_prompt(escaped.as_deref().unwrap_or(launch.prompt));
        start.args(["--output-format", "stream-json", "--approval-mode", "yolo"]);
        if let Some(model) = launch.model {
            start.args(["--model", model]);
        }
        if let Some(session) = launch.resume {
            start.args(["--resume", session]);
        }
        start.args(&launch.arm.args);
        start.set("GEMINI_CLI_HOME", &launch.folders.home);
        for switch in ["GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH", "NO_BROWSER"] {
            start.set(switch, "true");
        }
        match launch.provider {
            Provider::Scripted(url) => {
                start.set("GOOGLE_GEMINI_BASE_URL", url);
                start.set("GEMINI_API_KEY", NO_KEY);
            }
            Provider::Real(sign_in) => start.set_all(sign_in),
        }
        Ok(start)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Stream>::default()
    }

    fn translate(&self, action: &Action<'_>, scene: &Rehearsal<'_>) -> ToolCall {
        match action {
            Action::Shell(command) => {
                ToolCall::new("run_shell_command", json!({"command": command}))
            }
            Action::Read(path) => {
                ToolCall::new("read_file", json!({"file_path": scene.absolute(path)}))
            }
            Action::Write { path, text } => ToolCall::new(
                "write_file",
                json!({"file_path": scene.absolute(path), "content": text}),
            ),
            Action::Skill(name) => ToolCall::new("activate_skill", json!({"name": name})),
            Action::Mcp { server, tool, args } => {
                ToolCall::new(&offered_name(server, tool), json!(args))
            }
            Action::Subagent(prompt) => {
                ToolCall::new("invoke_agent", json!({"agent_name": "generalist", "prompt": prompt}))
            }
        }
    }

    /// With no one model named, it would first ask the scripted one to choose.
    fn scripted_as(&self, model: &str) -> Option<String> {
        (!model.starts_with("auto")).then(|| model.to_owned())
    }

    fn is_subagent(&self, request: &Request) -> bool {
        request.tools().contains(&COMPLETE_TASK)
    }

    fn interject(&self, request: &Request, reply: &mut Reply) -> Option<Reply> {
        if self.is_subagent(request) && reply.calls.is_empty() {
            let args = json!({"result": {"response": reply.text}});
            reply
                .calls
                .push(ToolCall { id: "call_last".into(), ..ToolCall::new(COMPLETE_TASK, args) });
        }
        None
    }
}

impl Reader for Stream {
    fn event(&mut self, event: Value, recorder: &mut Recorder) {
        self.read(event, recorder);
    }

    fn exited(&mut self, output: &Output, recorder: &mut Recorder) {
        stderr::read(&String::from_utf8_lossy(&output.stderr), &output.ending, recorder);
    }

    fn merge_logs(&mut self, logs: &Logs, recorder: &mut Recorder) {
        merge::merge(&log::chats(logs, recorder), self, recorder);
    }
}

/// The name under which the model is offered an MCP tool. A long one loses its middle.
fn offered_name(server: &str, tool: &str) -> String {
    const LONGEST: usize = 63;
    const KEPT_AT_EACH_END: usize = 30;
    let joined = format!("{server}_{tool}");
    let name = format!("mcp_{}", joined.strip_prefix("mcp_").unwrap_or(&joined))
        .replace(|letter: char| !letter.is_ascii_alphanumeric() && !"_-.:".contains(letter), "_");
    if name.len() <= LONGEST {
        return name;
    }
    format!("{}...{}", &name[..KEPT_AT_EACH_END], &name[name.len() - KEPT_AT_EACH_END..])
}
