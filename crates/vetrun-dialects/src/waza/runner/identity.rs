//! `sha256-waza-c14n-v1`: names for an attempt and all above it, which do not change with the way
//! that its YAML is laid out.

use serde::Serialize;
use vetrun_input::{Digest, Exact};

use super::VERSION;
use super::request::{self, Work};

const ALGORITHM: &str = "sha256-waza-c14n-v1";

#[derive(Serialize)]
pub struct Identity {
    version: &'static str,
    canonical_digest: String,
    run: String,
    shard: String,
    task: String,
    trial: String,
    attempt: String,
}

impl Identity {
    /// Of any request that has the right shape, whether or not it would be admitted. Most of the
    /// published vectors would not.
    pub fn of_request(request: &[u8]) -> Option<Self> {
        let work = request::read(request).ok()?.1?;
        let [eval, task] = [&work.input.eval, &work.input.task].map(|text| Exact::mapping(text));
        Some(Self::of(&work, &eval.ok()?, &task.ok()?))
    }

    pub(super) fn of(work: &Work, eval: &Exact, task: &Exact) -> Self {
        let Work { run_key, selection, input, timeout_ms, .. } = work;
        let run =
            hash("run", &[VERSION, run_key.as_str(), &timeout_ms.to_string(), &encoded(eval)]);
        let shard = hash("shard", &[&run, input.shard.as_str()]);
        let task = hash("task", &[&shard, selection.task.as_str(), &encoded(task)]);
        let trial = hash("trial", &[&task, &selection.trial.get().to_string()]);
        let attempt = hash("attempt", &[&trial, &selection.attempt.get().to_string()]);
        Self {
            version: ALGORITHM,
            canonical_digest: hash("input", &[&run, &shard, &task, &trial, &attempt]),
            run: format!("run-{run}"),
            shard: format!("shard-{shard}"),
            task: format!("task-{task}"),
            trial: format!("trial-{trial}"),
            attempt: format!("attempt-{attempt}"),
        }
    }
}

fn hash(label: &str, fields: &[&str]) -> String {
    let fields = Exact::List(fields.iter().map(|field| Exact::Text((*field).to_owned())).collect());
    Digest::of(format!("{ALGORITHM}\0{label}\0{}", encoded(&fields)).as_bytes()).to_string()
}

fn encoded(node: &Exact) -> String {
    let mut out = String::new();
    encode(node, &mut out);
    out
}

fn encode(node: &Exact, out: &mut String) {
    match node {
        Exact::Null => out.push('n'),
        Exact::Bool(false) => out.push_str("b0"),
        Exact::Bool(true) => out.push_str("b1"),
        Exact::Integer(decimal) => scalar("i", decimal, out),
        Exact::Float(decimal) => scalar("f", &decimal.to_string(), out),
        Exact::Text(text) => scalar("s", text, out),
        Exact::List(items) => {
            header("a", items.len(), out);
            items.iter().for_each(|item| encode(item, out));
        }
        Exact::Mapping(entries) => {
            header("m", entries.len(), out);
            for (key, value) in entries {
                scalar("s", key, out);
                encode(value, out);
            }
        }
    }
}

fn scalar(kind: &str, text: &str, out: &mut String) {
    header(kind, text.len(), out);
    out.push_str(text);
}

fn header(kind: &str, size: usize, out: &mut String) {
    out.extend([kind, &size.to_string(), ":"]);
}
