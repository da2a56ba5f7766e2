//! Each real agent's trial as a trace, and as ATIF before Harbor's own validator.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::Project;
use crate::{given, with_pinned_agents};

const SUITE: &str = "
model: scripted
trials: 1
retries: 0
timeout: 3m
cases:
  - id: a
    prompt: Go.
    checks: [called: shell]
    script: [shell: sleep 1, shell: exit 3, DELEGATION, say: Done.]
    follow_ups: [{prompt: And then?, script: [say: No more.]}]
";

fn validate(file: &Path) -> Output {
    let mut python = Command::new(given("INTEROP_HARBOR"));
    python.args(["-B", "-m", "harbor.utils.trajectory_validator"]).arg(file).output().unwrap()
}

fn is_exported(agent: &str, provider: &str) {
    let has_subagents = agent != "builtin";
    let step = match has_subagents {
        true => "subagent: {prompt: Look., script: [shell: ls, say: Seen.]}",
        false => "shell: ls",
    };
    let project = with_pinned_agents(Project::new());
    project.write("vetrun.yaml", format!("agent: {agent}{}", SUITE.replace("DELEGATION", step)));
    project.vetrun("run").exits(0);

    project.vetrun("export --format atif --output atif/").exits(0);
    let file = "atif/a__default__1.atif.json";
    let validated = validate(&project.path(file));
    assert!(validated.status.success(), "{}", String::from_utf8_lossy(&validated.stderr));
    let document: Value = serde_json::from_str(&project.read(file)).unwrap();
    let steps = document["steps"].as_array().unwrap();
    let last = steps.iter().rev().take(3).map(|step| step["message"].as_str().unwrap().trim());
    assert_eq!(Vec::from_iter(last), ["No more.", "And then?", "Done."], "{document:#}");
    assert_eq!(project.read(file).contains("subagent_trajectory_ref"), has_subagents);
    project.edit(file, r#""step_id": 2"#, r#""step_id": 9"#);
    assert!(!validate(&project.path(file)).status.success(), "the validator takes anything");

    let trace = project.vetrun("export --format otlp").exits(0).prints(provider).json();
    let spans = trace["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap();
    let named = |start: &'static str| {
        spans.iter().filter(move |span| span["name"].as_str().unwrap().starts_with(start))
    };
    assert_eq!(named("invoke_agent").count(), 1 + usize::from(has_subagents), "{trace:#}");
    let has_parent = |span: &Value| spans.iter().any(|it| it["spanId"] == span["parentSpanId"]);
    assert!(spans[1..].iter().all(has_parent), "{trace:#}");
    let sleep = named("execute_tool").next().unwrap();
    let time = |end: &str| sleep[end].as_str().unwrap().parse::<u64>().unwrap();
    assert!(time("endTimeUnixNano") - time("startTimeUnixNano") > 500_000_000, "{trace:#}");
}

macro_rules! under_each_agent {
    ($($agent:ident: $provider:literal),*) => {$(
        #[test]
        fn $agent() {
            is_exported(stringify!($agent), concat!(r#"name","value":{"stringValue":""#, $provider));
        }
    )*};
}

under_each_agent!(
    builtin: "openai",
    claude: "anthropic",
    codex: "openai",
    copilot: "github",
    gemini: "gcp.gemini",
    opencode: "scripted"
);
