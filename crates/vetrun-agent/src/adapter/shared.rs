//! Starts and reads the agent of a [`Shared`] arm, with harness-eval's command lines.

use std::path::PathBuf;
use std::{fs, io};

use serde_json::Value;
use vetrun_process::{Folders, Output};

use super::{AgentName, Invocation, Launch, Logs, Provider, Reader, claude, codex};
use crate::suite::{Arm, Flag, Shared};
use crate::trajectory::{End, Recorder, Session, ToolKind};

/// Linux refuses an argument of 128 KiB.
const LONGEST_ARGUMENT: usize = 100_000;
const APPROVAL: &str = "--ask-for-approval";
const LAST_MESSAGE: &str = "last-message";

pub(super) fn launch(launch: &Launch<'_>, shared: &Shared) -> io::Result<Invocation> {
    let agent = launch.arm.agent;
    let (mut start, mut options) = (Invocation::default(), shared.options.clone());
    if let Provider::Scripted(_) = launch.provider {
        start = agent.adapter().launch(launch)?;
        if agent == AgentName::Builtin {
            return Ok(start);
        }
        start = Invocation { variables: start.variables, ..Invocation::default() };
        options = for_script(options, shared);
    } else if shared.is_isolated {
        let variables = match agent {
            AgentName::Claude => &["CLAUDE_CONFIG_DIR"][..],
            AgentName::Codex => &["CODEX_HOME"],
            // harness-eval sets the first alone, which Gemini CLI does not read.
            _ => &["GEMINI_CONFIG_DIR", "GEMINI_CLI_HOME"],
        };
        variables.iter().for_each(|name| start.set(name, &launch.folders.home));
    }

    // A wrapper looks for the prompt among its arguments, so it is one wherever it can be.
    let prompt = Some(launch.prompt).filter(|prompt| {
        !prompt.starts_with('-') && !prompt.contains('\0') && prompt.len() <= LONGEST_ARGUMENT
    });
    if prompt.is_none() {
        start.stdin = launch.prompt.into();
    }
    let stream = ["--output-format", "stream-json"];
    match agent {
        AgentName::Claude => {
            start.args(["-p"].into_iter().chain(prompt).chain(stream).chain(["--verbose"]));
        }
        AgentName::Codex => {
            let approval = options.extract_if(.., |flag| flag.name == APPROVAL).next();
            start.args(approval.iter().flat_map(words).chain(["exec", "--json"]));
        }
        _ => start.args(prompt.into_iter().flat_map(|prompt| ["-p", prompt]).chain(stream)),
    }
    start.args(launch.model.into_iter().flat_map(|model| ["--model", model]));
    start.args(options.iter().flat_map(words));
    if agent == AgentName::Codex {
        if shared.captures_last_message {
            start.args(["--output-last-message".into(), launch.folders.temp.join(LAST_MESSAGE)]);
        }
        start.args([prompt.unwrap_or("-")]);
    }
    Ok(start)
}

fn words(flag: &Flag) -> impl Iterator<Item = &str> {
    [flag.name].into_iter().chain(flag.value.as_deref())
}

/// Leaves out what would lead past the scripted model, or needs the user's settings. Skipping
/// permissions is refused to root, so the tools are named instead.
fn for_script(mut options: Vec<Flag>, shared: &Shared) -> Vec<Flag> {
    options.retain(|flag| match (flag.name, flag.value.as_deref()) {
        ("--profile" | "--ignore-user-config", _) => false,
        ("-c", Some(setting)) => !setting.contains("provider") && !setting.contains("base_url"),
        _ => true,
    });
    let skips = |flag: &Flag| {
        flag.name.ends_with("dangerously-skip-permissions")
            || flag.value.as_deref() == Some("bypassPermissions")
    };
    if options.iter().any(skips) {
        options.retain(|flag| !skips(flag) && flag.name != "--permission-mode");
        let servers = shared.servers.iter().map(|server| format!(",mcp__{server}"));
        let allowed = claude::ALLOWED_TOOLS.to_owned() + &servers.collect::<String>();
        options.extend([
            Flag { name: "--permission-mode", value: Some("dontAsk".to_owned()) },
            Flag { name: "--allowedTools", value: Some(allowed) },
        ]);
    }
    options
}

impl Arm {
    /// A reader for one attempt in these folders.
    pub(crate) fn reader(&self, folders: &Folders) -> Box<dyn Reader> {
        let stream: Box<dyn Reader> = match (self.agent, &self.shared) {
            (AgentName::Builtin, _) | (_, None) => return self.agent.adapter().reader(),
            (AgentName::Codex, _) => Box::<codex::Verbatim>::default(),
            _ => self.agent.adapter().reader(),
        };
        let last_message = folders.temp.join(LAST_MESSAGE);
        Box::new(StdoutOnly { agent: self.agent, stream, last_message })
    }
}

/// The agent's logs are in the user's home, among those of other sessions, or are not kept at all.
struct StdoutOnly {
    agent: AgentName,
    stream: Box<dyn Reader>,
    last_message: PathBuf,
}

impl Reader for StdoutOnly {
    fn event(&mut self, event: Value, recorder: &mut Recorder) {
        if self.agent == AgentName::Claude && event["type"] == "result" {
            recorder.trajectory.reported_turns = event["num_turns"].as_u64().filter(|it| *it > 0);
        }
        self.stream.event(event, recorder);
    }

    fn exited(&mut self, output: &Output, recorder: &mut Recorder) {
        self.stream.exited(output, recorder);
        let trajectory = &mut recorder.trajectory;
        match self.agent {
            _ if trajectory.end != Some(End::Completed) => {}
            AgentName::Claude if trajectory.session == Session::default() => {
                let message = "its stream has no init event".to_owned();
                trajectory.end = Some(End::Failed { message });
            }
            AgentName::Codex if trajectory.answer.is_empty() => {
                let captured = fs::read_to_string(&self.last_message).unwrap_or_default();
                trajectory.answer = captured.trim().to_owned();
            }
            _ => {}
        }
    }

    fn merge_logs(&mut self, _logs: &Logs, recorder: &mut Recorder) {
        if self.agent == AgentName::Claude {
            return;
        }
        // Their streams give no stop reasons.
        let trajectory = &mut recorder.trajectory;
        trajectory.turns.iter_mut().for_each(|turn| turn.stop_reason = Some("end_turn".to_owned()));
        for call in &trajectory.calls {
            trajectory.turns[call.turn].stop_reason = Some("tool_use".to_owned());
        }
        if trajectory.calls.iter().any(|call| call.kind == Some(ToolKind::Subagent)) {
            recorder.blind_spot("the stream does not show a sub-agent's calls");
        }
    }
}
