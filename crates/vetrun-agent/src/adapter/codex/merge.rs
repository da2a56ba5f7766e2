//! Joins the logs to stdout. The logs give the replies and every call; where stdout speaks too, it
//! is believed, since the agent cannot rewrite it.

use std::mem::take;
use std::ops::Add;

use serde_json::Value;

use super::clock::Clock;
use super::item::{PATCH, SHELL, SPAWN, add_args, leaves_item};
use super::log::{Thread, thread_id};
use super::scripts;
use crate::adapter::Logs;
use crate::trajectory::{Call, End, Recorder, Status, Tokens, Trajectory, Turn};

const NO_LOG: &str = "Codex's log is missing or cut short, and its stdout omits some calls";

pub(super) fn merge(logs: &Logs, started_ms: u64, recorder: &mut Recorder) {
    let records = |log: &Vec<u8>| -> Vec<Value> {
        log.split(|byte| *byte == b'\n').filter_map(|line| recorder.parse(line)).collect()
    };
    let mut logs: Vec<_> = logs.values().map(records).collect();
    let session = recorder.trajectory.session.id.as_deref();
    let Some(main) = logs.iter().position(|log| session.is_some() && thread_id(log) == session)
    else {
        return recorder.blind_spot(NO_LOG);
    };
    let main = logs.remove(main);
    let clock = Clock::new(&main, started_ms);
    let mut main = Thread::read(&main, clock);
    let mut children: Vec<_> = logs.iter().map(|log| Thread::read(log, clock)).collect();

    let output = |tokens: Option<Tokens>| tokens.map_or(0, |tokens| tokens.output);
    if output(main.tokens) < output(recorder.trajectory.tokens) {
        recorder.blind_spot(NO_LOG);
    }
    if main.turns.is_empty() {
        return recorder.blind_spot(NO_LOG);
    }
    for thread in children.iter_mut().chain([&mut main]) {
        scripts::add_named_calls(thread, recorder);
        if thread.has_misnamed_call {
            recorder.blind_spot("Codex refused an MCP call without saying which tool it was to");
        }
    }
    overlay_stdout(&mut main, recorder);
    let parents = adopt(&main, &mut children);
    summarise(&mut main, &children, &mut recorder.trajectory);
    interleave([main].into_iter().chain(children), &mut recorder.trajectory);

    let is_spawn = |call: &&Call| call.name == SPAWN && call.status == Status::Succeeded;
    if recorder.trajectory.calls.iter().filter(is_spawn).any(|call| !parents.contains(&call.id)) {
        recorder.blind_spot("a sub-agent's log is missing");
    }
}

fn overlay_stdout(main: &mut Thread, recorder: &mut Recorder) {
    let mut log_only: Vec<usize> = (0..main.calls.len()).collect();
    for shown in take(&mut recorder.trajectory.calls) {
        let fitting = log_only.iter().enumerate().filter(|(_, at)| fits(&main.calls[**at], &shown));
        match fitting.min_by_key(|(_, at)| main.calls[**at].status != shown.status) {
            Some((place, _)) => confirm(&mut main.calls[log_only.remove(place)], shown),
            None => {
                if shown.ended_ms.is_some() && leaves_item(&shown.name) {
                    recorder.blind_spot(NO_LOG);
                }
                let turn = main.turns.iter().rposition(|turn| turn.at_ms <= shown.started_ms);
                main.calls.push(Call { turn: turn.unwrap_or(0), ..shown });
            }
        }
    }
    for at in log_only {
        let call = &mut main.calls[at];
        let holds_patch = call.args["cmd"].as_str().is_some_and(|cmd| cmd.contains(PATCH));
        // Had it really run, stdout would show it.
        if call.status == Status::Succeeded && leaves_item(&call.name) && !holds_patch {
            call.status = Status::Unfinished;
        }
    }
}

fn fits(logged: &Call, shown: &Call) -> bool {
    let has_same_name = scripts::identifier(&logged.name) == scripts::identifier(&shown.name);
    has_same_name
        && match shown.name.as_str() {
            SHELL => logged.args["cmd"] == shown.args["cmd"],
            name if name.starts_with("mcp__") => logged.args == shown.args,
            _ => {
                logged.status == shown.status
                    || [logged.status, shown.status].contains(&Status::Unfinished)
            }
        }
}

fn confirm(logged: &mut Call, shown: Call) {
    add_args(&mut logged.args, shown.args);
    (logged.name, logged.status, logged.exit_code) = (shown.name, shown.status, shown.exit_code);
    (logged.started_ms, logged.ended_ms) = (shown.started_ms, shown.ended_ms);
    if !shown.result.is_null() {
        logged.result = shown.result;
    }
}

/// Marks each sub-agent's work with the call that started it, and returns the ids of those calls.
fn adopt(main: &Thread, children: &mut [Thread]) -> Vec<String> {
    let started: Vec<_> =
        children.iter().chain([main]).flat_map(|thread| thread.children.clone()).collect();
    let adopt = |child: &mut Thread| {
        let link = started.iter().find(|(thread, _)| *thread == child.id);
        let parent = link.map_or(&child.id, |(_, call)| call).clone();
        child.turns.iter_mut().for_each(|turn| turn.parent = Some(parent.clone()));
        child.calls.iter_mut().for_each(|call| call.parent = Some(parent.clone()));
        parent
    };
    children.iter_mut().map(adopt).collect()
}

fn summarise(main: &mut Thread, children: &[Thread], trajectory: &mut Trajectory) {
    trajectory.session.model = main.model.take();
    trajectory.session.directory = main.directory.take();
    trajectory.duration_ms = main.duration_ms;
    let is_complete = trajectory.end == Some(End::Completed);
    let own = if is_complete { trajectory.tokens } else { main.tokens.or(trajectory.tokens) };
    trajectory.tokens =
        own.map(|own| children.iter().filter_map(|child| child.tokens).fold(own, Tokens::add));
    if !is_complete {
        return;
    }
    if let Some(last) = main.turns.last_mut().filter(|turn| !turn.text.is_empty()) {
        last.text.clone_from(&trajectory.answer);
    }
    // The main agent carries on when a sub-agent's provider fails, but not as it would have.
    let is_outage =
        |end: &&End| matches!(end, End::ProviderError { status, .. } if *status != Some(400));
    if let Some(outage) = children.iter().flat_map(|child| &child.failures).find(is_outage) {
        trajectory.end = Some(outage.clone());
    }
}

/// Puts the turns of all threads in the order of time, each thread's own order kept.
fn interleave(threads: impl Iterator<Item = Thread>, trajectory: &mut Trajectory) {
    let mut replies: Vec<(Turn, Vec<Call>)> = Vec::new();
    for thread in threads {
        let (first, mut latest_ms) = (replies.len(), 0);
        for turn in thread.turns {
            latest_ms = turn.at_ms.max(latest_ms);
            replies.push((Turn { at_ms: latest_ms, ..turn }, Vec::new()));
        }
        thread.calls.into_iter().for_each(|call| replies[first + call.turn].1.push(call));
    }
    replies.sort_by_key(|(turn, _)| turn.at_ms);
    trajectory.turns.clear();
    for (index, (turn, calls)) in replies.into_iter().enumerate() {
        trajectory.turns.push(turn);
        trajectory.calls.extend(calls.into_iter().map(|call| Call { turn: index, ..call }));
    }
}
