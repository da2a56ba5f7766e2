//! Plays a script to one attempt.

use std::collections::VecDeque;
use std::path::Path;

use serde_json::Value;
use vetrun_model::{Player, Reply, Request, Tokens, ToolCall};

use super::{Action, Step};
use crate::adapter::Adapter;

/// What every scripted reply reports, so that counts can be rehearsed too.
const TOKENS: Tokens = Tokens { uncached: 400, cache_read: 600, cache_write: 0, output: 50 };
/// Agents take an empty reply for a fault, and ask again.
const NOTHING_LEFT: &str = "(end of script)";

pub(crate) struct ScriptPlayer {
    adapter: &'static dyn Adapter,
    main: VecDeque<Beat>,
    /// A sub-agent runs beside its parent, so each has its own place, found by its prompt.
    subagents: Vec<(String, VecDeque<Beat>)>,
    calls_made: usize,
}

/// The answer to one request.
enum Beat {
    Reply(Reply),
    Failure { status: u16, times_left: Option<u32> },
}

impl ScriptPlayer {
    pub(crate) fn new(adapter: &'static dyn Adapter, script: &[Step], workspace: &Path) -> Self {
        let mut player =
            Self { adapter, main: VecDeque::new(), subagents: Vec::new(), calls_made: 0 };
        player.main = player.compose(script, workspace);
        player
    }

    fn compose(&mut self, script: &[Step], workspace: &Path) -> VecDeque<Beat> {
        let mut beats = VecDeque::new();
        let mut reply = Reply::default();
        for step in script {
            self.add(step, workspace, &mut reply, &mut beats);
            // A reply without a call would end the conversation, so words wait for the next one.
            if !reply.calls.is_empty() {
                beats.push_back(Beat::Reply(std::mem::take(&mut reply)));
            }
        }
        if !reply.text.is_empty() {
            beats.push_back(Beat::Reply(reply));
        }
        beats
    }

    fn add(
        &mut self,
        step: &Step,
        workspace: &Path,
        reply: &mut Reply,
        beats: &mut VecDeque<Beat>,
    ) {
        let translate = |action| self.adapter.translate(&action, workspace);
        let (name, args) = match step {
            Step::Say(text) if reply.text.is_empty() => return reply.text.push_str(text),
            Step::Say(text) => return reply.text.extend(["\n", text]),
            Step::Parallel(steps) => {
                return steps.iter().for_each(|step| self.add(step, workspace, reply, beats));
            }
            Step::HttpError(error) => {
                let times_left = error.times.map(|times| times.get());
                return beats.push_back(Beat::Failure { status: error.status.0, times_left });
            }
            Step::Shell(command) => translate(Action::Shell(command)),
            Step::Read(path) => translate(Action::Read(path)),
            Step::Write { path, text } => translate(Action::Write { path, text }),
            Step::Skill(name) => translate(Action::Skill(name)),
            Step::Call { tool, args } => (tool.clone(), Value::Object(args.clone())),
            Step::Subagent { prompt, script } => {
                let call = translate(Action::Subagent(prompt));
                let beats = self.compose(script, workspace);
                self.subagents.push((prompt.trim().to_owned(), beats));
                call
            }
        };
        self.calls_made += 1;
        reply.calls.push(ToolCall { id: format!("call_{}", self.calls_made), name, args });
    }

    fn beats_for(&mut self, request: &Request) -> Option<&mut VecDeque<Beat>> {
        if request.tools().is_empty() {
            return None;
        }
        if !self.adapter.is_subagent(request) {
            return Some(&mut self.main);
        }
        let said = request.user_texts();
        let waiting = self.subagents.iter_mut().rev().filter(|(_, beats)| !beats.is_empty());
        let asked = waiting.filter(|(prompt, _)| said.iter().any(|text| text.contains(prompt)));
        asked.max_by_key(|(prompt, _)| prompt.len()).map(|(_, beats)| beats)
    }
}

impl Player for ScriptPlayer {
    fn answer(&mut self, request: &Request) -> Result<Reply, u16> {
        let mut reply = Reply { text: NOTHING_LEFT.to_owned(), ..Reply::default() };
        if let Some(beats) = self.beats_for(request) {
            match beats.pop_front() {
                Some(Beat::Reply(scripted)) => reply = scripted,
                Some(Beat::Failure { status, times_left }) => {
                    if times_left != Some(1) {
                        beats.push_front(Beat::Failure {
                            status,
                            times_left: times_left.map(|times| times - 1),
                        });
                    }
                    return Err(status);
                }
                None => {}
            }
        }
        Ok(Reply { tokens: Some(TOKENS), ..reply })
    }
}
