//! Claude Code.

mod stream;
#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::{Adapter, Invocation, Launch, NO_KEY, Profile, Provider};
use crate::script::Action;
use crate::trajectory::{Recorder, ToolKind};

pub(super) struct Claude;

static PROFILE: Profile = Profile {
    name: "claude",
    install: Some("npm install -g @anthropic-ai/claude-code"),
    skills_folder: ".claude/skills",
    skill_sigil: Some('/'),
    tools: &[
        ("Bash", ToolKind::Shell),
        ("Monitor", ToolKind::Shell),
        ("PowerShell", ToolKind::Shell),
        ("Read", ToolKind::Read),
        ("Write", ToolKind::Write),
        ("Edit", ToolKind::Write),
        ("MultiEdit", ToolKind::Write),
        ("NotebookEdit", ToolKind::Write),
        ("Glob", ToolKind::Search),
        ("Grep", ToolKind::Search),
        ("WebFetch", ToolKind::Web),
        ("WebSearch", ToolKind::Web),
        ("Skill", ToolKind::Skill),
        ("Agent", ToolKind::Subagent),
        ("Task", ToolKind::Subagent),
        ("Workflow", ToolKind::Subagent),
    ],
    aliases: &[("Task", "Agent")],
    credentials: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    endpoint_settings: &["ANTHROPIC_BASE_URL"],
    scripted_model: "claude-sonnet-4-6",
};

/// Skipping permissions is refused to root, as in most CI containers. Naming the tools works for all.
const ALLOWED_TOOLS: &str =
    "Bash,Monitor,Read,Write,Edit,NotebookEdit,WebFetch,WebSearch,Skill,Agent";

impl Adapter for Claude {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation> {
        let mut start = Invocation { stdin: launch.prompt.into(), ..Invocation::default() };
        start.args(["-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]);
        start.args(["--permission-mode", "dontAsk", "--allowedTools", ALLOWED_TOOLS]);
        if let Some(model) = launch.arm.model_name() {
            start.args(["--model", model]);
        }
        if let Some(turns) = launch.arm.max_turns {
            start.args(["--max-turns", &turns.to_string()]);
        }
        start.set("CLAUDE_CONFIG_DIR", launch.folders.home.join(".claude"));
        start.set("CLAUDE_CODE_TMPDIR", &launch.folders.temp);
        for switch in [
            "DISABLE_TELEMETRY",
            "DISABLE_AUTOUPDATER",
            "DISABLE_ERROR_REPORTING",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        ] {
            start.set(switch, "1");
        }
        match launch.provider {
            Provider::Scripted(url) => {
                start.set("ANTHROPIC_BASE_URL", url);
                start.set("ANTHROPIC_API_KEY", NO_KEY);
                // Its default of ten takes minutes, and a rehearsal has no paid work to save.
                start.set("CLAUDE_CODE_MAX_RETRIES", "2");
            }
            Provider::Real(sign_in) => {
                sign_in.iter().for_each(|(name, value)| start.set(name, value))
            }
        }
        Ok(start)
    }

    fn read(&self, event: Value, recorder: &mut Recorder) {
        stream::read(event, recorder);
    }

    fn translate(&self, action: &Action, workspace: &Path) -> (String, Value) {
        let absolute = |path| workspace.join(path).to_string_lossy().into_owned();
        let (tool, args) = match action {
            Action::Shell(command) => ("Bash", json!({"command": command})),
            Action::Read(path) => ("Read", json!({"file_path": absolute(path)})),
            Action::Write { path, text } => {
                ("Write", json!({"file_path": absolute(path), "content": text}))
            }
            Action::Skill(name) => ("Skill", json!({"skill": name})),
            Action::Subagent(prompt) => (
                "Agent",
                json!({"description": "Sub-task", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false}),
            ),
        };
        (tool.to_owned(), args)
    }

    fn is_subagent(&self, request: &vetrun_model::Request) -> bool {
        request.header("x-claude-code-agent-id").is_some()
    }
}
