//! A recorded trajectory as the replies that made it.

use std::collections::HashMap;

use serde_json::{Map, Value};
use vetrun_model::{Reply, ToolCall};

use super::Take;
use crate::adapter::{Adapter, Rehearsal};
use crate::script::{Action, Part};
use crate::suite::Arm;
use crate::trajectory::{Call, Relocation, ToolKind, Trajectory};

impl Take {
    /// The model under which the agent offers the tools that the recording calls.
    pub(crate) fn model(&self, arm: &Arm) -> Option<String> {
        arm.agent.adapter().scripted_as(self.trajectory.session.model.as_deref()?)
    }

    /// What the main agent and each sub-agent were told, in the places of `now`.
    pub(crate) fn parts(&self, arm: &Arm, now: &Trajectory, scene: &Rehearsal<'_>) -> Vec<Part> {
        let (recorded, adapter) = (&self.trajectory, arm.agent.adapter());
        let moved = Relocation::between(recorded, now);
        let mut replies: Vec<Reply> = (recorded.turns.iter())
            .map(|turn| Reply { text: moved.text(&turn.text).into_owned(), ..Reply::default() })
            .collect();
        for call in recorded.calls.iter().filter(|call| !call.is_indirect) {
            let call = Call { args: moved.value(&call.args), result: Value::Null, ..call.clone() };
            if let Some(reply) = replies.get_mut(call.turn) {
                reply.calls.extend(as_requested(&call, arm, adapter, scene));
            }
        }

        let (closing, mut main) = (recorded.closing_turns(), Vec::new());
        let mut of_subagents = HashMap::<&str, Vec<Reply>>::new();
        for (index, (turn, reply)) in recorded.turns.iter().zip(replies).enumerate() {
            match &turn.parent {
                Some(call) => of_subagents.entry(call).or_default().push(reply),
                // Any other reply with no call would end the prompt too early.
                None if !reply.calls.is_empty() || closing.contains(&index) => main.push(reply),
                None => {}
            }
        }
        let subagent = |call: &Call| {
            let prompt = ["prompt", "message"].iter().find_map(|key| call.args[key].as_str())?;
            let mut replies = of_subagents.remove(&*call.id).unwrap_or_default();
            // Some agents show a sub-agent's last reply only as the result of the call.
            let last = replies.pop_if(|last| last.calls.is_empty()).unwrap_or_else(|| {
                let said =
                    call.result[0]["text"].as_str().map_or_else(|| call.output(), Into::into);
                Reply { text: moved.text(&said).into_owned(), ..Reply::default() }
            });
            replies.retain(|reply| !reply.calls.is_empty());
            replies.push(last);
            Some(Part { subagent_prompt: Some(moved.text(prompt).into_owned()), replies })
        };
        let callers = recorded.calls.iter().filter(|call| call.kind == Some(ToolKind::Subagent));
        let main = Part { subagent_prompt: None, replies: main };
        callers.filter_map(subagent).chain([main]).collect()
    }
}

/// A trajectory names every MCP tool alike, and each agent offers them under names of its own.
fn as_requested(
    call: &Call,
    arm: &Arm,
    adapter: &dyn Adapter,
    scene: &Rehearsal<'_>,
) -> Option<ToolCall> {
    let Some(joined) = call.name.strip_prefix("mcp__") else { return adapter.recall(call) };
    let splits = arm.servers.iter().filter_map(|server| {
        Some((server.name.as_str(), joined.strip_prefix(&server.name)?.strip_prefix("__")?))
    });
    let longest = splits.max_by_key(|(server, _)| server.len());
    let (server, tool) = longest.or(joined.split_once("__")).unwrap_or((joined, ""));
    let none = Map::new();
    let args = call.args.as_object().unwrap_or(&none);
    Some(adapter.translate(&Action::Mcp { server, tool, args }, scene))
}
