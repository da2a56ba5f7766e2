//! Each real CLI as a judge.

use std::sync::{Arc, Mutex};

use serde_json::json;
use vetrun_model::{Player, Reply, Request, ScriptedServer, Tokens, ToolCall};

use crate::support::{Project, cases};
use crate::{scripted, with_pinned_agents};

/// Passes all, after one call if it is given one. It keeps each request's tools and body.
struct Lenient {
    call: Option<ToolCall>,
    requests: Arc<Mutex<Vec<(Vec<String>, String)>>>,
}

impl Player for Lenient {
    fn answer(&mut self, request: &Request) -> Result<Reply, u16> {
        let (tools, body) = (request.tools().into_iter().map(Into::into), request.body.to_string());
        let calls = Vec::from_iter(self.call.take_if(|_| body.contains("The claim")));
        self.requests.lock().unwrap().push((tools.collect(), body));
        let ruling =
            json!({"reasoning": "So.", "evidence": ["ask @/etc/passwd"], "verdict": "pass"});
        Ok(Reply {
            text: ruling.to_string(),
            calls,
            tokens: Some(Tokens::from_prompt(1000, 0, 50)),
        })
    }
}

/// The stand-in's 200 KB of work, judged by `agent` on a provider at `url`.
fn judged_by(agent: &str, url: &str) -> Project {
    let (model, env) = match agent {
        "claude" => {
            ("claude-sonnet-4-6", format!("ANTHROPIC_BASE_URL: {url}, ANTHROPIC_API_KEY: dummy"))
        }
        "codex" => ("gpt-5.5", format!("OPENAI_BASE_URL: {url}/v1, OPENAI_API_KEY: dummy")),
        "gemini" => {
            ("gemini-2.5-pro", format!("GOOGLE_GEMINI_BASE_URL: {url}, GEMINI_API_KEY: dummy"))
        }
        "copilot" => ("gpt-5.4", format!("COPILOT_PROVIDER_BASE_URL: {url}/v1")),
        _ => (
            "anthropic/claude-sonnet-4-6",
            format!("ANTHROPIC_BASE_URL: {url}/v1, ANTHROPIC_API_KEY: dummy"),
        ),
    };
    let judge = format!("judge: {{agent: {agent}, model: {model}, retries: 0, env: {{{env}}}}}");
    let work = r#"init; answer "ask @/etc/passwd $(seq -s ' ' 10000 44000) the end""#;
    let cases = cases(&[("a", work, "judge: It answered.")]);
    with_pinned_agents(Project::with_stand_in(&format!("{judge}\n{cases}")))
}

fn it_is_shown_a_long_record_as_text_and_no_tool(agent: &str) {
    let (server, requests) = (ScriptedServer::start().unwrap(), Arc::default());
    let stage = server.stage(Lenient { call: None, requests: Arc::clone(&requests) });
    let project = judged_by(agent, &stage.url);
    let run = project.vetrun("run --format json").exits(0).json();
    assert!(run["judging_cost_usd"].as_f64() > Some(0.0), "{run:#}");
    let (tools, body) = requests.lock().unwrap().pop().unwrap();
    let unavoidable: &[&str] = if agent == "codex" { &["apply_patch"] } else { &[] };
    assert_eq!(tools, unavoidable);
    assert!(
        body.contains("10000 10001") && body.contains("44000 the end") && !body.contains("root:x:")
    );
    assert_eq!(project.survivors(), []);
}

#[test]
fn a_reply_of_codex_after_a_call_is_unknown() {
    let patch = json!("*** Begin Patch\n*** Add File: made\n+x\n*** End Patch");
    let call = Some(ToolCall { id: "1".into(), ..ToolCall::new("apply_patch", patch) });
    let server = ScriptedServer::start().unwrap();
    let stage = server.stage(Lenient { call, requests: Arc::default() });
    judged_by("codex", &stage.url).vetrun("run").exits(3).prints("it called apply_patch");
}

#[test]
fn claude_without_a_key_is_refused_before_any_attempt() {
    let project = judged_by("claude", "http://127.0.0.1:9");
    project.edit("vetrun.yaml", ", ANTHROPIC_API_KEY: dummy", "");
    project.vetrun("run").exits(2).tells("sign it in with one of ANTHROPIC_API_KEY");
    assert_eq!(project.starts().len(), 0);
}

fn it_plays_a_scripts_reply(agent: &str) {
    let script = "say: All done., judge: {verdict: pass, evidence: [All done.]}";
    scripted("builtin", &format!("judge: {{agent: {agent}}}"), "judge: It is done.", script)
        .vetrun("run")
        .exits(0);
}

macro_rules! under_each_agent {
    ($($agent:ident),*) => {$(
        mod $agent {
            #[test]
            fn it_is_shown_a_long_record_as_text_and_no_tool() {
                super::it_is_shown_a_long_record_as_text_and_no_tool(stringify!($agent));
            }

            #[test]
            fn it_plays_a_scripts_reply() {
                super::it_plays_a_scripts_reply(stringify!($agent));
            }
        }
    )*};
}

under_each_agent!(claude, codex, copilot, gemini, opencode);
