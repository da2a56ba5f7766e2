//! A trial in Harbor's Agent Trajectory Interchange Format.

use serde_json::{Value, json};
use vetrun_agent::trajectory::{Call, Status, Turn};

use super::dialogue::{Dialogue, Step};
use super::{Traced, known};

/// The first with sub-agents inside their parent's document, and so the one that most readers take.
const VERSION: &str = "ATIF-v1.7";

pub(super) fn document(trial: &Traced<'_>) -> Value {
    let writer = Writer { trial, dialogue: Dialogue::of(&trial.context, &trial.trajectory) };
    let mut root = writer.thread(0);
    root["final_metrics"] = totals(trial, writer.dialogue.threads[0].steps.len());
    root["extra"] = json!({"vetrun": verdicts(trial)});
    root
}

struct Writer<'a> {
    trial: &'a Traced<'a>,
    dialogue: Dialogue<'a>,
}

impl Writer<'_> {
    fn thread(&self, index: usize) -> Value {
        let (Traced { context, trajectory, .. }, threads) = (self.trial, &self.dialogue.threads);
        let is_main = index == 0;
        let agent = json!({
            "name": if is_main { context.agent.name() } else { threads[index].name() },
            "version": trajectory.subject.version.as_deref().unwrap_or("unknown"),
            "model_name": self.trial.model().filter(|_| is_main),
        });
        let steps = threads[index].steps.iter().zip(1..).map(|(step, id)| self.step(step, id));
        let children = Vec::from_iter(threads[index].subagents.iter().map(|at| self.thread(*at)));
        known(json!({
            "schema_version": VERSION,
            "session_id": trajectory.session.id,
            "trajectory_id": self.thread_id(index),
            "agent": known(agent),
            "steps": Value::from_iter(steps),
            "subagent_trajectories": Some(children).filter(|children| !children.is_empty()),
        }))
    }

    fn thread_id(&self, index: usize) -> String {
        match index {
            0 => self.trial.id(),
            _ => format!("{}/sub-agent-{index}", self.trial.id()),
        }
    }

    fn step(&self, step: &Step<'_>, id: u64) -> Value {
        match step {
            Step::Prompt { text, at_ms } => {
                let timestamp = self.timestamp(*at_ms);
                json!({"step_id": id, "timestamp": timestamp, "source": "user", "message": text})
            }
            Step::Reply { turn, calls } => self.reply(*turn, calls, id),
        }
    }

    fn reply(&self, turn: Option<&Turn>, calls: &[(usize, &Call)], id: u64) -> Value {
        let at_ms = turn.map(|turn| turn.at_ms).or(calls.first().map(|(_, call)| call.started_ms));
        let asked = Vec::from_iter(calls.iter().map(|(_, call)| tool_call(call)));
        let results = Vec::from_iter(calls.iter().map(|(index, call)| self.result(*index, call)));
        known(json!({
            "step_id": id,
            "timestamp": at_ms.map(|ms| self.timestamp(ms)),
            "source": "agent",
            "message": turn.map_or("", |turn| &turn.text),
            "reasoning_content": turn.map(|turn| &turn.reasoning).filter(|text| !text.is_empty()),
            "tool_calls": (!calls.is_empty()).then_some(asked),
            "observation": (!calls.is_empty()).then(|| json!({"results": results})),
        }))
    }

    fn result(&self, index: usize, call: &Call) -> Value {
        let subagent = self.dialogue.started.get(&index).map(|thread| self.thread_id(*thread));
        let extra = json!({
            "status": call.status,
            "exit_code": call.exit_code,
            "timestamp": call.ended_ms.map(|ms| self.timestamp(ms)),
        });
        known(json!({
            "source_call_id": call.id,
            "content": (call.status != Status::Unfinished).then(|| call.output()),
            "subagent_trajectory_ref": subagent.map(|id| json!([{"trajectory_id": id}])),
            "extra": known(extra),
        }))
    }

    fn timestamp(&self, ms: u64) -> String {
        format!("{:.3}", self.trial.time(ms))
    }
}

fn tool_call(call: &Call) -> Value {
    // The format demands an object, and a free-form tool takes text.
    let arguments = match &call.args {
        Value::Object(_) => call.args.clone(),
        Value::Null => json!({}),
        other => json!({"input": other}),
    };
    let extra = known(json!({"kind": call.kind, "indirect": call.is_indirect.then_some(true)}));
    known(json!({
        "tool_call_id": call.id,
        "function_name": call.name,
        "arguments": arguments,
        "extra": Some(extra).filter(|extra| *extra != json!({})),
    }))
}

fn totals(trial: &Traced<'_>, steps: usize) -> Value {
    let tokens = trial.trajectory.tokens;
    let extra = known(json!({
        "total_cache_write_tokens": tokens.map(|it| it.cache_write),
        "cost_is_estimate": trial.has_estimated_cost().then_some(true),
    }));
    known(json!({
        "total_prompt_tokens": tokens.map(|it| it.prompt()),
        "total_completion_tokens": tokens.map(|it| it.output),
        "total_cached_tokens": tokens.map(|it| it.cache_read),
        "total_cost_usd": trial.trajectory.cost_usd,
        "total_steps": steps,
        "extra": Some(extra).filter(|extra| *extra != json!({})),
    }))
}

fn verdicts(Traced { report, standing, grounds, trajectory, .. }: &Traced<'_>) -> Value {
    let (plan, trial) = (&report.run.plan, standing.trial);
    known(json!({
        "run": report.run.id,
        "case": plan.case(trial).id,
        "arm": plan.arm(trial).name,
        "repetition": trial.repetition,
        "outcome": standing.outcome,
        "counted": report.ruling.counts(trial),
        "verdict": report.verdict(),
        "scripted": trajectory.scripted,
        "checks": grounds.checks,
        "error": grounds.fault,
        "blind_spots": Some(&trajectory.blind_spots).filter(|reasons| !reasons.is_empty()),
    }))
}
