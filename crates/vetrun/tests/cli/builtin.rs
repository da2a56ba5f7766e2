//! Our own agent, on the scripted model and on a provider of the test's own.

use std::sync::mpsc::{Sender, channel};

use serde_json::{Value, json};
use vetrun_model::{Player, Reply, Request, ScriptedServer};

use crate::support::{Project, cases};

fn scripted(settings: &str, script: &str) -> Project {
    let project = Project::new();
    let case = format!("{{id: a, prompt: Go., checks: [answer_contains: ok], script: [{script}]}}");
    project.write(
        "vetrun.yaml",
        format!("agent: builtin\nmodel: scripted\nretries: 0\n{settings}\ncases: [{case}]"),
    );
    project
}

#[test]
fn the_quickstart_passes_in_both_apis_and_fails_readably_when_its_script_is_wrong() {
    let project = Project::example("quickstart");
    project.vetrun("run").exits(0).prints("pass: 6 of 6 passed; the gate needs 80% (scripted");
    project.vetrun("run --model scripted:claude-sonnet-4-6").exits(0);
    project.edit("vetrun.yaml", "(#41)", "(#14)");
    project.vetrun("run").exits(1).prints("it exited with code 1");
    project.edit("vetrun.yaml", "The notes for v2.0", "The notes");
    project
        .vetrun("run")
        .exits(1)
        .prints("expected  an answer with \"v2.0\"")
        .prints("seen      \"The notes are in");
}

#[test]
fn its_tools_work_fail_and_are_confined() {
    let steps = "write: {path: d/f, text: hi}, parallel: [read: d/f, read: absent], shell: 'sleep 600 & exit 3', \
                 read: ../../../project/vetrun.yaml, call: {tool: odd}, say: ok";
    let project = scripted("", steps);
    project.vetrun("run").exits(0);
    let trajectory = project.trajectory("a");
    let brief = |call: &Value| json!([call["turn"], call["status"], call["exit_code"]]);
    let calls: Value = trajectory["calls"].as_array().unwrap().iter().map(brief).collect();
    let expected = json!([
        [0, "succeeded", null],
        [1, "succeeded", null],
        [1, "failed", null],
        [2, "failed", 3],
        [3, "failed", null],
        [4, "failed", null]
    ]);
    assert_eq!(calls, expected);
    assert!(trajectory["calls"][4]["result"].as_str().unwrap().contains("Permission denied"));
    assert_eq!(
        trajectory["tokens"],
        json!({"uncached": 2400, "cache_read": 3600, "cache_write": 0, "output": 300})
    );
}

#[test]
fn it_rides_out_a_short_outage_and_reports_a_long_one() {
    scripted("", "http_error: {status: 429, times: 1}, say: ok").vetrun("run").exits(0);
    scripted("", "http_error: 503").vetrun("run").exits(3).prints("provider error");
    scripted("", "http_error: 401").vetrun("run").exits(3).prints("key refused");
}

#[test]
fn a_shell_uses_a_skill_by_reading_it_and_not_by_naming_it() {
    for (command, used) in [("cat FILE; ls absent", json!(["notes"])), ("ls FILE", json!([]))] {
        let command = command.replace("FILE", "~/.agents/skills/notes/SKILL.md");
        let project = scripted("skills: [skill]", &format!("shell: {command}, say: ok"));
        project.skill("skill", "notes");
        project.vetrun("run").exits(0);
        assert_eq!(project.trajectory("a")["skills_used"], used);
    }
}

#[test]
fn it_keeps_to_its_turns() {
    scripted("max_turns: 2", "shell: echo, say: ok").vetrun("run").exits(0);
    scripted("max_turns: 2", "shell: echo, shell: echo, say: ok")
        .vetrun("run")
        .exits(1)
        .prints("max_turns: 2");
}

/// Passes on each request's credential, first user message and whole body.
struct Listener(Sender<[String; 3]>);

impl Player for Listener {
    fn answer(&mut self, request: &Request) -> Result<Reply, u16> {
        let credential =
            request.header("x-api-key").or(request.header("authorization")).unwrap_or_default();
        self.0
            .send([
                credential.to_owned(),
                request.user_texts()[0].to_owned(),
                request.body.to_string(),
            ])
            .unwrap();
        Ok(Reply { text: "ok".to_owned(), ..Reply::default() })
    }
}

#[test]
fn a_provider_gets_the_key_and_the_prompt_unchanged_and_the_skill_only_on_offer() {
    let prompt = "--help \"quoted\" 'too'\n$HOME";
    let server = ScriptedServer::start().unwrap();
    for (vendor, credential) in [("ANTHROPIC", "the-key"), ("OPENAI", "Bearer the-key")] {
        let (requests, received) = channel();
        let stage = server.stage(Listener(requests));
        let project = Project::new()
            .env(&format!("{vendor}_BASE_URL"), &stage.url)
            .env(&format!("{vendor}_API_KEY"), "the-key");
        project.skill("skill", "notes");
        project.write(
            "vetrun.yaml",
            format!(
                "agent: builtin\nmodel: m\nskills: [skill]\n{}",
                cases(&[("a", prompt, "answer_contains: ok")])
            ),
        );
        assert_eq!(project.vetrun("run --format json").exits(0).json()["scripted"], false);
        let [given, said, body] = received.try_recv().unwrap();
        assert_eq!([&*given, &*said], [credential, prompt]);
        assert!(body.contains("For tests.") && !body.contains("Say ahoy."));
    }
}
