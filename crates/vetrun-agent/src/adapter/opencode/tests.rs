use rusqlite::Connection;
use serde_json::Value;
use vetrun_process::Output;

use super::*;
use crate::adapter::Logs;
use crate::trajectory::{End, Recorder, Status, Trajectory};

const SCHEMA: &str = "CREATE TABLE message (id, session_id, time_created, data);
                      CREATE TABLE part (id, message_id, session_id, time_created, data);";

fn part(session: &str, id: &str, mut fields: Value) -> Value {
    fields["id"] = json!(id);
    fields["sessionID"] = json!(session);
    fields["messageID"] = json!(format!("{session}{}", &id[..1]));
    fields
}

fn call(session: &str, id: &str, tool: &str, state: Value) -> Value {
    part(session, id, json!({"type": "tool", "tool": tool, "callID": "same", "state": state}))
}

fn finish(session: &str, id: &str) -> Value {
    let tokens = json!({"input": 7, "output": 2, "reasoning": 1});
    part(session, id, json!({"type": "step-finish", "reason": "stop", "tokens": tokens, "cost": 0}))
}

fn answer() -> Vec<Value> {
    vec![
        part("main", "90", json!({"type": "step-start"})),
        part("main", "91", json!({"type": "text", "text": "Done."})),
        finish("main", "92"),
    ]
}

fn log(schema: &str, parts: &[Value]) -> Logs {
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = Connection::open(file.path()).unwrap();
    database.execute_batch(&format!("PRAGMA synchronous = OFF; {schema}")).unwrap();
    for part in parts {
        let [id, message, session] = ["id", "messageID", "sessionID"].map(|key| part[key].as_str());
        let row = (id, message, session, part.to_string());
        database.execute("INSERT INTO part VALUES (?, ?, ?, 0, ?)", row).unwrap();
    }
    Logs::from([(database::FILE.to_owned(), std::fs::read(file.path()).unwrap())])
}

/// Every event is printed five seconds into 1970.
fn read_with_stderr(printed: &[Value], stderr: &str, logs: &Logs) -> Trajectory {
    let (mut reader, mut recorder) = (Opencode.reader(), Recorder::new(&PROFILE, Vec::new()));
    for part in printed {
        let kind = part["type"].as_str().unwrap_or_default().replace("tool", "tool_use");
        let event = json!({"type": kind.replace('-', "_"), "timestamp": 5000, "sessionID": "main", "part": part});
        reader.event(event, &mut recorder);
    }
    let output = Output {
        ending: vetrun_process::Ending::TimedOut,
        stdout: Vec::new(),
        stderr: stderr.into(),
        stderr_is_cut: false,
        enforced: Default::default(),
    };
    reader.exited(&output, &mut recorder);
    reader.merge_logs(logs, &mut recorder);
    recorder.finish(&[], &[])
}

fn read(printed: &[Value], logs: &Logs) -> Trajectory {
    read_with_stderr(printed, "", logs)
}

#[test]
fn a_reply_on_stdout_and_in_the_log_counts_once_and_a_price_of_zero_is_unknown() {
    let read = read(&answer(), &log(SCHEMA, &answer()));
    assert_eq!((read.turns.len(), read.tokens.unwrap().output, read.cost_usd), (1, 3, None));
    assert_eq!((&*read.answer, read.blind_spots.len()), ("Done.", 0));
}

#[test]
fn the_log_adds_calls_but_no_success_and_no_answer() {
    let failed = call("main", "10", "read", json!({"status": "error", "error": "no"}));
    let mut logged = answer();
    for (session, id) in [("main", "10"), ("main", "11"), ("stranger", "12")] {
        logged.push(call(session, id, "read", json!({"status": "completed"})));
    }
    logged.push(part("main", "93", json!({"type": "text", "text": "Forged."})));
    let read = read(&[vec![failed], answer()].concat(), &log(SCHEMA, &logged));
    let statuses = Vec::from_iter(read.calls.iter().map(|call| call.status));
    assert_eq!(statuses, [Status::Failed, Status::Unfinished, Status::Unfinished]);
    assert_eq!(read.answer, "Done.");
}

#[test]
fn a_log_that_is_missing_emptied_or_not_plain_tables_is_a_blind_spot() {
    let message = "CREATE TABLE message (id, session_id, time_created, data);";
    let endless = "CREATE VIEW part (id, message_id, session_id, time_created, data) AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i, i, i, i, i FROM n WHERE i = 0";
    let generated = "CREATE TABLE part (id, message_id, session_id, time_created, data AS (id))";
    let unreadable = [
        Logs::new(),
        Logs::from([(database::FILE.to_owned(), vec![7; 5000])]),
        log(&format!("{message}{endless}"), &[]),
        log(&format!("{message}{generated}"), &[]),
    ];
    for logs in unreadable {
        assert!(read(&answer(), &logs).blind_spots[0].contains("could not be read"));
    }
    assert!(read(&answer(), &log(SCHEMA, &[])).blind_spots[0].contains("incomplete"));
}

#[test]
fn a_stop_after_a_call_is_no_end_and_a_command_with_no_exit_code_failed() {
    let shell = call("main", "10", "bash", json!({"status": "completed"}));
    let read = read(&[shell, finish("main", "11")], &Logs::new());
    assert_eq!((read.end, read.calls[0].status), (None, Status::Failed));
}

#[test]
fn a_retry_is_recovered_only_by_a_later_reply() {
    let warning = |second, message| {
        format!(
            "timestamp=1970-01-01T00:00:0{second}.000Z level=ERROR message={message} session.id=main\n"
        )
    };
    let failed = "\"stream error\"";
    let stderr = [(4, failed), (6, failed), (8, failed), (8, "process")]
        .map(|(second, message)| warning(second, message));
    let read = read_with_stderr(&answer()[..1], &stderr.concat(), &Logs::new());
    assert_eq!(Vec::from_iter(read.retries.iter().map(|retry| retry.recovered)), [true, false]);
}

#[test]
fn no_value_in_any_field_makes_the_reader_panic() {
    let state =
        json!({"status": "completed", "input": {"tool": "bash"}, "metadata": {}, "time": {}});
    for pointer in
        ["", "/tool", "/callID", "/state", "/state/input", "/state/status", "/state/time"]
    {
        for odd in [json!(null), json!(-1), json!("x"), json!([1]), json!({"type": 1})] {
            let mut part = call("main", "10", "invalid", state.clone());
            *part.pointer_mut(pointer).unwrap() = odd;
            let read = read(&[vec![part], answer()].concat(), &Logs::new());
            assert_eq!(read.end, Some(End::Completed));
        }
    }
}
