//! `export --format otlp` and `--format atif`.

use serde_json::{Value, json};

use crate::support::{Project, cases};

const DELEGATES: &str = r#"
init ',"session_id":"s","model":"m"'
begin Bash '{"command":"make"}'; sleep 0.2; fail 'Exit code 2'
begin Agent '{"prompt":"Look.","subagent_type":"scout"}'
echo '{"type":"assistant","parent_tool_use_id":"2","message":{"content":[{"type":"tool_use","id":"inner","name":"Read","input":{}}]}}'
echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"inner","content":"seen"}]}}'
succeed; answer Done."#;

fn ran(prompt: &str, checks: &str, exit: i32) -> Project {
    let project =
        Project::with_stand_in(&format!("trials: 1\n{}", cases(&[("a", prompt, checks)])));
    project.vetrun("run").exits(exit);
    project
}

fn spans(project: &Project) -> Vec<Value> {
    let trace = project.vetrun("export --format otlp").exits(0).json();
    trace["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone()
}

/// Null if it is absent.
fn attribute(holder: &Value, key: &str) -> Value {
    let found = holder["attributes"].as_array().unwrap().iter().find(|it| it["key"] == key);
    found.and_then(|it| it["value"].as_object()?.values().next().cloned()).unwrap_or_default()
}

fn times(span: &Value) -> [u64; 2] {
    ["startTimeUnixNano", "endTimeUnixNano"].map(|end| span[end].as_str().unwrap().parse().unwrap())
}

#[test]
fn a_trace_has_real_times_sub_agents_and_verdicts() {
    let spans = spans(&ran(DELEGATES, "answer_contains: Done, called: Bash", 1));
    let describe = |span: &Value| {
        let parent = spans.iter().find(|other| other["spanId"] == span["parentSpanId"]);
        json!([span["name"], span["kind"], span["status"]["code"], parent.map(|it| &it["name"])])
    };
    let root = "invoke_agent claude";
    let expected = json!([
        [root, 1, 1, null],
        ["chat m", 3, 1, root],
        ["execute_tool Bash", 1, 2, root],
        ["chat m", 3, 1, root],
        ["execute_tool Agent", 1, 1, root],
        ["chat m", 3, 1, root],
        ["invoke_agent scout", 1, 1, "execute_tool Agent"],
        ["chat", 3, 1, "invoke_agent scout"],
        ["execute_tool Read", 1, 1, "invoke_agent scout"],
    ]);
    assert_eq!(Value::from_iter(spans.iter().map(describe)), expected);

    let [start, end] = times(&spans[0]);
    assert!(spans.iter().map(times).all(|[from, to]| start <= from && from <= to && to <= end));
    assert!(end - start >= 200_000_000);
    assert_eq!(times(&spans[2])[1], times(&spans[3])[0], "a request waits for the result");
    assert_eq!(attribute(&spans[2], "vetrun.tool.exit_code"), "2");
    assert_eq!(attribute(&spans[0], "gen_ai.provider.name"), "anthropic");
    assert_eq!(attribute(&spans[0], "gen_ai.usage.input_tokens"), Value::Null);
    assert_eq!(attribute(&spans[0], "vetrun.outcome"), "failed");
    let events = spans[0]["events"].as_array().unwrap().iter();
    let labels = events.map(|event| attribute(event, "gen_ai.evaluation.score.label"));
    assert_eq!(Vec::from_iter(labels), ["pass", "fail"]);
}

#[test]
fn a_trace_names_the_cloud_that_served_the_model() {
    let suite = cases(&[("a", "init; answer Done.", "answer_contains: Done")]);
    let project = Project::with_stand_in(&format!("trials: 1\n{suite}"));
    let project = project.env("CLAUDE_CODE_USE_BEDROCK", "1");
    project.vetrun("run").exits(0);
    assert_eq!(attribute(&spans(&project)[0], "gen_ai.provider.name"), "aws.bedrock");
}

#[test]
fn a_trace_grows_in_step_with_its_conversation() {
    let work = "init; say mar''ker; for _ in $(seq 50); do call Read; done; answer Done.";
    let trace = ran(work, "called: Read", 0).vetrun("export --format otlp").exits(0).stdout;
    assert_eq!(trace.matches("marker").count(), 1);
    assert_eq!(trace.matches("tool_call_response").count(), 50);
}

#[test]
fn an_agent_that_died_is_an_error_with_its_call_unfinished() {
    let project = ran("init; begin Bash; exit 1", "called: Bash", 3);
    let spans = spans(&project);
    assert_eq!(spans[0]["status"]["code"], 2);
    assert_eq!(attribute(&spans[2], "error.type"), "unfinished");
    let document = project.vetrun("export --format atif").exits(0).json();
    assert_eq!(document["extra"]["vetrun"]["outcome"], "errored");
    assert_eq!(document["final_metrics"], json!({"total_steps": 2}));
    let results = &document["steps"][1]["observation"]["results"];
    assert_eq!(*results, json!([{"source_call_id": "1", "extra": {"status": "unfinished"}}]));
}

#[test]
fn atif_holds_a_sub_agent_that_its_call_refers_to() {
    let document = ran(DELEGATES, "called: Read", 0).vetrun("export --format atif").exits(0).json();
    let sources = |trajectory: &Value| {
        Value::from_iter(
            trajectory["steps"].as_array().unwrap().iter().map(|it| it["source"].clone()),
        )
    };
    assert_eq!(sources(&document), json!(["user", "agent", "agent", "agent"]));
    assert_eq!(document["agent"], json!({"name": "claude", "version": "1.0.0", "model_name": "m"}));
    let inner = &document["subagent_trajectories"][0];
    assert_eq!(sources(inner), json!(["user", "agent"]));
    assert_eq!(inner["steps"][1]["observation"]["results"][0]["content"], "seen");
    let reference = &document["steps"][2]["observation"]["results"][0]["subagent_trajectory_ref"];
    assert_eq!(reference[0]["trajectory_id"], inner["trajectory_id"]);
    assert_eq!(document["final_metrics"]["total_cost_usd"], 0.25);
}

#[test]
fn a_folder_gets_a_file_for_each_trial_even_if_their_names_are_alike() {
    let case = |id| (id, "init; answer Done.", "answer_contains: Done");
    let project =
        Project::with_stand_in(&format!("trials: 1\n{}", cases(&["é", "日本"].map(case))));
    project.vetrun("run").exits(0);
    assert_eq!(project.vetrun("export --format otlp").exits(0).json_lines().len(), 2);
    project.vetrun("export --format atif --output out/new/").exits(0);
    let case_in = |name: &str| {
        let document: Value = serde_json::from_str(&project.read(name)).unwrap();
        document["extra"]["vetrun"]["case"].clone()
    };
    assert_eq!(case_in("out/new/___default__1.atif.json"), "é");
    assert_eq!(case_in("out/new/___default__1-2.atif.json"), "日本");
}
