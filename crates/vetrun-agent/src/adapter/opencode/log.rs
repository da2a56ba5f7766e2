//! What only opencode's log shows: calls that were cut off, and all that sub-agents did.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::database::{self, Row, Tables};
use super::part;
use super::stream::Stream;
use crate::adapter::{Logs, text};
use crate::trajectory::{End, Recorder, Trajectory};

pub(super) fn merge(logs: &Logs, stream: &mut Stream, recorder: &mut Recorder) {
    let tables = database::read(logs);
    if let Some(tables) = &tables {
        let main = recorder.trajectory.session.id.clone();
        let main = main.or_else(|| Some(tables.messages.first()?.session.clone()));
        let main = main.unwrap_or_default();
        let now_ms = recorder.now_ms;
        merge_parts(&tables.parts, &main, stream, recorder);
        recorder.now_ms = now_ms;
        nest_turns(&mut recorder.trajectory);
        tables.messages.iter().for_each(|row| merge_message(row, &main, recorder));
    }
    match tables {
        Some(tables) if covers(&tables, stream) => return,
        Some(_) => recorder.blind_spot("opencode's log is incomplete"),
        None => recorder.blind_spot("opencode's log is missing or could not be read"),
    }
    if !stream.subagent_sessions.is_empty() {
        (recorder.trajectory.tokens, recorder.trajectory.cost_usd) = (None, None);
    }
}

/// SQLite passes over a damaged journal in silence, and the agent may have deleted rows.
fn covers(tables: &Tables, stream: &Stream) -> bool {
    let ids: HashSet<&String> = tables.parts.iter().map(|row| &row.id).collect();
    let sessions: HashSet<&String> = tables.parts.iter().map(|row| &row.session).collect();
    stream.parts.iter().all(|id| ids.contains(id))
        && stream.subagent_sessions.iter().all(|session| sessions.contains(session))
}

fn merge_parts(rows: &[Row], main: &str, stream: &mut Stream, recorder: &mut Recorder) {
    let mut call_by_session = HashMap::new();
    let mut replies = HashSet::new();
    for row in rows {
        let Some(mut part) = recorder.parse(&row.data) else {
            recorder.blind_spot("opencode's log has a record that could not be read");
            continue;
        };
        call_by_session.extend(part::subagent_session(&part).zip(text(&part["callID"])));
        if stream.parts.contains(&row.id) {
            continue;
        }
        if part["type"] == "step-start" {
            stream.retries.note_reply(Some(row.created));
            replies.insert(&row.message);
        }
        recorder.now_ms = stream.clock.since_start(Some(row.created)).unwrap_or(recorder.now_ms);
        // A run that completed has named all its sub-agents on stdout.
        let is_subagent = stream.subagent_sessions.contains(&row.session)
            || (recorder.trajectory.end != Some(End::Completed) && row.session != main);
        if !is_subagent {
            drop_result(&mut part);
        }
        if row.session == main {
            merge_unprinted(part, row, stream, recorder);
        } else if part["type"] == "tool" || replies.contains(&row.message) {
            // A session that no call owns was started from the agent's shell.
            let parent = call_by_session.get(&row.session).unwrap_or(&row.session);
            let turn = recorder.turn(Some(&row.message), Some(parent));
            merge_subagents(part, turn, stream, recorder);
        }
    }
}

/// Keeps a call but not its result, which the agent could have written itself.
fn drop_result(part: &mut Value) {
    if let Some(status) = part.pointer_mut("/state/status").filter(|status| **status != "pending") {
        *status = json!("running");
    }
}

/// The main agent's words come from stdout alone, so that no row can change its answer.
fn merge_unprinted(part: Value, row: &Row, stream: &mut Stream, recorder: &mut Recorder) {
    match part["type"].as_str() {
        Some("tool") => {
            let turn = recorder.turn(Some(&row.message), None);
            part::call(part, turn, stream.clock, recorder);
        }
        Some("step-finish") => stream.spending.add(&part, recorder),
        _ => {}
    }
}

fn merge_subagents(part: Value, turn: usize, stream: &mut Stream, recorder: &mut Recorder) {
    match part["type"].as_str() {
        Some("tool") => part::call(part, turn, stream.clock, recorder),
        // A row can name any message, one of the main agent's too.
        _ if recorder.trajectory.turns[turn].parent.is_none() => {}
        Some("text" | "reasoning") => part::words(&part, turn, recorder),
        Some("step-finish") => {
            recorder.trajectory.turns[turn].stop_reason = text(&part["reason"]);
            stream.spending.add(&part, recorder);
        }
        _ => {}
    }
}

/// Moves each sub-agent's turns from the end to just after the turn that started it.
fn nest_turns(Trajectory { turns, calls, .. }: &mut Trajectory) {
    let turn_of: HashMap<&String, usize> =
        calls.iter().rev().map(|call| (&call.id, call.turn)).collect();
    let mut numbered: Vec<_> = turns.drain(..).enumerate().collect();
    numbered.sort_by_key(|(index, turn)| {
        turn.parent.as_ref().and_then(|id| turn_of.get(id)).copied().unwrap_or(*index)
    });
    let mut new_index = vec![0; numbered.len()];
    for (old_index, turn) in numbered {
        new_index[old_index] = turns.len();
        turns.push(turn);
    }
    calls.iter_mut().for_each(|call| call.turn = new_index[call.turn]);
}

fn merge_message(row: &Row, main: &str, recorder: &mut Recorder) {
    let Some(message) = recorder.parse(&row.data) else { return };
    let trajectory = &mut recorder.trajectory;
    if row.session == main {
        if let (Some(provider), Some(model), None) =
            (message["providerID"].as_str(), message["modelID"].as_str(), &trajectory.session.model)
        {
            trajectory.session.model = Some(format!("{provider}/{model}"));
            trajectory.session.directory = text(&message["path"]["cwd"]);
        }
        return;
    }
    // The main agent carries on when a sub-agent's provider fails, but not as it would have.
    let end = part::failure(&message["error"]);
    let is_outage = matches!(end, End::ProviderError { status, .. } if status != Some(400));
    if is_outage && !matches!(trajectory.end, Some(End::ProviderError { .. })) {
        trajectory.end = Some(end);
    }
}
