//! opencode's `--format json`. It has no first or last event, shows a call only once it has
//! finished, and leaves out all that sub-agents do.

use std::collections::HashSet;

use serde_json::Value;
use vetrun_process::Output;

use super::log;
use super::part::{self, Clock, Spending};
use super::stderr::{self, Retries};
use crate::adapter::{Logs, Reader, take, text};
use crate::trajectory::{End, Recorder};

#[derive(Default)]
pub(super) struct Stream {
    /// The ids of the parts that were printed.
    pub(super) parts: HashSet<String>,
    pub(super) subagent_sessions: HashSet<String>,
    pub(super) clock: Clock,
    pub(super) spending: Spending,
    pub(super) retries: Retries,
    /// Whether the latest reply made a call whose result the model has yet to see.
    owes_result: bool,
}

impl Reader for Stream {
    fn event(&mut self, mut event: Value, recorder: &mut Recorder) {
        let (part, time) = (take(&mut event, "part"), event["timestamp"].as_u64());
        self.clock.set_once(time, recorder.now_ms);
        let session = &mut recorder.trajectory.session;
        session.id = session.id.take().or_else(|| text(&event["sessionID"]));
        // A part is printed again when it changes, as when old output is pruned.
        if text(&part["id"]).is_some_and(|id| !self.parts.insert(id)) {
            return;
        }
        let turn = |recorder: &mut Recorder| recorder.turn(part["messageID"].as_str(), None);
        match event["type"].as_str().unwrap_or_default() {
            "step_start" => {
                turn(recorder);
                self.owes_result = false;
                self.retries.note_reply(time);
                // After it has summarised a long conversation, the agent carries on.
                recorder.trajectory.end.take_if(|end| *end == End::Completed);
            }
            "text" | "reasoning" if part["synthetic"] != true => {
                part::words(&part, turn(recorder), recorder)
            }
            "tool_use" => {
                let turn = turn(recorder);
                self.owes_result |= part["metadata"]["providerExecuted"] != true;
                self.subagent_sessions.extend(part::subagent_session(&part));
                part::call(part, turn, self.clock, recorder);
            }
            "step_finish" => self.finish_reply(&part, turn(recorder), recorder),
            "error" if !matches!(recorder.trajectory.end, Some(End::ProviderError { .. })) => {
                recorder.trajectory.end = Some(part::failure(&event["error"]))
            }
            _ => {}
        }
    }

    fn exited(&mut self, output: &Output, recorder: &mut Recorder) {
        stderr::read(&output.stderr, &mut self.retries, self.clock, recorder);
    }

    fn merge_logs(&mut self, logs: &Logs, recorder: &mut Recorder) {
        log::merge(logs, self, recorder);
        self.retries.settle(recorder);
    }
}

impl Stream {
    fn finish_reply(&mut self, step: &Value, turn: usize, recorder: &mut Recorder) {
        self.spending.add(step, recorder);
        let trajectory = &mut recorder.trajectory;
        trajectory.turns[turn].stop_reason = text(&step["reason"]);
        // Some providers say `stop` after a call too.
        if self.owes_result || trajectory.end.is_some() {
            return;
        }
        trajectory.end = match step["reason"].as_str() {
            None | Some("tool-calls" | "unknown") => None,
            Some("stop") => {
                trajectory.answer = trajectory.turns[turn].text.trim().to_owned();
                Some(End::Completed)
            }
            Some(reason) => {
                Some(End::Failed { message: format!("the model's reply was cut short ({reason})") })
            }
        };
    }
}
