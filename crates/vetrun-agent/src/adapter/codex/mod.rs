//! OpenAI's Codex CLI.

mod clock;
mod config;
mod item;
mod log;
mod merge;
mod outcome;
mod provider;
mod rehearsal;
mod scripts;
mod stream;
#[cfg(test)]
mod tests;
mod verbatim;

use std::io;

use serde_json::Value;
use vetrun_model::{Reply, Request, ToolCall};

use super::{Abilities, Adapter, Choice, Invocation, Launch, Logs, Profile, Reader, Rehearsal};
use crate::script::Action;
use crate::trajectory::{Call, Recorder, ToolKind};

pub(super) use verbatim::Verbatim;

pub(super) struct Codex;

static PROFILE: Profile = Profile {
    name: "codex",
    package: Some(("@openai/codex", "0.177.3")),
    skills_folder: ".agents/skills",
    skill_sigil: Some('$'),
    instructions_file: ".codex/AGENTS.md",
    logs: &[(".codex/sessions", ".jsonl")],
    tools: &[
        (item::SHELL, ToolKind::Shell),
        ("write_stdin", ToolKind::Shell),
        ("view_image", ToolKind::Read),
        (item::PATCH, ToolKind::Write),
        (item::SEARCH, ToolKind::Web),
        ("web__run", ToolKind::Web),
        (item::SPAWN, ToolKind::Subagent),
        ("list_mcp_resources", ToolKind::Mcp),
        ("list_mcp_resource_templates", ToolKind::Mcp),
        ("read_mcp_resource", ToolKind::Mcp),
    ],
    volatile: &[r"(?m)^(Chunk ID|Wall time):? .*"],
    credentials: &[
        "CODEX_API_KEY",
        "OPENAI_API_KEY",
        "CODEX_ACCESS_TOKEN",
        "AWS_BEARER_TOKEN_BEDROCK",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
    ],
    endpoint_settings: &["OPENAI_BASE_URL", "CODEX_CA_CERTIFICATE", "AWS_REGION"],
    clouds: &[("AWS_", Choice::Model(config::BEDROCK_MODELS))],
    subscription_tokens: &["CODEX_ACCESS_TOKEN"],
    login_file: Some(".codex/auth.json"),
    scripted_model: "gpt-5.5",
    abilities: Abilities {
        tools: true,
        subagents: true,
        plugins: false,
        reports_cost: false,
        deniable: &[ToolKind::Shell, ToolKind::Web, ToolKind::Subagent],
    },
    ..Profile::BARE
};

impl Adapter for Codex {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation> {
        let mut start = Invocation::with_prompt(launch.prompt);
        launch.write(".codex/config.toml", config::compose(launch, &mut start))?;
        start.set("CODEX_HOME", launch.folders.home.join(".codex"));
        // The suite's filter would silence the only sign of a call that was refused to a script.
        if let Some(filter) = launch.arm.variables.get("RUST_LOG") {
            start.set("RUST_LOG", format!("{filter},codex_core::tools::router=error"));
        }
        start.args(["exec", "--json", "--skip-git-repo-check"]);
        if let Some(model) = launch.model {
            start.args(["--model", model]);
        }
        start.args(&launch.arm.args);
        if let Some(thread) = launch.resume {
            start.args(["resume", thread]);
        }
        start.args(["-"]);
        Ok(start)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<CodexReader>::default()
    }

    fn translate(&self, action: &Action<'_>, scene: &Rehearsal<'_>) -> ToolCall {
        rehearsal::translate(action, scene)
    }

    fn recall(&self, call: &Call) -> Option<ToolCall> {
        rehearsal::recall(call)
    }

    fn is_subagent(&self, request: &Request) -> bool {
        request.header("x-openai-subagent").is_some()
    }

    fn interject(&self, request: &Request, reply: &mut Reply) -> Option<Reply> {
        reply.calls.iter_mut().for_each(rehearsal::mend);
        rehearsal::wait_for_subagents(&request.body["input"])
    }
}

#[derive(Default)]
struct CodexReader {
    stream: stream::Stream,
    refusals: Vec<String>,
}

impl Reader for CodexReader {
    fn event(&mut self, event: Value, recorder: &mut Recorder) {
        self.stream.read(event, recorder);
    }

    fn exited(&mut self, output: &vetrun_process::Output, _recorder: &mut Recorder) {
        self.refusals.extend(scripts::refusals(&output.stderr));
    }

    fn merge_logs(&mut self, logs: &Logs, recorder: &mut Recorder) {
        merge::merge(logs, self.stream.started_ms.unwrap_or(0), recorder);
        scripts::account_for(std::mem::take(&mut self.refusals), recorder);
    }
}
