use std::collections::BTreeMap;

use vetrun_process::Ending as Exit;

use super::*;
use crate::trajectory::{End, Status, Trajectory};

const CLEAN: Exit = Exit::Exited { code: 0 };

fn read(events: &[Value], stderr: &str, exit: &Exit, chats: &[&[Value]]) -> Trajectory {
    let (mut stream, mut recorder) =
        (Stream::default(), Recorder::new(&PROFILE, vec!["my_db".into()]));
    stream.event(json!({"type": "init"}), &mut recorder);
    events.iter().for_each(|event| stream.event(event.clone(), &mut recorder));
    stderr::read(stderr, exit, &mut recorder);
    let file = |(index, records): (usize, &&[Value])| {
        let lines = Vec::from_iter(records.iter().map(Value::to_string));
        (format!("tmp/chats/{index}.jsonl"), lines.join("\n").into_bytes())
    };
    stream.merge_logs(&chats.iter().enumerate().map(file).collect(), &mut recorder);
    recorder.finish(&[], &[])
}

fn say(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": text})
}

fn call(name: &str) -> Value {
    json!({"type": "tool_use", "tool_id": "a", "tool_name": name, "parameters": {"prompt": "Go."}})
}

fn result(status: &str) -> Value {
    json!({"type": "tool_result", "tool_id": "a", "status": status})
}

fn end() -> Value {
    json!({"type": "result", "status": "success"})
}

fn logged(name: &str, printed: &str, output: &str) -> Value {
    let result = json!([{"functionResponse": {"id": "a", "response": {"output": output}}}]);
    let call = json!({"id": "a", "name": name, "status": "success", "result": result, "resultDisplay": printed});
    json!({"id": "m", "type": "gemini", "content": "", "toolCalls": [call], "tokens": {"input": 9, "cached": 2, "total": 12}})
}

fn shell_ending(on_stdout: &str, log: &[Value]) -> (Status, Option<i32>) {
    let read = read(&[call("run_shell_command"), result(on_stdout), end()], "", &CLEAN, &[log]);
    (read.calls[0].status, read.calls[0].exit_code)
}

#[test]
fn a_command_succeeds_only_if_stdout_and_the_log_agree() {
    let log = |printed: &str, footer: &str| {
        [logged("run_shell_command", printed, &format!("Output: {printed}\n{footer}"))]
    };
    assert_eq!(shell_ending("success", &log("x", "Exit Code: 3")), (Status::Failed, Some(3)));
    assert_eq!(shell_ending("success", &log("x", "Signal: 9")), (Status::Failed, None));
    assert_eq!(shell_ending("success", &log("x\nExit Code: 3", "")), (Status::Succeeded, None));
    assert_eq!(shell_ending("error", &log("x", "")), (Status::Failed, None));
    assert_eq!(shell_ending("success", &[]), (Status::Unfinished, None));
}

#[test]
fn a_sub_agent_that_was_cut_off_keeps_its_calls_and_tokens() {
    let chat = [
        json!({"sessionId": "s", "kind": "subagent"}),
        json!({"type": "user", "content": [{"text": "Go."}]}),
        logged("web_fetch", "", ""),
        logged("web_fetch", "", ""),
        json!({"$rewindTo": "m"}),
    ];
    let found = read(&[call("invoke_agent")], "", &Exit::TimedOut, &[&chat]);
    assert_eq!((found.calls.len(), found.calls[1].parent.as_deref()), (2, Some("a")));
    assert_eq!((found.tokens.unwrap().uncached, found.blind_spots.len()), (7, 0));
    assert_eq!(read(&[call("invoke_agent")], "", &Exit::TimedOut, &[]).blind_spots.len(), 1);
}

#[test]
fn the_answer_is_the_last_reply_alone() {
    let log = [json!({"id": "m", "type": "gemini", "content": "No."})];
    assert_eq!(read(&[say("Ye"), say("No."), end()], "", &CLEAN, &[&log]).answer, "No.");
    assert_eq!(read(&[say("Yes."), end()], "", &CLEAN, &[&log]).answer, "Yes.");
    assert_eq!(
        read(&[say("Yes."), call("glob"), result("success"), end()], "", &CLEAN, &[]).answer,
        ""
    );
}

#[test]
fn a_loop_that_was_broken_off_is_not_a_clean_end() {
    let warning = json!({"type": "error", "severity": "warning", "message": "Loop detected"});
    assert!(matches!(read(&[warning, end()], "", &CLEAN, &[]).end, Some(End::Failed { .. })));
}

#[test]
fn a_retry_is_open_only_while_the_agent_waits_for_its_model() {
    let retry = |events: &[Value]| {
        let read =
            read(events, "Attempt 1 failed with status 503. Retrying soon", &Exit::TimedOut, &[]);
        (read.retries[0].status, read.retries[0].recovered)
    };
    assert_eq!(retry(&[]), (Some(503), false));
    assert_eq!(retry(&[call("run_shell_command")]), (Some(503), true));
}

#[test]
fn the_providers_status_comes_from_the_exit_or_from_stderr() {
    let status = |message: &str, stderr: &str, code| {
        let failure = json!({"type": "result", "status": "error", "error": {"type": "Error", "message": message}});
        match read(&[failure], stderr, &Exit::Exited { code }, &[]).end {
            Some(End::ProviderError { status, .. }) => status,
            _ => None,
        }
    };
    assert_eq!(status("", "", 173), Some(429));
    assert_eq!(status("", "Error when talking to Gemini API\n  status: 529", 17), Some(529));
    assert_eq!(status("API key not valid.", "", 144), Some(401));
    assert_eq!(status("x is not a function", "", 1), None);
}

#[test]
fn an_mcp_tool_gets_its_whole_name_back() {
    let tool = "t".repeat(70);
    let offered = offered_name("my_db", &tool);
    let mut reply = logged(&offered, "", "");
    reply["toolCalls"][0]["displayName"] = json!(format!("{tool} (my_db MCP Server)"));
    assert_eq!(
        read(&[call(&offered)], "", &CLEAN, &[&[reply]]).calls[0].name,
        format!("mcp__my_db__{tool}")
    );
    assert_eq!(
        read(&[call("mcp_my_db_look_up")], "", &CLEAN, &[]).calls[0].name,
        "mcp__my_db__look_up"
    );
}

#[test]
fn a_key_comes_before_a_login() {
    let key = BTreeMap::from([("GEMINI_API_KEY".to_owned(), "k".to_owned())]);
    assert_eq!(settings::sign_in_method(&key, true), Some("gemini-api-key"));
    assert_eq!(settings::sign_in_method(&BTreeMap::new(), true), Some("oauth-personal"));
    assert_eq!(settings::sign_in_method(&BTreeMap::new(), false), None);
}

#[test]
fn no_value_in_any_field_makes_the_reader_panic() {
    let pointers = [
        "",
        "/tool_id",
        "/status",
        "/content",
        "/tokens",
        "/tokens/total",
        "/toolCalls",
        "/toolCalls/0",
        "/toolCalls/0/result/0/functionResponse",
    ];
    for pointer in pointers {
        for odd in [json!(null), json!(-1), json!("é"), json!([1]), json!({"type": 1})] {
            let mut records =
                [call("run_shell_command"), result("success"), logged("run_shell_command", "", "")];
            records
                .iter_mut()
                .filter_map(|record| record.pointer_mut(pointer))
                .for_each(|field| *field = odd.clone());
            assert_eq!(read(&records, "Attempt with status éé", &CLEAN, &[&records]).end, None);
        }
    }
}
