//! Calls made from JavaScript. One that Codex refuses is neither on stdout nor in the log: the
//! script's text and a line on stderr are all that it leaves.

use std::collections::BTreeMap;

use serde_json::json;

use super::item::{SCRIPT, leaves_item};
use super::log::{Thread, tool_name, unfinished};
use crate::trajectory::{Call, Recorder};

const UNSEEN: &str = "a script may have made a call that Codex did not log";

/// What Codex told the model, or a script, about each call that it would not run.
pub(super) fn refusals(stderr: &[u8]) -> Vec<String> {
    let refusal = |line: &str| Some(line.split_once("tools::router: error=")?.1.to_owned());
    String::from_utf8_lossy(stderr).lines().filter_map(refusal).collect()
}

/// A refusal that no call has as its result went to a script.
pub(super) fn account_for(mut refusals: Vec<String>, recorder: &mut Recorder) {
    let (scripts, direct): (Vec<&Call>, _) =
        recorder.trajectory.calls.iter().partition(|call| call.name == SCRIPT);
    for said in direct.iter().filter_map(|call| call.result.as_str()?.lines().next()) {
        if let Some(known) = refusals.iter().position(|refusal| refusal == said) {
            refusals.swap_remove(known);
        }
    }
    if !scripts.is_empty() && !refusals.is_empty() {
        recorder.blind_spot(UNSEEN);
    }
}

/// Compares the tools that a thread's scripts name with those that are known to have run.
pub(super) fn add_named_calls(thread: &mut Thread, recorder: &mut Recorder) {
    let mut ran = BTreeMap::<String, usize>::new();
    thread.nested.iter().for_each(|name| *ran.entry(identifier(name)).or_default() += 1);
    let mut named = Vec::new();
    for script in thread.calls.iter().filter(|call| call.name == SCRIPT) {
        for name in tools_named(script.args["input"].as_str().unwrap_or_default()) {
            match ran.get_mut(name).filter(|times| **times > 0) {
                Some(times) => *times -= 1,
                None if name.is_empty() || leaves_item(name) => recorder.blind_spot(UNSEEN),
                // Its arguments and its result are not known.
                None => {
                    let id = format!("{}.{}", script.id, named.len());
                    let call = unfinished(script.turn, &id, name, json!({}), script.started_ms);
                    named.push(Call { is_indirect: true, ..call });
                }
            }
        }
    }
    thread.calls.extend(named);
}

/// The name is empty where a script computes it.
fn tools_named(script: &str) -> impl Iterator<Item = &str> {
    script.match_indices("tools").filter_map(|(at, word)| {
        let (before, after) = (&script[..at], &script[at + word.len()..]);
        if before.ends_with(is_in_identifier) {
            return None;
        }
        let Some(member) = after.strip_prefix('.') else {
            return after.starts_with('[').then_some("");
        };
        let (name, rest) = member.split_at(member.find(|next| !is_in_identifier(next))?);
        rest.starts_with('(').then(|| tool_name(name))
    })
}

fn is_in_identifier(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// A name as Codex offers it to the model.
pub(super) fn identifier(name: &str) -> String {
    name.replace(|character| !is_in_identifier(character), "_")
}
