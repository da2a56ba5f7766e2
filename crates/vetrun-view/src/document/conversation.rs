//! An agent's attempt as a timeline, with each sub-agent's steps below the call that started it.

use serde_json::Value;
use vetrun_agent::evidence::{Context, Probes};
use vetrun_agent::trajectory::{
    Call, Places, Relocation, Retry, Session, Status, ToolKind, Trajectory, Turn,
};
use vetrun_report::export::dialogue::{self, Dialogue};

use super::step::{Field, Role, Step, brief, fingerprint};

/// The arguments that say most about a call, under the vendors' names.
const TELLING: [&str; 10] = [
    "command",
    "cmd",
    "skill",
    "pattern",
    "file_path",
    "filePath",
    "path",
    "url",
    "query",
    "prompt",
];

struct Timeline<'a> {
    dialogue: &'a Dialogue<'a>,
    /// Takes out the folders and ids that differ in every attempt.
    neutral: Relocation,
    steps: Vec<Step>,
}

pub(super) fn steps(context: &Context, trajectory: &Trajectory, probes: Probes) -> Vec<Step> {
    let mut timeline = Timeline {
        dialogue: &Dialogue::of(context, trajectory),
        neutral: Relocation::between(trajectory, &anywhere()),
        steps: Vec::new(),
    };
    timeline.add_thread(0, 0);
    timeline.mark_answer(&trajectory.answer);
    let probes = Vec::from_iter(probes.into_iter().map(|(name, it)| timeline.probe(name, it)));
    let mut retries = trajectory.retries.iter().peekable();
    let mut steps = Vec::new();
    for step in timeline.steps {
        let is_before = |retry: &&Retry| step.started_ms.is_some_and(|at| retry.at_ms < at);
        steps.extend(std::iter::from_fn(|| retries.next_if(is_before)).map(retry));
        steps.push(step);
    }
    steps.into_iter().chain(retries.map(retry)).chain(probes).collect()
}

impl Timeline<'_> {
    fn add_thread(&mut self, index: usize, depth: usize) {
        let Dialogue { threads, started } = self.dialogue;
        let mut unplaced = threads[index].subagents.clone();
        for step in &threads[index].steps {
            match step {
                dialogue::Step::Prompt { text, at_ms } => {
                    self.add_text(Step::new(Role::Prompt, "Prompt"), text, Some(*at_ms), depth);
                }
                dialogue::Step::Reply { turn, calls } => {
                    turn.iter().for_each(|turn| self.add_turn(turn, depth));
                    for (number, call) in calls {
                        self.steps.push(Step { depth, ..self.call(call) });
                        if let Some(&thread) = started.get(number) {
                            unplaced.retain(|other| *other != thread);
                            self.add_thread(thread, depth + 1);
                        }
                    }
                }
            }
        }
        // Sub-agents whose caller is not on record.
        unplaced.into_iter().for_each(|thread| self.add_thread(thread, depth + 1));
    }

    fn add_turn(&mut self, turn: &Turn, depth: usize) {
        let speaker = if depth == 0 { "Agent" } else { "Sub-agent" };
        let at_ms = Some(turn.at_ms);
        self.add_text(Step::new(Role::Reasoning, "Reasoning"), &turn.reasoning, at_ms, depth);
        self.add_text(Step::new(Role::Message, speaker), &turn.text, at_ms, depth);
    }

    fn add_text(&mut self, step: Step, text: &str, started_ms: Option<u64>, depth: usize) {
        let text = text.trim();
        if !text.is_empty() {
            let neutral = self.neutral.text(text);
            let (brief, action) = (brief(&neutral), fingerprint(&neutral));
            let inputs = vec![Field::new("text", text)];
            self.steps.push(Step { depth, brief, inputs, started_ms, action, ..step });
        }
    }

    /// The answer is usually the last message, and is then not shown twice.
    fn mark_answer(&mut self, answer: &str) {
        let action = fingerprint(self.neutral.text(answer.trim()));
        let last = self.steps.iter_mut().rfind(|it| it.role == Role::Message && it.depth == 0);
        match last.filter(|step| step.action == action) {
            Some(step) => (step.role, step.title) = (Role::Answer, "Answer".to_owned()),
            None => self.add_text(Step::new(Role::Answer, "Answer"), answer, None, 0),
        }
    }

    fn call(&self, call: &Call) -> Step {
        let mut args = self.neutral.value(&call.args);
        // A model words this afresh each time, and it changes nothing.
        if matches!(call.kind, Some(ToolKind::Shell | ToolKind::Subagent)) {
            args.as_object_mut().map(|args| args.shift_remove("description"));
        }
        let telling = TELLING.iter().find_map(|name| args[name].as_str());
        let telling = telling.filter(|_| call.kind != Some(ToolKind::Mcp));
        let brief = brief(&telling.map_or_else(|| in_words(&args), str::to_owned));
        args.sort_all_objects();
        let inputs = match &call.args {
            Value::Object(args) => {
                args.iter().map(|(key, it)| Field::new(key, plain(it))).collect()
            }
            Value::Null => Vec::new(),
            other => vec![Field::new("input", plain(other))],
        };
        let output = call.output();
        let mishap = match (call.status, call.exit_code) {
            (Status::Succeeded | Status::Failed, Some(code)) if code != 0 => {
                Some(format!("exit code {code}"))
            }
            (Status::Succeeded, _) => None,
            (status, _) => Some(status.name().to_owned()),
        };
        Step {
            brief: brief.replace("‹workspace›/", ""),
            inputs,
            outputs: Vec::from_iter((!output.is_empty()).then(|| Field::new("result", &output))),
            mishap,
            call: Some(call.id.clone()),
            started_ms: Some(call.started_ms),
            ended_ms: call.ended_ms,
            action: fingerprint((&call.name, args.to_string())),
            effect: fingerprint(self.neutral.text(&output)),
            ..Step::new(Role::Call, &call.name)
        }
    }

    fn probe(&self, name: String, recorded: Result<String, String>) -> Step {
        let (Ok(text) | Err(text)) = &recorded;
        Step {
            outputs: vec![Field::new("printed", text)],
            mishap: recorded.is_err().then(|| "failed".to_owned()),
            action: fingerprint(&name),
            effect: fingerprint(self.neutral.text(text)),
            brief: name,
            ..Step::new(Role::Probe, "Probe")
        }
    }
}

fn retry(Retry { at_ms, status, recovered, event }: &Retry) -> Step {
    let brief = status.map_or("no reply".to_owned(), |status| format!("HTTP {status}"));
    Step {
        action: fingerprint(&brief),
        brief,
        outputs: vec![Field::new("event", plain(event))],
        mishap: (!recovered).then(|| "no reply followed".to_owned()),
        started_ms: Some(*at_ms),
        ..Step::new(Role::Retry, "Model retry")
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned)
}

fn in_words(args: &Value) -> String {
    let Some(args) = args.as_object() else { return plain(args) };
    Vec::from_iter(args.iter().map(|(key, value)| format!("{key}: {}", plain(value)))).join(", ")
}

fn anywhere() -> Trajectory {
    let [workspace, home, temp, suite, attempt, session] =
        ["workspace", "home", "temp", "suite", "attempt", "session"].map(|it| format!("‹{it}›"));
    Trajectory {
        places: Places { workspace, home, temp, suite, attempt },
        session: Session { id: Some(session), ..Session::default() },
        ..Trajectory::default()
    }
}
