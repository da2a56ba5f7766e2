use serde_json::json;

use super::*;
use crate::adapter::Logs;
use crate::trajectory::{End, Recorder, Status, Tokens, Trajectory};

fn read(stdout: &[Value], log: &[Value]) -> Trajectory {
    let (mut reader, mut recorder) =
        (Copilot.reader(), Recorder::new(&PROFILE, vec!["demo".to_owned()]));
    let end = json!({"type": "result", "exitCode": 0});
    stdout.iter().chain([&end]).for_each(|event| reader.event(event.clone(), &mut recorder));
    let log = Vec::from_iter(log.iter().map(Value::to_string)).join("\n");
    reader.merge_logs(&Logs::from([("events.jsonl".to_owned(), log.into())]), &mut recorder);
    recorder.finish(&[], &[])
}

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

fn say(text: &str) -> Value {
    event("assistant.message", json!({"messageId": text, "model": "m", "content": text}))
}

fn call(id: &str, name: &str) -> Value {
    let request = json!({"toolCallId": id, "name": name, "arguments": {"shellId": "7"}});
    event("assistant.message", json!({"messageId": id, "model": "m", "toolRequests": [request]}))
}

fn result_of(id: &str, content: &str) -> Value {
    event(
        "tool.execution_complete",
        json!({"toolCallId": id, "success": true, "result": {"content": content}}),
    )
}

fn usage(counts: Value) -> Value {
    event("session.usage_record", json!({"usage": counts}))
}

#[test]
fn reading_a_background_commands_exit_code_fails_the_call_that_started_it() {
    let mut exited = result_of("b", "");
    exited["data"]["shellExecution"] = json!({"exitCode": 2});
    let read = read(
        &[
            call("a", "bash"),
            result_of("a", "<running, shellId: 7>"),
            call("b", "read_bash"),
            exited,
        ],
        &[],
    );
    assert_eq!((read.calls[0].status, read.calls[0].exit_code), (Status::Failed, Some(2)));
}

#[test]
fn a_reply_in_chunks_is_one_turn() {
    let mut second = say("two");
    second["data"]["chunkIndex"] = json!(1);
    let read = read(&[say("one, "), second], &[]);
    assert_eq!((read.turns.len(), &*read.answer), (1, "one, two"));
}

#[test]
fn a_search_that_the_provider_ran_is_a_web_call() {
    let mut reply = say("Found it.");
    reply["data"]["serverTools"] =
        json!({"items": [{"type": "web_search_call", "id": "a", "status": "completed"}]});
    assert_eq!(read(&[reply], &[]).calls[0].kind, Some(ToolKind::Web));
}

#[test]
fn a_tool_that_a_server_lacks_is_still_an_mcp_call() {
    assert_eq!(read(&[call("a", "demo-nothing")], &[]).calls[0].name, "mcp__demo__nothing");
}

#[test]
fn a_sub_agents_outage_is_not_undone_by_a_clean_end() {
    let outage = json!({"type": "session.error", "agentId": "s", "data": {"statusCode": 529}});
    let end = read(&[outage, say("Done.")], &[]).end;
    assert!(matches!(end, Some(End::ProviderError { status: Some(529), .. })));
}

#[test]
fn a_failed_sign_in_is_a_refused_key_unless_the_network_failed() {
    let status = |stderr| match stream::failed_sign_in(stderr)? {
        End::ProviderError { status, .. } => Some(status),
        _ => None,
    };
    assert_eq!(status("No authentication information"), Some(Some(401)));
    assert_eq!(status("could not be validated: no network"), Some(None));
    assert_eq!(status("unexpected argument"), None);
}

#[test]
fn the_log_adds_calls_but_no_success_and_no_answer() {
    let log = [call("a", "view"), call("b", "bash"), result_of("b", ""), say("Forged.")];
    let read = read(&[call("a", "view"), say("Done.")], &log);
    assert_eq!(
        (read.calls.len(), read.calls[1].status, &*read.answer),
        (2, Status::Unfinished, "Done.")
    );
}

#[test]
fn tokens_leave_out_the_cache_and_are_unknown_if_a_reply_has_none() {
    let whole = usage(
        json!({"inputTokens": 10, "cacheReadTokens": 6, "cacheWriteTokens": 1, "outputTokens": 5}),
    );
    assert_eq!(
        read(&[], &[whole.clone(), whole.clone()]).tokens,
        Some(Tokens { uncached: 6, cache_read: 12, cache_write: 2, output: 10 })
    );
    assert_eq!(read(&[], &[whole, usage(json!({"outputTokens": 0}))]).tokens, None);
}

#[test]
fn no_value_in_any_field_makes_the_reader_panic() {
    let clean = [call("a", "bash"), result_of("a", ""), usage(json!({}))];
    let pointers = [
        "",
        "/type",
        "/data",
        "/data/toolRequests",
        "/data/toolRequests/0",
        "/data/result",
        "/data/usage",
    ];
    for (event, pointer) in clean.iter().flat_map(|event| pointers.map(|pointer| (event, pointer)))
    {
        for odd in [json!(null), json!(-1), json!("x"), json!([1]), json!({"type": 1})] {
            let mut event = event.clone();
            event.pointer_mut(pointer).into_iter().for_each(|field| *field = odd.clone());
            let events = [clean[0].clone(), event];
            assert_eq!(read(&events, &events).end, Some(End::Completed));
        }
    }
}
