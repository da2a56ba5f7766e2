//! A trial as an OpenTelemetry trace, in the GenAI semantic conventions.

mod messages;
mod wire;

use std::collections::HashMap;

use serde_json::Value;
use vetrun_agent::trajectory::{Call, End, Status, ToolKind, Turn};
use vetrun_engine::{Bearing, CheckResult};
use vetrun_input::Digest;

use super::dialogue::{Dialogue, Step, Thread};
use super::{Traced, known};
use wire::SpanKind;
pub use wire::{Attributes, Span, Trace};

impl Trace {
    pub fn of(trial: &Traced<'_>) -> Self {
        let Traced { context, trajectory, .. } = trial;
        let Dialogue { threads, started } = Dialogue::of(context, trajectory);
        let call_times = trajectory.calls.iter().map(|it| it.ended_ms.unwrap_or(it.started_ms));
        let times = trajectory.turns.iter().map(|turn| turn.at_ms).chain(call_times);
        let end_ms = times.fold((context.seconds * 1000.0).ceil() as u64, u64::max);
        let id = format!("{:.32}", Digest::of(trial.id().as_bytes()).to_string());
        let mut tracer = Tracer { trial, id: &id, end_ms, spans: Vec::new() };

        let callers = HashMap::<_, _>::from_iter(started.iter().map(|(call, at)| (*at, *call)));
        tracer.main_agent();
        for (index, thread) in threads.iter().enumerate() {
            let first = tracer.spans.len();
            tracer.conversation(thread, index);
            if index > 0 {
                let parent = callers.get(&index).map_or(Key::Agent(0), |call| Key::Call(*call));
                tracer.subagent(thread, index, parent, first);
            }
        }
        let resource = Attributes::default()
            .with("service.name", "vetrun")
            .with("gen_ai.agent.name", context.agent.name());
        Self { spans: tracer.spans, id, resource }
    }
}

/// What a span stands for, by the indices of threads, their steps and calls.
#[derive(Clone, Copy)]
enum Key {
    Agent(usize),
    Chat(usize, usize),
    Call(usize),
}

struct Tracer<'a> {
    trial: &'a Traced<'a>,
    id: &'a str,
    end_ms: u64,
    spans: Vec<Span>,
}

