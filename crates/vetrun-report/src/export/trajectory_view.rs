//! harness-eval's `TrajectoryView`, version 1.0, a line a trial.

use std::io::Write;

use serde_json::{Value, json};
use vetrun_agent::trajectory::{Call, Status, Trajectory};
use vetrun_engine::Ending;

use super::{Warnings, write_line};
use crate::{Error, Report};

pub fn trajectory_view(report: &Report, out: &mut dyn Write) -> Result<Warnings, Error> {
    let (mut empty, mut unpriced, mut uncounted) = (0, 0, 0);
    for trial in report.standing.trials() {
        let trajectory = report.trajectory(trial.trial)?;
        // A view has no field that names its trial, so each trial keeps its line.
        empty += u64::from(trajectory.is_none());
        unpriced +=
            u64::from(trajectory.as_ref().is_some_and(|trajectory| trajectory.cost_usd.is_none()));
        uncounted +=
            u64::from(trajectory.as_ref().is_some_and(|trajectory| trajectory.tokens.is_none()));
        let finished =
            report.grounds(trial)?.record.is_some_and(|record| record.ending == Ending::Finished);
        write_line(
            out,
            &view(&trajectory.unwrap_or_default(), finished, trial.seconds.unwrap_or(0.0)),
        )?;
    }
    let gaps = [
        (empty, "trials with no trajectory, written as an empty view"),
        (unpriced, "trials whose cost is not known, written as 0"),
        (uncounted, "trials whose tokens are not known, written as 0"),
    ];
    let gaps = gaps
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, gap)| format!("{gap}: {count}"));
    let scripted = report
        .run
        .plan
        .scripted
        .then(|| "this run was scripted, which the format cannot say".to_owned());
    Ok(gaps.chain(scripted).collect())
}

pub fn view(trajectory: &Trajectory, success: bool, seconds: f64) -> Value {
    let Trajectory { session, turns, .. } = trajectory;
    let mut meta = json!({
        "sessionId": session.id.as_deref().unwrap_or_default(),
        "model": session.model.as_deref().unwrap_or_default(),
        "cwd": session.directory.as_deref().unwrap_or_default(),
        "availableTools": session.tools,
        "mcpServers": session.servers,
    });
    if let Some(mode) = &session.permission_mode {
        meta["permissionMode"] = json!(mode);
    }
    let calls: Vec<Value> = trajectory.calls.iter().enumerate().map(call_view).collect();
    let mut calls_by_turn = vec![Vec::new(); turns.len()];
    for (call, view) in trajectory.calls.iter().zip(&calls) {
        calls_by_turn.get_mut(call.turn).into_iter().for_each(|turn| turn.push(view));
    }
    let turn_views = turns.iter().zip(calls_by_turn).enumerate().map(|(index, (turn, calls))| {
        json!({"turnIndex": index, "text": turn.text.trim(), "toolCalls": calls, "stopReason": turn.stop_reason})
    });
    let main_turns: Vec<_> = turns.iter().filter(|turn| turn.parent.is_none()).collect();
    let said: Vec<&str> =
        main_turns.iter().map(|turn| turn.text.trim()).filter(|text| !text.is_empty()).collect();
    let tokens = trajectory.tokens.unwrap_or_default();
    let retries =
        trajectory.retries.iter().map(|retry| json!({"offsetMs": retry.at_ms, "raw": retry.event}));
    json!({
        "schemaVersion": "1.0",
        "meta": meta,
        "toolCalls": calls,
        "turns": Value::from_iter(turn_views),
        "finalResponse": if said.is_empty() { trajectory.answer.clone() } else { said.join("\n\n") },
        "finalStopReason": main_turns.last().and_then(|turn| turn.stop_reason.as_ref()),
        "usage": {
            "inputTokens": tokens.prompt(),
            "outputTokens": tokens.output,
            "totalCostUsd": trajectory.cost_usd.unwrap_or(0.0),
            "durationMs": trajectory.duration_ms.unwrap_or((seconds * 1000.0) as u64),
            "numTurns": main_turns.len(),
        },
        "retries": Value::from_iter(retries),
        "success": success,
    })
}

fn call_view((index, call): (usize, &Call)) -> Value {
    let server = call.name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    json!({
        "name": call.name,
        "namespace": server.map(|(server, _)| format!("mcp__{server}")),
        "callId": call.id,
        "args": call.args,
        "result": call.result,
        "isError": matches!(call.status, Status::Failed | Status::Refused),
        "turnIndex": call.turn,
        "callIndex": index,
    })
}
