//! Copilot's `--output-format json`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use vetrun_process::Output;

use super::{log, tools};
use crate::adapter::{Logs, Reader, http_status, items, take, text};
use crate::trajectory::{End, Recorder, Server};

/// An agent is known by its `agentId`. The main agent has none.
const MAIN: &str = "";

#[derive(Default)]
pub(super) struct Stream {
    results: tools::Results,
    seen_messages: HashSet<String>,
    /// The calls that the CLI made by itself, to fetch the output of work in the background.
    own_calls: HashSet<String>,
    last_turns: HashMap<String, usize>,
    /// For each agent whose last request failed, its HTTP status, if it had one.
    failures: HashMap<String, Option<u16>>,
}

impl Reader for Stream {
    fn event(&mut self, mut event: Value, recorder: &mut Recorder) {
        let data = take(&mut event, "data");
        let agent = event["agentId"].as_str().unwrap_or(MAIN);
        let session = &mut recorder.trajectory.session;
        match event["type"].as_str().unwrap_or_default() {
            "session.tools_updated" if agent == MAIN => session.model = text(&data["model"]),
            "session.skills_loaded" if agent == MAIN => {
                let enabled = items(&data["skills"]).filter(|skill| skill["enabled"] != false);
                session.skills = Some(enabled.filter_map(|skill| text(&skill["name"])).collect());
            }
            "session.mcp_servers_loaded" => {
                items(&data["servers"])
                    .for_each(|server| note_server(&server["name"], &server["status"], recorder));
            }
            "session.mcp_server_status_changed" => {
                note_server(&data["serverName"], &data["status"], recorder)
            }
            "assistant.message" => self.reply(agent, &data, recorder),
            "tool.execution_start" => self.confirm_seen(&data, recorder),
            "tool.execution_complete" if !self.is_own(&data) => {
                self.results.complete(agent, data, recorder)
            }
            "system.notification" if data["kind"]["type"] == "shell_completed" => {
                let shell = data["kind"]["shellId"].as_str().unwrap_or_default();
                self.results.shell_exited(agent, shell, &data["kind"]["exitCode"], recorder);
            }
            "model.call_failure" => {
                self.failures.insert(agent.to_owned(), http_status(&data["statusCode"]));
            }
            "assistant.turn_retry" => {
                recorder.retry(self.failures.get(agent).copied().flatten(), data)
            }
            "session.error" => self.fail(agent, &data, recorder),
            "abort" if agent == MAIN => {
                let message = format!("aborted: {}", data["reason"].as_str().unwrap_or_default());
                recorder.trajectory.end.get_or_insert(End::Failed { message });
            }
            "result" => end(&event, recorder),
            _ => {}
        }
    }

    fn exited(&mut self, output: &Output, recorder: &mut Recorder) {
        if recorder.trajectory.end.is_none() && output.stdout.is_empty() {
            recorder.trajectory.end = failed_sign_in(&String::from_utf8_lossy(&output.stderr));
        }
    }

    fn merge_logs(&mut self, logs: &Logs, recorder: &mut Recorder) {
        log::merge(logs, &mut self.seen_messages, recorder);
    }
}

impl Stream {
    fn reply(&mut self, agent: &str, message: &Value, recorder: &mut Recorder) {
        self.seen_messages.extend(text(&message["messageId"]));
        if is_own_message(message) {
            let ids = items(&message["toolRequests"]).filter_map(|call| text(&call["toolCallId"]));
            return self.own_calls.extend(ids);
        }
        self.failures.remove(agent);
        // A reply is split wherever the model stops to reason.
        let continued = self
            .last_turns
            .get(agent)
            .copied()
            .filter(|_| message["chunkIndex"].as_u64() > Some(0));
        let parent = message["parentToolCallId"].as_str().or((agent != MAIN).then_some(agent));
        let turn = continued.unwrap_or_else(|| recorder.turn(None, parent));
        self.last_turns.insert(agent.to_owned(), turn);
        recorder.say(turn, message["content"].as_str().unwrap_or_default());
        recorder.think(turn, message["reasoningText"].as_str().unwrap_or_default());
        tools::hosted(message, turn, recorder);
        tools::request(message, turn, recorder);
    }

    fn is_own(&self, call: &Value) -> bool {
        call["toolCallId"].as_str().is_some_and(|id| self.own_calls.contains(id))
    }

    fn confirm_seen(&self, start: &Value, recorder: &mut Recorder) {
        if !self.is_own(start)
            && start["toolCallId"].as_str().and_then(|id| recorder.call_with_id(id)).is_none()
        {
            recorder.blind_spot("the stream starts a call that no reply asked for");
        }
    }

    fn fail(&self, agent: &str, error: &Value, recorder: &mut Recorder) {
        let message = text(&error["message"]).unwrap_or_default();
        let failure = self.failures.get(agent);
        let status = match (error["errorType"].as_str(), http_status(&error["statusCode"])) {
            (Some("quota"), _) => Some(402),
            (Some("authentication"), None) => Some(401),
            (Some("authorization"), None) => Some(403),
            (Some("rate_limit"), None) => Some(429),
            (_, status) => status.or(failure.copied().flatten()),
        };
        let is_providers = status.is_some() || failure.is_some();
        // The main agent carries on when a sub-agent's provider fails, but not as it would have.
        let end = match (is_providers, agent) {
            (true, _) if agent == MAIN || status != Some(400) => {
                End::ProviderError { status, message }
            }
            (false, MAIN) => End::Failed { message },
            _ => return,
        };
        recorder.trajectory.end.get_or_insert(end);
    }
}

/// The CLI puts these in the model's mouth when work in the background ends. They are no turn.
pub(super) fn is_own_message(message: &Value) -> bool {
    let only_reads =
        |call: &Value| call["name"].as_str().is_some_and(|name| name.starts_with("read_"));
    message["model"].is_null()
        && message["turnId"].is_null()
        && items(&message["toolRequests"]).all(only_reads)
}

fn note_server(name: &Value, status: &Value, recorder: &mut Recorder) {
    let (Some(name), Some(status)) = (text(name), text(status)) else { return };
    let servers = &mut recorder.trajectory.session.servers;
    match servers.iter_mut().find(|server| server.name == name) {
        Some(server) if server.status == "failed" && status != "connected" => {}
        Some(server) => server.status = status,
        // It lists its built-in servers even when they are off.
        None if status == "disabled" => {}
        None => servers.push(Server { name, status }),
    }
}

fn end(result: &Value, recorder: &mut Recorder) {
    let trajectory = &mut recorder.trajectory;
    trajectory.session.id = text(&result["sessionId"]);
    trajectory.duration_ms = result["usage"]["sessionDurationMs"].as_u64();
    // Kept here, since the log may add turns after the last.
    let last = trajectory.turns.iter().rfind(|turn| turn.parent.is_none());
    trajectory.answer = last.map(|turn| turn.text.trim().to_owned()).unwrap_or_default();
    trajectory.end.get_or_insert(match &result["exitCode"] {
        code if code == 0 => End::Completed,
        code => End::Failed { message: format!("exit code {code}") },
    });
}

/// It signs in to GitHub before its first event, and tells of a failure only on stderr.
pub(super) fn failed_sign_in(stderr: &str) -> Option<End> {
    let is_refused = ["No authentication information", "(401)", "Bad credentials"]
        .iter()
        .any(|sign| stderr.contains(sign));
    (is_refused || stderr.contains("could not be validated")).then(|| End::ProviderError {
        status: is_refused.then_some(401),
        message: stderr.trim().to_owned(),
    })
}