impl Tracer<'_> {
    fn main_agent(&mut self) {
        let Traced { report, standing, grounds, context, trajectory, .. } = self.trial;
        let (plan, trial, tokens) = (&report.run.plan, standing.trial, trajectory.tokens);
        let agent = context.agent.name();
        let mut span = self.span(Key::Agent(0), None, Some(agent), [0, self.end_ms]);
        span.attributes = self
            .with_models(span.attributes)
            .with("gen_ai.agent.name", agent)
            .with("gen_ai.agent.version", trajectory.subject.version.clone())
            .with("gen_ai.usage.input_tokens", tokens.map(|it| it.prompt()))
            .with("gen_ai.usage.cache_read.input_tokens", tokens.map(|it| it.cache_read))
            .with("gen_ai.usage.cache_write.input_tokens", tokens.map(|it| it.cache_write))
            .with("gen_ai.usage.output_tokens", tokens.map(|it| it.output))
            .with("error.type", self.trial.mishap().map(|(cause, _)| cause))
            .with("vetrun.run", &*report.run.id)
            .with("vetrun.case", &*plan.case(trial).id)
            .with("vetrun.arm", &*plan.arm(trial).name)
            .with("vetrun.repetition", trial.repetition)
            .with("vetrun.outcome", standing.outcome.name())
            .with("vetrun.counted", report.ruling.counts(trial))
            .with("vetrun.verdict", report.verdict().map(|verdict| verdict.to_string()))
            .with("vetrun.scripted", trajectory.scripted)
            .with("vetrun.cost_usd", trajectory.cost_usd)
            .with("vetrun.cost_is_estimate", self.trial.has_estimated_cost().then_some(true))
            .with(
                "vetrun.blind_spots",
                Some(trajectory.blind_spots.clone()).filter(|reasons| !reasons.is_empty()),
            );
        span.error = self.trial.mishap().map(|(cause, detail)| format!("{cause}: {detail}"));
        let asked = grounds.checks.iter().filter(|check| check.bearing != Bearing::NotRehearsed);
        span.events = asked.map(|check| ("gen_ai.evaluation.result", evaluation(check))).collect();
        self.spans.push(span);
    }

    /// It lasts as long as its own spans, which are those from `first` on.
    fn subagent(&mut self, thread: &Thread<'_>, index: usize, parent: Key, first: usize) {
        let mut span = self.span(Key::Agent(index), Some(parent), Some(thread.name()), [0, 0]);
        let times = self.spans[first..].iter().map(|span| span.times);
        let whole = times.reduce(|[start, end], [from, to]| [start.min(from), end.max(to)]);
        span.times = whole.unwrap_or(span.times);
        span.attributes.set("gen_ai.agent.name", thread.name());
        self.spans.insert(first, span);
    }

    /// A request is taken to start once all that it answers is there.
    fn conversation(&mut self, thread: &Thread<'_>, index: usize) {
        let (mut ready_ms, mut unanswered) = (thread.caller.map(|it| it.started_ms), Vec::new());
        for (number, step) in thread.steps.iter().enumerate() {
            let (turn, calls) = match step {
                Step::Prompt { text, at_ms } => {
                    unanswered.push(messages::of_user(text));
                    ready_ms = Some(*at_ms);
                    continue;
                }
                Step::Reply { turn, calls } => (turn, calls),
            };
            let asked = calls.iter().map(|(_, call)| *call).filter(|call| !call.is_indirect);
            let asked = Vec::from_iter(asked);
            if let Some(turn) = turn {
                let first_call_ms = asked.iter().map(|call| call.started_ms).min();
                let end_ms = turn.at_ms.max(first_call_ms.unwrap_or(0));
                let times = [ready_ms.unwrap_or(end_ms), end_ms];
                let is_last = number + 1 == thread.steps.len();
                let is_whole = !is_last || self.trial.trajectory.end == Some(End::Completed);
                let input = std::mem::take(&mut unanswered);
                let span = self.chat(index, number, times, input);
                self.spans.push(with_reply(span, turn, &asked, is_whole));
                ready_ms = Some(end_ms);
            }
            calls.iter().for_each(|(at, call)| self.call(*at, call, index));
            for call in asked.iter().filter(|call| call.status != Status::Unfinished) {
                unanswered.push(messages::of_tool(call));
                ready_ms = ready_ms.max(call.ended_ms);
            }
        }
    }

    /// `input` is only what is new. The whole history on each span would grow with its square.
    fn chat(&self, thread: usize, step: usize, times: [u64; 2], input: Vec<Value>) -> Span {
        // A sub-agent may use another model, and no stream is read for which.
        let model = self.trial.model().filter(|_| thread == 0);
        let mut span = self.span(Key::Chat(thread, step), Some(Key::Agent(thread)), model, times);
        if thread == 0 {
            span.attributes = self.with_models(span.attributes);
        }
        span.attributes.set("gen_ai.input.messages", Value::from(input).to_string());
        span
    }

    fn call(&mut self, index: usize, call: &Call, thread: usize) {
        let is_open = call.status == Status::Unfinished;
        let end_ms = call.ended_ms.unwrap_or(if is_open { self.end_ms } else { call.started_ms });
        let (key, parent) = (Key::Call(index), Some(Key::Agent(thread)));
        let mut span = self.span(key, parent, Some(&call.name), [call.started_ms, end_ms]);
        let as_json = |value: &Value| (!value.is_null()).then(|| value.to_string());
        span.error = (call.status != Status::Succeeded).then(|| call.status.name().to_owned());
        span.attributes = (span.attributes)
            .with("gen_ai.tool.name", &*call.name)
            .with("gen_ai.tool.call.id", &*call.id)
            .with("gen_ai.tool.call.arguments", as_json(&call.args))
            .with("gen_ai.tool.call.result", as_json(&call.result))
            .with("error.type", span.error.clone())
            .with("vetrun.tool.kind", call.kind.map(ToolKind::name))
            .with("vetrun.tool.exit_code", call.exit_code);
        self.spans.push(span);
    }

    fn span(&self, key: Key, parent: Option<Key>, of: Option<&str>, times: [u64; 2]) -> Span {
        let (operation, kind) = match key {
            Key::Agent(_) => ("invoke_agent", SpanKind::Internal),
            Key::Chat(..) => ("chat", SpanKind::Client),
            Key::Call(_) => ("execute_tool", SpanKind::Internal),
        };
        let ([start_ms, end_ms], trajectory) = (times, &self.trial.trajectory);
        Span {
            id: self.span_id(key),
            parent: parent.map(|parent| self.span_id(parent)),
            name: of.map_or(operation.to_owned(), |of| format!("{operation} {of}")),
            kind,
            times: [start_ms.min(end_ms), end_ms].map(|ms| self.trial.time(ms)),
            attributes: Attributes::default()
                .with("gen_ai.operation.name", operation)
                .with("gen_ai.provider.name", trajectory.subject.provider.clone())
                .with("gen_ai.conversation.id", trajectory.session.id.clone()),
            events: Vec::new(),
            error: None,
        }
    }

    fn span_id(&self, key: Key) -> String {
        let place = match key {
            Key::Agent(thread) => format!("agent {thread}"),
            Key::Chat(thread, step) => format!("chat {thread} {step}"),
            Key::Call(index) => format!("call {index}"),
        };
        format!("{:.16}", Digest::of(format!("{} {place}", self.id).as_bytes()).to_string())
    }

    fn with_models(&self, attributes: Attributes) -> Attributes {
        let trajectory = &self.trial.trajectory;
        let asked_for = trajectory.subject.model.as_deref().or(self.trial.model());
        attributes
            .with("gen_ai.request.model", asked_for)
            .with("gen_ai.response.model", trajectory.session.model.clone())
    }
}

fn with_reply(mut chat: Span, turn: &Turn, calls: &[&Call], is_whole: bool) -> Span {
    let reason = messages::finish_reason(turn, !calls.is_empty(), is_whole);
    let output = Value::from_iter([messages::of_assistant(turn, calls, reason)]);
    chat.attributes.set("gen_ai.output.messages", output.to_string());
    chat.attributes.set("gen_ai.response.finish_reasons", reason.map(|reason| vec![reason]));
    chat
}

fn evaluation(check: &CheckResult) -> Attributes {
    Attributes::default()
        .with("gen_ai.evaluation.name", &*check.check)
        .with("gen_ai.evaluation.score.label", serde_json::json!(check.answer))
        .with("gen_ai.evaluation.score.value", check.score)
        .with("gen_ai.evaluation.explanation", &*check.seen)
}
