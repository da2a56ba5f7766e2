//! The adapter of our own agent, which runs as a sandboxed child like any other.

use std::collections::BTreeMap;
use std::io;

use serde_json::{Value, json};
use vetrun_model::{Api, Endpoint, ToolCall};

use super::{Abilities, Adapter, Invocation, Launch, Profile, Provider, Reader, Rehearsal};
use crate::builtin::{self, Event, Job};
use crate::script::Action;
use crate::trajectory::{Recorder, Status, ToolKind};

pub(super) struct Builtin;

static PROFILE: Profile = Profile {
    name: "builtin",

    tools: &[
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("shell", ToolKind::Shell),
        ("skill", ToolKind::Skill),
    ],

    credentials: &["ANTHROPIC_API_KEY", "OPENAI_API_KEY"],
    endpoint_settings: &["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"],
    abilities: Abilities { tools: true, deniable: &ToolKind::ALL, ..Profile::BARE.abilities },
    ..Profile::BARE
};

impl Adapter for Builtin {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation> {
        let job = Job {
            endpoint: endpoint(launch.model.unwrap_or_default(), launch.provider),
            prompt: launch.prompt.to_owned(),
            max_turns: launch.arm.max_turns,
            retries: match launch.provider {
                // It has no earlier turn to lose, and is asked again as a whole.
                _ if launch.is_judge => 0,
                Provider::Scripted(_) => 2,
                Provider::Real(_) => 5,
            },
            role: launch.is_judge.then(|| crate::judge::ROLE.to_owned()),
            skills: launch.folders.home.join(PROFILE.skills_folder),
            instructions: launch.arm.instructions.clone(),
            servers: launch
                .servers
                .iter()
                .filter(|_| !launch.arm.deny.contains(&ToolKind::Mcp))
                .cloned()
                .collect(),
            denied: PROFILE.tools_of(&launch.arm.deny).into_iter().map(str::to_owned).collect(),
            history: launch.folders.home.join("conversation.json"),
            is_follow_up: launch.resume.is_some(),
        };
        // The key goes through stdin, so the agent's shell does not inherit it.
        let mut start = Invocation { stdin: serde_json::to_vec(&job)?, ..Invocation::default() };
        start.args([builtin::ARGUMENT]);
        Ok(start)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(Self)
    }

    fn translate(&self, action: &Action<'_>, _: &Rehearsal<'_>) -> ToolCall {
        match action {
            Action::Shell(command) => ToolCall::new("shell", json!({"command": command})),
            Action::Read(path) => ToolCall::new("read", json!({"path": path})),
            Action::Write { path, text } => {
                ToolCall::new("write", json!({"path": path, "text": text}))
            }
            Action::Skill(name) => ToolCall::new("skill", json!({"name": name})),
            Action::Mcp { server, tool, args } => {
                ToolCall::new(&format!("mcp__{server}__{tool}"), json!(args))
            }
            // There is no such tool, and the call fails as any unknown one does.
            Action::Subagent(prompt) => ToolCall::new("subagent", json!({"prompt": prompt})),
        }
    }
}

impl Reader for Builtin {
    fn event(&mut self, event: Value, recorder: &mut Recorder) {
        match serde_json::from_value(event) {
            Ok(Event::Start(session)) => recorder.trajectory.session = session,
            Ok(Event::Reply(reply)) => {
                let turn = recorder.turn(None, None);
                recorder.say(turn, &reply.text);
                for call in reply.calls {
                    recorder.call(turn, &call.id, &call.name, call.args);
                }
                let so_far =
                    if turn == 0 { Some(Default::default()) } else { recorder.trajectory.tokens };
                recorder.trajectory.tokens =
                    so_far.zip(reply.tokens).map(|(so_far, more)| so_far + more);
            }
            Ok(Event::Result { result, exit_code }) => {
                let status = Status::failed_if(result.is_error);
                if let Some(call) = recorder.result(&result.call_id, status, result.output.into()) {
                    call.exit_code = exit_code;
                }
            }
            Ok(Event::Retry(error)) => recorder.retry(error.status, json!(error)),
            Ok(Event::End(end)) => recorder.trajectory.end = Some(end),
            Err(_) => recorder.blind_spot("the stream has an event that could not be read"),
        }
    }
}

/// A Claude model goes to Anthropic's API and any other to OpenAI's, unless the user has set up
/// only the other one: gateways serve all models through either.
pub(crate) fn speaks_anthropic(model: &str, sign_in: &BTreeMap<String, String>) -> bool {
    matches!(endpoint(model, Provider::Real(sign_in)).api, Api::Messages)
}

fn endpoint(model: &str, provider: Provider<'_>) -> Endpoint {
    let usual = if model.starts_with("claude") { Api::Messages } else { Api::Chat };
    let sign_in: &BTreeMap<String, String> = match provider {
        Provider::Scripted(url) => {
            return Endpoint {
                api: usual,
                base_url: url.to_owned(),
                key: None,
                model: model.to_owned(),
            };
        }
        Provider::Real(sign_in) => sign_in,
    };
    let (anthropic, openai) = (sign_in.get("ANTHROPIC_BASE_URL"), sign_in.get("OPENAI_BASE_URL"));
    let is_set_up = |vendor: &str| sign_in.keys().any(|name| name.starts_with(vendor));
    let api = match usual {
        Api::Messages if !is_set_up("ANTHROPIC") && openai.is_some() => Api::Chat,
        Api::Chat if !is_set_up("OPENAI") && anthropic.is_some() => Api::Messages,
        usual => usual,
    };
    let (base_url, default_url, key) = match api {
        Api::Messages => (anthropic, "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
        Api::Chat => (openai, "https://api.openai.com/v1", "OPENAI_API_KEY"),
    };
    let base_url = base_url.map_or(default_url, String::as_str).to_owned();
    Endpoint { api, base_url, key: sign_in.get(key).cloned(), model: model.to_owned() }
}
