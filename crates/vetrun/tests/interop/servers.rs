//! Servers on the official SDK, and the real agents as `doctor` finds them.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::every_agent::with_sdk_server;
use crate::support::Project;
use crate::{given, scripted, with_pinned_agents};

#[test]
fn a_server_over_http_gets_its_secret_header_and_nothing_stores_it() {
    let token = "the-tracker-token";
    for agent in ["builtin", "claude"] {
        let script = "mcp: {server: demo, tool: look_up, args: {key: a}}, say: ok";
        let project = with_sdk_server(scripted(
            agent,
            "secrets: [TRACKER]\nSERVER",
            "called: mcp__demo__look_up",
            script,
        ));
        let mut node = Command::new("node");
        node.args(["server.mjs", "http"])
            .current_dir(project.path("."))
            .env("PATH", given("INTEROP_PATH"));
        let mut server = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let entry = format!(
            "mcp: {{demo: {{url: 'http://127.0.0.1:{port}', headers: {{Authorization: 'Bearer ${{TRACKER}}'}}}}}}"
        );
        project.edit("vetrun.yaml", "SERVER", &entry);

        let project = project.env("TRACKER", "a-wrong-token");
        project.vetrun("run").exits(3).prints("server did not load").prints("HTTP 401");
        let project = project.env("TRACKER", token);
        project.vetrun("run").exits(0);
        assert!(project.trajectory("a")["calls"][0]["result"].to_string().contains("a is 42"));
        assert!(!project.everything_stored().contains(token));
        // It exits when its stdin closes.
        server.wait().unwrap();
    }
}

#[test]
fn doctor_finds_every_agent_at_its_tested_version() {
    let checkup = with_pinned_agents(Project::new()).vetrun("doctor --format json").exits(0).json();
    let installed =
        checkup["agents"].as_array().unwrap().iter().filter(|agent| agent["agent"] != "builtin");
    assert_eq!(
        installed
            .inspect(|agent| assert_eq!(agent["version"], agent["tested_version"], "{agent}"))
            .count(),
        5
    );
}
