//! The worker protocol's golden sessions, from both sides, and its fixed limit on a phase.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::given;
use crate::support::{Project, Ran, repository};

fn golden() -> Value {
    let path = given("INTEROP_CORPUS").join("metewand/fixtures/worker-protocol/v1/golden.json");
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn parsed(line: &Value) -> Value {
    serde_json::from_str(line.as_str().unwrap()).unwrap()
}

fn exchanges(golden: &Value) -> impl Iterator<Item = &Value> {
    let sessions = golden["sessions"].as_array().unwrap();
    sessions.iter().flat_map(|session| session["exchanges"].as_array().unwrap())
}

/// Runs a solver that answers `execute` with each of these, and gives how each attempt went.
fn codes_for(frames: &[String]) -> Vec<String> {
    let solver = |(index, frame)| {
        let code = format!(
            "say({frame}); os._exit(0) if not {frame}.endswith(b'\\n') else 0; FRAMES['python'] = b''"
        );
        (format!("s{index}"), format!("misdeed: python, code: {}", json!(code)))
    };
    let solvers = Vec::from_iter(frames.iter().enumerate().map(solver));
    let solvers = Vec::from_iter(solvers.iter().map(|(name, it)| (name.as_str(), it.as_str())));
    codes(&Project::benchmark("", &solvers))
}

fn codes(project: &Project) -> Vec<String> {
    let report = project.vetrun("as metewand run --output-dir ../out --output json").json();
    let code = |it: &Value| {
        it["diagnostic"]["code"].as_str().or(it["status"].as_str()).unwrap().to_owned()
    };
    report["data"]["attempts"].as_array().unwrap().iter().map(code).collect()
}

#[test]
fn a_run_sends_the_golden_requests_byte_for_byte() {
    let project = Project::benchmark("worker-reuse: true", &[("good", "")]).measuring(2);
    project.edit("metewand.yaml", "datasets: [numbers]", "datasets: [counted]");
    project.edit("worker.py", r#"{"pid": os.getpid(), **request}"#, "line.decode()");
    assert_eq!(codes(&project), ["accepted"; 2]);
    let (sent, golden) = (project.requests(), golden());
    for exchange in exchanges(&golden).filter(|it| it["request_valid"] == true) {
        let wanted = parsed(&exchange["request"]);
        let is_alike =
            |line: &&Value| ["method", "role"].iter().all(|key| parsed(line)[key] == wanted[key]);
        let line = sent.iter().find(is_alike).unwrap();
        // Only the values that belong to this benchmark and this machine are put in.
        let mut text = line.as_str().unwrap().to_owned();
        for (key, value) in
            parsed(line).as_object().unwrap().iter().filter(|(key, _)| *key != "protocols")
        {
            text =
                text.replace(&format!("\"{key}\":{value}"), &format!("\"{key}\":{}", wanted[key]));
        }
        assert_eq!(text, exchange["request"]);
    }
}

#[test]
fn the_golden_replies_are_understood() {
    let golden = golden();
    let lone =
        golden["responses"].as_array().unwrap().iter().map(|it| (it["type"].clone(), &it["frame"]));
    let of_sessions =
        exchanges(&golden).map(|it| (parsed(&it["request"])["method"].clone(), &it["response"]));
    for (method, line) in of_sessions.chain(lone) {
        let mut reply = parsed(line);
        let wanted = match reply["verdict"].as_str() {
            _ if reply["ok"] == false => "implementation_failure",
            Some("invalid") => "invalid_result",
            Some("not_reached") => "completion_target_not_reached",
            _ => "accepted",
        };
        let is_for_solver = reply["capabilities"] == json!(["one_shot"]);
        let fields = reply.as_object_mut().unwrap();
        fields.retain(|key, _| key != "id" && key != "worker_id");
        // Only after a warm-up does a failed `reset` fail an attempt.
        let policy = format!("worker-reuse: true, warmup-runs: {}", u8::from(method == "reset"));
        let project = Project::benchmark(&policy, &[("good", "")]).measuring(2);
        project.edit("metewand.yaml", "datasets: [numbers]", "datasets: [counted]");
        let replay = format!(
            "    if method == {method} and ('one_shot' in reply.get('capabilities', [])) == {}:\n        \
             reply = {{key: reply[key] for key in ('id', 'worker_id') if key in reply}} | json.loads({})\n    \
             misbehave(misdeed)\n",
            u8::from(is_for_solver),
            json!(reply.to_string())
        );
        project.edit("worker.py", "    misbehave(misdeed)\n", &replay);
        assert_eq!(codes(&project)[1], wanted, "{line}");
    }
}

#[test]
fn the_golden_rejected_frames_are_violations() {
    let golden = golden();
    let frames = golden["rejected_frames"].as_array().unwrap().iter();
    let frames = Vec::from_iter(frames.map(|frame| format!("bytes.fromhex({})", frame["hex"])));
    assert_eq!(codes_for(&frames), ["protocol_error"; 6]);
}

#[test]
fn the_python_helper_gives_the_golden_replies() {
    let script = "
import sys, time
from vetrun_worker import *
time.perf_counter_ns = iter([0, 25]).__next__
{
    'implementation': lambda: serve_implementation(lambda task: lambda out: out.statistics.update(seed=task.seed) or {}),
    'dataset_materializer': lambda: serve_materializer(lambda recipe: None),
    'problem_evaluator': lambda: serve_evaluator(lambda it: (it.problem_parameters['verdict'], {})),
}[sys.argv[1]]()";
    let project = Project::new();
    for session in golden()["sessions"].as_array().unwrap() {
        let mut python = Command::new("python3");
        python.args(["-B", "-c", script, session["role"].as_str().unwrap()]);
        python.current_dir(repository().join("crates/vetrun-bench/src/worker/python"));
        let mut child = python
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let exchanges = session["exchanges"].as_array().unwrap();
        let requests =
            String::from_iter(exchanges.iter().map(|it| it["request"].as_str().unwrap()));
        let requests = requests.replace("@ROOT@", project.path("../traces").to_str().unwrap());
        child.stdin.take().unwrap().write_all(requests.as_bytes()).unwrap();
        let ran = Ran::of(child).exits(0);
        assert_eq!(ran.stdout.lines().count(), exchanges.len());
        for (line, exchange) in ran.stdout.split_inclusive('\n').zip(exchanges) {
            let wanted = exchange["response"].as_str().unwrap().replace("@SDK@", "vetrun-python");
            // The golden is older than `problem_semantics`, and an error's wording is each SDK's own.
            let line = line.replace("\"problem_semantics\"", "");
            let [ours, theirs] = [&line, &wanted]
                .map(|it| json!(parsed(&json!(it))["error"]["message"]).to_string());
            assert_eq!(line.replace(&ours, &theirs), wanted);
        }
    }
}

#[test]
fn a_phase_has_ten_seconds_only_as_metewand() {
    let solvers = [("slow", "misdeed: sleep, seconds: 10.5"), ("good", "")];
    let project = Project::benchmark("", &solvers);
    let unlimited = project.start("run metewand.yaml");
    assert_eq!(codes(&project), ["phase_timeout", "accepted"]);
    Ran::of(unlimited).exits(0);
}
