use serde_json::json;

use super::*;
use crate::trajectory::{End, Status, Trajectory};

fn read(events: &[Value], logs: &[Vec<Value>], stderr: &str) -> Trajectory {
    let mut recorder = Recorder::new(&PROFILE, Vec::new());
    let mut reader =
        CodexReader { refusals: scripts::refusals(stderr.as_bytes()), ..Default::default() };
    let start =
        [json!({"type": "thread.started", "thread_id": "main"}), json!({"type": "turn.started"})];
    let end = json!({"type": "turn.completed", "usage": {"input_tokens": 7, "output_tokens": 1}});
    for event in start.iter().chain(events).chain([&end]) {
        reader.event(event.clone(), &mut recorder);
    }
    let file = |(index, log): (usize, &Vec<Value>)| {
        let lines: Vec<_> = log.iter().map(Value::to_string).collect();
        (index.to_string(), lines.join("\n").into_bytes())
    };
    reader.merge_logs(&logs.iter().enumerate().map(file).collect(), &mut recorder);
    recorder.finish(&[], &[])
}

fn log(id: &str, records: &[Value]) -> Vec<Value> {
    let usage = json!({"thread_token_usage": {"input_tokens": 7, "output_tokens": 1}});
    let mut log = vec![json!({"type": "session_meta", "payload": {"id": id}})];
    log.extend_from_slice(records);
    log.push(said("Done."));
    log.push(json!({"type": "token_usage_record", "payload": usage}));
    log
}

fn logged(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn said(text: &str) -> Value {
    logged(json!({"type": "message", "role": "assistant", "content": [{"text": text}]}))
}

fn call(id: &str, name: &str, args: Value, output: &str) -> [Value; 2] {
    let arguments = args.to_string();
    [
        logged(
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}),
        ),
        logged(json!({"type": "function_call_output", "call_id": id, "output": output})),
    ]
}

fn shell(command: &str, output: &str) -> [Value; 2] {
    call("a", "exec_command", json!({"cmd": command}), output)
}

fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

fn shown(command: &str, exit_code: i32) -> Value {
    let item = json!({"id": "item_0", "type": "command_execution", "command": command, "exit_code": exit_code, "status": "completed"});
    json!({"type": "item.completed", "item": item})
}

fn statuses(trajectory: &Trajectory) -> Vec<Status> {
    trajectory.calls.iter().map(|call| call.status).collect()
}

const EXITED_0: &str = "Process exited with code 0\nOutput:\n";

#[test]
fn a_command_on_stdout_and_in_the_log_is_one_call_however_it_is_quoted() {
    let log = log("main", &shell(r#"echo 'a b' "$X" \n"#, EXITED_0));
    let read = read(&[shown(r#"/bin/sh -c "echo 'a b' \""'$X" '"\\n""#, 0)], &[log], "");
    assert_eq!((statuses(&read), read.turns.len()), (vec![Status::Succeeded], 2));
    assert!(read.blind_spots.is_empty());
}

#[test]
fn a_command_that_only_the_log_has_is_a_call() {
    let read = read(&[], &[log("main", &shell("rm -f x", "`rm -f x` rejected"))], "");
    assert_eq!(statuses(&read), [Status::Refused]);
    assert_eq!(read.calls[0].args["command"], "rm -f x");
}

#[test]
fn a_log_can_neither_undo_a_failure_nor_make_up_a_success_or_an_answer() {
    let claim = [log("main", &shell("make", EXITED_0))];
    assert_eq!(statuses(&read(&[shown("sh -c make", 2)], &claim, "")), [Status::Failed]);
    let unseen = read(&[], &claim, "");
    assert_eq!((statuses(&unseen), &*unseen.answer), (vec![Status::Unfinished], ""));
}

#[test]
fn a_log_that_is_missing_or_short_or_lacks_a_call_is_a_blind_spot() {
    let cut = log("main", &[])[..2].to_vec();
    for logs in [vec![], vec![cut], vec![log("other", &[])]] {
        assert_eq!(read(&[], &logs, "").blind_spots.len(), 1);
    }
    let read = read(&[shown("sh -c ls", 0)], &[log("main", &[])], "");
    assert_eq!((read.calls.len(), read.blind_spots.len()), (1, 1));
}

#[test]
fn what_a_script_asks_for_and_the_log_lacks_is_not_passed_over() {
    let run = |source: &str, stderr| {
        let script = call("a", "exec", json!({"input": source}), "Script completed");
        read(&[], &[log("main", &script)], stderr)
    };
    assert!(run("text(itertools.chain())", "").blind_spots.is_empty());
    assert_eq!(run("await tools.exec_command({})", "").blind_spots.len(), 1);
    assert_eq!(run("await tools[name]({})", "").blind_spots.len(), 1);
    assert_eq!(run("go()", "ERROR codex_core::tools::router: error=no").blind_spots.len(), 1);
    assert_eq!(run("await tools.view_image({})", "").calls[1].name, "view_image");
}

fn spawning() -> Vec<Value> {
    let item = json!({"id": "s", "kind": "started", "agent_thread_id": "child"});
    let [request, output] = call("s", "spawn_agent", json!({}), "{}");
    log("main", &[request, event(json!({"type": "item_completed", "item": item})), output])
}

#[test]
fn a_sub_agent_adds_its_own_calls_and_tokens_but_not_the_history_it_was_given() {
    let mut child = log("child", &[shell("old", EXITED_0), shell("new", EXITED_0)].concat());
    child.iter_mut().enumerate().for_each(|(ordinal, record)| record["ordinal"] = ordinal.into());
    child[0]["payload"]["subagent_history_start_ordinal"] = 3.into();
    let both = read(&[], &[spawning(), child], "");
    assert_eq!((both.calls.len(), both.tokens.unwrap().uncached), (2, 14));
    assert_eq!(both.calls[1].args["cmd"], "new");
    assert_eq!(both.calls[1].parent.as_deref(), Some("s"));
    assert_eq!(read(&[], &[spawning()], "").blind_spots.len(), 1);
}

#[test]
fn a_sub_agents_outage_is_not_undone_by_a_clean_end() {
    let outage = event(json!({"type": "task_complete", "error": {"message": "last status: 429"}}));
    let end = read(&[], &[spawning(), log("child", &[outage])], "").end;
    assert!(matches!(end, Some(End::ProviderError { status: Some(429), .. })));
}

#[test]
fn no_value_in_any_field_makes_the_reader_panic() {
    let fields = ["type", "id", "call_id", "arguments", "output", "content", "item", "command"];
    let inner =
        fields.iter().flat_map(|field| [format!("/payload/{field}"), format!("/item/{field}")]);
    for pointer in inner.chain(["", "/payload", "/item"].map(str::to_owned)) {
        for odd in [json!(null), json!(-1), json!("é\"\\"), json!([1]), json!({"type": 1})] {
            let spoil = |mut record: Value| {
                record.pointer_mut(&pointer).into_iter().for_each(|field| *field = odd.clone());
                record
            };
            let records: Vec<_> =
                spawning().into_iter().chain(shell("ls", "")).map(spoil).collect();
            let read = read(&[spoil(shown("sh -c ls", 0))], &[log("main", &records), records], "");
            assert_eq!(read.end, Some(End::Completed));
        }
    }
}
