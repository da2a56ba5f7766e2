//! Plays a script to one attempt.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use vetrun_model::{Player, Reply, Request, Tokens, ToolCall};

use super::{Action, Step};
use crate::adapter::{Adapter, Rehearsal};

/// What every scripted reply reports, so that counts can be rehearsed too.
const TOKENS: Tokens = Tokens { uncached: 400, cache_read: 600, cache_write: 0, output: 50 };

pub(crate) struct ScriptPlayer {
    adapter: &'static dyn Adapter,
    main: VecDeque<Beat>,
    /// A sub-agent runs beside its parent, so each has its own place, found by its prompt.
    subagents: Vec<(String, VecDeque<Beat>)>,
    calls_made: usize,
    /// What the agent first sent to the model: its instructions, tools and prompt.
    first_request: Arc<OnceLock<String>>,
}

/// All that the main agent or one sub-agent is told.
pub(crate) struct Part {
    pub(crate) subagent_prompt: Option<String>,
    pub(crate) replies: Vec<Reply>,
}

/// The answer to one request.
enum Beat {
    Reply(Reply),
    Failure { status: u16, times_left: Option<u32> },
}

impl ScriptPlayer {
    /// `scripts` has one for each prompt.
    pub(crate) fn new<'a>(
        adapter: &'static dyn Adapter,
        scripts: impl Iterator<Item = &'a [Step]>,
        scene: &Rehearsal<'_>,
        first_request: Arc<OnceLock<String>>,
    ) -> Self {
        let mut player = Self::of_parts(adapter, Vec::new(), first_request);
        player.main = scripts.flat_map(|script| player.compose(script, scene)).collect();
        player
    }

    /// Plays replies that are already in the agent's own tools.
    pub(crate) fn of_parts(
        adapter: &'static dyn Adapter,
        parts: Vec<Part>,
        first_request: Arc<OnceLock<String>>,
    ) -> Self {
        let (main, subagents) = Default::default();
        let mut player = Self { adapter, main, subagents, calls_made: 0, first_request };
        for Part { subagent_prompt, replies } in parts {
            let beats = replies.into_iter().map(|mut reply| {
                reply.calls.iter_mut().for_each(|call| call.id = player.next_id());
                Beat::Reply(if reply == Reply::default() { nothing_left() } else { reply })
            });
            let beats = beats.collect();
            match subagent_prompt {
                Some(prompt) => player.subagents.push((prompt.trim().to_owned(), beats)),
                None => player.main = beats,
            }
        }
        player
    }

    fn next_id(&mut self) -> String {
        self.calls_made += 1;
        format!("call_{}", self.calls_made)
    }

    fn compose(&mut self, script: &[Step], scene: &Rehearsal<'_>) -> VecDeque<Beat> {
        let mut beats = VecDeque::new();
        let mut reply = Reply::default();
        for step in script {
            self.add(step, scene, &mut reply, &mut beats);
            // A reply without a call would end the conversation, so words wait for the next one.
            if !reply.calls.is_empty() {
                beats.push_back(Beat::Reply(std::mem::take(&mut reply)));
            }
        }
        beats.push_back(Beat::Reply(if reply.text.is_empty() { nothing_left() } else { reply }));
        beats
    }

    fn add(
        &mut self,
        step: &Step,
        scene: &Rehearsal<'_>,
        reply: &mut Reply,
        beats: &mut VecDeque<Beat>,
    ) {
        let translate = |action| self.adapter.translate(&action, scene);
        let call = match step {
            Step::Say(text) if reply.text.is_empty() => return reply.text.push_str(text),
            Step::Say(text) => return reply.text.extend(["\n", text]),
            Step::Parallel(steps) => {
                return steps.iter().for_each(|step| self.add(step, scene, reply, beats));
            }
            Step::HttpError(error) => {
                let times_left = error.times.map(|times| times.get());
                return beats.push_back(Beat::Failure { status: error.status.0, times_left });
            }
            Step::Judge(_) => return,
            Step::Shell(command) => translate(Action::Shell(command)),
            Step::Read(path) => translate(Action::Read(path)),
            Step::Write { path, text } => translate(Action::Write { path, text }),
            Step::Skill(name) => translate(Action::Skill(name)),
            Step::Call { tool, args } => ToolCall::new(tool, Value::Object(args.clone())),
            Step::Mcp { server, tool, args } => translate(Action::Mcp { server, tool, args }),
            Step::Subagent { prompt, script } => {
                let call = translate(Action::Subagent(prompt));
                let beats = self.compose(script, scene);
                self.subagents.push((prompt.trim().to_owned(), beats));
                call
            }
        };
        reply.calls.push(ToolCall { id: self.next_id(), ..call });
    }

    fn beats_for(&mut self, request: &Request) -> Option<&mut VecDeque<Beat>> {
        // An agent asks for titles and the like with no tools on offer.
        if !request.offers_tools() && self.adapter.profile().abilities.tools {
            return None;
        }
        if !self.adapter.is_subagent(request) {
            self.first_request.get_or_init(|| request.body.to_string());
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
        let (adapter, mut aside) = (self.adapter, VecDeque::new());
        let beats = self.beats_for(request).unwrap_or(&mut aside);
        let mut reply = match beats.pop_front() {
            Some(Beat::Failure { status, times_left }) => {
                if times_left != Some(1) {
                    beats.push_front(Beat::Failure {
                        status,
                        times_left: times_left.map(|times| times - 1),
                    });
                }
                return Err(status);
            }
            Some(Beat::Reply(reply)) => reply,
            None => nothing_left(),
        };
        if let Some(first) = adapter.interject(request, &mut reply) {
            beats.push_front(Beat::Reply(std::mem::replace(&mut reply, first)));
        }
        Ok(Reply { tokens: Some(TOKENS), ..reply })
    }
}

/// Agents take an empty reply for a fault, and ask again.
fn nothing_left() -> Reply {
    Reply { text: "(end of script)".to_owned(), ..Reply::default() }
}
