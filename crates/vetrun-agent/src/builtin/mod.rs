//! `builtin`: a small tool-calling agent. It reads a [`Job`] on stdin and prints an [`Event`] a line.

mod tools;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use vetrun_model::{ApiError, Client, Conversation, Endpoint, Message, Reply, ToolResult};

use crate::adapter::ServerLink;
use crate::trajectory::{End, Session};
use tools::Toolbox;

/// The first argument that makes this binary the agent.
pub const ARGUMENT: &str = "__agent";

const FIRST_BACKOFF: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) endpoint: Endpoint,
    pub(crate) prompt: String,
    pub(crate) max_turns: Option<u32>,
    pub(crate) retries: u32,
    /// In place of the usual system prompt.
    pub(crate) role: Option<String>,
    pub(crate) skills: PathBuf,
    pub(crate) instructions: Option<String>,
    pub(crate) servers: Vec<ServerLink>,
    /// The names of the tools that it does not get.
    pub(crate) denied: Vec<String>,
    /// Where the conversation is kept from one prompt to the next.
    pub(crate) history: PathBuf,
    pub(crate) is_follow_up: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Start(Session),
    Reply(Reply),
    Result { result: ToolResult, exit_code: Option<i32> },
    Retry(ApiError),
    End(End),
}

/// Does one job, in the working directory.
pub fn serve() -> io::Result<()> {
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    let mut toolbox = match Toolbox::new(&job) {
        Ok(toolbox) => toolbox,
        Err(error) => return emit(&Event::End(End::Failed { message: error.to_string() })),
    };
    let earlier = if job.is_follow_up {
        serde_json::from_slice(&fs::read(&job.history)?)?
    } else {
        Vec::new()
    };
    let directory = std::env::current_dir()?.to_string_lossy().into_owned();
    let mut conversation = Conversation {
        system: job.role.clone().unwrap_or_else(|| format!(
            "You are a coding agent at work in {directory}. Do the user's task with your tools. \
             Nobody can answer questions. When you are done, reply with the result.\n{}\n{}",
            toolbox.skill_listing(),
            job.instructions.as_deref().unwrap_or_default())),
        tools: toolbox.offered.clone(),
        messages: [earlier, vec![Message::User(job.prompt.clone())]].concat(),
    };
    emit(&Event::Start(Session {
        id: Some("builtin".to_owned()),
        model: Some(job.endpoint.model.clone()),
        directory: Some(directory),
        tools: conversation.tools.iter().map(|tool| tool.name.clone()).collect(),
        skills: Some(toolbox.skill_names()),
        ..Session::default()
    }))?;
    let end = converse(&job, &mut toolbox, &mut conversation)?;
    fs::write(&job.history, serde_json::to_vec(&conversation.messages)?)?;
    emit(&Event::End(end))
}

fn converse(job: &Job, toolbox: &mut Toolbox, conversation: &mut Conversation) -> io::Result<End> {
    let client = Client::new(job.endpoint.clone());
    for _ in 0..job.max_turns.unwrap_or(u32::MAX) {
        let reply = match ask(&client, conversation, job.retries)? {
            Ok(reply) => reply,
            Err(ApiError { status, message }) => return Ok(End::ProviderError { status, message }),
        };
        emit(&Event::Reply(reply.clone()))?;
        if reply.calls.is_empty() {
            return Ok(End::Completed);
        }
        let mut results = Vec::new();
        for call in &reply.calls {
            let (result, exit_code) = toolbox.call(call);
            emit(&Event::Result { result: result.clone(), exit_code })?;
            results.push(result);
        }
        conversation.messages.push(Message::Results(results));
    }
    Ok(End::TurnLimit)
}

/// Retrying here keeps the turns that have been paid for, as a new attempt would not.
fn ask(
    client: &Client,
    conversation: &mut Conversation,
    retries: u32,
) -> io::Result<Result<Reply, ApiError>> {
    for retry in 0..retries {
        match client.reply(conversation) {
            Err(error) if error.may_pass() => emit(&Event::Retry(error))?,
            settled => return Ok(settled),
        }
        std::thread::sleep(FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retry)));
    }
    Ok(client.reply(conversation))
}

fn emit(event: &Event) -> io::Result<()> {
    let mut line = serde_json::to_vec(event)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
